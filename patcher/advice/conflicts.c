#include "patcher/advice/conflicts.h"

#include "patcher/advice/cache.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/dlopen_calls.h"
#include "wheel/metadata/specifier.h"

/* Of the distributions that make one claim, two are kept: one may be the beneficiary. */
struct claim {
    const char *text; /* a specifier, or the name of a library */
    const struct distribution *makers[2];
};

struct claims {
    LIST_OF(struct claim *);
};

/* What the distributions of one environment count on. */
struct interests {
    struct map ranges;    /* from a distribution's name to `struct claims` */
    struct map by_text;   /* the same claims, by name and specifier */
    struct map libraries; /* from a library's name to its claim */
    struct map vettings;  /* by proposal */
};

static void claim_add_maker(struct claim *claim, const struct distribution *maker)
{
    if (claim->makers[0] != maker && !claim->makers[1])
        claim->makers[claim->makers[0] != NULL] = maker;
}

static const struct distribution *other_maker(const struct claim *claim,
                                              const struct distribution *beneficiary)
{
    return claim ? claim->makers[claim->makers[0] == beneficiary] : NULL;
}

static void note_ranges(struct model *model, struct interests *interests,
                        const struct distribution *distribution)
{
    struct arena *arena = model->arena;
    struct marker_environment environment =
        model->world->operations->marker_environment(model->world, distribution->target);
    LIST_EACH (line, &distribution->metadata.requirements) {
        if (!*line->specifier || requirement_applies(line, &environment, NULL) != TRUTH_TRUE)
            continue;
        struct claim *claim =
            map_ensure(arena, &interests->by_text,
                       arena_printf(arena, "%s %s", line->name, line->specifier), sizeof *claim);
        struct claims *claims = map_ensure(arena, &interests->ranges, line->name, sizeof *claims);
        if (!claim->text)
            LIST_PUSH(arena, claims, claim);
        claim->text = line->specifier;
        claim_add_maker(claim, distribution);
    }
}

static void note_libraries(struct model *model, struct interests *interests,
                           const struct file *file, const struct strings *names)
{
    LIST_EACH (name, names)
        if (!view_files_owned(&model->view, file->owner, *name).lists[0].count)
            claim_add_maker(
                map_ensure(model->arena, &interests->libraries, *name, sizeof(struct claim)),
                file->owner);
}

static bool is_neighbour(const struct world *world, const struct distribution *seeker,
                         const struct distribution *other)
{
    return world_find_distribution(world, seeker, other->metadata.name) == other;
}

static struct interests *interests_around(struct model *model, const struct distribution *seeker)
{
    const struct world *world = model->world;
    struct interests *interests =
        map_get(&advice_cache(model)->interests, seeker->target->environment);
    if (interests)
        return interests;
    interests = map_ensure(model->arena, &advice_cache(model)->interests,
                           seeker->target->environment, sizeof *interests);
    /* The wheels of one run need not be meant for one environment. */
    if (world->wheel)
        return interests;
    LIST_EACH (target, world->targets)
        LIST_EACH (distribution, &(*target)->distributions)
            if (is_neighbour(world, seeker, *distribution))
                note_ranges(model, interests, *distribution);
    LIST_EACH (item, &world->files) {
        const struct file *file = *item;
        /* A stack's own wheels only serve others. */
        if (!is_neighbour(world, seeker, file->owner)
            || catalog_knows_distribution(model->catalog, file->owner->metadata.name))
            continue;
        note_libraries(model, interests, file, &file->facts.needed);
        const struct dlopen_calls *calls = dlopen_calls_of(model, file);
        LIST_EACH (call, calls)
            if (!call->optional)
                note_libraries(model, interests, file, &call->names);
    }
    return interests;
}

/* Whether the file is gone, or is another one, once the catalog's distribution is installed. */
static bool is_lost_by_row(const struct proposal *proposal, const struct catalog_library *row,
                           const struct file *file, struct arena *arena)
{
    bool is_brought = specifiers_overlap(row->versions, proposal->versions);
    if (text_equal(file->owner->metadata.name, proposal->name))
        return !is_brought;
    const char *root = file->target->root;
    return is_brought && root
        && text_equal(file->folder, path_fold(arena, path_join(arena, root, row->folder)));
}

static struct files libraries_at_stake(struct model *model, const struct proposal *proposal)
{
    struct arena *arena = model->arena;
    struct files lost = {0};
    const struct catalog_rows *rows = map_get(&model->catalog->by_distribution, proposal->name);
    for (size_t i = 0; rows && i < rows->count; i++)
        for (struct file_cursor it = view_files(&model->view, BY_NAME, rows->items[i]->name);
             file_cursor_next(&it);)
            if (is_lost_by_row(proposal, rows->items[i], it.file, arena))
                LIST_PUSH(arena, &lost, it.file);
    if (rows || !proposal->library)
        return lost;
    for (struct file_cursor it =
             view_files(&model->view, BY_STEM, library_name_stem(arena, proposal->library));
         file_cursor_next(&it);)
        if (text_equal(it.file->owner->metadata.name, proposal->name)
            && library_name_version(it.file->name))
            LIST_PUSH(arena, &lost, it.file);
    return lost;
}

static const struct files *libraries_lost(struct model *model, struct interests *interests,
                                          const struct proposal *proposal)
{
    const char *key = arena_printf(model->arena, "%s %s %s", proposal->name, proposal->versions,
                                   proposal->library ? proposal->library : "");
    struct files *lost = map_get(&interests->vettings, key);
    if (!lost) {
        lost = map_ensure(model->arena, &interests->vettings, key, sizeof *lost);
        *lost = libraries_at_stake(model, proposal);
    }
    return lost;
}

struct vetting proposal_vet(struct model *model, const struct proposal *proposal)
{
    const struct distribution *beneficiary = proposal->beneficiary;
    struct interests *interests = interests_around(model, beneficiary);
    struct vetting vetting = {.versions = proposal->versions};
    const struct claims *ranges = map_get(&interests->ranges, proposal->name);
    for (size_t i = 0; ranges && i < ranges->count; i++) {
        const struct claim *range = ranges->items[i];
        const struct distribution *maker = other_maker(range, beneficiary);
        if (maker && !specifiers_overlap(vetting.versions, range->text))
            return (struct vetting){proposal->versions, {.by = maker, .versions = range->text}};
        if (maker)
            vetting.versions = specifiers_join(model->arena, vetting.versions, range->text);
    }
    const struct files *lost = libraries_lost(model, interests, proposal);
    LIST_EACH (file, lost) {
        const struct distribution *user =
            other_maker(map_get(&interests->libraries, (*file)->name), beneficiary);
        if (user && is_neighbour(model->world, beneficiary, (*file)->owner))
            return (struct vetting){proposal->versions, {.by = user, .library = *file}};
    }
    return vetting;
}
