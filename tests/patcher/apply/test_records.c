/* Repairs and undo where a file has several RECORDs, or its RECORD is damaged. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/text.h"
#include "tests/support/in_place_scene.h"
#include "wheel/metadata/record.h"
#include "wheel/metadata/record_sanity.h"

#define OTHER "other-1.dist-info/RECORD"
#define EDITED_ROW "pkg/plain.so,sha256=hR7OpsYaVvJo3m0aZIIjBYeAtd5sUQUFKcVgatJ6kxo,25\n"
#define ADDED_ROW "pkg/alias.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8\n"
#define BYTES(text)                                                                                \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }

static void plan(struct scene *scene)
{
    scene_edit(scene, "pkg/plain.so", 0, "PLAIN", " with a tail");
    scene_add(scene, "pkg/alias.so", "an alias");
}

static struct scene install_twice(struct arena *arena)
{
    struct scene scene = scene_install(arena);
    scene_write(&scene, RECORD, "pkg/plain.so,sha256=p,13\n");
    scene_write(&scene, OTHER, "other.py,,\npkg/plain.so,sha256=p,13\n");
    scene.second_record = OTHER;
    return scene;
}

static void every_record_that_lists_a_file_is_updated(void **state)
{
    struct scene scene = install_twice(*state);
    const char *before = scene_snapshot(*state, ".", true);
    plan(&scene);
    assert_true(scene_apply(&scene));
    assert_string_equal(scene_read(&scene, RECORD), EDITED_ROW ADDED_ROW);
    assert_string_equal(scene_read(&scene, OTHER), "other.py,,\n" EDITED_ROW ADDED_ROW);
    assert_true(text_starts(scene_read(&scene, JOURNAL), "wheelfix journal 1\n"));
    assert_true(scene_undo(&scene));
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void a_record_that_is_named_twice_gets_one_row(void **state)
{
    struct scene scene = install_twice(*state);
    scene.second_record = RECORD;
    plan(&scene);
    assert_true(scene_apply(&scene));
    assert_string_equal(scene_read(&scene, RECORD), EDITED_ROW ADDED_ROW);
}

static void a_file_is_undone_while_one_of_its_records_is_left(void **state)
{
    struct scene scene = install_twice(*state);
    plan(&scene);
    assert_true(scene_apply(&scene));
    assert_int_equal(unlink(SITE "/" RECORD), 0);
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored pkg/plain.so; records " OTHER "; removed pkg/alias.so; skipped ");
}

enum shape { A_FILE, A_FOLDER, A_PIPE, A_DEAD_LINK, A_HUGE_FILE };

static const struct damage {
    enum shape shape;
    struct slice text;
    const char *cause;
} damages[] = {
    {A_FILE, BYTES("\xff\xfep\0,\0,\0\n\0"), "cannot be understood: it is UTF-16"},
    {A_FILE, BYTES("p\0,\0,\0\n\0"), "cannot be understood: it holds zero bytes"},
    {A_FILE, BYTES("a,,\n\0\0\0\0"), "cannot be understood: it holds zero bytes"},
    {A_FILE, BYTES("\x1f\x8b\x08junk"), "cannot be understood: no row is"},
    {A_FILE, BYTES("a,,\npkg/plain.so;sha256=p;13\n"), "cannot be understood: a row is not"},
    {A_FILE, BYTES("a,,\n\"b,,\npkg/plain.so,sha256=p,13\n"), "cannot be understood: a row is not"},
    {A_FILE, BYTES(",pkg/plain.so,sha256=p,13\n"), "cannot be understood: a row is not"},
    {A_FILE, BYTES("pkg/plain.so , sha256=p , 13\n"), "cannot be understood: a row is not"},
    {A_FOLDER, {0}, "not a regular file"},
    {A_PIPE, {0}, "not a regular file"},
    {A_DEAD_LINK, {0}, "No such file"},
};

static void damage(const char *path, const struct damage *how)
{
    struct error err;
    assert_int_equal(unlink(path), 0);
    if (how->shape == A_FOLDER) {
        assert_int_equal(mkdir(path, 0777), 0);
    } else if (how->shape == A_PIPE) {
        assert_int_equal(mkfifo(path, 0666), 0);
    } else if (how->shape == A_DEAD_LINK) {
        assert_int_equal(symlink("nowhere", path), 0);
    } else {
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        assert_true(file_write_at(fd, 0, how->text.data, how->text.size, &err));
        if (how->shape == A_HUGE_FILE)
            assert_int_equal(ftruncate(fd, (off_t)METADATA_SIZE_LIMIT + 1), 0);
        close(fd);
    }
}

static void a_damaged_record_stops_a_repair_before_anything_changes(void **state)
{
    for (size_t i = 0; i < ARRAY_COUNT(damages); i++) {
        struct scene scene = install_twice(*state);
        damage(SITE "/" OTHER, &damages[i]);
        plan(&scene);
        scene_assert_refused(&scene, arena_printf(*state, OTHER ": %s", damages[i].cause));
    }
}

static void a_huge_record_is_refused(void **state)
{
    struct scene scene = install_twice(*state);
    damage(SITE "/" OTHER, &(struct damage){.shape = A_HUGE_FILE});
    plan(&scene);
    assert_false(scene_apply(&scene));
    scene_assert_says(&scene, OTHER ": larger than the limit");
    assert_string_equal(sandbox_names(*state, SITE "/pkg"), "hard.so plain.so soft.so");
}

static void a_damaged_record_stops_undo_until_it_is_mended(void **state)
{
    for (size_t i = 0; i < ARRAY_COUNT(damages); i++) {
        struct scene scene = install_twice(*state);
        const char *before = scene_snapshot(*state, ".", true);
        plan(&scene);
        assert_true(scene_apply(&scene));
        const char *sound = scene_read(&scene, OTHER);
        damage(SITE "/" OTHER, &damages[i]);
        const char *damaged = scene_snapshot(*state, ".", true);
        assert_false(scene_undo(&scene));
        scene_assert_says(&scene, arena_printf(*state, OTHER ": %s", damages[i].cause));
        assert_string_equal(scene_snapshot(*state, ".", true), damaged);

        assert_int_equal(remove(SITE "/" OTHER), 0);
        scene_write(&scene, OTHER, sound);
        assert_true(scene_undo(&scene));
        assert_string_equal(scene_snapshot(*state, ".", true), before);
    }
}

static void undo_does_not_guess_whose_a_file_is_after_an_upgrade(void **state)
{
    struct scene scene = scene_install(*state);
    plan(&scene);
    assert_true(scene_apply(&scene));
    assert_int_equal(rename(SITE "/pkg-1.dist-info", SITE "/pkg-2.dist-info"), 0);
    damage(SITE "/pkg-2.dist-info/RECORD", &damages[0]);
    assert_false(scene_undo(&scene));
    scene_assert_says(&scene, "pkg-2.dist-info/RECORD: cannot be understood: it is UTF-16");

    scene_write(&scene, "pkg/plain.so", "a newer library");
    assert_int_equal(unlink(SITE "/pkg/alias.so"), 0);
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored ; records ; removed ; skipped pkg/plain.so");
}

static void what_installers_put_up_with_is_understood(void **state)
{
    static const char *const texts[] = {
        "",
        "\r\n",
        "\xef\xbb\xbfz,sha256=x,1\rb,,\r",
        "a,sha256=x,1\nadded by hand\n",
        "a,b.txt,sha256=x,1\nRECORD,,\n",
        "\"a\nb\",sha256=x,1\ncaf\xe9.py,md5=x,1",
        "blobs/sha256=abc,sha256=x,1\n",
    };
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
        if (record_fault(slice_of_string(texts[i])))
            fail_msg("not understood: %s", texts[i]);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(every_record_that_lists_a_file_is_updated),
        SANDBOX_TEST(a_record_that_is_named_twice_gets_one_row),
        SANDBOX_TEST(a_file_is_undone_while_one_of_its_records_is_left),
        SANDBOX_TEST(a_damaged_record_stops_a_repair_before_anything_changes),
        SANDBOX_TEST(a_huge_record_is_refused),
        SANDBOX_TEST(a_damaged_record_stops_undo_until_it_is_mended),
        SANDBOX_TEST(undo_does_not_guess_whose_a_file_is_after_an_upgrade),
        SANDBOX_TEST(what_installers_put_up_with_is_understood),
    };
    scene_prefer_memory();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
