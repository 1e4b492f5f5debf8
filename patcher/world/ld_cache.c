#include "patcher/world/ld_cache.h"

#include "patcher/base/path.h"

#define OLD_MAGIC "ld.so-1.7.0"
#define MAGIC "glibc-ld.so.cache1.1"

enum { OLD_COUNT_AT = 12, OLD_HEADER_SIZE = 16, OLD_ENTRY_SIZE = 12 };
enum { COUNT_AT = 20, HEADER_SIZE = 48 };

struct stored_entry {
    uint32_t flags, name, path, unused;
    uint64_t capabilities;
};

struct cache_entry {
    uint32_t flags;
    bool needs_capability;
    const char *path;
};

struct cache_entries {
    LIST_OF(struct cache_entry);
};

static bool read_at(struct slice bytes, uint64_t offset, void *out, size_t length)
{
    struct slice part;
    if (!slice_cut(bytes, offset, length, &part))
        return false;
    memcpy(out, part.data, length);
    return true;
}

static bool has_magic(struct slice bytes, uint64_t offset, const char *magic)
{
    struct slice part;
    return slice_cut(bytes, offset, strlen(magic), &part) && !memcmp(part.data, magic, part.size);
}

/* Before glibc 2.32 a table in an older format comes first. */
static bool find_table(struct slice bytes, struct slice *table)
{
    uint64_t offset = 0;
    uint32_t count;
    if (has_magic(bytes, 0, OLD_MAGIC) && read_at(bytes, OLD_COUNT_AT, &count, sizeof count)) {
        offset = OLD_HEADER_SIZE + (uint64_t)count * OLD_ENTRY_SIZE;
        if (!has_magic(bytes, offset, MAGIC))
            offset += offset % 8;
    }
    return has_magic(bytes, offset, MAGIC) && slice_cut(bytes, offset, bytes.size - offset, table);
}

void ld_cache_parse(struct ld_cache *cache, struct slice bytes, struct arena *arena)
{
    *cache = (struct ld_cache){0};
    struct slice table;
    uint32_t count;
    if (!find_table(bytes, &table) || !read_at(table, COUNT_AT, &count, sizeof count))
        return;
    struct stored_entry stored;
    for (uint64_t i = 0;
         i < count && read_at(table, HEADER_SIZE + i * sizeof stored, &stored, sizeof stored);
         i++) {
        const char *name = slice_string(table, stored.name);
        const char *path = slice_string(table, stored.path);
        if (!name || !path)
            continue;
        if (!map_get(&cache->by_name, name)) {
            map_put(arena, &cache->by_name, name, ARENA_NEW(arena, struct cache_entries));
            LIST_PUSH(arena, &cache->names, name);
        }
        struct cache_entries *entries = map_get(&cache->by_name, name);
        LIST_PUSH(arena, entries, (struct cache_entry){stored.flags, stored.capabilities, path});
    }
}

static bool lies_in(const char *path, const char *subfolder)
{
    size_t end = (size_t)(path_name(path) - path);
    size_t length = strlen(subfolder);
    return end >= length + 2 && path[end - length - 2] == '/'
        && memcmp(path + end - length - 1, subfolder, length) == 0;
}

static bool suits(const struct cache_entry *entry, uint32_t flags)
{
    /* On i386, a library that does not use the C library has flags 1 in place of 3. */
    return entry->flags == flags || (flags == 3 && entry->flags == 1);
}

const char *ld_cache_find(const struct ld_cache *cache, const char *name, uint32_t flags,
                          const struct strings *subfolders)
{
    const struct cache_entries *entries = map_get(&cache->by_name, name);
    if (!entries)
        return NULL;
    LIST_EACH (subfolder, subfolders)
        LIST_EACH (entry, entries)
            if (suits(entry, flags) && entry->needs_capability && lies_in(entry->path, *subfolder))
                return entry->path;
    LIST_EACH (entry, entries)
        if (suits(entry, flags) && !entry->needs_capability)
            return entry->path;
    return NULL;
}
