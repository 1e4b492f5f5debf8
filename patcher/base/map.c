#include "patcher/base/map.h"

#include <stdint.h>
#include <string.h>

struct map_slot {
    const char *key;
    const void *value;
};

static size_t hash(const char *key)
{
    uint64_t state = 0xcbf29ce484222325; /* FNV-1a */
    for (; *key; key++)
        state = (state ^ (unsigned char)*key) * 0x100000001b3;
    return (size_t)(state ^ state >> 32);
}

static struct map_slot *slot_find(const struct map *map, const char *key)
{
    size_t mask = map->capacity - 1;
    size_t at = hash(key) & mask;
    while (map->slots[at].key && strcmp(map->slots[at].key, key) != 0)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static void grow(struct arena *arena, struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = arena_alloc(arena, map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_find(map, old.slots[i].key) = old.slots[i];
}

void *map_get(const struct map *map, const char *key)
{
    return map->capacity ? (void *)slot_find(map, key)->value : NULL;
}

void map_put(struct arena *arena, struct map *map, const char *key, const void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(arena, map);
    struct map_slot *slot = slot_find(map, key);
    if (!slot->key)
        map->count++;
    *slot = (struct map_slot){key, value};
}
