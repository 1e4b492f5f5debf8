#include "patcher/catalog/c_symbols.h"

#include <string.h>

#include "patcher/catalog/catalog.h"
#include "patcher/catalog/table.h"

enum { LONGEST_NAME = 63 };

static const unsigned char TABLE[] = {
#include "patcher/catalog/data/c_symbols.inc"
    0};

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    struct strings *patterns = context;
    struct strings words = strings_split(arena, fields->items[fields->count - 1], ' ');
    LIST_EACH (word, &words)
        LIST_PUSH(arena, patterns, *word);
    return fields->count == 2;
}

struct strings c_symbols_load(struct arena *arena)
{
    struct strings patterns = {0};
    table_parse_or_abort((const char *)TABLE, parse_row, &patterns, arena);
    return patterns;
}

bool c_symbols_contain(const struct strings *patterns, const char *symbol)
{
    size_t length = strlen(symbol);
    if (length == 0 || length > LONGEST_NAME)
        return false;
    char stem[LONGEST_NAME + 1] = "";
    memcpy(stem, symbol, length - (strchr("fl", symbol[length - 1]) != NULL));
    LIST_EACH (pattern, patterns)
        if (catalog_pattern_matches(*pattern, symbol) || catalog_pattern_matches(*pattern, stem))
            return true;
    return false;
}
