#include "patcher/world/ownership.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/world/conda.h"
#include "patcher/world/loading_scripts.h"
#include "wheel/limits.h"
#include "wheel/metadata/encoding.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/record.h"
#include "wheel/metadata/record_sanity.h"
#include "wheel/metadata/wheel_file.h"

enum { HASH_CHUNK = 1 << 20 };

struct claim {
    const char *hash;
    bool has_size;
};

/* One RECORD, while it is read. */
struct reading {
    struct owners *owners;
    struct target *target;
    struct distribution *distribution;
};

static bool read_text(const char *folder, const char *name, struct buffer *text,
                      struct arena *arena)
{
    struct error ignored;
    buffer_truncate(text, 0);
    return file_read_all(path_join(arena, folder, name), METADATA_SIZE_LIMIT, text, &ignored);
}

/* A name that cannot be reached may well be there. */
static bool is_absent(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 && errno != EACCES;
}

/* Returns why the file could not be read, or NULL. */
static const char *read_or_explain(const char *path, struct buffer *text, struct arena *arena)
{
    struct error err;
    if (file_read_all(path, METADATA_SIZE_LIMIT, text, &err))
        return NULL;
    const char *cause = text_after(err.message, arena_printf(arena, "%s: ", path));
    return arena_string(arena, cause ? cause : err.message);
}

static const char *read_fields(const char *path, const struct header_format *format,
                               struct buffer *text, struct arena *arena)
{
    const char *trouble = read_or_explain(path, text, arena);
    return trouble ? trouble : header_fault(buffer_slice(text), format);
}

/* An .egg-info may be the file itself. A folder with neither metadata nor RECORD is what an
 * uninstall left behind, and has no file that should be there. */
static const char *find_metadata(const char *info, struct arena *arena)
{
    const char *usual = path_join(arena, info, "METADATA");
    if (!is_absent(usual))
        return usual;
    const char *of_egg = folder_exists(info) ? path_join(arena, info, "PKG-INFO") : info;
    if (!is_absent(of_egg))
        return of_egg;
    return is_absent(path_join(arena, info, "RECORD")) ? NULL : usual;
}

static void read_metadata(struct distribution *distribution, struct arena *arena)
{
    struct metadata *metadata = &distribution->metadata;
    const char *info = distribution->info;
    struct buffer text = {0};
    distribution->metadata_file = find_metadata(info, arena);
    if (distribution->metadata_file) {
        distribution->metadata_trouble =
            read_fields(distribution->metadata_file, &metadata_format, &text, arena);
        if (!distribution->metadata_trouble)
            metadata_parse(metadata, buffer_slice(&text), arena);
    }
    if (metadata->requirements.count == 0 && text_ends(info, ".egg-info")
        && read_text(info, "requires.txt", &text, arena))
        metadata_add_requires_txt(metadata, buffer_slice(&text), arena);
    buffer_release(&text);
    const char *folder = path_name(info);
    if (!metadata->name)
        metadata->name =
            distribution_name_read(arena, arena_substring(arena, folder, strcspn(folder, "-")));
    if (metadata->version && !metadata_version_is_word(metadata->version))
        metadata->version = NULL;
}

static enum installer read_installer(const char *info, struct arena *arena)
{
    struct buffer text = {0};
    const char *line = read_text(info, "INSTALLER", &text, arena) ? buffer_text(&text) : "";
    const char *name = arena_substring(arena, line, strcspn(line, " \r\n"));
    buffer_release(&text);
    if (text_equal(name, "uv"))
        return INSTALLER_UV;
    if (text_equal(name, "conda"))
        return INSTALLER_CONDA;
    return text_equal(name, "pip") ? INSTALLER_PIP : INSTALLER_OTHER;
}

static struct direct_url read_origin(const char *info, struct arena *arena)
{
    struct buffer text = {0};
    struct direct_url origin = {0};
    if (read_text(info, "direct_url.json", &text, arena))
        direct_url_parse(&origin, buffer_slice(&text), arena);
    buffer_release(&text);
    return origin;
}

static bool hash_file(const char *path, struct digest *digest)
{
    struct source source = {0};
    struct error ignored;
    struct hasher hasher;
    hasher_start(&hasher);
    void *chunk = memory_resize(NULL, HASH_CHUNK, 1);
    bool ok = source_open_file(&source, path, &ignored);
    for (uint64_t at = 0; ok && at < source.size; at += HASH_CHUNK) {
        size_t length = (size_t)MIN_OF(source.size - at, (uint64_t)HASH_CHUNK);
        ok = source_read(&source, at, chunk, length, &ignored);
        hasher_feed(&hasher, chunk, ok ? length : 0);
    }
    *digest = hasher_finish(&hasher);
    free(chunk);
    source_close(&source);
    return ok;
}

static bool row_has_hash(const struct record_row *row, const struct file *file)
{
    struct digest digest;
    if (!*row->hash || !hash_file(file->disk_path, &digest))
        return false;
    struct buffer actual = {0};
    record_append_row(&actual, "", &digest, 0, "");
    bool matches = strstr(buffer_text(&actual), row->hash) != NULL;
    buffer_release(&actual);
    return matches;
}

/* A RECORD that describes other content keeps its row, since that row shows the conflict. */
static void claim(const struct reading *self, struct file *file, const struct record_row *row)
{
    struct arena *arena = self->owners->arena;
    const struct distribution *earlier = file->owner;
    struct claim *held = id_map_ensure(arena, &self->owners->claims, ID(file), sizeof *held);
    if (earlier == self->distribution)
        return;
    if (earlier && (text_equal(held->hash, row->hash) || !*row->hash)) {
        LIST_PUSH(arena, &file->records, self->distribution->record);
        return;
    }

    /* The sizes nearly always settle it, and these files can be gigabytes long. */
    bool has_size = strtoll(row->size, NULL, 10) == file->status.st_size;
    bool wins = !earlier || (has_size && (!held->has_size || row_has_hash(row, file)));
    if (earlier && *held->hash) {
        LIST_PUSH(arena, &file->overwritten, wins ? earlier : self->distribution);
        file->records.count = wins ? 0 : file->records.count;
    }
    if (wins) {
        file->owner = self->distribution;
        file->was_resized = *row->size && !has_size;
        *held = (struct claim){arena_string(arena, row->hash), has_size};
        LIST_PUSH(arena, &file->records, self->distribution->record);
    }
}

/* A file that the walk did not meet: outside the site folder, or behind a link to a folder. */
static struct file *find_elsewhere(const struct reading *self, const char *path,
                                   struct arena *scratch)
{
    struct owners *owners = self->owners;
    const char *folder = path_resolve(scratch, path_folder(scratch, path));
    if (!folder)
        return NULL;
    path = path_join(scratch, folder, path_name(path));
    struct file *file = map_get(&owners->on_disk, path);
    if (!file && (file = file_from_disk(self->target, path, owners->arena))) {
        map_put(owners->arena, &owners->on_disk, file->path, file);
        LIST_PUSH(owners->arena, &self->target->files, file);
    }
    return file;
}

static void note_not_elf(struct distribution *distribution, const struct record_row *row,
                         const char *path, struct arena *arena)
{
    const char *name = arena_string(arena, row->path);
    LIST_PUSH(arena, &distribution->not_elf, name);
    struct stat status;
    if (*row->size && stat(path, &status) == 0 && strtoll(row->size, NULL, 10) != status.st_size)
        LIST_PUSH(arena, &distribution->resized, name);
}

/* Saved in another encoding, RECORD misspells the name of a file that is still there. */
static void note_gone(struct distribution *distribution, const char *name, struct arena *arena)
{
    if (encoding_is_utf8(slice_of_string(name)))
        LIST_PUSH(arena, &distribution->gone, arena_string(arena, name));
    else
        distribution->record_trouble = ENCODING_NOT_UTF8;
}

static void read_rows(const struct reading *self, struct slice text)
{
    struct arena *arena = self->owners->arena;
    struct arena scratch = {0};
    const char *site = path_folder(&scratch, self->distribution->info);
    struct record record = {0};
    record_parse(&record, text, &scratch);
    self->distribution->has_empty_record = record.count == 0;
    LIST_EACH (row, &record) {
        const char *path = path_fold(&scratch, path_join(&scratch, site, row->path));
        struct file *file = map_get(&self->owners->on_disk, path);
        distribution_note_top(self->distribution, row->path, arena);
        if (!self->target->context_only && script_is_worth_reading(row->path))
            LIST_PUSH(arena, &self->distribution->loading_scripts, arena_string(arena, path));
        bool is_library = library_name_is_likely(path_name(path));
        if (!file && (!path_inside(site, path) || is_library)) {
            file = find_elsewhere(self, path, &scratch);
            if (file && !file->owner && text_equal(site, file->target->root))
                file->record_name = arena_string(arena, row->path);
        }
        if (file)
            claim(self, file, row);
        else if (is_library && !file_exists(path))
            note_gone(self->distribution, row->path, arena);
        else if (((is_library || text_ends(path, ".so")) && access(path, R_OK) == 0)
                 || text_ends(path, ".pyd"))
            note_not_elf(self->distribution, row, path, arena);
    }
    arena_release(&scratch);
}

static void note_gone_from_conda(struct distribution *distribution, struct arena *arena)
{
    struct arena scratch = {0};
    struct strings libraries = conda_libraries_of(distribution, &scratch);
    LIST_EACH (name, &libraries)
        if (!file_exists(path_join(&scratch, path_folder(&scratch, distribution->info), *name)))
            LIST_PUSH(arena, &distribution->gone, arena_string(arena, *name));
    arena_release(&scratch);
}

static void read_record(const struct reading *self)
{
    struct arena *arena = self->owners->arena;
    struct distribution *distribution = self->distribution;
    const char *path = path_join(arena, distribution->info, "RECORD");
    if (is_absent(path)) {
        note_gone_from_conda(distribution, arena);
        return;
    }

    distribution->record = path;
    struct buffer text = {0};
    const char *trouble = read_or_explain(path, &text, arena);
    distribution->record_trouble = trouble ? trouble : record_fault(buffer_slice(&text));
    if (!distribution->record_trouble)
        read_rows(self, buffer_slice(&text));
    buffer_release(&text);
}

static void read_tag(struct distribution *distribution, struct arena *arena)
{
    const char *path = path_join(arena, distribution->info, "WHEEL");
    if (is_absent(path))
        return;
    struct buffer text = {0};
    struct wheel_name name = {0};
    distribution->tags_trouble = read_fields(path, &wheel_file_format, &text, arena);
    if (wheel_file_read_tags(buffer_slice(&text), &name, arena)) {
        distribution->tags_trouble = NULL;
        distribution->platform_tag = name.platforms.items[0];
        distribution->is_pure = strings_contain(&name.platforms, "any");
    }
    buffer_release(&text);
}

void ownership_read_distribution(struct owners *owners, struct target *target, const char *info)
{
    if (map_get(&owners->by_info, info))
        return;
    struct distribution *distribution = ARENA_NEW(owners->arena, struct distribution);
    *distribution = (struct distribution){.target = target, .info = info};
    map_put(owners->arena, &owners->by_info, info, distribution);
    read_metadata(distribution, owners->arena);
    /* Without a name, nothing can require or install it. */
    distribution->improvised = !distribution->metadata.name;
    if (distribution->improvised)
        distribution->metadata.name = path_name(info);
    distribution->installer = read_installer(info, owners->arena);
    distribution->origin = read_origin(info, owners->arena);
    LIST_PUSH(owners->arena, &target->distributions, distribution);
    read_record(&(struct reading){owners, target, distribution});
    read_tag(distribution, owners->arena);
}

static const struct distribution *improvise(struct target *target, const char *name,
                                            struct arena *arena)
{
    struct distribution *distribution = ARENA_NEW(arena, struct distribution);
    *distribution =
        (struct distribution){.metadata.name = name, .improvised = true, .target = target};
    LIST_PUSH(arena, &target->distributions, distribution);
    return distribution;
}

static bool was_installed_before(const struct distribution *a, const struct distribution *b)
{
    struct stat first, second;
    if (stat(a->record, &first) || stat(b->record, &second))
        return false;
    return first.st_mtim.tv_sec != second.st_mtim.tv_sec
             ? first.st_mtim.tv_sec < second.st_mtim.tv_sec
             : first.st_mtim.tv_nsec < second.st_mtim.tv_nsec;
}

/* What an old release listed is not missed. */
static void supersede_older(const struct distribution *a, const struct distribution *b)
{
    struct distribution *old = (struct distribution *)(was_installed_before(b, a) ? b : a);
    old->is_superseded = true;
    old->gone = old->resized = old->not_elf = (struct strings){0};
}

void ownership_adopt_orphans(struct target *target, struct arena *arena)
{
    struct map by_name = {0};
    LIST_EACH (distribution, &target->distributions) {
        const struct distribution *namesake = map_get(&by_name, (*distribution)->metadata.name);
        if (namesake && namesake->record && (*distribution)->record)
            supersede_older(namesake, *distribution);
        if (!(*distribution)->is_superseded)
            map_put(arena, &by_name, (*distribution)->metadata.name, *distribution);
    }

    LIST_EACH (item, &target->files) {
        struct file *file = *item;
        if (file->owner)
            continue;
        /* Cutting at the dot keeps numpy.libs with numpy. */
        const char *top =
            arena_substring(arena, file->listed_name, strcspn(file->listed_name, "./"));
        const char *name =
            target->type == TARGET_SITE ? distribution_name_normalize(arena, top) : target->path;
        file->owner = map_get(&by_name, name);
        if (!file->owner) {
            file->owner = improvise(target, name, arena);
            map_put(arena, &by_name, name, file->owner);
        }
        /* It may well list the file, so a change must not pass it over in silence. */
        if (file->owner->record_trouble)
            LIST_PUSH(arena, &file->records, file->owner->record);
    }
}
