#include <stdio.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "tests/support/in_place_scene.h"

static void repair_plain(struct scene *scene)
{
    scene_edit(scene, "pkg/plain.so", 0, "PLAIN", " with a tail");
    scene_add(scene, "pkg/new/alias.so", "an alias");
    assert_true(scene_apply(scene));
}

/* What an uninstaller does with the rows of `repair_plain`. */
static void uninstall_plain(const struct scene *scene)
{
    static const char *const names[] = {"pkg/plain.so", "pkg/new/alias.so", "pkg/new", RECORD,
                                        "pkg-1.dist-info"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        assert_int_equal(remove(scene_path(scene, names[i])), 0);
}

static void undo_restores_names_modes_bytes_and_times(void **state)
{
    struct scene scene = scene_install(*state);
    const char *before = scene_snapshot(*state, ".", true);
    scene_change_all(&scene);
    assert_true(scene_apply(&scene));
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored " SCRIPT " pkg/hard.so pkg/plain.so pkg/soft.so; records " RECORD
                        "; removed pkg/new/deep/alias.so; skipped ");
    assert_string_equal(scene_snapshot(*state, ".", true), before);
    assert_string_equal(scene_undo_as_foreseen(&scene), "restored ; records ; removed ; skipped ");
}

static void any_stack_of_repairs_is_taken_back(void **state)
{
    static const char *const first[] = {"pkg/plain.so", "pkg/hard.so", "pkg/soft.so", SCRIPT};
    /* Few letters, so that a file often returns to bytes that it has had before. */
    static const char *const pieces[] = {"", "", "a", "b", "ab"};
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round;
        struct scene scene = scene_install(*state);
        struct strings names = {0};
        const char *before = scene_snapshot(*state, ".", true);
        for (size_t i = 0; i < ARRAY_COUNT(first); i++)
            LIST_PUSH(*state, &names, first[i]);
        scene.workers.jobs = (unsigned)round % 3;
        for (int repair = 0; repair < 5; repair++) {
            LIST_EACH (name, &names) {
                size_t offset = seeded_below(&seed, 2) * (strlen(scene_read(&scene, *name)) - 2);
                const char *bytes = pieces[seeded_below(&seed, ARRAY_COUNT(pieces))];
                const char *tail = pieces[seeded_below(&seed, 3)];
                if (seeded_below(&seed, 3))
                    scene_edit(&scene, *name, offset, bytes, tail);
            }
            const char *added = arena_printf(*state, "pkg/a \"%%\",\n\xff/%d/-", repair);
            scene_add(&scene, added, "an alias");
            LIST_PUSH(*state, &names, added);
            assert_true(scene_apply(&scene));
        }
        scene_undo_as_foreseen(&scene);
        assert_string_equal(scene_snapshot(*state, ".", true), before);
    }
}

static void a_moved_environment_is_undone(void **state)
{
    struct scene scene = scene_install(*state);
    const char *before = scene_snapshot(*state, "env", true);
    scene_change_all(&scene);
    assert_true(scene_apply(&scene));
    assert_int_equal(rename("env", "moved"), 0);
    scene.root = path_resolve(*state, "moved/lib/python3.11/site-packages");
    scene_undo_as_foreseen(&scene);
    assert_string_equal(scene_snapshot(*state, "moved", true), before);
}

static void a_link_whose_target_lost_the_bytes_stays_a_file(void **state)
{
    for (int removed = 0; removed < 2; removed++) {
        struct scene scene = scene_install(*state);
        scene_change_all(&scene);
        assert_true(scene_apply(&scene));
        sandbox_write("cache/soft.so", "same length, though");
        if (removed)
            assert_int_equal(unlink("cache/soft.so"), 0);
        scene_undo_as_foreseen(&scene);
        assert_string_equal(scene_read(&scene, "pkg/soft.so"), "soft-linked library");
    }
}

static void links_to_other_repaired_files_come_back(void **state)
{
    struct scene scene = scene_install(*state);
    assert_int_equal(symlink("b.so", SITE "/pkg/a.so"), 0);
    assert_int_equal(symlink("plain.so", SITE "/pkg/b.so"), 0);
    assert_int_equal(symlink("b.so", SITE "/pkg/c.so"), 0);
    assert_int_equal(rename(SITE "/" RECORD, "cache/RECORD"), 0);
    assert_int_equal(symlink("../../../../../cache/RECORD", SITE "/" RECORD), 0);
    const char *before = scene_snapshot(*state, ".", true);
    const char *cache = scene_snapshot(*state, "cache", true);
    scene_edit(&scene, "pkg/a.so", 0, "A", "");
    scene_edit(&scene, "pkg/b.so", 0, "B", "");
    scene_edit(&scene, "pkg/c.so", 0, "C", "");
    repair_plain(&scene);
    assert_string_equal(scene_read(&scene, "pkg/c.so"), "Clain library");
    assert_string_equal(scene_snapshot(*state, "cache", true), cache);
    scene_undo_as_foreseen(&scene);
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void a_link_never_comes_back_to_lead_to_itself(void **state)
{
    struct scene scene = scene_install(*state);
    scene_edit(&scene, "pkg/soft.so", 0, "soft", "");
    assert_true(scene_apply(&scene));
    assert_int_equal(unlink("cache/soft.so"), 0);
    assert_int_equal(symlink(scene_path(&scene, "pkg/soft.so"), "cache/soft.so"), 0);
    scene_undo_as_foreseen(&scene);
    assert_string_equal(scene_read(&scene, "pkg/soft.so"), "soft-linked library");
}

static void files_changed_since_are_left_alone_and_reported(void **state)
{
    struct scene scene = scene_install(*state);
    const char *record = scene_read(&scene, RECORD);
    scene_change_all(&scene);
    assert_true(scene_apply(&scene));
    scene_write(&scene, "pkg/plain.so", "PLAIN library with a TAIL");
    scene_write(&scene, "pkg/new/deep/alias.so", "my alias");
    assert_int_equal(unlink(SITE "/pkg/hard.so"), 0);
    assert_int_equal(mkfifo(SITE "/pkg/hard.so", 0600), 0);
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored " SCRIPT " pkg/soft.so; records " RECORD "; removed ; "
                        "skipped pkg/hard.so pkg/new/deep/alias.so pkg/plain.so");
    assert_string_equal(scene_read(&scene, "pkg/plain.so"), "PLAIN library with a TAIL");
    assert_string_equal(scene_read(&scene, "pkg/new/deep/alias.so"), "my alias");
    assert_string_equal(scene_read(&scene, RECORD),
                        arena_printf(*state, "%spkg/new/deep/alias.so,sha256=%s,8\r\n", record,
                                     "vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y"));
}

static void a_new_folder_with_foreign_files_stays(void **state)
{
    struct scene scene = scene_install(*state);
    repair_plain(&scene);
    scene_write(&scene, "pkg/new/mine.txt", "mine");
    scene_undo_as_foreseen(&scene);
    assert_string_equal(sandbox_names(*state, SITE "/pkg/new"), "mine.txt");
}

static void an_uninstalled_distribution_is_no_trouble(void **state)
{
    struct scene scene = scene_install(*state);
    repair_plain(&scene);
    uninstall_plain(&scene);
    const char *expected = scene_snapshot_without_journal(&scene);
    assert_string_equal(scene_undo_as_foreseen(&scene), "restored ; records ; removed ; skipped ");
    assert_string_equal(scene_snapshot(*state, ".", true), expected);
}

static void a_repair_after_an_upgrade_or_a_reinstall_goes_back_to_that(void **state)
{
    static const struct {
        const char *record, *library;
    } installs[] = {{"pkg-2.dist-info/RECORD", "newer library!"},
                    {"pkg-2.dist-info/RECORD", "plain library"},
                    {RECORD, "plain library"}};
    for (size_t i = 0; i < ARRAY_COUNT(installs); i++) {
        struct scene scene = scene_install(*state);
        repair_plain(&scene);
        uninstall_plain(&scene);
        scene.record = installs[i].record;
        sandbox_write(SITE "/pkg/plain.so", installs[i].library);
        scene_write(&scene, scene.record, "pkg/plain.so,sha256=again,13\n");
        const char *expected = scene_snapshot_without_journal(&scene);
        repair_plain(&scene);
        assert_string_equal(scene_undo_as_foreseen(&scene),
                            arena_printf(*state,
                                         "restored pkg/plain.so; records %s; removed "
                                         "pkg/new/alias.so; skipped ",
                                         scene.record));
        assert_string_equal(scene_snapshot(*state, ".", true), expected);
    }
}

static void an_upgrade_that_brings_the_repaired_bytes_keeps_them(void **state)
{
    struct scene scene = scene_install(*state);
    repair_plain(&scene);
    assert_int_equal(rename(SITE "/pkg-1.dist-info", SITE "/pkg-2.dist-info"), 0);
    const char *expected = scene_snapshot_without_journal(&scene);
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored ; records ; removed ; skipped pkg/new/alias.so pkg/plain.so");
    assert_string_equal(scene_snapshot(*state, ".", true), expected);
}

static void a_record_that_is_gone_or_changed_does_not_stop_undo(void **state)
{
    static const struct {
        const char *since, *after;
    } cases[] = {
        {NULL, NULL},
        {"", ""},
        {"something,else,1\n", "something,else,1\n"},
        {"extra,,\npkg/new/alias.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8\n"
         "pkg/plain.so,sha256=hR7OpsYaVvJo3m0aZIIjBYeAtd5sUQUFKcVgatJ6kxo,25\n",
         "extra,,\npkg/plain.so,sha256=p,13\n"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct scene scene = scene_install(*state);
        repair_plain(&scene);
        assert_int_equal(unlink(SITE "/" RECORD), 0);
        if (cases[i].since)
            scene_write(&scene, RECORD, cases[i].since);
        scene_undo_as_foreseen(&scene);
        assert_string_equal(scene_read(&scene, "pkg/plain.so"), "plain library");
        assert_false(folder_exists(SITE "/pkg/new"));
        if (cases[i].after)
            assert_string_equal(scene_read(&scene, RECORD), cases[i].after);
        else
            assert_false(file_exists(SITE "/" RECORD));
    }
}

static void a_folder_that_now_leads_out_of_the_prefix_is_not_entered(void **state)
{
    struct scene scene = scene_install(*state);
    repair_plain(&scene);
    assert_int_equal(rename(SITE "/pkg", "cache/pkg"), 0);
    assert_int_equal(symlink("../../../../cache/pkg", SITE "/pkg"), 0);
    const char *cache = scene_snapshot(*state, "cache", true);
    scene_undo_as_foreseen(&scene);
    assert_int_equal(scene.outcome.skipped.count, 2);
    assert_string_equal(scene_snapshot(*state, "cache", true), cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(undo_restores_names_modes_bytes_and_times),
        SANDBOX_TEST(any_stack_of_repairs_is_taken_back),
        SANDBOX_TEST(a_moved_environment_is_undone),
        SANDBOX_TEST(a_link_whose_target_lost_the_bytes_stays_a_file),
        SANDBOX_TEST(links_to_other_repaired_files_come_back),
        SANDBOX_TEST(a_link_never_comes_back_to_lead_to_itself),
        SANDBOX_TEST(files_changed_since_are_left_alone_and_reported),
        SANDBOX_TEST(a_new_folder_with_foreign_files_stays),
        SANDBOX_TEST(an_uninstalled_distribution_is_no_trouble),
        SANDBOX_TEST(a_repair_after_an_upgrade_or_a_reinstall_goes_back_to_that),
        SANDBOX_TEST(an_upgrade_that_brings_the_repaired_bytes_keeps_them),
        SANDBOX_TEST(a_record_that_is_gone_or_changed_does_not_stop_undo),
        SANDBOX_TEST(a_folder_that_now_leads_out_of_the_prefix_is_not_entered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
