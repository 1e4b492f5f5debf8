/* Repairs that remove or replace what an earlier repair made, and their undo. */
#include <stdio.h>
#include <unistd.h>

#include "patcher/apply/change_plan.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "tests/support/in_place_scene.h"

#define ALIAS "pkg/aliases/cu12/alias.so"
#define NOTHING_UNDONE "restored ; records ; removed ; skipped "

static struct scene install_with_alias(struct arena *arena)
{
    struct scene scene = scene_install(arena);
    scene_ship(&scene, ALIAS, "a stale alias");
    scene_ship(&scene, "pkg/last.py", "");
    assert_int_equal(chmod(SITE "/" ALIAS, 0604), 0);
    assert_int_equal(chmod(SITE "/pkg/aliases", 0711), 0);
    return scene;
}

static void remove_alias(struct scene *scene)
{
    scene_remove(scene, ALIAS);
    assert_true(scene_apply(scene));
}

static void a_removal_takes_the_row_and_the_empty_folders_and_undo_returns_them(void **state)
{
    struct scene scene = install_with_alias(*state);
    const char *before = scene_snapshot(*state, ".", true);
    remove_alias(&scene);
    assert_string_equal(sandbox_names(*state, SITE "/pkg"), "hard.so last.py plain.so soft.so");
    assert_true(
        text_ends(scene_read(&scene, RECORD), "RECORD,,\r\npkg/last.py,sha256=shipped,0\r\n"));
    assert_true(text_starts(scene_read(&scene, JOURNAL), "wheelfix journal 2\n"));
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored ; records " RECORD "; removed ; skipped ; put back " ALIAS);
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void a_folder_that_keeps_or_gains_a_file_stays(void **state)
{
    struct scene scene = install_with_alias(*state);
    scene_add(&scene, "pkg/aliases/cu13/alias.so", "an alias");
    remove_alias(&scene);
    assert_string_equal(sandbox_names(*state, SITE "/pkg/aliases"), "cu13");
    scene_write(&scene, "pkg/aliases/cu13/mine.txt", "mine");
    scene_remove(&scene, "pkg/aliases/cu13/alias.so");
    assert_true(scene_apply(&scene));
    assert_string_equal(sandbox_names(*state, SITE "/pkg/aliases/cu13"), "mine.txt");
}

static void a_replacement_keeps_the_place_of_its_row(void **state)
{
    struct scene scene = install_with_alias(*state);
    const char *before = scene_snapshot(*state, ".", true);
    scene_replace(&scene, ALIAS, "an alias");
    assert_true(scene_apply(&scene));
    assert_string_equal(scene_read(&scene, ALIAS), "an alias");
    assert_true(text_ends(scene_read(&scene, RECORD),
                          ALIAS ",sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8\r\n"
                                "pkg/last.py,sha256=shipped,0\r\n"));
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored ; records " RECORD "; removed ; skipped ; put back " ALIAS);
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void a_file_that_changed_or_is_large_is_not_removed(void **state)
{
    struct scene scene = install_with_alias(*state);
    scene_remove(&scene, ALIAS);
    char *text =
        memset(arena_alloc(*state, REMOVAL_SIZE_LIMIT + 2, 1), 'x', REMOVAL_SIZE_LIMIT + 1);
    scene_write(&scene, ALIAS, text);
    scene_assert_refused(&scene, ALIAS ": changed while wheelfix was running");
    scene_replace(&scene, ALIAS, "an alias");
    scene_assert_refused(&scene, ALIAS ": too large for the journal");
}

static void nothing_returns_to_a_distribution_that_is_gone(void **state)
{
    struct scene scene = install_with_alias(*state);
    remove_alias(&scene);
    assert_int_equal(rename(SITE "/pkg-1.dist-info", SITE "/pkg-2.dist-info"), 0);
    const char *expected = scene_snapshot_without_journal(&scene);
    assert_string_equal(scene_undo_as_foreseen(&scene), NOTHING_UNDONE);
    assert_string_equal(scene_snapshot(*state, ".", true), expected);
}

static void nothing_returns_to_another_build_of_the_version_and_undo_says_so(void **state)
{
    struct scene scene = install_with_alias(*state);
    remove_alias(&scene);
    scene_write(&scene, RECORD, "pkg/plain.so,sha256=other,13\n");
    const char *expected = scene_snapshot_without_journal(&scene);
    assert_string_equal(scene_undo_as_foreseen(&scene), NOTHING_UNDONE ALIAS);
    assert_string_equal(scene_snapshot(*state, ".", true), expected);
}

static void a_file_that_took_the_name_since_is_left_alone(void **state)
{
    struct scene scene = install_with_alias(*state);
    remove_alias(&scene);
    scene_write(&scene, ALIAS, "mine");
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored ; records " RECORD "; removed ; skipped " ALIAS);
    assert_string_equal(scene_read(&scene, ALIAS), "mine");
}

/* The second undo stands for one that follows an undo which was killed before its last step. */
static void a_file_that_is_back_is_not_taken_for_a_later_one_with_its_bytes(void **state)
{
    struct scene scene = install_with_alias(*state);
    const char *before = scene_snapshot(*state, ".", true);
    scene_edit(&scene, "pkg/plain.so", 0, "P", "");
    assert_true(scene_apply(&scene));
    remove_alias(&scene);
    scene_add(&scene, ALIAS, "a stale alias");
    assert_true(scene_apply(&scene));
    const char *journal = scene_read(&scene, JOURNAL);
    for (int time = 0; time < 2; time++) {
        scene_write(&scene, JOURNAL, journal);
        assert_true(scene_undo(&scene));
        assert_string_equal(scene_snapshot(*state, ".", true), before);
    }
}

static const char *const places[] = {"app/a.so", "app/x/b.so", "app/x/c.so", "app/x/y/d.so"};

/* Few, so that a file often returns to bytes that it has had before. */
static const char *random_content(uint64_t *seed)
{
    static const char *const contents[] = {"aa", "ab", "bbb"};
    return contents[seeded_below(seed, ARRAY_COUNT(contents))];
}

/* What pip does for an upgrade. Returns the tree as it leaves it. */
static const char *install_version(struct scene *scene, int version, bool shared, uint64_t *seed)
{
    const char *records[] = {scene->record, scene->second_record};
    for (size_t i = 0; version > 1 && i < ARRAY_COUNT(records) && records[i]; i++) {
        assert_int_equal(unlink(scene_path(scene, records[i])), 0);
        assert_int_equal(rmdir(path_folder(scene->arena, scene_path(scene, records[i]))), 0);
    }
    for (size_t i = ARRAY_COUNT(places); i > 0; i--) {
        unlink(scene_path(scene, places[i - 1]));
        rmdir(path_folder(scene->arena, scene_path(scene, places[i - 1])));
    }
    scene->record = arena_printf(scene->arena, "app-%d.dist-info/RECORD", version);
    scene->second_record =
        shared ? arena_printf(scene->arena, "app_headless-%d.dist-info/RECORD", version) : NULL;
    scene_ship(scene, "app/__init__.py", "");
    for (size_t i = 0; i < ARRAY_COUNT(places); i++)
        if (seeded_below(seed, 2))
            scene_ship(scene, places[i], random_content(seed));
    return file_exists(scene_path(scene, JOURNAL)) ? scene_snapshot_without_journal(scene)
                                                   : scene_snapshot(scene->arena, ".", true);
}

static void repair_at_random(struct scene *scene, uint64_t *seed)
{
    for (size_t i = 0; i < ARRAY_COUNT(places); i++) {
        size_t choice = seeded_below(seed, 4);
        if (choice == 0)
            continue;
        if (!file_exists(scene_path(scene, places[i])))
            scene_add(scene, places[i], random_content(seed));
        else if (choice == 1)
            scene_edit(scene, places[i], 1, "b", seeded_below(seed, 2) ? "b" : "");
        else if (choice == 2)
            scene_replace(scene, places[i], random_content(seed));
        else
            scene_remove(scene, places[i]);
    }
    assert_true(scene_apply(scene));
}

static void any_series_of_repairs_and_upgrades_goes_back_to_the_last_install(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 120; round++) {
        uint64_t seed = round;
        struct arena arena = {0};
        struct scene scene = scene_install(&arena);
        scene.workers.jobs = (unsigned)round % 3;
        int version = 1;
        const char *installed = install_version(&scene, version, round % 2, &seed);
        for (int step = 0; step < 6; step++) {
            if (seeded_below(&seed, 4) == 0)
                installed = install_version(&scene, ++version, round % 2, &seed);
            else
                repair_at_random(&scene, &seed);
        }
        assert_true(scene_undo(&scene));
        assert_string_equal(scene_snapshot(&arena, ".", true), installed);
        arena_release(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_removal_takes_the_row_and_the_empty_folders_and_undo_returns_them),
        SANDBOX_TEST(a_folder_that_keeps_or_gains_a_file_stays),
        SANDBOX_TEST(a_replacement_keeps_the_place_of_its_row),
        SANDBOX_TEST(a_file_that_changed_or_is_large_is_not_removed),
        SANDBOX_TEST(nothing_returns_to_a_distribution_that_is_gone),
        SANDBOX_TEST(nothing_returns_to_another_build_of_the_version_and_undo_says_so),
        SANDBOX_TEST(a_file_that_took_the_name_since_is_left_alone),
        SANDBOX_TEST(a_file_that_is_back_is_not_taken_for_a_later_one_with_its_bytes),
        SANDBOX_TEST(any_series_of_repairs_and_upgrades_goes_back_to_the_last_install),
    };
    scene_prefer_memory();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
