#include "patcher/bundle/copies.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/plan/aliases.h"

enum { HASH_CHUNK_SIZE = 64 << 10 };

static void name_copy(struct bundler *self, struct copy *copy, const char *name)
{
    struct arena *arena = self->model->arena;
    const char *suffix = self->settings->bundling.folder_suffix;
    const char *rest =
        arena_printf(arena, "%s%s/%s", self->model->world->wheel->wheel.name.distribution,
                     suffix ? suffix : ".libs", name);
    bundler_place(self, copy->file, bundler_site_member(self, path_fold(arena, rest)));
}

struct copy *copies_add(struct bundler *bundler, const struct file *found)
{
    struct arena *arena = bundler->model->arena;
    struct copy *copy = ARENA_NEW(arena, struct copy);
    *copy = (struct copy){.file = ARENA_NEW(arena, struct file), .found = found};
    *copy->file = (struct file){.kind = FILE_TARGET,
                                .is_bundled = true,
                                .as_read = copy->file,
                                .disk_path = build_machine_original(bundler->machine, found),
                                .status = found->status,
                                .facts = found->facts,
                                .search_path = found->search_path};
    name_copy(bundler, copy, path_name(copy->file->disk_path));
    LIST_PUSH(arena, &bundler->copies, copy);
    return copy;
}

const char *copies_driver_name(const struct bundler *bundler, const struct file *found)
{
    struct arena *arena = bundler->model->arena;
    const struct catalog *catalog = bundler->model->catalog;
    const char *const names[] = {path_name(file_soname(found)), found->name,
                                 path_name(build_machine_original(bundler->machine, found))};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        const char *name = library_name_unhashed(arena, names[i]);
        if (catalog_roles(catalog, name) & ROLE_DRIVER)
            return name;
        const char *meant = catalog_driver_meant_by(catalog, library_name_stem(arena, name));
        if (meant)
            return strchr(meant, '*') ? name : meant;
    }
    return NULL;
}

static bool hash_copy(void *context, size_t index, struct error *err)
{
    struct bundler *self = context;
    struct copy *copy = self->copies.items[index];
    const struct digest *known = map_get(&self->machine->digests, copy->file->disk_path);
    if (known) {
        copy->digest = *known;
        return true;
    }
    struct source source = {0};
    struct hasher hasher;
    hasher_start(&hasher);
    uint8_t chunk[HASH_CHUNK_SIZE];
    bool ok = file_open(copy->file, &source, err);
    for (uint64_t at = 0; ok && at < source.size; at += sizeof chunk) {
        size_t length = (size_t)MIN_OF(source.size - at, sizeof chunk);
        ok = source_read(&source, at, chunk, length, err)
          || error_prefix(err, "%s", copy->file->disk_path);
        hasher_feed(&hasher, chunk, ok ? length : 0);
    }
    source_close(&source);
    copy->digest = hasher_finish(&hasher);
    return ok;
}

/* The hash keeps two wheels' builds of one library apart in a process. */
static const char *hashed_name(const struct copy *copy, struct arena *arena)
{
    const char *name = copy->file->name;
    const uint8_t *hash = copy->digest.bytes;
    size_t stem = strcspn(name, ".");
    const char *mark = arena_printf(arena, "-%02x%02x%02x%02x", hash[0], hash[1], hash[2], hash[3]);
    return arena_printf(arena, "%.*s%s%s", (int)stem, name, mark, name + stem);
}

static bool plan_copy(struct bundler *self, struct copy *copy, struct error *err)
{
    struct model *model = self->model;
    struct file *file = copy->file;
    if (copy->is_linked || copy->names.count == 0) {
        name_copy(self, copy, hashed_name(copy, model->arena));
        file->facts.soname = file->name;
    } else {
        bool has_soname = strings_contain(&copy->names, file_soname(file));
        name_copy(self, copy, has_soname ? file_soname(file) : copy->names.items[0]);
    }
    /* An earlier run, or another folder of this machine, has given the very same library. */
    if (view_first(&model->view, BY_PATH, file->path))
        return true;
    if (model->world->operations->is_taken(model->world, file))
        return error_set(err, "%s cannot be bundled as %s, since the wheel has that name already",
                         file->disk_path, file->listed_name);
    editor_apply(&self->editor, (struct edit){.kind = EDIT_ADD_FILE, .file = file});
    copy->is_added = true;
    if (!copy->is_included && strstr(file->disk_path, "/site-packages/"))
        bundler_report(self, file,
                       (struct finding){.kind = FINDING_BUNDLED_FROM_PACKAGE,
                                        .library = copy->found->name,
                                        .folder = path_folder(model->arena, file->disk_path)});
    return true;
}

bool copies_plan(struct bundler *self, const struct workers *workers, struct error *err)
{
    if (!workers_run(workers, self->copies.count, hash_copy, self, err))
        return false;
    LIST_EACH (copy, &self->copies) {
        map_put(self->machine->arena, &self->machine->digests, (*copy)->file->disk_path,
                &(*copy)->digest);
        if (!plan_copy(self, *copy, err))
            return false;
    }
    return true;
}

bool copies_plan_aliases(struct bundler *self, struct error *err)
{
    LIST_EACH (copy, &self->copies) {
        const struct file *file = (*copy)->file;
        struct provider provider = {.kind = PROVIDER_ALIAS};
        LIST_PUSH(self->model->arena, &provider.files, file);
        LIST_EACH (name, &(*copy)->names)
            if (!text_equal(*name, file->name)
                && !alias_add_beside(&self->editor, *name, &provider))
                return error_set(
                    err, "%s cannot be bundled as %s, since the wheel has that name already",
                    file->disk_path, *name);
    }
    return true;
}
