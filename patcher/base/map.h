/* A hash table from strings to pointers, in an arena. A zeroed map is empty. It does not copy
 * keys, and has no order: keep a list beside it where order shows. */
#ifndef WHEELFIX_BASE_MAP_H
#define WHEELFIX_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>

#include "patcher/base/arena.h"

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* NULL if the key is absent. */
void *map_get(const struct map *map, const char *key);

/* Adds or replaces. */
void map_put(struct arena *arena, struct map *map, const char *key, const void *value);

/* Uses the map as a set. Returns whether the key is new to it. */
bool map_add(struct arena *arena, struct map *map, const char *key);

/* The value, which is `size` zeroed bytes the first time. */
void *map_ensure(struct arena *arena, struct map *map, const char *key, size_t size) NEVER_NULL;

#endif
