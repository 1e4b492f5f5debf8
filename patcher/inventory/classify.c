#include "patcher/inventory/classify.h"

#include <strings.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

struct classifier {
    struct targets *targets;
    const struct interpreter *python;
    struct arena *arena;
    const char *argument;
    bool context_only;
};

bool is_site_folder_name(const char *name)
{
    return text_equal(name, "site-packages") || text_equal(name, "dist-packages");
}

bool is_metadata_name(const char *name)
{
    return text_ends(name, ".dist-info") || text_ends(name, ".egg-info");
}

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

const char *target_inner_environment(const struct target *target, struct arena *arena)
{
    if (target->type != TARGET_FOLDER)
        return NULL;
    struct strings names = folder_list(arena, target->path);
    LIST_EACH (name, &names) {
        const char *inner = path_join(arena, target->path, *name);
        if (file_exists(path_join(arena, inner, "pyvenv.cfg"))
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
    target->environment = site ? site : target->root;
    if (site) {
        const char *python = path_folder(arena, site);
        const char *half = path_folder(arena, python);
        if (is_python_folder_name(path_name(python))
            && (text_ends(half, "/lib") || text_ends(half, "/lib64"))) {
            target->prefix = path_folder(arena, half);
            target->python_folder = path_name(python);
            target->environment = path_join(arena, target->prefix, target->python_folder);
            target->interpreter = find_interpreter(arena, target);
        }
    }
    if (self->python)
        target->interpreter = self->python->executable;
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
    if (!resolved)
        return NULL;
    LIST_EACH (known, self->targets)
        if (text_equal((*known)->resolved, resolved))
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
    return target;
}

static bool add_sites_in(struct classifier *self, const char *folder)
{
    static const char *const names[] = {"site-packages", "dist-packages"};
    bool found = false;
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        const char *site = path_join(self->arena, folder, names[i]);
        if (folder_exists(site)) {
            add(self, TARGET_SITE, site);
            found = true;
        }
    }
    return found;
}

static bool add_sites_of_prefix(struct classifier *self, const char *prefix)
{
    static const char *const halves[] = {"lib", "lib64", "local/lib", "local/lib64"};
    bool found = add_sites_in(self, prefix);
    for (size_t i = 0; i < ARRAY_COUNT(halves); i++) {
        const char *half = path_join(self->arena, prefix, halves[i]);
        struct strings names = folder_list(self->arena, half);
        /* Backwards, so that python3.10 is met before conda's link to it, python3.1. */
        for (size_t n = names.count; n-- > 0;)
            if (is_python_folder_name(names.items[n]))
                found |= add_sites_in(self, path_join(self->arena, half, names.items[n]));
    }
    return found;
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

static void add_folder(struct classifier *self, const char *path, const char *resolved)
{
    struct strings names = folder_list(self->arena, path);
    bool is_site = is_site_folder_name(path_name(resolved));
    LIST_EACH (name, &names)
        is_site |= is_metadata_name(*name);
    if (is_site)
        add(self, TARGET_SITE, path);
    else if (!add_sites_of_prefix(self, path) && !add_wheels_in(self, path, &names))
        add(self, TARGET_FOLDER, path);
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
    for (size_t i = 0; i < ARRAY_COUNT(halves); i++)
        add(self, TARGET_SITE,
            arena_printf(arena, "%s/%s/%s/%s", target->prefix, halves[i], target->python_folder,
                         path_name(site)));
}

static void add_sites_of_python(struct classifier *self)
{
    LIST_EACH (site, &self->python->sites) {
        self->argument = self->context_only ? *site : self->python->executable;
        struct target *target = add(self, TARGET_SITE, *site);
        if (target)
            target->environment = self->targets->items[0]->environment;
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
    if (python && any_installed)
        add_sites_of_python(&self);
    for (size_t i = 0, count = targets->count; i < count; i++)
        if (targets->items[i]->type != TARGET_WHEEL)
            add_surroundings(&self, targets->items[i]);
    return true;
}
