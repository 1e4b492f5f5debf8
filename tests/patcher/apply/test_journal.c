#include "patcher/apply/journal.h"

#include <unistd.h>

#include "patcher/base/file.h"
#include "tests/support/in_place_scene.h"

#define ANY_HASH "0000000000000000000000000000000000000000000000000000000000000000"
#define AN_EDIT "edit a - 9 " ANY_HASH " 8 0 0\n"
#define A_RECORD "record RECORD " ANY_HASH " 0 0\n"

/* Users have journals like this one. It must be undone for good: never change these bytes. */
static const char format_1[] =
    "wheelfix journal 1\n"
    "folder my%20pkg/new\n"
    "add my%20pkg/new/alias.so my_pkg-1.dist-info/RECORD 8 "
    "bcdfc41d3169da818169ab6b956ea0f0f13abc6112f32145ea46cf36d875af86\n"
    "edit my%20pkg/a.so my_pkg-1.dist-info/RECORD 14 "
    "6d16f6d76148021131d67d788fcb8cae01cadfe453e2828ae7b14683e3210d04 11 1600000000 123456789\n"
    "bytes 0 6f\n"
    "edit ../../../bin/tool - 4 "
    "91f4457e2dac40e586041fd5f4848079b1c9ab28648925043ba8b94678066eaf 4 -1 0\n"
    "link ../../cache/tool 1600000001 5\n"
    "bytes 0 74\n"
    "bytes 3 6c\n"
    "record my_pkg-1.dist-info/RECORD "
    "6671cdde4d3bb9384500f00db2c632a85218b5fa3f570a145aeb87c6154e0565 1600000002 0\n"
    "row my%20pkg/a.so my%20pkg/a.so,new,14 my%20pkg/a.so,old,11\n"
    "row my%20pkg/new/alias.so my%20pkg/new/alias.so,added,8 -\n"
    "pending\n"
    "staging my%20pkg\n"
    "edit my%20pkg/a.so my_pkg-1.dist-info/RECORD 15 "
    "537b2badf0ee20305f4e1b522040f25ac954b8e9f77b7f30dbb3af23addfa868 14 1700000000 0\n"
    "bytes 4 6c\n"
    "end 5c7e3ef856d97ae8ed8617c2fc20d1ae65a514be6823e7bb6eedf4195bb19a12\n";

static struct scene install_format_1(struct arena *arena)
{
    struct scene scene = scene_install(arena);
    scene_write(&scene, "my pkg/a.so", "Old Library ++!");
    scene_write(&scene, "my pkg/.wheelfix-tmp-1-0", "half a file");
    scene_write(&scene, "my pkg/new/alias.so", "an alias");
    scene_write(&scene, "my_pkg-1.dist-info/RECORD",
                "my pkg/a.so,new,14\r\nmy pkg/new/alias.so,added,8\r\n");
    scene_write(&scene, SCRIPT, "TooL");
    scene_write(&scene, "../../../../cache/tool", "tool");
    scene_write(&scene, JOURNAL, format_1);
    return scene;
}

static void assert_modified(const char *path, time_t seconds, long nanoseconds)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    assert_int_equal(status.st_mtim.tv_sec, seconds);
    assert_int_equal(status.st_mtim.tv_nsec, nanoseconds);
}

static void a_journal_of_format_1_is_undone(void **state)
{
    struct scene scene = install_format_1(*state);
    char target[32] = "";
    assert_true(scene_undo(&scene));
    assert_string_equal(sandbox_names(*state, SITE "/my pkg"), "a.so");
    assert_string_equal(scene_read(&scene, "my pkg/a.so"), "old library");
    assert_string_equal(scene_read(&scene, "my_pkg-1.dist-info/RECORD"), "my pkg/a.so,old,11\r\n");
    assert_true(readlink("env/bin/tool", target, sizeof target - 1) > 0);
    assert_string_equal(target, "../../cache/tool");
    assert_modified(SITE "/my pkg/a.so", 1600000000, 123456789);
    assert_modified("env/bin/tool", 1600000001, 5);
    assert_modified(SITE "/my_pkg-1.dist-info/RECORD", 1600000002, 0);
    assert_false(folder_exists(SITE "/" JOURNAL_FOLDER));
}

static void recovery_takes_back_only_what_is_pending(void **state)
{
    struct scene scene = install_format_1(*state);
    assert_true(in_place_recover(scene.root, &scene.workers, &scene.err));
    assert_string_equal(sandbox_names(*state, SITE "/my pkg"), "a.so new");
    assert_string_equal(scene_read(&scene, "my pkg/a.so"), "Old library ++");
    assert_string_equal(scene_read(&scene, SCRIPT), "TooL");
    size_t settled = (size_t)(strstr(format_1, "pending") - format_1);
    assert_memory_equal(scene_read(&scene, JOURNAL), format_1, settled);
    assert_memory_equal(scene_read(&scene, JOURNAL) + settled, "end ", 4);
}

static void printing_gives_back_what_was_parsed(void **state)
{
    struct journal journal;
    struct buffer text = {0};
    struct error err;
    assert_true(journal_parse(&journal, slice_of_string(format_1), *state, &err));
    journal_print(&journal, &text);
    assert_string_equal(buffer_text(&text), format_1);
    buffer_release(&text);
}

static void every_cut_and_every_flipped_bit_is_noticed(void **state)
{
    struct journal journal;
    struct error err;
    uint8_t *copy = (uint8_t *)arena_string(*state, format_1);
    for (size_t at = 0; at < strlen(format_1); at++) {
        assert_false(journal_parse(&journal, (struct slice){copy, at}, *state, &err));
        for (int bit = 0; bit < 8; bit++) {
            copy[at] ^= (uint8_t)(1 << bit);
            assert_false(
                journal_parse(&journal, (struct slice){copy, strlen(format_1)}, *state, &err));
            copy[at] ^= (uint8_t)(1 << bit);
        }
    }
}

static const char *sealed(struct arena *arena, int format, const char *lines)
{
    const char *text = arena_printf(arena, "wheelfix journal %d\n%s\n", format, lines);
    struct digest digest = digest_of(slice_of_string(text));
    text = arena_printf(arena, "%send ", text);
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        text = arena_printf(arena, "%s%02x", text, digest.bytes[i]);
    return arena_printf(arena, "%s\n", text);
}

static void assert_last_line_is_invalid(struct arena *arena, int format, const char *lines)
{
    struct journal journal;
    struct error err;
    size_t line = strings_split(arena, lines, '\n').count + 1;
    if (journal_parse(&journal, slice_of_string(sealed(arena, format, lines)), arena, &err))
        fail_msg("accepted: %s", lines);
    assert_non_null(strstr(err.message, arena_printf(arena, "line %zu is not valid", line)));
}

static void a_right_checksum_does_not_excuse_a_wrong_line(void **state)
{
    /* Each is valid but for its last line. */
    static const char *const cases[] = {
        "",
        "remove a",
        "folder",
        "folder a b",
        "folder /a",
        "folder a/../b",
        "folder ..",
        "folder a%00b",
        "folder a%2",
        "pending\npending",
        "add a METADATA 1 " ANY_HASH,
        "add a - 1 00",
        "add a - 9223372036854775808 " ANY_HASH,
        "edit a - 7 " ANY_HASH " 8 0 0",
        "edit a - 9 " ANY_HASH " 8 0 1000000000",
        "record a/script.py " ANY_HASH " 0 0",
        "bytes 0 00",
        AN_EDIT "bytes 7 0000",
        AN_EDIT "bytes 0 0",
        AN_EDIT "bytes 2 00\nbytes 3 00",
        AN_EDIT "pending\nbytes 0 00",
        AN_EDIT "link a 0 0\nlink b 0 0",
        AN_EDIT "row a b c",
        A_RECORD "bytes 0 00",
        A_RECORD "row a - c",
        "folder a\nlink b 0 0",
        "remove a - 4755 old 0 0",
        "remove a - 758 old 0 0",
        "remove a - 755 old",
        "replace a - 1 " ANY_HASH " 0 0",
        "emptied a",
        "emptied a 17777",
        AN_EDIT "cut a 0 row",
        A_RECORD "cut a 0 -",
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        for (int format = 1; format <= JOURNAL_FORMAT; format++)
            assert_last_line_is_invalid(*state, format, cases[i]);
    assert_last_line_is_invalid(*state, 2, "emptied a 755\nlink b 0 0");
}

/* As with format 1, never change these lines. */
static const char lines_of_format_2[] =
    "replace pkg/b.so pkg-1.dist-info/RECORD 8 "
    "bcdfc41d3169da818169ab6b956ea0f0f13abc6112f32145ea46cf36d875af86 an%20older%20alias "
    "1600000000 1\n"
    "remove pkg/old/a.so pkg-1.dist-info/RECORD 750 stale%00 1600000001 2\n"
    "record pkg-1.dist-info/RECORD "
    "a9d6d1af0e58ef429fb5ac19d646b241b4bc420a3f6f9bd4bd829a45fa3df238 1600000002 3\n"
    "cut pkg/old/a.so 0 pkg/old/a.so,a,6%0d%0a\n"
    "row pkg/b.so pkg/b.so,new,8 pkg/b.so,b,14\n"
    "emptied pkg/old 2710";

static void a_journal_of_format_2_is_printed_as_parsed_and_undone(void **state)
{
    struct scene scene = scene_install(*state);
    const char *stored = sealed(*state, 2, lines_of_format_2);
    struct journal journal;
    struct buffer text = {0};
    assert_true(journal_parse(&journal, slice_of_string(stored), *state, &scene.err));
    journal_print(&journal, &text);
    assert_string_equal(buffer_text(&text), stored);
    buffer_release(&text);

    scene_write(&scene, "pkg/b.so", "an alias");
    scene_write(&scene, RECORD, "pkg/b.so,new,8\r\n");
    scene_write(&scene, JOURNAL, stored);
    assert_true(scene_undo(&scene));
    assert_string_equal(scene_read(&scene, "pkg/b.so"), "an older alias");
    assert_string_equal(scene_read(&scene, RECORD), "pkg/old/a.so,a,6\r\npkg/b.so,b,14\r\n");
    assert_modified(SITE "/pkg/old/a.so", 1600000001, 2);
    struct stat status;
    assert_int_equal(stat(SITE "/pkg/old/a.so", &status), 0);
    assert_int_equal(status.st_mode, S_IFREG | 0750);
    assert_int_equal(status.st_size, 6);
    assert_int_equal(stat(SITE "/pkg/old", &status), 0);
    assert_int_equal(status.st_mode, S_IFDIR | 02710);
}

static void format_1_has_none_of_the_lines_of_format_2(void **state)
{
    assert_last_line_is_invalid(*state, 1, "remove a - 755 old 0 0");
    assert_last_line_is_invalid(*state, 1, "replace a - 1 " ANY_HASH " old 0 0");
    assert_last_line_is_invalid(*state, 1, "emptied a 755");
    assert_last_line_is_invalid(*state, 1, A_RECORD "cut a 0 row");
}

static void an_unreadable_journal_stops_every_run_and_loses_nothing(void **state)
{
    static const struct {
        const char *text, *cause;
    } cases[] = {
        {"", "journal: the journal is damaged"},
        {"wheelfix journal 1\nfolder a\nend " ANY_HASH "\n", "its checksum is wrong"},
        {"wheelfix journal 3\n\x01\x02", "has format 3 and this wheelfix reads formats up to 2"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct scene scene = install_format_1(*state);
        scene_write(&scene, JOURNAL, cases[i].text);
        const char *before = scene_snapshot(*state, ".", true);
        assert_false(scene_undo(&scene));
        scene_assert_says(&scene, cases[i].cause);
        assert_false(in_place_recover(scene.root, &scene.workers, &scene.err));
        scene_add(&scene, "pkg/alias.so", "an alias");
        assert_false(in_place_check(scene.root, &scene.changes, &scene.err));
        assert_false(scene_apply(&scene));
        assert_string_equal(scene_snapshot(*state, ".", true), before);
    }
}

static void a_journal_has_no_say_outside_the_prefix(void **state)
{
    struct scene scene = scene_install(*state);
    sandbox_write("cache/alias.so", "an alias");
    sandbox_write("cache/RECORD", "row\n");
    sandbox_write("cache/.wheelfix-tmp-1-0", "another run's");
    assert_int_equal(mkdir("cache/empty", 0777), 0);
    const char *before = scene_snapshot(*state, ".", true);
    scene_write(&scene, JOURNAL,
                sealed(*state, 2,
                       "staging ../../../../cache\n"
                       "remove ../../../../cache/gone/a.so - 755 old 0 0\n"
                       "remove ../../../../cache/b.so - 755 old 0 0\n"
                       "emptied ../../../../cache/gone 755\n"
                       "folder ../../../../cache/empty\n"
                       "add ../../../../cache/alias.so - 8 "
                       "bcdfc41d3169da818169ab6b956ea0f0f13abc6112f32145ea46cf36d875af86\n"
                       "record ../../../../cache/RECORD " ANY_HASH " 0 0\n"
                       "row a row other"));
    assert_true(scene_undo(&scene));
    assert_string_equal(scene_names(&scene, &scene.outcome.skipped),
                        "../../../../cache/RECORD ../../../../cache/alias.so");
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_journal_of_format_1_is_undone),
        SANDBOX_TEST(recovery_takes_back_only_what_is_pending),
        SANDBOX_TEST(printing_gives_back_what_was_parsed),
        SANDBOX_TEST(every_cut_and_every_flipped_bit_is_noticed),
        SANDBOX_TEST(a_right_checksum_does_not_excuse_a_wrong_line),
        SANDBOX_TEST(a_journal_of_format_2_is_printed_as_parsed_and_undone),
        SANDBOX_TEST(format_1_has_none_of_the_lines_of_format_2),
        SANDBOX_TEST(an_unreadable_journal_stops_every_run_and_loses_nothing),
        SANDBOX_TEST(a_journal_has_no_say_outside_the_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
