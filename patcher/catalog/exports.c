#include "patcher/catalog/exports.h"

#include "patcher/catalog/catalog.h"
#include "patcher/catalog/table.h"

static const unsigned char TABLE[] = {
#include "patcher/catalog/data/exports.inc"
    0};

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    if (fields->count != 2)
        return false;
    LIST_PUSH(arena, (struct export_rows *)context,
              (struct export_row){fields->items[0], strings_split(arena, fields->items[1], ' ')});
    return true;
}

struct export_rows exports_load(struct arena *arena)
{
    struct export_rows rows = {0};
    table_parse_or_abort((const char *)TABLE, parse_row, &rows, arena);
    return rows;
}

const struct strings *exports_of(const struct export_rows *rows, const char *library)
{
    LIST_EACH (row, rows)
        if (catalog_pattern_matches(row->library, library))
            return &row->symbols;
    return NULL;
}
