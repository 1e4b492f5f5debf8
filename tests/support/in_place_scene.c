#include "tests/support/in_place_scene.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/digest.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"

const char *scene_path(const struct scene *scene, const char *name)
{
    return path_fold(scene->arena, path_join(scene->arena, scene->root, name));
}

const char *scene_read(const struct scene *scene, const char *name)
{
    return sandbox_read(scene->arena, scene_path(scene, name));
}

static void set_time_from(const char *path, const char *text)
{
    struct digest digest = digest_of(slice_of_string(text));
    struct timespec time = {1500000000 + digest.bytes[0], 1000 + digest.bytes[1]};
    const struct timespec times[2] = {time, time};
    assert_int_equal(utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW), 0);
}

void scene_write(const struct scene *scene, const char *name, const char *text)
{
    const char *path = scene_path(scene, name);
    unlink(path);
    sandbox_write(path, text);
    set_time_from(path, text);
}

static int remove_below(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind;
    return walk->level ? remove(path) : 0;
}

void scene_prefer_memory(void)
{
    if (access("/dev/shm", W_OK) == 0)
        setenv("TMPDIR", "/dev/shm", 0);
}

struct scene scene_install(struct arena *arena)
{
    const char *sandbox = path_resolve(arena, ".");
    const char *cached = path_join(arena, sandbox, "cache/soft.so");
    struct scene scene = {
        .arena = arena, .root = path_join(arena, sandbox, SITE), .record = RECORD};
    assert_non_null(strstr(path_name(sandbox), "wheelfix-"));
    assert_int_equal(nftw(".", remove_below, 16, FTW_DEPTH | FTW_PHYS), 0);
    scene_write(&scene, "pkg/plain.so", "plain library");
    scene_write(&scene, SCRIPT, "a program");
    scene_write(&scene, path_join(arena, sandbox, "cache/hard.so"), "hard-linked library");
    scene_write(&scene, cached, "soft-linked library");
    scene_write(&scene, RECORD,
                "pkg/plain.so,sha256=p,13\r\npkg/hard.so,sha256=h,19\r\npkg/soft.so,sha256=s,19\r\n"
                "../../../bin/tool,sha256=t,9\r\npkg-1.dist-info/RECORD,,\r\n");
    assert_int_equal(chmod(SITE "/pkg/plain.so", 0640), 0);
    assert_int_equal(chmod("env/bin/tool", 0555), 0);
    assert_int_equal(link("cache/hard.so", SITE "/pkg/hard.so"), 0);
    assert_int_equal(symlink(cached, SITE "/pkg/soft.so"), 0);
    set_time_from(SITE "/pkg/soft.so", "the link");
    return scene;
}

static struct file_change change_of(const struct scene *scene, const char *name)
{
    struct file_change change = {.path = scene_path(scene, name)};
    if (scene->record)
        LIST_PUSH(scene->arena, &change.records, scene_path(scene, scene->record));
    if (scene->second_record)
        LIST_PUSH(scene->arena, &change.records, scene_path(scene, scene->second_record));
    return change;
}

void scene_edit(struct scene *scene, const char *name, uint64_t offset, const char *bytes,
                const char *tail)
{
    struct file_change change = change_of(scene, name);
    struct patch *patch = ARENA_NEW(scene->arena, struct patch);
    patch_overwrite(patch, offset, bytes, strlen(bytes));
    buffer_append_string(&patch->tail, tail);
    change.patch = patch;
    assert_int_equal(stat(change.path, &change.seen), 0);
    LIST_PUSH(scene->arena, &scene->changes, change);
}

void scene_add(struct scene *scene, const char *name, const char *content)
{
    struct file_change change = change_of(scene, name);
    change.content = slice_of_string(content);
    LIST_PUSH(scene->arena, &scene->changes, change);
}

void scene_replace(struct scene *scene, const char *name, const char *content)
{
    struct file_change change = change_of(scene, name);
    change.replaces = true;
    change.content = slice_of_string(content);
    assert_int_equal(stat(change.path, &change.seen), 0);
    LIST_PUSH(scene->arena, &scene->changes, change);
}

void scene_remove(struct scene *scene, const char *name)
{
    struct file_change change = change_of(scene, name);
    change.removes = true;
    assert_int_equal(stat(change.path, &change.seen), 0);
    LIST_PUSH(scene->arena, &scene->changes, change);
}

void scene_ship(const struct scene *scene, const char *name, const char *text)
{
    scene_write(scene, name, text);
    struct file_change change = change_of(scene, name);
    LIST_EACH (record, &change.records) {
        const char *rows = file_exists(*record) ? scene_read(scene, *record) : "";
        scene_write(
            scene, *record,
            arena_printf(scene->arena, "%s%s,sha256=shipped,%zu\r\n", rows, name, strlen(text)));
    }
}

void scene_change_all(struct scene *scene)
{
    scene_edit(scene, "pkg/plain.so", 0, "PLAIN", " with a tail");
    scene_edit(scene, "pkg/hard.so", 0, "HARD", "");
    scene_edit(scene, "pkg/soft.so", 0, "SOFT", "!");
    scene_edit(scene, SCRIPT, 2, "PROGRAM", "");
    scene_add(scene, "pkg/new/deep/alias.so", "an alias");
}

void scene_forget(struct scene *scene)
{
    LIST_EACH (change, &scene->changes)
        if (change->patch)
            patch_release((struct patch *)change->patch);
    scene->changes.count = 0;
}

bool scene_apply(struct scene *scene)
{
    bool ok = in_place_apply(scene->root, &scene->changes, &scene->workers, &scene->err);
    scene_forget(scene);
    return ok;
}

bool scene_undo(struct scene *scene)
{
    return in_place_undo(scene->root, false, &scene->workers, &scene->outcome, scene->arena,
                         &scene->err);
}

static const char *outcome_of(const struct scene *scene)
{
    const struct undo_outcome *outcome = &scene->outcome;
    const char *put_back = scene_names(scene, &outcome->put_back);
    return arena_printf(
        scene->arena, "restored %s; records %s; removed %s; skipped %s%s%s",
        scene_names(scene, &outcome->restored), scene_names(scene, &outcome->records),
        scene_names(scene, &outcome->removed), scene_names(scene, &outcome->skipped),
        *put_back ? "; put back " : "", put_back);
}

const char *scene_undo_as_foreseen(struct scene *scene)
{
    const char *before = scene_snapshot(scene->arena, ".", true);
    assert_true(in_place_undo(scene->root, true, &scene->workers, &scene->outcome, scene->arena,
                              &scene->err));
    const char *foreseen = outcome_of(scene);
    assert_string_equal(scene_snapshot(scene->arena, ".", true), before);
    assert_true(scene_undo(scene));
    assert_string_equal(outcome_of(scene), foreseen);
    assert_false(folder_exists(scene_path(scene, JOURNAL_FOLDER)));
    return foreseen;
}

void scene_assert_refused(struct scene *scene, const char *cause)
{
    const char *before = scene_snapshot(scene->arena, ".", true);
    assert_false(in_place_check(scene->root, &scene->changes, &scene->err));
    scene_assert_says(scene, cause);
    scene->err = (struct error){0};
    assert_false(scene_apply(scene));
    scene_assert_says(scene, cause);
    assert_string_equal(scene_snapshot(scene->arena, ".", true), before);
}

const char *scene_snapshot_without_journal(const struct scene *scene)
{
    const char *folder = scene_path(scene, JOURNAL_FOLDER);
    const char *aside = arena_printf(scene->arena, "%s-aside", path_resolve(scene->arena, "."));
    assert_int_equal(rename(folder, aside), 0);
    const char *snapshot = scene_snapshot(scene->arena, ".", true);
    assert_int_equal(rename(aside, folder), 0);
    return snapshot;
}

const char *scene_names(const struct scene *scene, const struct strings *paths)
{
    struct strings names = {0};
    LIST_EACH (path, paths)
        LIST_PUSH(scene->arena, &names, path_relative(scene->arena, scene->root, *path));
    return strings_join(scene->arena, &names, " ");
}

static void describe_content(struct buffer *line, const char *path, const struct stat *status)
{
    struct buffer bytes = {0};
    struct error err;
    char target[PATH_MAX] = "";
    if (S_ISLNK(status->st_mode)) {
        assert_true(readlink(path, target, sizeof target - 1) > 0);
        buffer_printf(line, " -> %s", target);
    } else if (S_ISREG(status->st_mode)) {
        assert_true(file_read_all(path, SIZE_MAX, &bytes, &err));
        struct digest digest = digest_of(buffer_slice(&bytes));
        buffer_printf(line, " %zu ", bytes.size);
        for (size_t i = 0; i < 8; i++)
            buffer_printf(line, "%02x", digest.bytes[i]);
    }
    buffer_release(&bytes);
}

static void describe_folder(struct buffer *lines, struct arena *arena, const char *folder,
                            size_t prefix_length, bool times)
{
    struct strings names = folder_list(arena, folder);
    LIST_EACH (name, &names) {
        const char *path = path_join(arena, folder, *name);
        struct stat status;
        assert_int_equal(lstat(path, &status), 0);
        buffer_printf(lines, "%s %o %u:%u", path + prefix_length, (unsigned)status.st_mode,
                      (unsigned)status.st_uid, (unsigned)status.st_gid);
        describe_content(lines, path, &status);
        if (times && !S_ISDIR(status.st_mode))
            buffer_printf(lines, " %ld.%09ld", (long)status.st_mtim.tv_sec,
                          (long)status.st_mtim.tv_nsec);
        buffer_append_string(lines, "\n");
        if (S_ISDIR(status.st_mode))
            describe_folder(lines, arena, path, prefix_length, times);
    }
}

const char *scene_snapshot(struct arena *arena, const char *folder, bool times)
{
    struct arena scratch = {0};
    struct buffer lines = {0};
    describe_folder(&lines, &scratch, folder, strlen(folder) + 1, times);
    const char *text = arena_string(arena, buffer_text(&lines));
    buffer_release(&lines);
    arena_release(&scratch);
    return text;
}

void scene_assert_says(const struct scene *scene, const char *text)
{
    if (!strstr(scene->err.message, text))
        fail_msg("\"%s\" does not say \"%s\"", scene->err.message, text);
}
