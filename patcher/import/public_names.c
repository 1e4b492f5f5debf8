#include "patcher/import/public_names.h"

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/import/observation.h"

struct collection {
    struct strings roots; /* sys.path */
    struct strings names;
    struct map seen;
    struct id_map native; /* the distributions that count */
    struct arena *arena;
};

/* Folders of a project that some wheels install by mistake. */
static bool is_stray(const char *name)
{
    static const char *const stray[] = {"test",       "tests",   "docs",  "doc",     "examples",
                                        "benchmarks", "scripts", "setup", "conftest"};
    for (size_t i = 0; i < ARRAY_COUNT(stray); i++)
        if (text_equal(name, stray[i]))
            return true;
    return false;
}

static void add_name(struct collection *self, const char *path, size_t length)
{
    char *name = arena_substring(self->arena, path, length);
    if (strchr(name, '.'))
        return;
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    if (import_name_is_valid(name) && *name != '_' && !strstr(name, "._") && !is_stray(name)
        && map_add(self->arena, &self->seen, name))
        LIST_PUSH(self->arena, &self->names, name);
}

/* Adds the outermost package around the file, or else the file itself if it is a module. */
static void add_around(struct collection *self, const char *path, bool is_module)
{
    const char *root = NULL;
    LIST_EACH (other, &self->roots)
        if (path_inside(*other, path) && (!root || strlen(*other) > strlen(root)))
            root = *other;
    const char *name = root ? path_inside(root, path) : "";
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        const char *init =
            arena_printf(self->arena, "%s/%.*s/__init__.py", root, (int)(slash - name), name);
        if (text_starts(slash, "/__init__.") || file_exists(init)) {
            add_name(self, name, (size_t)(slash - name));
            return;
        }
    }
    if (is_module && root)
        add_name(self, name, (size_t)(path_name(name) - name) + strcspn(path_name(name), "."));
}

static void add_distribution(struct collection *self, const struct distribution *distribution)
{
    LIST_EACH (script, &distribution->loading_scripts)
        add_around(self, *script, false);
    if (!distribution->info
        || !(distribution->loading_scripts.count || distribution->gone.count
             || distribution->not_elf.count || id_map_get(&self->native, ID(distribution))))
        return;
    const char *site = path_folder(self->arena, distribution->info);
    LIST_EACH (top, &distribution->tops)
        if (file_exists(arena_printf(self->arena, "%s/%s/__init__.py", site, *top))
            || file_exists(arena_printf(self->arena, "%s/%s.py", site, *top)))
            add_name(self, *top, strlen(*top));
}

struct strings public_names_around(const struct target *site, const struct targets *targets,
                                   struct arena *arena)
{
    struct collection self = {.arena = arena};
    struct targets own = {0};
    LIST_EACH (target, targets) {
        if ((*target)->context_only || !(*target)->root
            || !text_equal((*target)->interpreter, site->interpreter))
            continue;
        LIST_PUSH(arena, &own, *target);
        if (!(*target)->is_extension)
            LIST_PUSH(arena, &self.roots, (*target)->site ? (*target)->site : (*target)->root);
        LIST_EACH (root, &(*target)->import_roots)
            LIST_PUSH(arena, &self.roots, *root);
    }
    LIST_EACH (target, &own) {
        LIST_EACH (file, &(*target)->files) {
            if ((*file)->facts.kind != OBJECT_LIBRARY && !(*file)->damage)
                continue;
            id_map_add(arena, &self.native, ID((*file)->owner));
            add_around(&self, (*file)->path, (*file)->is_module);
        }
    }
    LIST_EACH (target, &own)
        LIST_EACH (distribution, &(*target)->distributions)
            add_distribution(&self, *distribution);
    strings_sort(&self.names);
    return self.names;
}
