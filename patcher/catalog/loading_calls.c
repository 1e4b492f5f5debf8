#include "patcher/catalog/loading_calls.h"

#include "patcher/base/text.h"
#include "patcher/catalog/table.h"

static const unsigned char TABLE[] = {
#include "patcher/catalog/data/loading_calls.inc"
    0};

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    if (fields->count != 2)
        return false;
    struct strings name = strings_split(arena, fields->items[0], '*');
    const char *trait = table_optional(fields->items[1]);
    struct loading_call call = {name.items[0], name.count > 1 ? name.items[1] : NULL,
                                text_equal(trait, "bare"), text_equal(trait, "finder"),
                                text_equal(trait, "global")};
    LIST_PUSH(arena, (struct loading_calls *)context, call);
    return !trait || call.takes_bare_name || call.is_finder || call.is_global;
}

struct loading_calls loading_calls_load(struct arena *arena)
{
    struct loading_calls rows = {0};
    table_parse_or_abort((const char *)TABLE, parse_row, &rows, arena);
    return rows;
}

const struct loading_call *loading_calls_find(const struct loading_calls *calls, struct slice name)
{
    LIST_EACH (call, calls) {
        if (!name.size || name.data[0] != (uint8_t)call->start[0])
            continue;
        size_t start = strlen(call->start);
        size_t end = call->end ? strlen(call->end) : 0;
        if ((call->end ? name.size > start + end : name.size == start)
            && !memcmp(name.data, call->start, start)
            && (!end || !memcmp(name.data + name.size - end, call->end, end)))
            return call;
    }
    return NULL;
}
