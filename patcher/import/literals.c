#include "patcher/import/literals.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/import/cache.h"
#include "patcher/ldso/search.h"
#include "patcher/resolve/providers.h"

enum { SHORTEST_SHORT_NAME = 4 };

struct package {
    const struct distribution *owner; /* NULL if it has nothing to do with native code */
    const struct file *sample;        /* one of its ELF files, or NULL */
    struct strings pending;           /* strings that have not been matched yet */
    struct map local;                 /* those that are known to be loaded without RTLD_GLOBAL */
    bool loads, loads_globally;
    bool takes_short_names; /* it loads "foo" for the catalog's libfoo.so.1 */
};

struct strings literals_naming(const char *file_name, struct arena *arena)
{
    struct strings starts = {0};
    size_t stem = strcspn(file_name, ".");
    for (size_t length = strlen(file_name); length >= stem && length; length--)
        LIST_PUSH(arena, &starts, arena_substring(arena, file_name, length));
    /* A number, a hash or a variant at the end of the stem may be filled in at run time. */
    for (size_t length = stem; length-- > strlen("lib") + 1;)
        if ((text_is_digit(file_name[length]) && !text_is_digit(file_name[length - 1]))
            || strchr("-_", file_name[length - 1]) || file_name[length] == '-')
            LIST_PUSH(arena, &starts, arena_substring(arena, file_name, length));
    /* So may the "lib" in front. */
    if (text_starts(file_name, "lib") && stem > strlen("lib") + 2)
        LIST_PUSH(arena, &starts,
                  arena_substring(arena, file_name + strlen("lib"), stem - strlen("lib")));
    return starts;
}

static const char *top_of(const char *root, const char *path, struct arena *arena)
{
    const char *rest = path_inside(root, path);
    return path_join(arena, root, arena_substring(arena, rest, strcspn(rest, "./")));
}

/* Who has a top-level package or module, and a file that stands for them. */
struct holder {
    const struct distribution *owner;
    const struct file *sample;
};

static void note_holder(struct model *model, struct map *holders, const char *top,
                        struct holder holder)
{
    struct holder *known = map_ensure(model->arena, holders, top, sizeof *known);
    if (!known->owner)
        *known = holder;
}

static const struct map *holders_under(struct model *model, const char *root)
{
    const struct world *world = model->world;
    struct map *holders = map_get(&import_cache(model)->package_samples, root);
    if (holders)
        return holders;
    holders =
        map_ensure(model->arena, &import_cache(model)->package_samples, root, sizeof *holders);
    struct id_map samples = {0};
    LIST_EACH (file, &world->index->owned) {
        if (!path_inside(root, (*file)->path) || (*file)->facts.kind != OBJECT_LIBRARY
            || !world->operations->holds(world, *file))
            continue;
        note_holder(model, holders, top_of(root, (*file)->path, model->arena),
                    (struct holder){(*file)->owner, *file});
        id_map_put(model->arena, &samples, ID((*file)->owner), *file);
    }
    /* The libraries of a package can lie in another folder, or all be gone. */
    LIST_EACH (target, world->targets)
        LIST_EACH (owner, &(*target)->distributions)
            for (size_t i = 0; (id_map_get(&samples, ID(*owner)) || (*owner)->gone.count
                                || (*owner)->not_elf.count)
                               && i < (*owner)->tops.count;
                 i++)
                note_holder(model, holders, path_join(model->arena, root, (*owner)->tops.items[i]),
                            (struct holder){*owner, id_map_get(&samples, ID(*owner))});
    return holders;
}

static struct package *package_of(struct literals *self, const char *root, const char *script)
{
    struct arena *arena = self->model->arena;
    struct package *package = map_get(&self->packages, script);
    if (!package) {
        const char *top = top_of(root, script, arena);
        package = map_ensure(arena, &self->packages, top, sizeof *package);
        const struct package *before = self->base ? map_get(&self->base->packages, top) : NULL;
        if (before) {
            package->loads |= before->loads;
            package->loads_globally |= before->loads_globally;
            package->takes_short_names |= before->takes_short_names;
        }
        const struct holder *holder = map_get(holders_under(self->model, root), top);
        package->owner = holder ? holder->owner : NULL;
        package->sample = holder ? holder->sample : NULL;
        map_put(arena, &self->packages, script, package);
    }
    return package;
}

const struct distribution *literals_owner(struct literals *literals, const char *root,
                                          const char *script)
{
    return package_of(literals, root, script)->owner;
}

/* From each string that would name one of the distribution's libraries to those libraries. */
static const struct map *own_libraries(struct model *model, const struct distribution *owner)
{
    struct map *named = id_map_get(&import_cache(model)->named_libraries, ID(owner));
    if (named)
        return named;
    named = id_map_ensure(model->arena, &import_cache(model)->named_libraries, ID(owner),
                          sizeof *named);
    for (struct file_cursor it = view_files_owned(&model->view, owner, NULL);
         file_cursor_next(&it);) {
        if (it.file->kind != FILE_TARGET || it.file->facts.kind != OBJECT_LIBRARY
            || it.file->is_module || model_is_foreign(model, it.file))
            continue;
        struct strings starts = literals_naming(it.file->name, model->arena);
        LIST_EACH (start, &starts) {
            struct files *files = map_ensure(model->arena, named, *start, sizeof *files);
            LIST_PUSH(model->arena, files, it.file);
        }
    }
    return named;
}

/* Another distribution's library has to be named by at least its whole stem. */
static void add_others(struct literals *self, const struct package *package, const char *literal,
                       struct files *files)
{
    struct model *model = self->model;
    const char *stem = strstr(literal, ".so") ? library_name_stem(model->arena, literal)
                                              : arena_printf(model->arena, "%s.so", literal);
    for (struct file_cursor it = view_files(&model->view, BY_STEM, stem); file_cursor_next(&it);) {
        if (!text_starts(it.file->name, literal) || it.file->kind != FILE_TARGET
            || it.file->facts.kind != OBJECT_LIBRARY || it.file->is_module)
            continue;
        struct provider provider = package->sample
                                     ? provider_find_file(model, package->sample, it.file->name)
                                     : (struct provider){0};
        if (package->sample ? provider.files.count && provider.files.items[0] == it.file
                            : strstr(literal, ".so") != NULL)
            LIST_PUSH(model->arena, files, it.file);
    }
}

/* A whole name without a path is the loader's to find. */
static void add_from_host(struct literals *self, const struct package *package, const char *literal,
                          struct files *files)
{
    struct model *model = self->model;
    if (!package->sample || !model->world->host || !library_name_is_likely(literal))
        return;
    struct file caller = {.facts.architecture = package->sample->facts.architecture};
    const struct file *found =
        search_run(&model->ldso,
                   &(struct query){.name = literal, .requester = &(struct loaded){.file = &caller}})
            .found;
    if (found && found->facts.kind == OBJECT_LIBRARY)
        LIST_PUSH(model->arena, files, found);
}

/* This also finds what a wheel's world only promises. */
static void add_from_catalog(struct literals *self, const struct package *package,
                             const char *start, struct files *files)
{
    struct model *model = self->model;
    struct strings names =
        catalog_names(model->catalog, arena_printf(model->arena, "%s*", start), 0, model->arena);
    LIST_EACH (name, &names) {
        struct provider provider = provider_find_file(model, package->sample, *name);
        if (provider.kind == PROVIDER_FILE)
            LIST_PUSH(model->arena, files, provider.files.items[0]);
    }
}

static void add_named(struct literals *self, const struct package *package, const char *literal,
                      struct files *files)
{
    struct model *model = self->model;
    const struct files *own =
        package->sample ? map_get(own_libraries(model, package->sample->owner), literal) : NULL;
    for (size_t i = 0; own && i < own->count; i++)
        LIST_PUSH(model->arena, files, own->items[i]);
    if (own)
        return;
    size_t count = files->count;
    if (text_starts(literal, "lib"))
        add_others(self, package, literal, files);
    if (files->count > count || !package->sample)
        return;
    if (strstr(literal, ".so"))
        add_from_catalog(self, package, literal, files);
    else if (package->takes_short_names && strlen(literal) >= SHORTEST_SHORT_NAME)
        add_from_catalog(self, package, arena_printf(model->arena, "lib%s", literal), files);
}

void literals_add(struct literals *literals, const char *root, const char *script,
                  const struct python_source *source)
{
    struct arena *arena = literals->model->arena;
    if (source->literals.count == 0)
        return;
    struct package *package = package_of(literals, root, script);
    for (size_t i = 0; package->owner && i < source->literals.count; i++)
        LIST_PUSH(arena, &package->pending, source->literals.items[i]);
    LIST_EACH (literal, &source->local_literals)
        if (!strings_contain(&source->global_literals, *literal))
            map_add(arena, &package->local, *literal);
}

struct files literals_load(struct literals *literals, const char *root, const char *script,
                           const struct source_step *step)
{
    struct package *package = package_of(literals, root, script);
    struct files files = {0};
    struct model *model = literals->model;
    LIST_EACH (name, &step->names)
        package->takes_short_names |=
            catalog_versioned_names(model->catalog, arena_printf(model->arena, "lib%s.so", *name),
                                    0, model->arena)
                .count
            > 0;
    bool is_searched = step->is_bare && model->world->host;
    for (size_t i = 0; !is_searched && i < step->names.count; i++)
        add_named(literals, package, step->names.items[i], &files);
    for (size_t i = 0; step->is_global && files.count == 0 && i < step->names.count; i++)
        add_from_host(literals, package, step->names.items[i], &files);
    bool could_be_any = !step->is_bare && (step->takes_parameter || files.count == 0);
    package->loads |= could_be_any;
    package->loads_globally |= could_be_any && step->is_global && files.count == 0;
    return files;
}

struct named_libraries literals_take(struct literals *literals, const char *root,
                                     const char *script)
{
    struct named_libraries named = {0};
    struct package *package = literals->packages.count ? package_of(literals, root, script) : NULL;
    if (!package || !package->loads)
        return named;
    LIST_EACH (literal, &package->pending)
        add_named(literals, package, *literal,
                  package->loads_globally && !map_get(&package->local, *literal) ? &named.global
                                                                                 : &named.local);
    named.literals = package->pending;
    package->pending = (struct strings){0};
    return named;
}
