#include "patcher/inventory/ownership.h"

#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/folder_walk.h"
#include "patcher/inventory/library_name.h"
#include "wheel/record.h"

enum { HASH_CHUNK = 1 << 20 };

static bool read_text(const char *folder, const char *name, struct buffer *text,
                      struct arena *arena)
{
    struct error ignored;
    buffer_truncate(text, 0);
    return file_read_all(path_join(arena, folder, name), METADATA_SIZE_LIMIT, text, &ignored);
}

static void read_metadata(struct metadata *metadata, const char *path, struct arena *arena)
{
    struct buffer text = {0};
    if (read_text(path, "METADATA", &text, arena) || read_text(path, "PKG-INFO", &text, arena)
        || read_text(path, "", &text, arena))
        metadata_parse(metadata, buffer_slice(&text), arena);
    buffer_release(&text);
    if (!metadata->name) {
        const char *name = path_name(path);
        metadata->name =
            distribution_name_normalize(arena, arena_substring(arena, name, strcspn(name, "-")));
    }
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

static bool row_has_size(const struct record_row *row, const struct binary *binary)
{
    return strtoll(row->size, NULL, 10) == binary->status.st_size;
}

static bool row_has_hash(const struct record_row *row, const struct binary *binary)
{
    struct digest digest;
    if (!*row->hash || !hash_file(binary->path, &digest))
        return false;
    struct buffer actual = {0};
    record_append_row(&actual, "", &digest, 0, "");
    bool matches = strstr(buffer_text(&actual), row->hash) != NULL;
    buffer_release(&actual);
    return matches;
}

static void claim(struct binary *binary, struct distribution *claimant,
                  const struct record_row *row, struct arena *arena)
{
    struct distribution *earlier = binary->owner;
    if (earlier && (earlier == claimant || text_equal(binary->recorded_hash, row->hash)))
        return;
    /* The sizes nearly always settle it, and these files can be gigabytes long. */
    bool wins =
        !earlier
        || (row_has_size(row, binary) && (!binary->has_recorded_size || row_has_hash(row, binary)));
    if (earlier)
        LIST_PUSH(arena, &binary->overwritten, wins ? earlier : claimant);
    if (wins) {
        binary->owner = claimant;
        binary->recorded_hash = arena_string(arena, row->hash);
        binary->has_recorded_size = row_has_size(row, binary);
    }
}

/* A file that the walk did not meet: outside the site folder, or behind a link to a folder. */
static struct binary *find_elsewhere(struct target *target, const char *path, struct map *on_disk,
                                     struct arena *arena)
{
    const char *folder = path_resolve(arena, path_folder(arena, path));
    if (!folder)
        return NULL;
    path = path_join(arena, folder, path_name(path));
    struct binary *binary = map_get(on_disk, path);
    if (!binary && (binary = binary_from_disk(target, path, arena))) {
        map_put(arena, on_disk, path, binary);
        LIST_PUSH(arena, &target->binaries, binary);
    }
    return binary;
}

static void read_record(struct distribution *distribution, const char *site, struct slice text,
                        struct map *on_disk, struct arena *arena)
{
    struct arena scratch = {0};
    struct record record = {0};
    record_parse(&record, text, &scratch);
    LIST_EACH (row, &record) {
        const char *path = path_fold(&scratch, path_join(&scratch, site, row->path));
        struct binary *binary = map_get(on_disk, path);
        bool is_library = library_name_is_likely(path_name(path));
        if (!binary && (!path_inside(site, path) || is_library))
            binary = find_elsewhere(distribution->target, path, on_disk, arena);
        if (binary)
            claim(binary, distribution, row, arena);
        else if (is_library && !file_exists(path))
            LIST_PUSH(arena, &distribution->gone, arena_string(arena, row->path));
    }
    arena_release(&scratch);
}

void ownership_read_distribution(struct target *target, const char *metadata, struct map *on_disk,
                                 struct arena *arena)
{
    struct distribution *distribution = ARENA_NEW(arena, struct distribution);
    distribution->target = target;
    read_metadata(&distribution->metadata, metadata, arena);
    LIST_PUSH(arena, &target->distributions, distribution);

    struct buffer text = {0};
    if (read_text(metadata, "RECORD", &text, arena)) {
        distribution->record = path_join(arena, metadata, "RECORD");
        read_record(distribution, path_folder(arena, metadata), buffer_slice(&text), on_disk,
                    arena);
    }
    buffer_release(&text);
}

void ownership_adopt_orphans(struct target *target, struct arena *arena)
{
    struct map by_name = {0};
    LIST_EACH (distribution, &target->distributions)
        map_put(arena, &by_name, (*distribution)->metadata.name, *distribution);
    LIST_EACH (item, &target->binaries) {
        struct binary *binary = *item;
        if (binary->owner)
            continue;
        /* Cutting at the dot keeps numpy.libs with numpy. */
        const char *top = arena_substring(arena, binary->name, strcspn(binary->name, "./"));
        const char *name =
            target->type == TARGET_SITE ? distribution_name_normalize(arena, top) : target->path;
        binary->owner = map_get(&by_name, name);
        if (!binary->owner) {
            binary->owner = target_improvise_distribution(target, name, arena);
            map_put(arena, &by_name, name, binary->owner);
        }
    }
}
