#include "patcher/base/list.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "patcher/base/map.h"

void *list_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                     size_t item_size)
{
    if (items && count < *capacity)
        return items;
    *capacity = MAX_OF(count * 2, (size_t)4);
    void *grown = arena_alloc(arena, *capacity, item_size);
    if (items)
        memcpy(grown, items, count * item_size);
    return grown;
}

bool strings_contain(const struct strings *list, const char *text)
{
    LIST_EACH (item, list)
        if (strcmp(*item, text) == 0)
            return true;
    return false;
}

bool strings_add_once(struct arena *arena, struct strings *list, const char *text)
{
    if (strings_contain(list, text))
        return false;
    LIST_PUSH(arena, list, text);
    return true;
}

struct strings strings_without(struct arena *arena, const struct strings *all,
                               const struct strings *unwanted)
{
    struct arena scratch = {0};
    struct map dropped = {0};
    LIST_EACH (item, unwanted)
        map_add(&scratch, &dropped, *item);
    struct strings rest = {0};
    LIST_EACH (item, all)
        if (!map_get(&dropped, *item))
            LIST_PUSH(arena, &rest, *item);
    arena_release(&scratch);
    return rest;
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void strings_sort(struct strings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

struct strings strings_split(struct arena *arena, const char *text, char separator)
{
    struct strings pieces = {0};
    while (text) {
        const char *end = strchrnul(text, separator);
        LIST_PUSH(arena, &pieces, arena_substring(arena, text, (size_t)(end - text)));
        text = *end ? end + 1 : NULL;
    }
    return pieces;
}

char *strings_join(struct arena *arena, const struct strings *list, const char *separator)
{
    size_t size = 1;
    LIST_EACH (item, list)
        size += strlen(*item) + strlen(separator);
    char *joined = arena_alloc(arena, size, 1);
    char *end = joined;
    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list->items[i]);
    return joined;
}

bool strings_match(const struct strings *patterns, const char *text)
{
    LIST_EACH (pattern, patterns)
        if (fnmatch(*pattern, text, 0) == 0)
            return true;
    return false;
}
