#include "patcher/apply/in_place.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "tests/support/in_place_scene.h"

enum { NOBODY = 65534 };

static struct stat status_of(const struct scene *scene, const char *name)
{
    struct stat status;
    assert_int_equal(lstat(scene_path(scene, name), &status), 0);
    return status;
}

static void a_repair_writes_the_files_and_their_rows(void **state)
{
    struct scene scene = scene_install(*state);
    scene_change_all(&scene);
    assert_true(scene_apply(&scene));
    assert_string_equal(scene_read(&scene, "pkg/plain.so"), "PLAIN library with a tail");
    assert_string_equal(scene_read(&scene, "pkg/hard.so"), "HARD-linked library");
    assert_string_equal(scene_read(&scene, "pkg/soft.so"), "SOFT-linked library!");
    assert_string_equal(scene_read(&scene, SCRIPT), "a PROGRAM");
    assert_string_equal(scene_read(&scene, "pkg/new/deep/alias.so"), "an alias");
    assert_string_equal(
        scene_read(&scene, RECORD),
        "pkg/plain.so,sha256=hR7OpsYaVvJo3m0aZIIjBYeAtd5sUQUFKcVgatJ6kxo,25\r\n"
        "pkg/hard.so,sha256=sXkH-2IjDpKHdjBS0g7QElsfv4Okr0JctJ39FqEvgmc,19\r\n"
        "pkg/soft.so,sha256=KdLpNEnKgApkEReK1nyOlNSI2qYSezLH-0yeigAb6ck,20\r\n"
        "../../../bin/tool,sha256=gK-AUUN5ruJDo7i2vjHZr-lGD7JMtn1PuVLDZPBL_D8,9\r\n"
        "pkg-1.dist-info/RECORD,,\r\n"
        "pkg/new/deep/alias.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8\r\n");
    assert_string_equal(sandbox_names(*state, SITE "/pkg"), "hard.so new plain.so soft.so");
    assert_string_equal(sandbox_names(*state, SITE "/" JOURNAL_FOLDER), "journal");
}

static void a_cache_and_a_mapping_keep_the_old_bytes(void **state)
{
    struct scene scene = scene_install(*state);
    const char *cache = scene_snapshot(*state, "cache", true);
    int fd = open(SITE "/pkg/plain.so", O_RDONLY);
    char *mapped = mmap(NULL, 13, PROT_READ, MAP_SHARED, fd, 0);
    assert_ptr_not_equal(mapped, MAP_FAILED);
    scene_change_all(&scene);
    assert_true(scene_apply(&scene));
    assert_string_equal(scene_snapshot(*state, "cache", true), cache);
    assert_true(S_ISREG(status_of(&scene, "pkg/soft.so").st_mode));
    assert_string_equal(mapped, "plain library");
    munmap(mapped, 13);
    close(fd);
}

static void modes_do_not_depend_on_the_umask(void **state)
{
    struct scene scene = scene_install(*state);
    assert_int_equal(chmod(SITE, 0775), 0);
    assert_int_equal(chmod(SITE "/pkg", 0750), 0);
    scene_change_all(&scene);
    mode_t before = umask(077);
    assert_true(scene_apply(&scene));
    umask(before);
    assert_int_equal(status_of(&scene, "pkg/plain.so").st_mode, S_IFREG | 0640);
    assert_int_equal(status_of(&scene, SCRIPT).st_mode, S_IFREG | 0555);
    assert_int_equal(status_of(&scene, "pkg/new/deep").st_mode, S_IFDIR | 0750);
    assert_int_equal(status_of(&scene, "pkg/new/deep/alias.so").st_mode, S_IFREG | 0755);
    assert_int_equal(status_of(&scene, JOURNAL_FOLDER).st_mode, S_IFDIR | 0775);
    assert_int_equal(status_of(&scene, JOURNAL).st_mode, S_IFREG | 0644);
}

static void a_repair_by_root_leaves_everything_to_the_owner(void **state)
{
    static const char *const owned[] = {".", "pkg", "pkg/plain.so", RECORD};
    static const char *const written[] = {"pkg/plain.so",          RECORD,         "pkg/new",
                                          "pkg/new/deep/alias.so", JOURNAL_FOLDER, (JOURNAL)};
    struct scene scene = scene_install(*state);
    for (size_t i = 0; i < ARRAY_COUNT(owned); i++)
        if (geteuid() != 0 || chown(scene_path(&scene, owned[i]), NOBODY, NOBODY - 1) != 0)
            skip();
    assert_int_equal(chmod(SITE "/pkg/plain.so", 06755), 0);
    const char *before = scene_snapshot(*state, ".", true);
    scene_change_all(&scene);
    assert_true(scene_apply(&scene));
    for (size_t i = 0; i < ARRAY_COUNT(written); i++) {
        assert_int_equal(status_of(&scene, written[i]).st_uid, NOBODY);
        assert_int_equal(status_of(&scene, written[i]).st_gid, NOBODY - 1);
    }
    assert_int_equal(status_of(&scene, "pkg/plain.so").st_mode, S_IFREG | 06755);
    assert_true(scene_undo(&scene));
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

/* The kernel's encoding of user::r--, user:9:r--, group::---, mask::r--, other::---. */
static const uint8_t access_list[] = {
    2, 0, 0,   0,   1,   0,   4,  0, 255, 255, 255, 255, 2,   0,   4,  0, 9, 0, 0,   0,   4,   0,
    0, 0, 255, 255, 255, 255, 16, 0, 4,   0,   255, 255, 255, 255, 32, 0, 0, 0, 255, 255, 255, 255};

static void assert_attributes_kept(void)
{
    uint8_t value[sizeof access_list];
    assert_int_equal(getxattr(SITE "/pkg/plain.so", "user.origin", value, sizeof value), 3);
    assert_memory_equal(value, "a\0b", 3);
    assert_int_equal(getxattr(SITE "/pkg/plain.so", "system.posix_acl_access", value, sizeof value),
                     sizeof access_list);
    assert_memory_equal(value, access_list, sizeof access_list);
    assert_int_equal(getxattr(SITE "/pkg/hard.so", "system.posix_acl_access", NULL, 0), -1);
}

static void extended_attributes_are_kept_and_none_is_gained(void **state)
{
    struct scene scene = scene_install(*state);
    if (setxattr(SITE "/pkg/plain.so", "user.origin", "a\0b", 3, 0) != 0
        || setxattr(SITE "/pkg/plain.so", "system.posix_acl_access", access_list,
                    sizeof access_list, 0)
               != 0)
        skip();
    assert_int_equal(
        setxattr(SITE "/pkg", "system.posix_acl_default", access_list, sizeof access_list, 0), 0);
    scene_edit(&scene, "pkg/plain.so", 0, "P", "");
    scene_edit(&scene, "pkg/hard.so", 0, "H", "");
    assert_true(scene_apply(&scene));
    assert_attributes_kept();
    assert_true(scene_undo(&scene));
    assert_attributes_kept();
}

static void a_file_that_changed_since_it_was_seen_is_refused(void **state)
{
    struct scene scene = scene_install(*state);
    scene_change_all(&scene);
    sandbox_write(SITE "/pkg/plain.so", "other library");
    scene_assert_refused(&scene, "pkg/plain.so: changed while wheelfix was running");
}

static void write_other_library(void *listener, uint64_t amount)
{
    (void)listener, (void)amount;
    sandbox_write(SITE "/pkg/plain.so", "other library");
}

static void a_file_that_changes_while_it_is_copied_is_not_replaced(void **state)
{
    struct scene scene = scene_install(*state);
    scene.workers.advance = write_other_library;
    scene_edit(&scene, "pkg/plain.so", 0, "PLAIN", "");
    scene_add(&scene, "pkg/alias.so", "an alias");
    assert_false(scene_apply(&scene));
    scene_assert_says(&scene, "pkg/plain.so: changed while wheelfix was running");
    assert_string_equal(scene_read(&scene, "pkg/plain.so"), "other library");
    assert_string_equal(sandbox_names(*state, SITE "/pkg"), "hard.so plain.so soft.so");
    assert_string_equal(sandbox_names(*state, SITE), "pkg pkg-1.dist-info");
}

static void a_new_file_replaces_nothing(void **state)
{
    struct scene scene = scene_install(*state);
    scene_add(&scene, "pkg/plain.so", "an alias");
    scene_assert_refused(&scene, "pkg/plain.so: cannot be added");
    assert_int_equal(symlink("nowhere", SITE "/pkg/dangling.so"), 0);
    scene_add(&scene, "pkg/dangling.so", "an alias");
    scene_assert_refused(&scene, "pkg/dangling.so: cannot be added");
    scene_add(&scene, "pkg/plain.so/alias.so", "an alias");
    scene_assert_refused(&scene, "pkg/plain.so");
    scene_add(&scene, "pkg/alias.so", "one");
    scene_add(&scene, "pkg/alias.so", "another");
    scene_assert_refused(&scene, "pkg/alias.so: would be written twice");
}

static void nothing_outside_the_prefix_is_changed(void **state)
{
    struct scene scene = scene_install(*state);
    scene_edit(&scene, "../../../../cache/hard.so", 0, "HARD", "");
    scene_assert_refused(&scene, "cache/hard.so: lies outside");
    scene.root = scene_path(&scene, "pkg");
    scene.record = NULL;
    scene_add(&scene, "../alias.so", "an alias");
    scene_assert_refused(&scene, "alias.so: lies outside");
}

static void a_link_in_place_of_the_journal_folder_is_not_followed(void **state)
{
    struct scene scene = scene_install(*state);
    assert_int_equal(symlink("../../../../cache", SITE "/" JOURNAL_FOLDER), 0);
    scene_change_all(&scene);
    scene_assert_refused(&scene, ".wheelfix: not a folder");
}

static void checking_and_an_empty_repair_write_nothing(void **state)
{
    struct scene scene = scene_install(*state);
    const char *before = scene_snapshot(*state, ".", true);
    assert_true(in_place_recover(scene.root, &scene.workers, &scene.err));
    assert_true(scene_apply(&scene));
    scene_change_all(&scene);
    assert_true(in_place_check(scene.root, &scene.changes, &scene.err));
    assert_string_equal(scene_snapshot(*state, ".", true), before);

    assert_true(scene_apply(&scene));
    const char *repaired = scene_snapshot(*state, ".", true);
    assert_true(in_place_recover(scene.root, &scene.workers, &scene.err));
    assert_string_equal(scene_snapshot(*state, ".", true), repaired);
}

static void files_without_a_record_are_only_journalled(void **state)
{
    const char *const records[] = {NULL, "gone-1.dist-info/RECORD"};
    for (size_t i = 0; i < ARRAY_COUNT(records); i++) {
        struct scene scene = scene_install(*state);
        const char *before = scene_snapshot(*state, ".", true);
        const char *record = scene_read(&scene, RECORD);
        scene.record = records[i];
        scene_change_all(&scene);
        assert_true(scene_apply(&scene));
        assert_string_equal(scene_read(&scene, RECORD), record);
        assert_true(scene_undo(&scene));
        assert_string_equal(scene_snapshot(*state, ".", true), before);
    }
}

static void more_files_than_descriptors(void **state)
{
    struct scene scene = scene_install(*state);
    for (int i = 0; i < 170; i++)
        scene_write(&scene, arena_printf(*state, "many/%d.so", i), "one of many");
    assert_int_equal(symlink("0.so", SITE "/many/0-link.so"), 0);
    assert_int_equal(symlink("0-link.so", SITE "/many/a.so"), 0);
    const char *before = scene_snapshot(*state, ".", true);
    for (int i = 0; i < 170; i++)
        scene_edit(&scene, arena_printf(*state, "many/%d.so", i), 0, "ONE", "");
    /* A link is changed before what it leads to, also if others come between them. */
    scene_edit(&scene, "many/a.so", 0, "A", "");
    scene_edit(&scene, "many/0-link.so", 0, "B", "");
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){36, limit.rlim_max}), 0);
    scene.workers.jobs = 64;
    assert_true(scene_apply(&scene));
    assert_string_equal(scene_read(&scene, "many/99.so"), "ONE of many");
    assert_true(scene_undo(&scene));
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(scene.outcome.restored.count, 172);
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void begin_stage(void *left, const char *stage, const char *subject, uint64_t total)
{
    (void)stage, (void)subject;
    assert_int_equal(atomic_exchange((atomic_ullong *)left, total), 0);
}

static void advance_stage(void *left, uint64_t amount)
{
    atomic_fetch_sub((atomic_ullong *)left, amount);
}

static void a_large_file_has_a_small_journal_and_full_progress(void **state)
{
    enum { CHUNK_EDGE = 8 << 20, SIZE = CHUNK_EDGE + 1001 };
    struct scene scene = scene_install(*state);
    atomic_ullong left = 0;
    char *text = memset(arena_alloc(*state, SIZE + 1, 1), 'x', SIZE);
    scene_write(&scene, "pkg/plain.so", text);
    const char *before = scene_snapshot(*state, ".", true);
    scene.workers = (struct workers){2, begin_stage, advance_stage, &left};
    scene_edit(&scene, "pkg/plain.so", CHUNK_EDGE - 2, "edge", "");
    assert_true(scene_apply(&scene));
    const char *written = scene_read(&scene, "pkg/plain.so");
    assert_int_equal(strspn(written, "x"), CHUNK_EDGE - 2);
    assert_memory_equal(written + CHUNK_EDGE - 2, "edge", 4);
    assert_int_equal(strspn(written + CHUNK_EDGE + 2, "x"), 999);
    assert_in_range(status_of(&scene, JOURNAL).st_size, 1, 1000);
    assert_true(scene_undo(&scene));
    assert_int_equal(atomic_load(&left), 0);
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void only_one_run_holds_the_lock(void **state)
{
    struct scene scene = scene_install(*state);
    struct folder_lock first = {0};
    struct folder_lock second = {0};
    assert_true(folder_lock_take(&first, scene.root, &scene.err));
    assert_string_equal(sandbox_names(*state, SITE), "pkg pkg-1.dist-info");
    assert_false(folder_lock_take(&second, SITE, &scene.err));
    scene_assert_says(&scene, SITE ": another wheelfix is changing this folder");
    folder_lock_release(&second);
    folder_lock_release(&first);
    assert_true(folder_lock_take(&second, SITE, &scene.err));
    folder_lock_release(&second);
    assert_false(folder_lock_take(&first, "absent", &scene.err));
    scene_assert_says(&scene, "absent: No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_repair_writes_the_files_and_their_rows),
        SANDBOX_TEST(a_cache_and_a_mapping_keep_the_old_bytes),
        SANDBOX_TEST(modes_do_not_depend_on_the_umask),
        SANDBOX_TEST(a_repair_by_root_leaves_everything_to_the_owner),
        SANDBOX_TEST(extended_attributes_are_kept_and_none_is_gained),
        SANDBOX_TEST(a_file_that_changed_since_it_was_seen_is_refused),
        SANDBOX_TEST(a_file_that_changes_while_it_is_copied_is_not_replaced),
        SANDBOX_TEST(a_new_file_replaces_nothing),
        SANDBOX_TEST(nothing_outside_the_prefix_is_changed),
        SANDBOX_TEST(a_link_in_place_of_the_journal_folder_is_not_followed),
        SANDBOX_TEST(checking_and_an_empty_repair_write_nothing),
        SANDBOX_TEST(files_without_a_record_are_only_journalled),
        SANDBOX_TEST(more_files_than_descriptors),
        SANDBOX_TEST(a_large_file_has_a_small_journal_and_full_progress),
        SANDBOX_TEST(only_one_run_holds_the_lock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
