#include "patcher/apply/installed_record.h"

#include <unistd.h>

#include "patcher/base/path.h"
#include "tests/support/base_kit.h"
#include "wheel/metadata/record.h"

/* The hash and size columns of an empty file. */
#define EMPTY ",sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0"

/* Updates `text` for the edited file `a,b.so`, the new file `new.so` and the removed file `old.so`,
 * and checks the way back. */
static const char *update(struct arena *arena, struct slice text)
{
    const char *site = path_resolve(arena, ".");
    struct digest digest = digest_of((struct slice){0});
    struct recorded_file files[] = {
        {path_join(arena, site, "a,b.so"), "a,b.so", 0, digest, false, false},
        {path_join(arena, site, "new.so"), "new.so", 0, digest, true, false},
        {path_join(arena, site, "old.so"), "old.so", 0, digest, false, true},
    };
    struct slice updated;
    struct row_changes changes =
        installed_record_update(site, text, &(struct recorded_files){files, 3, 3}, &updated, arena);
    struct buffer out = {0};
    buffer_append(&out, updated.data, updated.size);
    bool changed = installed_record_revert(&out, &changes, &(struct map){0});
    changed |= installed_record_put_back(&out, &changes);
    assert_int_equal(changed, changes.count > 0);
    assert_string_equal(buffer_text(&out), (const char *)text.data);
    assert_false(installed_record_revert(&out, &changes, &(struct map){0}));
    buffer_release(&out);
    return (const char *)updated.data;
}

static void only_the_rows_of_the_files_change(void **state)
{
    static const struct {
        const char *before, *after;
    } cases[] = {
        {"", "new.so" EMPTY "\n"},
        {" ", "new.so" EMPTY "\n "},
        {"x,h,1\r\n", "x,h,1\r\nnew.so" EMPTY "\r\n"},
        {"\"a,b.so\",h,1\r\nx,,\n\n", "\"a,b.so\"" EMPTY "\r\nx,,\n\nnew.so" EMPTY "\r\n"},
        {"x,,\n\"a,b.so\",h,1", "x,,\nnew.so" EMPTY "\n\"a,b.so\"" EMPTY},
        {"\xef\xbb\xbfx,,", "\xef\xbb\xbfnew.so" EMPTY "\nx,,"},
        {"x,,\n\"never closed\n", "x,,\nnew.so" EMPTY "\n\"never closed\n"},
        {"new.so,stale,7,more\n", "new.so" EMPTY "\n"},
        {"new.so" EMPTY "\n", "new.so" EMPTY "\n"},
        {"new.so,1,1\nnew.so,2,2\n", "new.so" EMPTY "\nnew.so" EMPTY "\n"},
        {"old.so,h,1\r\n\nx,,\n./old.so,,\n", "\nx,,\nnew.so" EMPTY "\r\n"},
        {"x,,\nold.so,h,1", "x,,\nnew.so" EMPTY "\n"},
        {"./new.so,,\nlink/new.so,,\nsub/new.so,,\ngone/new.so,,\n",
         "./new.so" EMPTY "\nlink/new.so" EMPTY "\nsub/new.so,,\ngone/new.so,,\n"},
    };
    sandbox_write("sub/new.so", "another file");
    assert_int_equal(symlink(".", "link"), 0);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_string_equal(update(*state, slice_of_string(cases[i].before)), cases[i].after);
}

static bool lists_the_new_file(struct arena *arena, const char *text)
{
    struct record record;
    record_parse(&record, slice_of_string(text), arena);
    LIST_EACH (row, &record)
        if (strcmp(row->path, "new.so") == 0 && strcmp(row->size, "0") == 0)
            return true;
    return false;
}

static void any_text_gets_the_row_and_comes_back(void **state)
{
    static const char *const pieces[] = {
        "\n", "\r\n", "\r", ",", "\"", " ", "x", "new.so", "\"a,b.so\"", "\xef\xbb\xbf", "old.so"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct arena scratch = {0};
        struct strings parts = {0};
        for (size_t count = seeded_below(&seed, 9); count; count--)
            LIST_PUSH(&scratch, &parts, pieces[seeded_below(&seed, ARRAY_COUNT(pieces))]);
        const char *text = strings_join(&scratch, &parts, "");
        if (!lists_the_new_file(&scratch, update(&scratch, slice_of_string(text))))
            fail_msg("no row in what became of \"%s\"", text);
        arena_release(&scratch);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(only_the_rows_of_the_files_change),
        SANDBOX_TEST(any_text_gets_the_row_and_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
