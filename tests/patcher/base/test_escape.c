#include "patcher/base/escape.h"

#include <jansson.h>

#include "tests/support/world_kit.h"

#define UNKNOWN "\xef\xbf\xbd"

static const char *escaped(struct arena *arena, void (*escape)(struct buffer *, const char *),
                           const char *text)
{
    struct buffer out = {0};
    escape(&out, text);
    const char *copy = arena_string(arena, buffer_text(&out));
    buffer_release(&out);
    return copy;
}

static void text_passes_and_the_rest_is_spelt_out(void **state)
{
    static const struct {
        const char *text, *terminal, *utf8;
    } cases[] = {
        {"lib\xc3\xa9 \xf0\x9f\x90\x8d.so", NULL, NULL}, /* NULL for unchanged */
        {"\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f", NULL},
        {"\xc2\x9b", "\\xc2\\x9b", NULL},
        {"\xe2\x80\xae", "\\xe2\\x80\\xae", NULL},
        {"\xff!", "\\xff!", UNKNOWN "!"},
        {"\xe2\x82", "\\xe2\\x82", UNKNOWN UNKNOWN},
        {"\xc0\xaf", "\\xc0\\xaf", UNKNOWN UNKNOWN},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80", UNKNOWN UNKNOWN UNKNOWN},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", UNKNOWN UNKNOWN UNKNOWN UNKNOWN},
    };
    EACH_CASE (c, cases) {
        assert_text(escaped(*state, escape_for_terminal, c->text),
                    c->terminal ? c->terminal : c->text);
        assert_text(escaped(*state, escape_to_utf8, c->text), c->utf8 ? c->utf8 : c->text);
    }
}

/* Jansson, which refuses a string that is not UTF-8, is the judge. */
static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    bool accepted = string != NULL;
    json_decref(string);
    return accepted;
}

static bool has_control(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < 0x20 || *at == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0))
            return true;
    return false;
}

static void any_bytes_become_utf8_without_controls(void **state)
{
    static const char edges[] = "\x1f \x7f\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xed\xf0\xf4\xf5";
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char text[7] = "";
        for (size_t n = seeded_below(&seed, sizeof text); n--;)
            text[n] = (char)(round % 2 ? (size_t)edges[seeded_below(&seed, sizeof edges - 1)]
                                       : 1 + seeded_below(&seed, 255));
        const char *shown = escaped(*state, escape_for_terminal, text);
        assert_true(is_utf8(shown));
        assert_false(has_control(shown));
        const char *valid = escaped(*state, escape_to_utf8, text);
        assert_true(is_utf8(valid));
        assert_int_equal(strcmp(valid, text) == 0, is_utf8(text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(text_passes_and_the_rest_is_spelt_out),
        SANDBOX_TEST(any_bytes_become_utf8_without_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
