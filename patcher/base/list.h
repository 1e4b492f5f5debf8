/* Growable arrays whose items live in an arena. A zeroed list is empty.
 *
 *     struct widgets { LIST_OF(struct widget); };
 *     LIST_PUSH(arena, &widgets, widget);
 *
 * A push may move the items, so keep no pointer to one across it. */
#ifndef WHEELFIX_BASE_LIST_H
#define WHEELFIX_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#include "patcher/base/arena.h"

#define LIST_OF(type)                                                                              \
    __typeof__(type) *items;                                                                       \
    size_t count, capacity

#define LIST_PUSH(arena, list, ...)                                                                \
    ((list)->items = list_make_room(arena, (list)->items, (list)->count, &(list)->capacity,        \
                                    sizeof(__typeof__(*(list)->items))),                           \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

/* Runs the statement that follows once for each item, with `name` as a pointer to it. The list
 * must not grow meanwhile. */
#define LIST_EACH(name, list)                                                                      \
    for (__typeof__(*(list)->items) *(name) = (list)->items;                                       \
         (name) && (name) < (list)->items + (list)->count; (name)++)

void *list_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                     size_t item_size) NEVER_NULL;

/* Holds pointers to strings that live at least as long as the list; it copies none. */
struct strings {
    LIST_OF(const char *);
};

bool strings_contain(const struct strings *list, const char *text);

/* Appends `text` unless an equal string is there. Returns whether it did. */
bool strings_add_once(struct arena *arena, struct strings *list, const char *text);

/* The items of `all` that `unwanted` lacks, in their order. */
struct strings strings_without(struct arena *arena, const struct strings *all,
                               const struct strings *unwanted);

/* Sorts by byte value, whatever the locale. */
void strings_sort(struct strings *list);

/* Every piece of `text` between separators, empty ones too. NULL has no pieces; "" has one. */
struct strings strings_split(struct arena *arena, const char *text, char separator);

char *strings_join(struct arena *arena, const struct strings *list, const char *separator);

/* Whether any of the shell patterns matches `text`. A `*` matches `/` as well. */
bool strings_match(const struct strings *patterns, const char *text);

#endif
