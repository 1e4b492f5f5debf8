#include "patcher/resolve/entries.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/ldso/search.h"
#include "patcher/resolve/assumed_libraries.h"
#include "patcher/resolve/cache.h"

/* What the files of one folder have in common. */
struct folder_facts {
    unsigned schemes;
    bool is_judged, holds_library;
    struct id_map library_owners;
};

/* The same way in any layout: up to the prefix, then down to `rest`. */
static const char *entry_through_prefix(const struct world *world, const char *from,
                                        const char *rest)
{
    const char *up = path_relative(world->arena, from, world->prefix);
    return path_join(world->arena, path_join(world->arena, "$ORIGIN", up), rest);
}

const char *entry_between(const struct world *world, const char *from, const char *to)
{
    const char *way = path_relative(world->arena, from, to);
    if (strpbrk(way, ":$"))
        return NULL;
    bool leaves_site = world->site && path_inside(world->site, from)
                    && !path_inside(world->site, to) && path_inside(world->prefix, to);
    if (leaves_site)
        return entry_through_prefix(world, from, path_inside(world->prefix, to));
    return path_join(world->arena, "$ORIGIN", way);
}

/* The folded way that an entry takes from $ORIGIN; NULL if it is not that simple. */
static const char *way_of(struct arena *arena, const char *entry)
{
    const char *rest = entry_after_origin(entry);
    if (!rest || (*rest && *rest != '/') || strchr(rest, '$'))
        return NULL;
    return path_fold(arena, rest + strspn(rest, "/"));
}

bool entry_set_add(struct entry_set *set, const char *entry)
{
    /* On a host a folded way may be another way: links, and `missing/..`, count there. */
    const char *way = set->world->host ? NULL : way_of(set->arena, entry);
    return map_add(set->arena, &set->spellings,
                   way ? path_join(set->arena, "$ORIGIN", way) : entry);
}

struct entry_set entry_set_of(const struct model *model, const struct file *file,
                              struct arena *arena)
{
    struct entry_set set = {.world = model->world, .arena = arena};
    const struct strings *entries = &view_search_path(&model->view, file)->entries;
    LIST_EACH (entry, entries)
        entry_set_add(&set, *entry);
    return set;
}

static const char *top_of(const char *path, struct arena *arena)
{
    return arena_substring(arena, path, strcspn(path, "/"));
}

bool entry_leaves_wheel(struct model *model, const struct file *file, const char *entry)
{
    struct arena *arena = model->arena;
    const char *way = way_of(arena, entry);
    const char *rest =
        way ? path_inside(model->world->site, path_fold(arena, path_join(arena, file->folder, way)))
            : NULL;
    if (!rest || !*rest)
        return false;
    const struct wheel *wheel = &model->world->wheel->wheel;
    for (size_t i = resolve_cache(model)->wheel_tops.count ? wheel->member_count : 0;
         i < wheel->member_count; i++)
        map_add(arena, &resolve_cache(model)->wheel_tops,
                top_of(wheel->members[i].installed_name, arena));
    return !map_get(&resolve_cache(model)->wheel_tops, top_of(rest, arena));
}

static const struct folder_facts *facts_of_folder(struct model *model, const char *folder)
{
    struct map *known = &view_memory(model)->folders;
    struct folder_facts *facts = map_get(known, folder);
    if (facts)
        return facts;
    facts = map_ensure(model->arena, known, folder, sizeof *facts);
    for (struct file_cursor it = view_files(&model->view, BY_FOLDER, folder);
         file_cursor_next(&it);) {
        facts->schemes |= view_schemes(&model->view, it.file);
        facts->is_judged |= world_judges(model->world, it.file);
        if (it.file->facts.kind == OBJECT_LIBRARY) {
            facts->holds_library = true;
            id_map_add(model->arena, &facts->library_owners, ID(it.file->owner));
        }
    }
    return facts;
}

static void add_twins_under(struct strings *twins, const struct world *world,
                            const struct file *file, const char *lib, const char *rest)
{
    LIST_EACH (python, &world->python_folders) {
        const char *site = arena_printf(world->arena, "%s/%s/site-packages", lib, *python);
        LIST_PUSH(world->arena, twins,
                  entry_through_prefix(world, file->folder, path_join(world->arena, site, rest)));
    }
}

/* From a file outside site-packages: for Debian's Python, and for --home and --target. */
static void add_twins_for_other_schemes(struct strings *twins, const struct world *world,
                                        const struct file *file, const char *rest)
{
    struct strings sites = {0};
    LIST_EACH (python, &world->python_folders)
        LIST_PUSH(world->arena, &sites,
                  arena_printf(world->arena, "lib/%s/dist-packages", *python));
    LIST_PUSH(world->arena, &sites, "lib/python3/dist-packages");
    LIST_PUSH(world->arena, &sites, "lib/python");
    LIST_EACH (site, &sites)
        LIST_PUSH(world->arena, twins,
                  entry_through_prefix(world, file->folder, path_join(world->arena, *site, rest)));
    LIST_PUSH(world->arena, twins, entry_through_prefix(world, file->folder, rest));
}

struct strings entry_twins(struct model *model, const struct file *file, const char *entry,
                           bool assume_either)
{
    const struct world *world = model->world;
    struct arena *arena = model->arena;
    struct strings twins = {0};
    const char *way = world->site ? way_of(arena, entry) : NULL;
    if (!way || !path_inside(world->prefix, file->folder))
        return twins;
    unsigned ours = view_schemes(&model->view, file);
    if (ours && path_inside(path_relative(arena, file->folder, world->prefix), way))
        return twins;

    const char *folder = path_fold(arena, path_join(arena, file->folder, way));
    const struct folder_facts *facts = facts_of_folder(model, folder);
    const char *rest = path_inside(world->site, folder);
    if (!rest) {
        /* PREFIX/lib, say, which a short way from under lib64 would miss. */
        rest = path_inside(world->prefix, folder);
        if (rest && ours & IN_PLATLIB
            && (facts->holds_library || assumed_libraries_fill_folder(model, folder)))
            LIST_PUSH(arena, &twins, entry_through_prefix(world, file->folder, rest));
        return twins;
    }

    bool is_in_catalog = catalog_knows_folder(model->catalog, rest);
    bool others_install_here =
        is_in_catalog && (!facts->is_judged || catalog_folder_is_shared(model->catalog, rest));
    unsigned theirs = facts->schemes;
    if (others_install_here || (assume_either && !theirs) || (theirs && !ours /* a script */))
        theirs = IN_EITHER;
    if (theirs == IN_EITHER && ours == IN_EITHER && !is_in_catalog
        && id_map_get(&facts->library_owners, ID(file->owner)))
        return twins; /* wherever the installer puts the one, it puts the other */
    if (theirs & IN_PURELIB && ours != IN_PURELIB)
        add_twins_under(&twins, world, file, "lib", rest);
    if (theirs & IN_PLATLIB && ours != IN_PLATLIB)
        add_twins_under(&twins, world, file, "lib64", rest);
    if (theirs && !ours && model->settings->bundling.is_on)
        add_twins_for_other_schemes(&twins, world, file, rest);
    return twins;
}
