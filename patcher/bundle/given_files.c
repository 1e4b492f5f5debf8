#include "patcher/bundle/given_files.h"

#include <unistd.h>

#include "patcher/base/escape.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

struct giver {
    struct bundler *bundler;
    struct arena *arena;
    /* By the path that they get once installed, since `.data/platlib/a` and `a` are one file. */
    struct map files, folders;
    struct id_map open_folders; /* by inode: those that the walk is in */
};

static const char *installed_path(const struct giver *self, const char *name)
{
    struct file file = {0};
    bundler_place(self->bundler, &file, name);
    return file.path;
}

static void note_member(struct giver *self, const char *path, bool is_folder)
{
    map_add(self->arena, is_folder ? &self->folders : &self->files, path);
    do
        path = path_folder(self->arena, path);
    while (map_add(self->arena, &self->folders, path));
}

static bool is_taken(const struct giver *self, const char *path)
{
    if (map_get(&self->folders, path))
        return true;
    for (; !map_get(&self->folders, path); path = path_folder(self->arena, path))
        if (map_get(&self->files, path))
            return true;
    return false;
}

static bool is_printable(const char *name)
{
    struct buffer shown = {0};
    escape_for_terminal(&shown, name);
    bool is_same = text_equal(buffer_text(&shown), name);
    buffer_release(&shown);
    return is_same && !strchr(name, '\\');
}

static bool claim_name(struct giver *self, const char *name, struct error *err)
{
    const char *top = arena_substring(self->arena, name, strcspn(name, "/"));
    struct wheel_member member = wheel_member_named(name);
    if (!is_printable(name))
        return error_set(err, "%s: a name in a wheel must be UTF-8 text without a backslash", name);
    if (text_ends(top, ".dist-info"))
        return error_set(err, "%s: nothing can be added to .dist-info", name);
    if (!wheel_member_has_scheme(&member))
        return error_set(
            err, "%s: what is in .data must lie in purelib, platlib, headers, scripts or data",
            name);
    const char *path = installed_path(self, name);
    if (is_taken(self, path))
        return error_set(
            err, "%s: the wheel has that name already, or a file where a folder of it would be",
            name);
    note_member(self, path, false);
    return true;
}

static bool add_file(struct giver *self, const char *source, const struct stat *status,
                     const char *name, struct error *err)
{
    struct source bytes = {0};
    char magic[sizeof OBJECT_MAGIC] = "";
    bool ok = claim_name(self, name, err) && source_open_file(&bytes, source, err)
           && source_read(&bytes, 0, magic, (size_t)MIN_OF(bytes.size, strlen(OBJECT_MAGIC)), err);
    struct edit edit = {
        .kind = EDIT_ADD_DATA, .text = name, .value = source, .mode = status->st_mode & 0777};
    if (ok && text_equal(magic, OBJECT_MAGIC)) {
        struct file *file = file_invent(FILE_TARGET, source, NULL, self->arena);
        const char *original = path_resolve(self->arena, source);
        file->is_bundled = file->is_given = true;
        file->disk_path = original ? original : source;
        file->status = *status;
        bundler_place(self->bundler, file, name);
        ok = file_parse(file, &bytes, self->arena, err) || error_prefix(err, "%s", source);
        edit = (struct edit){.kind = EDIT_ADD_FILE, .file = file};
    }
    source_close(&bytes);
    if (ok)
        editor_apply(&self->bundler->editor, edit);
    return ok;
}

/* NOLINTNEXTLINE(misc-no-recursion): the length of a path limits the depth */
static bool add_any(struct giver *self, const char *source, const char *name, struct error *err)
{
    struct stat status;
    if (stat(source, &status) != 0 || (S_ISDIR(status.st_mode) && access(source, R_OK | X_OK) != 0))
        return error_set_errno(err, "%s: cannot read", source);
    if (!S_ISDIR(status.st_mode))
        return add_file(self, source, &status, name, err);

    struct id id = {status.st_ino, status.st_dev};
    if (id_map_get(&self->open_folders, id))
        return error_set(err, "%s: a link leads back to a folder that holds it", source);
    id_map_put(self->arena, &self->open_folders, id, source);
    struct strings inside = folder_list(self->arena, source);
    LIST_EACH (item, &inside)
        if (!add_any(self, path_join(self->arena, source, *item),
                     path_fold(self->arena, path_join(self->arena, name, *item)), err))
            return false;
    id_map_put(self->arena, &self->open_folders, id, NULL);
    return true;
}

static bool add_request(struct giver *self, const struct assignment *request, struct error *err)
{
    const char *name = request->right;
    if (!folder_exists(request->left) && (text_ends(name, "/") || text_equal(path_name(name), ".")))
        name = path_join(self->arena, name, path_name(request->left));
    size_t edit_count = self->bundler->model->view.plan.count;
    return add_any(self, request->left, path_fold(self->arena, name), err)
        && (self->bundler->model->view.plan.count > edit_count
            || error_set(err, "the folder holds no file"));
}

bool given_files_plan(struct bundler *bundler, struct error *err)
{
    const struct assignments *requests = &bundler->settings->bundling.added_files;
    const struct wheel *wheel = &bundler->model->world->wheel->wheel;
    struct giver self = {.bundler = bundler, .arena = bundler->model->arena};
    for (size_t i = 0; requests->count && i < wheel->member_count; i++)
        note_member(&self, installed_path(&self, wheel->members[i].name),
                    wheel->members[i].is_folder);
    LIST_EACH (request, requests)
        if (!add_request(&self, request, err))
            return error_prefix(err, "--add-file %s=%s", request->left, request->right);
    return true;
}
