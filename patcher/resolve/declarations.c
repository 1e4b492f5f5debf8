#include "patcher/resolve/declarations.h"

#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/cache.h"
#include "patcher/resolve/declared.h"
#include "patcher/resolve/stack_major.h"
#include "wheel/metadata/specifier.h"
#include "wheel/metadata/version.h"

/* The wheels for other systems share their metadata with this one, and need no such library. */
#define ONLY_ON_LINUX "; sys_platform == \"linux\""

/* Some releases of a distribution. */
struct releases {
    const char *name, *versions;
    const char *seen; /* the only one that is known to have the library, or NULL */
};

/* A distribution that serves several majors under one name is numbered like its library, if the
 * library is numbered like the stack. */
static struct releases releases_of_row(struct model *model, const struct catalog_library *row)
{
    bool names_major = catalog_roles(model->catalog, row->name) & ROLE_NAMES_MAJOR;
    return (struct releases){.name = row->distribution,
                             .versions = !*row->versions && names_major && row->major
                                           ? arena_printf(model->arena, "==%u.*", row->major)
                                           : row->versions};
}

/* The releases that presumably have the library under the same name: those of the same major, if
 * the name has that number, and else the later patches. A hash or a whole version changes every
 * time. */
static struct releases releases_like(struct model *model, const struct file *library)
{
    struct arena *arena = model->arena;
    const struct metadata *theirs = &library->owner->metadata;
    struct releases releases = {.name = theirs->name, .versions = ""};
    struct version version;
    if (!theirs->version || !version_parse(&version, slice_of_string(theirs->version), arena))
        return releases;
    releases.seen = theirs->version;
    const char *public = arena_substring(arena, theirs->version, strcspn(theirs->version, "+"));
    const char *numbers = library_name_version(file_soname(library));
    unsigned long long major = version.release[0];
    unsigned long long minor = version.release_count > 1 ? version.release[1] : 0;
    if (library_name_is_hashed(library->name) || version.epoch
        || (text_equal(numbers, public) && version.release_count > 2))
        releases.versions = arena_printf(arena, "==%s", public);
    else if (major && text_equal(numbers, arena_printf(arena, "%llu", major)))
        releases.versions = arena_printf(arena, ">=%s,<%llu", public, major + 1);
    else
        releases.versions = arena_printf(arena, ">=%s,<%llu.%llu", public, major, minor + 1);
    return releases;
}

static bool admits(const struct requirement *line, struct releases wanted)
{
    return wanted.seen ? specifiers_allow(line->specifier, wanted.seen)
                       : specifiers_overlap(line->specifier, wanted.versions);
}

/* A line without a marker always applies, so no other can make up for it. */
static struct declaration find_line(struct model *model, const struct distribution *owner,
                                    struct releases wanted)
{
    struct declaration result = {
        .wanted = arena_printf(model->arena, "%s%s" ONLY_ON_LINUX, wanted.name, wanted.versions)};
    bool is_named = false, holds = false, holds_with_extra = false, is_ruled_out = false;
    const struct distributions *members = requirements_closure(&model->requirements, owner);
    LIST_EACH (member, members) {
        LIST_EACH (line, &(*member)->metadata.requirements) {
            if (!text_equal(line->name, wanted.name)
                || !requirements_may_apply(&model->requirements, owner, line))
                continue;
            is_named = true;
            if (admits(line, wanted)) {
                *(line->marker_extras.count ? &holds_with_extra : &holds) = true;
            } else if (!line->marker_extras.count && !is_ruled_out) {
                result.misfit = line->text;
                is_ruled_out = !*line->marker;
            }
        }
    }
    holds |= !is_named && is_declared(model, owner, wanted.name);
    if (is_ruled_out || !(holds || holds_with_extra)) {
        result.state = result.misfit ? DECLARATION_MISFITS : DECLARATION_LACKING;
        return result;
    }
    const struct distribution *theirs = world_find_distribution(model->world, owner, wanted.name);
    result.is_under_extra =
        !holds && !(theirs && requirements_reach(&model->requirements, owner, theirs));
    result.misfit = NULL;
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
        struct releases releases = releases_of_row(model, row);
        if (theirs && !*releases.versions && !row->stack)
            releases = releases_like(model, library);
        struct declaration found = find_line(model, file->owner, releases);
        if (found.state == DECLARATION_HOLDS)
            return found;
        result = result.wanted && found.state == DECLARATION_LACKING ? result : found;
    }
    if (result.wanted)
        return result;
    return find_line(
        model, file->owner,
        theirs ? releases_like(model, library)
               : (struct releases){.name = library->assumed->distribution, .versions = ""});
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
