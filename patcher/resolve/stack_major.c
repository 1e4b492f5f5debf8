#include "patcher/resolve/stack_major.h"

#include "patcher/catalog/library_name.h"
#include "patcher/resolve/cache.h"

struct poll {
    unsigned major;
    bool split;
};

struct known_major {
    unsigned major;
    bool is_known;
};

static void vote(struct poll *poll, unsigned major)
{
    poll->split |= major && poll->major && major != poll->major;
    poll->major = major ? major : poll->major;
}

static unsigned unanimous(struct poll poll)
{
    return poll.split ? 0 : poll.major;
}

static unsigned major_of_name(struct model *model, const struct stack *stack, const char *name)
{
    return catalog_major_of_library(model->catalog, stack,
                                    library_name_unhashed(model->arena, name));
}

static unsigned major_in_file(struct model *model, const struct file *file,
                              const struct stack *stack)
{
    unsigned major = major_of_name(model, stack, file_soname(file));
    struct poll needed = {0};
    LIST_EACH (name, &file->facts.needed)
        vote(&needed, major_of_name(model, stack, *name));
    major = major ? major : unanimous(needed);
    if (major || file->kind != FILE_TARGET)
        return major;
    struct stack_release release = callers_find(model->callers, file)->release;
    return release.stack == stack ? release.major : 0;
}

static unsigned major_of_distribution(struct model *model, const struct distribution *distribution,
                                      const struct stack *stack)
{
    struct known_major *known = id_map_ensure(model->arena, &resolve_cache(model)->majors,
                                              ID_PAIR(distribution, stack), sizeof *known);
    if (known->is_known)
        return known->major;

    struct poll files = {0};
    for (struct file_cursor it = view_files_owned(&model->view, distribution, NULL);
         file_cursor_next(&it);)
        vote(&files, major_in_file(model, it.file, stack));
    struct poll required = {0};
    LIST_EACH (line, &distribution->metadata.requirements)
        if (requirements_may_apply(&model->requirements, distribution, line))
            vote(&required, catalog_major_of_distribution(model->catalog, stack, line->name));

    unsigned major =
        distribution->improvised
            ? 0
            : catalog_major_of_distribution(model->catalog, stack, distribution->metadata.name);
    major = major ? major : unanimous(files);
    *known = (struct known_major){major ? major : unanimous(required), true};
    return known->major;
}

static unsigned major_of_runtime_in(struct model *model, const char *folder,
                                    const struct stack *stack)
{
    struct poll poll = {0};
    LIST_EACH (row, &model->catalog->libraries)
        if ((*row)->stack == stack && catalog_roles(model->catalog, (*row)->name) & ROLE_RUNTIME
            && view_find(&model->view, folder, (*row)->name))
            vote(&poll, (*row)->major);
    return unanimous(poll);
}

unsigned stack_major_of(struct model *model, const struct file *file, const struct stack *stack)
{
    if (!stack || file->assumed)
        return stack && file->assumed->stack == stack ? file->assumed->major : 0;
    struct known_major *known = id_map_ensure(model->arena, &resolve_cache(model)->majors,
                                              ID_PAIR(file, stack), sizeof *known);
    if (!known->is_known) {
        unsigned major = major_in_file(model, file, stack);
        if (!major)
            major = file->owner ? major_of_distribution(model, file->owner, stack)
                                : major_of_runtime_in(model, file->folder, stack);
        *known = (struct known_major){major, true};
    }
    return known->major;
}

unsigned stack_major_for(struct model *model, const struct file *file, const char *name)
{
    return stack_major_of(model, file, catalog_stack_of(model->catalog, name));
}

const struct stack *stack_majors_clash(struct model *model, const struct file *requester,
                                       const struct file *library)
{
    const char *name = library_name_unhashed(model->arena, file_soname(library));
    if (!catalog_knows_library(model->catalog, name))
        return NULL;
    const struct stack *stack = catalog_stack_of(model->catalog, name);
    unsigned wanted = stack_major_of(model, requester, stack);
    unsigned offered = stack_major_of(model, library, stack);
    return wanted && offered && wanted != offered ? stack : NULL;
}
