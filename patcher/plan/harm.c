#include "patcher/plan/harm.h"

#include "patcher/base/text.h"

static bool is_same_question(const struct link *a, const struct link *b)
{
    return a->requester->object == b->requester->object && a->opening == b->opening
        && text_equal(a->name, b->name);
}

/* Links mostly keep their order, so the search starts where the last one ended. */
static const struct link *find_again(const struct process *after, const struct link *link,
                                     size_t *cursor)
{
    for (size_t step = 0; step < after->links.count; step++) {
        size_t at = (*cursor + step) % after->links.count;
        if (is_same_question(&after->links.items[at], link)) {
            *cursor = at + 1;
            return &after->links.items[at];
        }
    }
    return NULL;
}

static struct object *if_edited(struct object *object)
{
    object = object ? object_real(object) : NULL;
    return object && object->origin == ORIGIN_TARGET && object_path_is_edited(object) ? object
                                                                                      : NULL;
}

static struct object *find_culprit(const struct process *after, const struct link *link)
{
    /* A name that is already loaded was decided by the first to ask for it. */
    const struct link *first = after->links.items;
    while (first < link && (!link->loaded || first->loaded != link->loaded))
        first++;
    struct object *culprit = if_edited(first->answer.path_owner);
    for (const struct loaded *above = first->requester; !culprit && above; above = above->parent)
        culprit = if_edited(above->object);
    /* An edit elsewhere can change the order of loading, or which link to a file is met first. */
    LIST_EACH (loaded, &after->loaded)
        culprit = culprit ? culprit : if_edited((*loaded)->object);
    return culprit;
}

static bool is_discounted(const struct diagnosis *before, const struct link *old,
                          const struct object *is)
{
    const struct object *was = old->loaded->object;
    LIST_EACH (remedy, &before->remedies)
        if (remedy->wrong_copy == was && text_equal(remedy->name, old->name))
            return true;
    /* The host's copy of a catalog library never counts against an installed one. */
    return was->origin == ORIGIN_HOST && is->package
        && catalog_knows_library(before->trials.loader->catalog, old->name);
}

static bool compare(struct harm *harm, const struct diagnosis *before, const struct trial *trial,
                    const struct process *after)
{
    size_t cursor = 0;
    LIST_EACH (old, &trial->process.links) {
        const struct link *now = old->loaded ? find_again(after, old, &cursor) : NULL;
        if (!now)
            continue;
        const struct object *was = old->loaded->object;
        const struct object *is = now->loaded ? now->loaded->object : NULL;
        if (is && (binary_is_same(was->binary, is->binary) || is_discounted(before, old, is)))
            continue;
        /* Where the root could not load, a name may now be brought in first by a library that could
         * not be reached then. Only a file's own new path is held against it. */
        if (is && trial->fails && now->answer.via == VIA_LOADED)
            continue;
        *harm = (struct harm){old->requester->object, old->name, was, is, find_culprit(after, now)};
        return true;
    }
    return false;
}

bool harm_find(struct harm *harm, const struct diagnosis *before, struct loader *loader)
{
    bool found = false;
    for (size_t i = 0; !found && i < before->trials.count; i++) {
        const struct trial *trial = before->trials.items[i];
        struct arena scratch = {0};
        struct process after;
        process_load(&after, loader, trial->process.root, &scratch);
        found = compare(harm, before, trial, &after);
        arena_release(&scratch);
    }
    return found;
}
