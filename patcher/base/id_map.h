/* A hash table from identities to pointers, in an arena. A zeroed map is empty.
 *
 * This is how a layer remembers what it has learnt about something constant, such as a file,
 * without writing into it. A thing's identity is its address. */
#ifndef WHEELFIX_BASE_ID_MAP_H
#define WHEELFIX_BASE_ID_MAP_H

#include <stdbool.h>
#include <stdint.h>

#include "patcher/base/arena.h"

struct id {
    uint64_t first, second;
};

#define ID_PAIR(first, second) ((struct id){(uintptr_t)(first), (uintptr_t)(second)})
#define ID(thing) ID_PAIR(thing, 0)

struct id_map {
    struct id_slot *slots;
    size_t count, capacity;
};

/* NULL if the identity is absent. */
void *id_map_get(const struct id_map *map, struct id id);

/* Adds or replaces. */
void id_map_put(struct arena *arena, struct id_map *map, struct id id, const void *value);

/* Uses the map as a set. Returns whether the identity is new to it. */
bool id_map_add(struct arena *arena, struct id_map *map, struct id id);

/* The value, which is `size` zeroed bytes the first time. */
void *id_map_ensure(struct arena *arena, struct id_map *map, struct id id, size_t size) NEVER_NULL;

#endif
