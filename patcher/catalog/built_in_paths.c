#include "patcher/catalog/built_in_paths.h"

#include "patcher/catalog/table.h"

static const unsigned char TABLE[] = {
#include "patcher/catalog/data/built_in_paths.inc"
    0};

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    if (fields->count != 5)
        return false;
    const char **field = fields->items;
    LIST_PUSH(arena, (struct built_in_paths *)context,
              (struct built_in_path){field[0], table_optional(field[1]),
                                     strings_split(arena, field[2], ' '), field[3], field[4]});
    return true;
}

struct built_in_paths built_in_paths_load(struct arena *arena)
{
    struct built_in_paths rows = {0};
    table_parse_or_abort((const char *)TABLE, parse_row, &rows, arena);
    return rows;
}
