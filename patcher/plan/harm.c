#include "patcher/plan/harm.h"

#include "patcher/base/text.h"

struct proof {
    const struct check *before;
    const struct view *view;
    struct arena scratch;
    struct id_map wrong_copies; /* by file and name */
    struct id_map suspects;     /* the edited files in processes that were harmed */
};

static bool is_same_question(const struct dependency *a, const struct dependency *b)
{
    return a->requester->file == b->requester->file && a->call == b->call && a->kind == b->kind
        && text_equal(a->name, b->name);
}

/* Dependencies mostly keep their order, so the search starts where the last one ended. */
static const struct dependency *find_again(const struct load *after, const struct dependency *old,
                                           size_t *cursor)
{
    for (size_t step = 0; step < after->dependencies.count; step++) {
        size_t at = (*cursor + step) % after->dependencies.count;
        if (is_same_question(&after->dependencies.items[at], old)) {
            *cursor = at + 1;
            return &after->dependencies.items[at];
        }
    }
    return NULL;
}

static const struct file *if_edited(const struct proof *self, const struct file *file)
{
    file = file ? file_behind_link(file) : NULL;
    return file && file->kind == FILE_TARGET && view_edits_search_path(self->view, file) ? file
                                                                                         : NULL;
}

static const struct file *first_edited(const struct proof *self, const struct load *load)
{
    LIST_EACH (loaded, &load->loaded)
        if (if_edited(self, (*loaded)->file))
            return file_behind_link((*loaded)->file);
    return NULL;
}

static const struct file *find_culprit(const struct proof *self, const struct load *after,
                                       const struct dependency *now)
{
    /* A name that is already loaded was decided by the first to ask for it. */
    const struct dependency *first = after->dependencies.items;
    while (first < now && (!now->loaded || first->loaded != now->loaded))
        first++;
    const struct file *culprit = if_edited(self, first->answer.path_owner);
    for (const struct loaded *above = first->requester; !culprit && above; above = above->needed_by)
        culprit = if_edited(self, above->file);
    /* An edit elsewhere can change the order of loading, or which link to a file is met first. */
    culprit = culprit ? culprit : first_edited(self, &after->process->startup);
    return culprit ? culprit : first_edited(self, after);
}

static struct id copy_id(const struct file *file, const char *name)
{
    return (struct id){text_hash(name), (uintptr_t)file};
}

static bool is_discounted(const struct proof *self, const char *name, const struct file *was,
                          const struct file *is)
{
    /* The host's copy of a catalog library never counts against an installed one. */
    return id_map_get(&self->wrong_copies, copy_id(was, name))
        || (was->kind == FILE_HOST && is->owner
            && catalog_knows_library(self->before->model->catalog, name));
}

static bool compare(const struct proof *self, const struct root *root, const struct load *after,
                    struct harm *harm)
{
    size_t cursor = 0;
    LIST_EACH (old, &root->load.dependencies) {
        /* Without its auxiliary library a filter answers by itself. One that turns up would take
         * its place, and may not even load. */
        bool answers_itself = old->kind == DEPENDENCY_AUXILIARY && !old->loaded && !root->fails;
        const struct loaded *answer = answers_itself ? old->requester : old->loaded;
        const struct dependency *now = answer ? find_again(after, old, &cursor) : NULL;
        if (!now || view_removes(self->view, answer->file) || (answers_itself && !now->loaded))
            continue;
        const struct file *was = answer->file;
        const struct file *is = now->loaded ? now->loaded->file : NULL;
        if (is && (files_are_one(was, is) || is_discounted(self, old->name, was, is)))
            continue;
        /* Where the root could not load, a name may now be brought in first by a library that could
         * not be reached then. Only a file's own new path is held against it. */
        if (is && root->fails && now->answer.via == VIA_LOADED)
            continue;
        *harm =
            (struct harm){old->requester->file, old->name, was, is, find_culprit(self, after, now)};
        return true;
    }
    return false;
}

/* Makes suspects of the load's edited files, and returns whether none was one already. */
static bool is_independent(struct proof *self, const struct load *load)
{
    bool independent = true;
    LIST_EACH (loaded, &load->loaded) {
        const struct file *edited = if_edited(self, (*loaded)->file);
        independent &= !edited || id_map_add(&self->scratch, &self->suspects, ID(edited));
    }
    return independent;
}

struct harms harms_find(const struct check *before)
{
    struct model *model = before->model;
    struct proof self = {.before = before, .view = &model->view};
    LIST_EACH (repair, &before->repairs)
        if (repair->wrong_copy)
            id_map_add(&self.scratch, &self.wrong_copies,
                       copy_id(repair->wrong_copy, repair->name));

    struct harms harms = {0};
    struct launcher launcher = {.model = model, .arena = &self.scratch};
    LIST_EACH (root, &before->roots) {
        struct load after;
        struct harm harm;
        if (view_removes(self.view, (*root)->file))
            continue;
        launcher_load(&launcher, (*root)->file, &after);
        if (compare(&self, *root, &after, &harm)
            && (is_independent(&self, &after) || harms.count == 0))
            LIST_PUSH(model->arena, &harms, harm);
    }
    arena_release(&self.scratch);
    return harms;
}
