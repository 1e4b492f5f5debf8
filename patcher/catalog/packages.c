#include "patcher/catalog/packages.h"

#include <fnmatch.h>

#include "patcher/base/text.h"
#include "patcher/catalog/catalog.h"
#include "patcher/catalog/table.h"
#include "wheel/metadata/specifier.h"

static const unsigned char TABLE[] = {
#include "patcher/catalog/data/packages.inc"
    0};

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    static const char *const words[] = {"alternatives", "opens", "requires", "needs", "displaces"};
    const char **field = fields->items;
    size_t length = strcspn(field[0], "<>=");
    for (enum package_fact_kind kind = 0; kind <= FACT_DISPLACES; kind++) {
        bool has_more = kind >= FACT_NEEDS;
        if (fields->count == 3U + has_more && text_equal(field[1], words[kind])) {
            LIST_PUSH(arena, (struct package_facts *)context,
                      (struct package_fact){arena_substring(arena, field[0], length),
                                            field[0] + length, kind, field[2],
                                            has_more ? field[3] : NULL});
            return true;
        }
    }
    return false;
}

struct package_facts package_facts_load(struct arena *arena)
{
    struct package_facts rows = {0};
    table_parse_or_abort((const char *)TABLE, parse_row, &rows, arena);
    return rows;
}

bool package_fact_is_about(const struct package_fact *fact, const struct metadata *distribution)
{
    return catalog_pattern_matches(fact->distribution, distribution->name)
        && (!*fact->versions
            || (distribution->version && specifiers_allow(fact->versions, distribution->version)));
}

bool package_facts_cover(const struct package_facts *facts, const struct metadata *distribution,
                         enum package_fact_kind kind, const char *path)
{
    LIST_EACH (fact, facts)
        if (fact->kind == kind && package_fact_is_about(fact, distribution)
            && fnmatch(fact->subject, path, 0) == 0)
            return true;
    return false;
}
