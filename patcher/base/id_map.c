#include "patcher/base/id_map.h"

struct id_slot {
    struct id id;
    const void *value;
    bool taken;
};

static struct id_slot *slot_find(const struct id_map *map, struct id id)
{
    uint64_t hash = (id.first ^ (id.second * 0xc2b2ae3d27d4eb4f >> 7)) * 0x9e3779b97f4a7c15;
    size_t mask = map->capacity - 1;
    struct id_slot *slot;
    for (size_t at = (size_t)(hash >> 32);; at++) {
        slot = &map->slots[at & mask];
        if (!slot->taken || (slot->id.first == id.first && slot->id.second == id.second))
            return slot;
    }
}

static void grow(struct arena *arena, struct id_map *map)
{
    struct id_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = arena_alloc(arena, map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].taken)
            *slot_find(map, old.slots[i].id) = old.slots[i];
}

void *id_map_get(const struct id_map *map, struct id id)
{
    return map->capacity ? (void *)slot_find(map, id)->value : NULL;
}

void id_map_put(struct arena *arena, struct id_map *map, struct id id, const void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(arena, map);
    struct id_slot *slot = slot_find(map, id);
    map->count += !slot->taken;
    *slot = (struct id_slot){id, value, true};
}

bool id_map_add(struct arena *arena, struct id_map *map, struct id id)
{
    if (id_map_get(map, id))
        return false;
    id_map_put(arena, map, id, "");
    return true;
}

void *id_map_ensure(struct arena *arena, struct id_map *map, struct id id, size_t size)
{
    void *value = id_map_get(map, id);
    if (!value) {
        value = arena_alloc(arena, 1, size);
        id_map_put(arena, map, id, value);
    }
    return value;
}
