#include "patcher/catalog/interfaces.h"

#include "patcher/catalog/table.h"

static const unsigned char TABLE[] = {
#include "patcher/catalog/data/interfaces.inc"
    0};

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    if (fields->count != 7)
        return false;
    const char **field = fields->items;
    LIST_PUSH(
        arena, (struct interfaces *)context,
        (struct interface){field[0], field[1], field[2], field[3], field[4], field[5], field[6]});
    return true;
}

struct interfaces interfaces_load(struct arena *arena)
{
    struct interfaces rows = {0};
    table_parse_or_abort((const char *)TABLE, parse_row, &rows, arena);
    return rows;
}
