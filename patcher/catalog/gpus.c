#include "patcher/catalog/gpus.h"

#include <stdlib.h>

#include "patcher/base/text.h"
#include "patcher/catalog/table.h"
#include "patcher/gpu/code/code.h"

static const unsigned char TABLE[] = {
#include "patcher/catalog/data/gpus.inc"
    0};

/* A `-` gives 0. */
static unsigned number(const char *field)
{
    return (unsigned)strtoul(field, NULL, 10);
}

static unsigned version(const char *field)
{
    const char *dot = strchr(field, '.');
    return GPU_VERSION(number(field), dot ? number(dot + 1) : 0);
}

static bool is_line(const struct strings *fields, const char *kind, size_t values)
{
    return fields->count == values + 1 && text_equal(fields->items[0], kind);
}

static void add_build(struct gpu_table *table, const char **value, struct arena *arena)
{
    struct build_row row = {value[0], value[1], value[2], number(value[3]), number(value[4]), {0}};
    struct strings cubins = strings_split(arena, value[5], ' ');
    LIST_EACH (cubin, &cubins)
        LIST_PUSH(arena, &row.cubins, number(*cubin));
    LIST_PUSH(arena, &table->builds, row);
}

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    struct gpu_table *table = context;
    const char **value = fields->items + 1;
    if (is_line(fields, "driver-library", 1)) {
        table->driver_library = value[0];
    } else if (is_line(fields, "driver", 3)) {
        LIST_PUSH(arena, &table->drivers,
                  (struct driver_row){number(value[0]), number(value[1]), version(value[2])});
    } else if (is_line(fields, "cuda", 2)) {
        LIST_PUSH(arena, &table->majors, (struct cuda_row){number(value[0]), number(value[1])});
    } else if (is_line(fields, "cubin", 3)) {
        LIST_PUSH(arena, &table->cubins,
                  (struct cubin_row){version(value[0]), number(value[1]), number(value[2])});
    } else if (is_line(fields, "card", 1)) {
        LIST_PUSH(arena, &table->cards, (struct card_row){.capability = number(value[0])});
    } else if (is_line(fields, "jetson", 3)) {
        LIST_PUSH(arena, &table->cards,
                  (struct card_row){number(value[0]), true, number(value[1]), number(value[2])});
    } else if (is_line(fields, "no-compat", 1)) {
        LIST_PUSH(arena, &table->no_compat, value[0]);
    } else if (is_line(fields, "generic", 2)) {
        LIST_PUSH(arena, &table->generics,
                  (struct generic_row){value[0], strings_split(arena, value[1], ' ')});
    } else if (is_line(fields, "vendor", 1)) {
        struct strings patterns = strings_split(arena, value[0], ' ');
        LIST_EACH (pattern, &patterns)
            LIST_PUSH(arena, &table->vendor_libraries, *pattern);
    } else if (is_line(fields, "vendor-package", 1)) {
        LIST_PUSH(arena, &table->vendor_packages, value[0]);
    } else if (is_line(fields, "build", 6)) {
        add_build(table, value, arena);
    } else {
        return false;
    }
    return true;
}

const struct gpu_table *gpu_table_load(struct arena *arena)
{
    struct gpu_table *table = ARENA_NEW(arena, struct gpu_table);
    table_parse_or_abort((const char *)TABLE, parse_row, table, arena);
    return table;
}
