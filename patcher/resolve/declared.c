#include "patcher/resolve/declared.h"

#include "patcher/base/text.h"
#include "patcher/resolve/cache.h"
#include "wheel/metadata/specifier.h"

static bool brings(struct model *model, const struct requirement *line, const char *name)
{
    if (line->extras.count && !resolve_cache(model)->extras.count)
        resolve_cache(model)->extras = extras_load(model->arena);
    for (size_t i = 0; line->extras.count && i < resolve_cache(model)->extras.count; i++) {
        const struct extra_row *row = &resolve_cache(model)->extras.items[i];
        if (text_equal(row->package, line->name) && text_equal(row->distribution, name)
            && strings_contain(&line->extras, row->extra)
            && specifiers_overlap(row->versions, line->specifier))
            return true;
    }
    return false;
}

bool is_declared(struct model *model, const struct distribution *distribution, const char *name)
{
    if (requirements_declaration(&model->requirements, distribution, name))
        return true;
    const struct distributions *members = requirements_closure(&model->requirements, distribution);
    LIST_EACH (member, members)
        LIST_EACH (line, &(*member)->metadata.requirements)
            if (brings(model, line, name)
                && requirements_may_apply(&model->requirements, distribution, line))
                return true;
    return false;
}
