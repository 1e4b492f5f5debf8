#include "patcher/world/classify.h"

#include <strings.h>

#include "patcher/base/file.h"
#include "patcher/base/map.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/world/file.h"
#include "patcher/world/site_extensions.h"
#include "patcher/world/site_names.h"

#define PROJECT_VENV ".venv"

struct classifier {
    struct targets *targets;
    const struct interpreter *python;
    struct arena *arena;
    const char *argument;
    bool context_only;
    struct map listed; /* from a resolved path to its target */
};

static bool is_python_folder_name(const char *name)
{
    const char *version = text_starts(name, "pypy") ? name + 4 : text_after(name, "python");
    return version && text_is_digit(*version);
}

static bool is_wheel_name(const char *name)
{
    size_t length = strlen(name);
    return length > 4 && strcasecmp(name + length - 4, ".whl") == 0;
}

static bool has_elf_magic(const char *path)
{
    struct source source = {0};
    struct error ignored;
    char magic[4];
    bool found = source_open_file(&source, path, &ignored)
              && source_read(&source, 0, magic, sizeof magic, &ignored)
              && memcmp(magic, OBJECT_MAGIC, sizeof magic) == 0;
    source_close(&source);
    return found;
}

static const char *enclosing_site(struct arena *arena, const char *folder)
{
    for (; !text_equal(folder, "/"); folder = path_folder(arena, folder))
        if (is_site_folder_name(path_name(folder)))
            return folder;
    return NULL;
}

/* setuptools leaves an .egg-info in a project's own folder too. */
static bool holds_installed_packages(const struct strings *names)
{
    bool is_project = strings_contain(names, PROJECT_VENV);
    LIST_EACH (name, names)
        if (is_project ? text_ends(*name, ".dist-info") : is_metadata_name(*name))
            return true;
    return false;
}

const char *target_inner_environment(const struct target *target, struct arena *arena)
{
    if (target->type != TARGET_FOLDER)
        return NULL;
    struct strings names = folder_list(arena, target->path);
    LIST_EACH (name, &names) {
        const char *inner = path_join(arena, target->path, *name);
        if (target->venv && text_equal(*name, PROJECT_VENV))
            continue;
        /* That is where a Lambda layer keeps its packages. */
        struct strings layer =
            text_equal(*name, "python") ? folder_list(arena, inner) : (struct strings){0};
        if (holds_installed_packages(&layer) || file_exists(path_join(arena, inner, "pyvenv.cfg"))
            || folder_exists(path_join(arena, inner, "conda-meta")))
            return inner;
    }
    return NULL;
}

static const char *find_interpreter(struct arena *arena, const struct target *target)
{
    const char *names[] = {target->python_folder, "python3", "python"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        const char *path = path_join(arena, path_join(arena, target->prefix, "bin"), names[i]);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

/* Recognises PREFIX/lib/pythonX.Y/site-packages, and its lib64 form. */
static void locate_environment(struct classifier *self, struct target *target)
{
    struct arena *arena = self->arena;
    const char *site = enclosing_site(arena, target->root);
    target->site = site;
    target->environment = site ? site : target->root;
    if (site) {
        const char *python = path_folder(arena, site);
        const char *half = path_folder(arena, python);
        if (is_python_folder_name(path_name(python))
            && (text_ends(half, "/lib") || text_ends(half, "/lib64"))) {
            target->prefix = path_folder(arena, half);
            target->python_folder = path_name(python);
            target->environment = path_join(arena, target->prefix, target->python_folder);
            if (!self->python)
                target->in_venv = venv_inspect(target->prefix, target->python_folder, arena);
            if (target->in_venv.state == VENV_SOUND)
                target->interpreter = find_interpreter(arena, target);
        }
    }
    if (self->python) {
        target->interpreter = self->python->executable;
        if (!target->python_folder)
            target->python_folder = self->python->python_folder;
    }
}

/* A file that is a link keeps its own name: the loader takes $ORIGIN from the link. */
static const char *resolve(struct arena *arena, const char *path, enum target_type type)
{
    if (type != TARGET_FILE)
        return path_resolve(arena, path);
    const char *folder = path_resolve(arena, path_folder(arena, path));
    return folder ? path_join(arena, folder, path_name(path)) : NULL;
}

/* NULL if it is listed already, or has vanished. */
static struct target *add(struct classifier *self, enum target_type type, const char *path)
{
    struct arena *arena = self->arena;
    const char *resolved = resolve(arena, path, type);
    if (!resolved || map_get(&self->listed, resolved))
        return NULL;

    struct target *target = ARENA_NEW(arena, struct target);
    *target = (struct target){.type = type,
                              .context_only = self->context_only,
                              .path = path,
                              .argument = self->argument,
                              .resolved = resolved,
                              .environment = resolved};
    if (type != TARGET_WHEEL) {
        target->root = type == TARGET_FILE ? path_folder(arena, resolved) : resolved;
        locate_environment(self, target);
    }
    LIST_PUSH(arena, self->targets, target);
    map_put(arena, &self->listed, resolved, target);
    return target;
}

static void list_sites_in(struct strings *sites, const char *folder, struct arena *arena)
{
    static const char *const names[] = {"site-packages", "dist-packages"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        const char *site = path_join(arena, folder, names[i]);
        if (folder_exists(site))
            LIST_PUSH(arena, sites, site);
    }
}

static struct strings sites_of_prefix(const char *prefix, struct arena *arena)
{
    static const char *const halves[] = {"lib", "lib64", "local/lib", "local/lib64"};
    struct strings sites = {0};
    list_sites_in(&sites, prefix, arena);
    for (size_t i = 0; i < ARRAY_COUNT(halves); i++) {
        const char *half = path_join(arena, prefix, halves[i]);
        struct strings names = folder_list(arena, half);
        /* Backwards, so that python3.10 is met before conda's link to it, python3.1. */
        for (size_t n = names.count; n-- > 0;)
            if (is_python_folder_name(names.items[n]))
                list_sites_in(&sites, path_join(arena, half, names.items[n]), arena);
    }
    return sites;
}

static bool leads_out(const char *prefix, const char *site, struct arena *arena)
{
    const char *real = path_resolve(arena, site);
    return real && !path_inside(prefix, real);
}

/* Whether `site` is the original of which one of `sites`, inside the prefix, is a copy or a farm
 * of links. `cp -as` leaves lib64 leading back to the original in that way. */
static bool is_original_of_copy(const char *prefix, const char *site, const struct strings *sites,
                                struct arena *arena)
{
    if (!leads_out(prefix, site, arena))
        return false;
    const char *real = path_resolve(arena, site);
    LIST_EACH (other, sites) {
        const char *copy = path_resolve(arena, *other);
        const char *rest = copy ? path_inside(prefix, copy) : NULL;
        if (rest && text_ends(real, path_join(arena, "/", rest)))
            return true;
    }
    return false;
}

static bool add_sites_of_prefix(struct classifier *self, const char *path, const char *resolved)
{
    struct strings sites = sites_of_prefix(path, self->arena);
    LIST_EACH (site, &sites) {
        if (is_original_of_copy(resolved, *site, &sites, self->arena))
            continue;
        struct target *target = add(self, TARGET_SITE, *site);
        if (target)
            target->leaves_argument = leads_out(resolved, *site, self->arena);
    }
    return sites.count > 0;
}

static bool add_wheels_in(struct classifier *self, const char *folder, const struct strings *names)
{
    bool found = false;
    LIST_EACH (name, names) {
        const char *path = path_join(self->arena, folder, *name);
        if (is_wheel_name(*name) && file_exists(path)) {
            add(self, TARGET_WHEEL, path);
            found = true;
        }
    }
    return found;
}

static bool add_project_venv(struct classifier *self, const char *project)
{
    const char *venv = path_join(self->arena, project, PROJECT_VENV);
    const char *real = path_resolve(self->arena, venv);
    if (!real)
        return false;
    self->argument = venv;
    return add_sites_of_prefix(self, venv, real);
}

static void add_plain_folder(struct classifier *self, const char *path, const char *resolved)
{
    struct target *folder = add(self, TARGET_FOLDER, path);
    if (folder && add_project_venv(self, path))
        folder->venv = path_join(self->arena, resolved, PROJECT_VENV);
}

static void add_folder(struct classifier *self, const char *path, const char *resolved)
{
    struct strings names = folder_list(self->arena, path);
    if (is_site_folder_name(path_name(resolved)) || holds_installed_packages(&names)) {
        add(self, TARGET_SITE, path);
        struct target *target = map_get(&self->listed, resolved);
        if (target && !self->context_only)
            target->leaves_argument = false;
    } else if (!add_sites_of_prefix(self, path, resolved)) {
        if (add_wheels_in(self, path, &names))
            add_project_venv(self, path);
        else
            add_plain_folder(self, path, resolved);
    }
}

static bool add_arguments(struct classifier *self, const struct strings *paths, struct error *err)
{
    LIST_EACH (path, paths) {
        self->argument = *path;
        const char *resolved = path_resolve(self->arena, *path);
        if (!resolved)
            return error_set_errno(err, "%s", *path);
        if (folder_exists(resolved))
            add_folder(self, *path, resolved);
        else if (!is_wheel_name(*path) && has_elf_magic(resolved))
            add(self, TARGET_FILE, *path);
        else
            add(self, TARGET_WHEEL, *path);
    }
    return true;
}

/* The site folder around a target, and the other half of a split layout. */
static void add_surroundings(struct classifier *self, const struct target *target)
{
    struct arena *arena = self->arena;
    const char *site = enclosing_site(arena, target->root);
    self->argument = target->prefix ? target->prefix : site;
    if (site)
        add(self, TARGET_SITE, site);
    if (!site || !target->prefix)
        return;
    static const char *const halves[] = {"lib", "lib64"};
    struct strings sites = {0};
    for (size_t i = 0; i < ARRAY_COUNT(halves); i++)
        LIST_PUSH(arena, &sites,
                  arena_printf(arena, "%s/%s/%s/%s", target->prefix, halves[i],
                               target->python_folder, path_name(site)));
    LIST_EACH (half, &sites)
        if (!is_original_of_copy(target->prefix, *half, &sites, arena))
            add(self, TARGET_SITE, *half);
}

static void add_sites_of_python(struct classifier *self)
{
    LIST_EACH (site, &self->python->sites) {
        self->argument = self->context_only ? *site : self->python->executable;
        struct target *target = add(self, TARGET_SITE, *site);
        if (target) {
            target->environment = self->python->executable;
            target->is_from_interpreter = self->context_only;
        }
    }
}

static void join_environment(struct target *target, const struct target *site)
{
    target->environment = site->environment;
    target->interpreter = site->interpreter;
    target->python_folder = site->python_folder;
}

/* Further site folders may be shared with other environments, so they only provide. */
static void add_extensions(struct classifier *self, struct target *site)
{
    struct site_extensions found;
    site_extensions_read(&found, site, self->arena);
    site->import_roots = found.import_roots;
    site->lost_editables = found.lost_editables;
    self->context_only = site->context_only;
    self->argument = site->argument;
    LIST_EACH (package, &found.packages) {
        struct target *target =
            add(self, folder_exists(package->path) ? TARGET_FOLDER : TARGET_FILE, package->path);
        if (target)
            target->is_extension = true;
        const char *real = path_resolve(self->arena, package->path);
        target =
            target || !real ? target : map_get(&self->listed, real); /* the user has named it too */
        if (target && target->type != TARGET_SITE) {
            target->owner_info = package->info;
            join_environment(target, site);
        }
    }
    self->context_only = true;
    LIST_EACH (folder, &found.sites) {
        self->argument = *folder;
        struct target *target = add(self, TARGET_SITE, *folder);
        if (target)
            join_environment(target, site);
    }
}

bool targets_classify(struct targets *targets, const struct strings *named,
                      const struct strings *alongside, const struct interpreter *python,
                      struct arena *arena, struct error *err)
{
    struct classifier self = {.targets = targets, .python = python, .arena = arena};
    if (python && named->count == 0)
        add_sites_of_python(&self);
    if (!add_arguments(&self, named, err))
        return false;
    bool any_installed = false;
    LIST_EACH (target, targets)
        any_installed |= (*target)->type != TARGET_WHEEL;

    self.context_only = true;
    if (!add_arguments(&self, alongside, err))
        return false;
    if (python && (any_installed || python->supplies_wheels))
        add_sites_of_python(&self);
    for (size_t i = 0, count = targets->count; i < count; i++)
        if (targets->items[i]->type != TARGET_WHEEL)
            add_surroundings(&self, targets->items[i]);
    for (size_t i = 0; i < targets->count; i++)
        if (targets->items[i]->type == TARGET_SITE)
            add_extensions(&self, targets->items[i]);
    return true;
}
