#include "patcher/import/plug_ins.h"

struct brought_in {
    bool has_modules;
    struct map names;
};

static void note_names(struct plug_ins *self, struct map *names, const struct load *load)
{
    struct arena *arena = self->launcher->arena;
    LIST_EACH (dependency, &load->dependencies)
        if (dependency_stops_load(self->launcher->model, dependency))
            return;
    LIST_EACH (dependency, &load->dependencies)
        if (!dependency_is_deferred(dependency) && dependency->loaded)
            map_add(arena, names, dependency->name);
    LIST_EACH (loaded, &load->loaded) {
        const char *soname = (*loaded)->file->facts.soname;
        if (soname && !(*loaded)->deferred && !load->process->musl)
            map_add(arena, names, soname);
    }
}

static const struct brought_in *brought_in_by(struct plug_ins *self,
                                              const struct distribution *distribution)
{
    struct model *model = self->launcher->model;
    struct brought_in *brought = id_map_get(&self->brought_in, ID(distribution));
    if (brought)
        return brought;
    brought =
        id_map_ensure(self->launcher->arena, &self->brought_in, ID(distribution), sizeof *brought);
    for (struct file_cursor it = view_files_owned(&model->view, distribution, NULL);
         file_cursor_next(&it);) {
        brought->has_modules |= it.file->is_module;
        if ((it.file->is_module || catalog_roles(model->catalog, it.file->name) & ROLE_ENTRY_POINT)
            && model_can_try(model, it.file)) {
            struct load load;
            launcher_load(self->launcher, it.file, &load);
            note_names(self, &brought->names, &load);
        }
    }
    return brought;
}

static const struct distributions *users_of(struct plug_ins *self,
                                            const struct distribution *distribution)
{
    struct model *model = self->launcher->model;
    struct distributions *users = id_map_get(&self->users, ID(distribution));
    if (users)
        return users;
    users = id_map_ensure(self->launcher->arena, &self->users, ID(distribution), sizeof *users);
    LIST_EACH (target, model->world->targets)
        LIST_EACH (user, &(*target)->distributions)
            if ((*user)->metadata.requirements.count && brought_in_by(self, *user)->has_modules
                && requirements_reach(&model->requirements, *user, distribution))
                LIST_PUSH(self->launcher->arena, users, *user);
    return users;
}

static bool any_brings_in(struct plug_ins *self, const struct distributions *distributions,
                          const char *name)
{
    LIST_EACH (distribution, distributions)
        if (map_get(&brought_in_by(self, *distribution)->names, name))
            return true;
    return false;
}

bool plug_in_is_given(struct plug_ins *plug_ins, const struct file *plug_in, const char *name)
{
    struct model *model = plug_ins->launcher->model;
    if (any_brings_in(plug_ins, requirements_closure(&model->requirements, plug_in->owner), name))
        return true;
    /* A distribution without modules is a plug-in or a library for those that require it. */
    return model->world->host && !brought_in_by(plug_ins, plug_in->owner)->has_modules
        && any_brings_in(plug_ins, users_of(plug_ins, plug_in->owner), name);
}
