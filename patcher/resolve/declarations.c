#include "patcher/resolve/declarations.h"

#include "patcher/base/text.h"
#include "patcher/resolve/cache.h"
#include "patcher/resolve/declared.h"
#include "patcher/resolve/stack_major.h"
#include "wheel/metadata/specifier.h"

/* The wheels for other systems share their metadata with this one, and need no such library. */
#define ONLY_ON_LINUX "; sys_platform == \"linux\""

/* Some releases of a distribution. */
struct releases {
    const char *name, *versions;
};

/* A distribution that serves several majors under one name is numbered like its library, if the
 * library is numbered like the stack. */
static struct releases releases_of_row(struct model *model, const struct catalog_library *row)
{
    bool names_major = catalog_roles(model->catalog, row->name) & ROLE_NAMES_MAJOR;
    return (struct releases){row->distribution,
                             !*row->versions && names_major && row->major
                                 ? arena_printf(model->arena, "==%u.*", row->major)
                                 : row->versions};
}

static struct declaration find_line(struct model *model, const struct distribution *owner,
                                    struct releases wanted)
{
    struct declaration result = {.state = DECLARATION_LACKING};
    bool is_named = false;
    const struct distributions *members = requirements_closure(&model->requirements, owner);
    LIST_EACH (member, members) {
        LIST_EACH (line, &(*member)->metadata.requirements) {
            if (!text_equal(line->name, wanted.name)
                || !requirements_may_apply(&model->requirements, owner, line))
                continue;
            if (specifiers_overlap(line->specifier, wanted.versions))
                return (struct declaration){.state = DECLARATION_HOLDS};
            is_named = true;
            if (!line->marker_extras.count)
                result = (struct declaration){.state = DECLARATION_MISFITS, .misfit = line->text};
        }
    }
    if (!is_named && is_declared(model, owner, wanted.name))
        return (struct declaration){.state = DECLARATION_HOLDS};
    result.wanted = arena_printf(model->arena, "%s%s" ONLY_ON_LINUX, wanted.name, wanted.versions);
    return result;
}

static struct declaration judge(struct model *model, const struct file *file,
                                const struct file *library)
{
    const struct distribution *theirs = library->owner;
    if (theirs ? distribution_has_file(file->owner, library) || theirs->improvised
               : !library->assumed)
        return (struct declaration){.state = DECLARATION_HOLDS};

    /* Several distributions can install one library to one place, and any of them will do. */
    struct catalog_rows rows = catalog_find(
        model->catalog, library->name, stack_major_for(model, file, library->name), model->arena);
    struct declaration result = {.state = DECLARATION_LACKING};
    LIST_EACH (item, &rows) {
        const struct catalog_library *row = *item;
        if (theirs ? !text_equal(row->distribution, theirs->metadata.name)
                   : !text_equal(row->folder, library->assumed->folder))
            continue;
        struct declaration found = find_line(model, file->owner, releases_of_row(model, row));
        if (found.state == DECLARATION_HOLDS)
            return found;
        result = result.wanted && found.state == DECLARATION_LACKING ? result : found;
    }
    if (result.wanted)
        return result;
    const char *name = theirs ? theirs->metadata.name : library->assumed->distribution;
    return find_line(model, file->owner, (struct releases){name, ""});
}

struct declaration declaration_for(struct model *model, const struct file *file,
                                   const struct file *library)
{
    struct id id = ID_PAIR(file->owner, library);
    struct declaration *known = id_map_get(&resolve_cache(model)->declarations, id);
    if (!known) {
        known = id_map_ensure(model->arena, &resolve_cache(model)->declarations, id, sizeof *known);
        *known = judge(model, file, library);
    }
    return *known;
}
