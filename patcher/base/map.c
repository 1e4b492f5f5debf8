#include "patcher/base/map.h"

#include <string.h>

#include "patcher/base/text.h"

struct map_slot {
    const char *key;
    const void *value;
};

static struct map_slot *slot_find(const struct map *map, const char *key)
{
    size_t mask = map->capacity - 1;
    size_t at = (size_t)text_hash(key) & mask;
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

bool map_add(struct arena *arena, struct map *map, const char *key)
{
    if (map_get(map, key))
        return false;
    map_put(arena, map, key, key);
    return true;
}

void *map_ensure(struct arena *arena, struct map *map, const char *key, size_t size)
{
    void *value = map_get(map, key);
    if (!value) {
        value = arena_alloc(arena, 1, size);
        map_put(arena, map, key, value);
    }
    return value;
}
