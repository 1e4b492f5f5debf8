#include "patcher/bundle/trial.h"

#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/import/public_names.h"
#include "wheel/unpack.h"

struct stage {
    struct trial *trial;
    const struct world *world;
    const struct workers *workers;
    struct arena *arena;
    struct map names; /* of the distributions that are unpacked */
};

struct unpacking {
    const struct wheel *wheel;
    const char **paths; /* NULL for a member that is left out */
};

bool trial_check_python(const struct world *world, const char *python_folder, struct error *err)
{
    return strings_contain(&world->python_folders, python_folder)
        || error_set(err, "--import: the wheel is not for %s, which --python names", python_folder);
}

static const char *on_stage(const struct stage *self, const char *path_in_world)
{
    return path_join(self->arena, self->trial->prefix,
                     path_inside(self->world->prefix, path_in_world));
}

static bool unpack_one(void *context, size_t index, struct error *err)
{
    const struct unpacking *job = context;
    return !job->paths[index] || wheel_unpack_member(job->wheel, index, job->paths[index], err);
}

/* No other wheel overwrites a file of the one on trial. */
static bool unpack(struct stage *self, const struct wheel *wheel, bool is_own, struct error *err)
{
    const struct world *world = self->world;
    struct unpacking job = {wheel, arena_alloc(self->arena, wheel->member_count, sizeof(char *))};
    struct map folders = {0};
    for (size_t i = 0; i < wheel->member_count; i++) {
        struct file place = {.target = world->wheel};
        member_place(&place, &wheel->members[i], world->prefix, world->site, self->arena);
        const char *path = wheel->members[i].is_folder ? NULL : on_stage(self, place.path);
        if (!path || map_get(&self->trial->members, path))
            continue;
        job.paths[i] = path;
        if (is_own)
            map_put(self->arena, &self->trial->members, path, place.path);
        const char *folder = path_folder(self->arena, path);
        if (map_add(self->arena, &folders, folder) && !folder_create(folder, err))
            return false;
    }
    return workers_run(self->workers, wheel->member_count, unpack_one, &job, err);
}

static bool is_there(const struct stage *self, const struct target *target)
{
    return self->world->operations->has_target(self->world, target);
}

static bool requires_name(const struct wheel *wheel, const char *name)
{
    LIST_EACH (requirement, &wheel->metadata.requirements)
        if (text_equal(requirement->name, name))
            return true;
    return false;
}

static bool unpack_wheels(struct stage *self, const struct wheel *own, struct error *err)
{
    struct {
        LIST_OF(const struct wheel *);
    } wheels = {0};
    LIST_PUSH(self->arena, &wheels, own);
    map_add(self->arena, &self->names, self->world->wheel->distributions.items[0]->metadata.name);
    for (size_t i = 0; i < wheels.count; i++) {
        if (!unpack(self, wheels.items[i], i == 0, err))
            return false;
        LIST_EACH (item, self->world->targets) {
            const struct target *other = *item;
            if (other->root || !other->distributions.count || !is_there(self, other))
                continue;
            const char *name = other->distributions.items[0]->metadata.name;
            if ((other->context_only || requires_name(wheels.items[i], name))
                && map_add(self->arena, &self->names, name))
                LIST_PUSH(self->arena, &wheels, &other->wheel);
        }
    }
    return true;
}

/* A package of the wheel on trial hides the installed one. Other folders are shared. */
static void link_folders(struct stage *self, const char *from, const char *to)
{
    struct strings names = folder_list(self->arena, from);
    LIST_EACH (name, &names) {
        const char *source = path_join(self->arena, from, *name);
        const char *link = path_join(self->arena, to, *name);
        struct stat status;
        if (folder_exists(source) && !text_ends(*name, "-info") && symlink(source, link) != 0
            && lstat(link, &status) == 0 && S_ISDIR(status.st_mode)
            && !map_get(&self->trial->members, path_join(self->arena, link, "__init__.py")))
            link_folders(self, source, link);
    }
}

/* Such as the libraries that a wheel puts into the prefix's `lib`. */
static void link_files_of_prefix(struct stage *self, const struct target *target)
{
    struct error ignored;
    LIST_EACH (file, &target->files) {
        const char *name = target->prefix && !path_inside(target->root, (*file)->path)
                             ? path_inside(target->prefix, (*file)->path)
                             : NULL;
        const char *link = name ? path_join(self->arena, self->trial->prefix, name) : NULL;
        if (link && folder_create(path_folder(self->arena, link), &ignored))
            (void)!symlink((*file)->path, link);
    }
}

/* Links to folders come last, so that nothing is written through one. The import itself tells of
 * a link that could not be made. */
static struct strings link_installed(struct stage *self)
{
    struct strings folders = {0};
    LIST_PUSH(self->arena, &folders, self->trial->site);
    LIST_EACH (target, self->world->targets)
        if ((*target)->root && is_there(self, *target))
            link_files_of_prefix(self, *target);
    LIST_EACH (target, self->world->targets) {
        if (!(*target)->root || (*target)->is_extension || !is_there(self, *target))
            continue;
        link_folders(self, (*target)->site ? (*target)->site : (*target)->root, self->trial->site);
        if (!(*target)->is_from_interpreter)
            LIST_PUSH(self->arena, &folders, (*target)->site ? (*target)->site : (*target)->root);
    }
    return folders;
}

/* As for the same wheel, once it is installed. */
static struct strings public_names(struct stage *self, const struct wheel *wheel)
{
    struct distribution distribution = *self->world->wheel->distributions.items[0];
    distribution.info = path_join(self->arena, self->trial->site, wheel->dist_info);
    struct target site = {.type = TARGET_SITE, .root = self->trial->site};
    LIST_PUSH(self->arena, &site.distributions, &distribution);
    LIST_EACH (file, &self->world->files) {
        struct file *installed = ARENA_NEW(self->arena, struct file);
        *installed = **file;
        installed->path = on_stage(self, (*file)->path);
        installed->owner = &distribution;
        LIST_PUSH(self->arena, &site.files, installed);
    }
    struct target *only = &site;
    return public_names_around(&site, &(struct targets){&only, 1, 1}, self->arena);
}

static bool holds_import(const struct target *wheel, const char *name, struct arena *arena)
{
    return !wheel->root && wheel->distributions.count
        && strings_contain(&wheel->distributions.items[0]->tops,
                           arena_substring(arena, name, strcspn(name, ".")));
}

/* Each wheel of a command is proved by its own names. */
static bool is_for_other_wheel(const struct stage *self, const char *name)
{
    bool is_held = false;
    LIST_EACH (target, self->world->targets)
        is_held |= !(*target)->context_only && holds_import(*target, name, self->arena);
    return is_held && !holds_import(self->world->wheel, name, self->arena);
}

static void add_observation(struct stage *self, struct observation common, struct strings names)
{
    bool has_own = false;
    LIST_EACH (name, &names)
        has_own |= !is_for_other_wheel(self, *name);
    if (!has_own)
        return;
    struct observation *observation = ARENA_NEW(self->arena, struct observation);
    *observation = common;
    observation->names = names;
    LIST_PUSH(self->arena, &self->trial->observations, observation);
}

/* The folder's name differs from run to run, and says nothing. */
static const char *without_site(const struct stage *self, const char *message)
{
    const char *site = arena_printf(self->arena, "%s/", self->trial->site);
    for (const char *at; message && (at = strstr(message, site));)
        message =
            arena_printf(self->arena, "%.*s%s", (int)(at - message), message, at + strlen(site));
    return message;
}

bool trial_run(struct trial *trial, const struct trial_request *request, const struct wheel *wheel,
               const char *folder, struct error *err)
{
    const struct world *world = request->world;
    struct stage self = {
        .trial = trial, .world = world, .workers = request->workers, .arena = world->arena};
    *trial = (struct trial){.prefix = folder};
    trial->site = on_stage(&self, world->site);
    if (!folder_create(trial->site, err) || !unpack_wheels(&self, wheel, err))
        return false;
    struct strings names = request->imports_all ? public_names(&self, wheel) : (struct strings){0};
    struct observation common = {.python = request->python,
                                 .folders = link_installed(&self),
                                 .timeout = request->timeout,
                                 .target = world->wheel};
    for (size_t i = 0; i < request->import_count; i++)
        add_observation(&self, common, request->imports[i]);
    LIST_EACH (name, &names)
        add_observation(&self, common, (struct strings){name, 1, 1});
    if (trial->observations.count
        && !observations_run(&trial->observations, request->workers, self.arena, err))
        return false;
    LIST_EACH (observation, &trial->observations)
        LIST_EACH (import, &(*observation)->imports)
            import->message = without_site(&self, import->message);
    return true;
}
