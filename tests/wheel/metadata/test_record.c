#include "tests/support/base_kit.h"
#include "wheel/metadata/record.h"

/* The SHA-256 of nothing. */
#define EMPTY_HASH "sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU"

static void rows_are_read_as_pythons_csv_reads_them(void **state)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"a,h,1\nb,,\n", "[a|h|1][b||]"},
        {"\xef\xbb\xbf"
         "a,h,1\r\n\r\n \t\nb\rc,h",
         "[a|h|1][b||][c|h|]"},
        {"\"a,\"\"b\"\"\r\nc\",h,1,more\n", "[a,\"b\"\r\nc|h|1]"},
        {"a\"b,\"h\"x\"y,1", "[a\"b|hx\"y|1]"},
        {"\"open,h,1\nb", "[open,h,1\nb||]"},
        {" a ,h,1 \n", "[ a |h|1 ]"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct record record;
        record_parse(&record, slice_of_string(cases[i][0]), *state);
        const char *seen = "";
        LIST_EACH (row, &record)
            seen = arena_printf(*state, "%s[%s|%s|%s]", seen, row->path, row->hash, row->size);
        assert_string_equal(seen, cases[i][1]);
    }
}

static void a_row_knows_its_place_in_the_text(void **state)
{
    struct record record;
    record_parse(&record, slice_of_string("a,,\r\n\n\"b\nc\",,,"), *state);
    assert_int_equal(record.count, 2);
    assert_true(record.items[0].start == 0 && record.items[0].end == 5);
    assert_true(record.items[1].start == 6 && record.items[1].end == 14);
    assert_true(record.items[0].columns == 3 && record.items[1].columns == 4);
}

static void rows_are_quoted_where_needed(void **state)
{
    (void)state;
    struct digest digest = digest_of(slice_of_string(""));
    struct buffer text = {0};
    record_append_row(&text, "plain name", &digest, 5000000000, "\n");
    record_append_row(&text, "a,\"b\"", NULL, 0, "\r\n");
    record_append_row(&text, "a\nb", NULL, 0, "\n");
    assert_string_equal(buffer_text(&text), "plain name," EMPTY_HASH ",5000000000\n"
                                            "\"a,\"\"b\"\"\",,\r\n\"a\nb\",,\n");
    buffer_release(&text);
}

static void hashes_are_read_in_every_known_form_and_written_in_one(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {EMPTY_HASH, EMPTY_HASH},
        {EMPTY_HASH "=", EMPTY_HASH},
        {" SHA256=47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU= ", EMPTY_HASH},
        {"sha256=e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852B855", EMPTY_HASH},
        {"sha384=OLBgp1GsljhM2TJ-sbHjaiH9txEUvgdDTAzHv2P24donTt6_529l-9Ua0vFImLlb",
         "sha384=OLBgp1GsljhM2TJ-sbHjaiH9txEUvgdDTAzHv2P24donTt6_529l-9Ua0vFImLlb"},
        {"", ""},
        {"sha256", ""},
        {"sha256=47DEQpj8", ""},
        {"sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSu!U", ""},
        {"md5=1B2M2Y8AsgTpgAmY7PhCfg", ""},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct record_hash hash;
        struct buffer text = {0};
        if (record_hash_parse(&hash, cases[i][0]))
            record_hash_format(&hash, &text);
        assert_string_equal(buffer_text(&text), cases[i][1]);
        buffer_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(rows_are_read_as_pythons_csv_reads_them),
        SANDBOX_TEST(a_row_knows_its_place_in_the_text),
        cmocka_unit_test(rows_are_quoted_where_needed),
        cmocka_unit_test(hashes_are_read_in_every_known_form_and_written_in_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
