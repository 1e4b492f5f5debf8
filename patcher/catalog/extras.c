#include "patcher/catalog/extras.h"

#include "patcher/catalog/table.h"

static const unsigned char EXTRAS[] = {
#include "patcher/catalog/data/extras.inc"
    0};

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    if (fields->count != 4)
        return false;
    struct strings distributions = strings_split(arena, fields->items[3], ' ');
    LIST_EACH (distribution, &distributions)
        LIST_PUSH(arena, (struct extra_rows *)context,
                  (struct extra_row){.package = fields->items[0],
                                     .versions = fields->items[1],
                                     .extra = fields->items[2],
                                     .distribution = *distribution});
    return true;
}

struct extra_rows extras_load(struct arena *arena)
{
    struct extra_rows rows = {0};
    table_parse_or_abort((const char *)EXTRAS, parse_row, &rows, arena);
    return rows;
}
