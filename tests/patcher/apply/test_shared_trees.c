/* A tree that shares its files with another, through links, is changed on its own. */
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "tests/support/in_place_scene.h"

#define FARM_SITE "farm/lib/python3.11/site-packages"

/* Copies `env` to `farm` with `cp`, and returns the scene of the copy. */
static struct scene copy_of(const struct scene *store, const char *options)
{
    char *arguments[] = {"cp", (char *)options, path_resolve(store->arena, "env"), "farm", NULL};
    pid_t child;
    int status = -1;
    assert_int_equal(posix_spawnp(&child, "cp", NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    return (struct scene){
        .arena = store->arena, .root = path_resolve(store->arena, FARM_SITE), .record = RECORD};
}

static struct scene install_store(struct arena *arena)
{
    struct scene store = scene_install(arena);
    scene_ship(&store, "pkg/stale/removed.so", "a stale alias");
    scene_ship(&store, "pkg/replaced.so", "another stale alias");
    return store;
}

static const char *shared_files(struct arena *arena)
{
    return arena_printf(arena, "%s%s", scene_snapshot(arena, "env", true),
                        scene_snapshot(arena, "cache", true));
}

static void repair_every_way(struct scene *scene)
{
    scene_change_all(scene);
    scene_remove(scene, "pkg/stale/removed.so");
    scene_replace(scene, "pkg/replaced.so", "a fresh alias");
    assert_true(scene_apply(scene));
}

static const char *const copies[] = {"-as", "-al"};

static void a_linked_copy_is_repaired_and_gets_its_links_back(void **state)
{
    for (size_t i = 0; i < ARRAY_COUNT(copies); i++) {
        struct scene store = install_store(*state);
        struct scene farm = copy_of(&store, copies[i]);
        const char *shared = shared_files(*state);
        const char *before = scene_snapshot(*state, "farm", true);
        repair_every_way(&farm);
        assert_string_equal(scene_read(&farm, "pkg/plain.so"), "PLAIN library with a tail");
        assert_string_equal(shared_files(*state), shared);
        assert_true(scene_undo(&farm));
        assert_string_equal(shared_files(*state), shared);
        assert_string_equal(scene_snapshot(*state, "farm", true), before);
    }
}

static void a_linked_copy_of_a_repaired_tree_is_repaired_and_undone_on_its_own(void **state)
{
    for (size_t i = 0; i < 2 * ARRAY_COUNT(copies); i++) {
        struct scene store = install_store(*state);
        const char *record = scene_read(&store, RECORD);
        repair_every_way(&store);
        struct scene farm = copy_of(&store, copies[i / 2]);
        const char *shared = shared_files(*state);
        if (i % 2) {
            scene_edit(&farm, "pkg/plain.so", 6, "LIBRARY", "");
            scene_remove(&farm, "pkg/new/deep/alias.so");
            assert_true(scene_apply(&farm));
            assert_string_equal(shared_files(*state), shared);
        }
        scene_undo_as_foreseen(&farm);
        assert_string_equal(shared_files(*state), shared);
        assert_string_equal(scene_read(&farm, "pkg/plain.so"), "plain library");
        assert_string_equal(scene_read(&farm, "pkg/stale/removed.so"), "a stale alias");
        assert_string_equal(scene_read(&farm, RECORD), record);
        assert_false(folder_exists(FARM_SITE "/pkg/new"));
    }
}

static void a_link_to_a_journal_that_is_gone_stops_nothing(void **state)
{
    struct scene store = install_store(*state);
    scene_edit(&store, "pkg/plain.so", 0, "PLAIN", "");
    assert_true(scene_apply(&store));
    struct scene farm = copy_of(&store, "-as");
    assert_true(scene_undo(&store));
    const char *shared = shared_files(*state);
    repair_every_way(&farm);
    scene_undo_as_foreseen(&farm);
    assert_string_equal(shared_files(*state), shared);
}

static void move_behind_link(const char *name, const char *to)
{
    struct arena arena = {0};
    assert_int_equal(rename(name, to), 0);
    assert_int_equal(symlink(path_resolve(&arena, to), name), 0);
    arena_release(&arena);
}

static void no_change_goes_through_a_folder_that_leads_outside(void **state)
{
    struct scene scene = install_store(*state);
    move_behind_link(SITE "/pkg/stale", "cache/stale");
    scene_remove(&scene, "pkg/stale/removed.so");
    scene_assert_refused(&scene, "cache/stale/removed.so: lies outside");
    scene_add(&scene, "pkg/stale/not/made/yet.so", "an alias");
    scene_assert_refused(&scene, "cache/stale/not/made/yet.so: lies outside");
    move_behind_link(SITE "/pkg-1.dist-info", "cache/info");
    scene_edit(&scene, "pkg/plain.so", 0, "PLAIN", "");
    scene_assert_refused(&scene, "cache/info/RECORD: lies outside");
}

static void undo_reports_a_record_that_now_lies_outside_and_puts_nothing_back_there(void **state)
{
    struct scene scene = install_store(*state);
    scene.record = NULL;
    scene_remove(&scene, "pkg/stale/removed.so");
    scene.record = RECORD;
    scene_edit(&scene, SCRIPT, 0, "A", "");
    assert_true(scene_apply(&scene));
    move_behind_link(SITE "/pkg", "cache/pkg");
    move_behind_link(SITE "/pkg-1.dist-info", "cache/info");
    const char *cache = scene_snapshot(*state, "cache", true);
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored " SCRIPT
                        "; records ; removed ; skipped ../../../../cache/info/RECORD");
    assert_string_equal(scene_snapshot(*state, "cache", true), cache);
}

static void
rows_stay_relative_to_the_site_if_the_dist_info_is_a_link_inside_the_prefix(void **state)
{
    struct scene scene = install_store(*state);
    move_behind_link(SITE "/pkg-1.dist-info", "env/info");
    const char *before = scene_snapshot(*state, ".", true);
    repair_every_way(&scene);
    assert_non_null(strstr(scene_read(&scene, RECORD), "pkg/plain.so,sha256=hR7Ops"));
    assert_non_null(strstr(scene_read(&scene, RECORD), "\npkg/new/deep/alias.so,"));
    assert_true(scene_undo(&scene));
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void a_linked_journal_folder_stops_recovery_and_undo(void **state)
{
    struct scene scene = install_store(*state);
    repair_every_way(&scene);
    move_behind_link(SITE "/" JOURNAL_FOLDER, "cache/journal");
    sandbox_write("cache/journal/.wheelfix-tmp-1-0", "another run's");
    const char *before = scene_snapshot(*state, ".", true);
    assert_false(in_place_recover(scene.root, &scene.workers, &scene.err));
    assert_false(scene_undo(&scene));
    scene_assert_says(&scene, ".wheelfix: not a folder");
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_linked_copy_is_repaired_and_gets_its_links_back),
        SANDBOX_TEST(a_linked_copy_of_a_repaired_tree_is_repaired_and_undone_on_its_own),
        SANDBOX_TEST(a_link_to_a_journal_that_is_gone_stops_nothing),
        SANDBOX_TEST(no_change_goes_through_a_folder_that_leads_outside),
        SANDBOX_TEST(undo_reports_a_record_that_now_lies_outside_and_puts_nothing_back_there),
        SANDBOX_TEST(rows_stay_relative_to_the_site_if_the_dist_info_is_a_link_inside_the_prefix),
        SANDBOX_TEST(a_linked_journal_folder_stops_recovery_and_undo),
    };
    scene_prefer_memory();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
