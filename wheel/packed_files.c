#include "wheel/packed_files.h"

#include <stdio.h>

enum { SPOOL_BUDGET = 16 << 20 };

struct spool *packed_files_spool(struct packed_files *files, const char *output)
{
    if (!files->spool)
        files->spool = spool_open(arena_string(&files->arena, output), SPOOL_BUDGET);
    return files->spool;
}

const char *packed_files_key(const char *identity, const struct patch *patch, struct arena *arena)
{
    struct hasher hasher;
    hasher_start(&hasher);
    for (size_t i = 0; patch && i < patch->count; i++) {
        const struct overwrite *overwrite = &patch->overwrites[i];
        const uint64_t range[] = {overwrite->offset, overwrite->bytes.size};
        hasher_feed(&hasher, range, sizeof range);
        hasher_feed(&hasher, overwrite->bytes.data, overwrite->bytes.size);
    }
    if (patch && patch->tail.size)
        hasher_feed(&hasher, patch->tail.data, patch->tail.size);
    struct digest digest = hasher_finish(&hasher);
    char hex[2 * sizeof digest.bytes + 1];
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        snprintf(hex + 2 * i, 3, "%02x", digest.bytes[i]);
    return arena_printf(arena, "%s %s", hex, identity);
}

const struct compressed_file *packed_files_find(const struct packed_files *files, const char *key)
{
    return map_get(&files->by_key, key);
}

void packed_files_keep(struct packed_files *files, const char *key,
                       const struct compressed_file *file)
{
    struct compressed_file *kept = ARENA_NEW(&files->arena, struct compressed_file);
    *kept = (struct compressed_file){
        {.deflated = true, .size = file->stream.size}, file->crc, file->digest};
    stream_append_range(&kept->stream, &file->stream, 0, file->stream.packed_size);
    map_put(&files->arena, &files->by_key, arena_string(&files->arena, key), kept);
    LIST_PUSH(&files->arena, &files->files, kept);
}

void packed_files_release(struct packed_files *files)
{
    LIST_EACH (file, &files->files)
        stream_release(&(*file)->stream);
    if (files->spool)
        spool_close(files->spool);
    arena_release(&files->arena);
    *files = (struct packed_files){0};
}
