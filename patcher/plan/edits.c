#include "patcher/plan/edits.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/entries.h"

static void append_entry(struct arena *arena, struct linkage *linkage, const char *entry)
{
    linkage->entries.capacity = linkage->entries.count; /* forces a copy, which spares snapshots */
    LIST_PUSH(arena, &linkage->entries, entry);
}

/* DT_RUNPATH is the better default, but it hides every inherited DT_RPATH, and one of those may be
 * what supplies a library that the file's own entries do not reach. */
static enum path_tag tag_for_untagged(struct loader *loader, struct object *file)
{
    LIST_EACH (name, &file->binary->facts.needed)
        if (!(catalog_roles(loader->catalog, *name) & ROLE_C_LIBRARY)
            && !search_own_path(loader, file, *name))
            return PATH_TAG_RPATH;
    return PATH_TAG_RUNPATH;
}

bool edit_add_entry(struct loader *loader, const struct rules *rules, struct object *file,
                    const char *entry)
{
    if (!entry || entry_is_present(loader->scene, file, entry))
        return false;
    struct object *real = object_real(file);
    append_entry(loader->scene->arena, &real->linkage, entry);
    if (real->original.tag == PATH_TAG_NONE && !real->linkage.must_be_rpath)
        real->linkage.tag = rules->path_tag ? rules->path_tag : tag_for_untagged(loader, file);
    if (real->linkage.tag == PATH_TAG_NONE) /* --drop-path had emptied it */
        real->linkage.tag = rules->path_tag ? rules->path_tag : real->original.tag;
    return true;
}

static bool is_name_taken(const struct scene *scene, const char *path, const char *name)
{
    struct stat status;
    if (!scene->wheel)
        return lstat(path, &status) == 0; /* a dangling link, which the loader passes over */
    const struct wheel *wheel = &scene->wheel->wheel;
    for (size_t i = 0; i < wheel->member_count; i++)
        if (path_inside(name, wheel->members[i].name))
            return true;
    return false;
}

struct object *edit_add_alias(struct loader *loader, struct object *anchor, bool beside,
                              const char *name, const struct supply *supply)
{
    struct scene *scene = loader->scene;
    struct arena *arena = scene->arena;
    const char *place = beside ? name : path_join(arena, ALIAS_FOLDER, name);
    const char *path = path_join(arena, anchor->folder, place);
    const char *folder = path_folder(arena, path);
    struct object *existing = scene_find(scene, folder, name);
    if (existing)
        return existing->package == anchor->package
                    && text_equal(existing->binary->facts.soname, name)
                 ? existing
                 : NULL;

    const char *file =
        path_fold(arena, path_join(arena, path_folder(arena, anchor->binary->name), place));
    if (is_name_taken(scene, path, file))
        return NULL;

    const struct object *real = supply->providers.count ? supply->providers.items[0] : NULL;
    struct binary *binary = ARENA_NEW(arena, struct binary);
    *binary = (struct binary){.target = anchor->binary->target,
                              .owner = anchor->binary->owner,
                              .name = file,
                              .is_planned = true,
                              .facts = {.architecture = anchor->binary->facts.architecture,
                                        .kind = OBJECT_LIBRARY,
                                        .soname = name}};
    LIST_PUSH(arena, &binary->facts.needed, real ? real->name : supply->host_name);
    if (real)
        binary->facts.version_definitions = real->binary->facts.version_definitions;

    struct object *alias = scene_add(scene, ORIGIN_ALIAS, binary, path);
    alias->halves = anchor->halves;
    LIST_EACH (provider, &supply->providers) {
        const char *entry = entry_between(scene, folder, (*provider)->folder);
        if (entry) {
            append_entry(arena, &alias->linkage, entry);
            alias->linkage.tag = PATH_TAG_RPATH;
        }
    }
    return alias;
}

static bool lead_to(struct loader *loader, const struct rules *rules, struct object *file,
                    const struct object *library)
{
    return edit_add_entry(loader, rules, file,
                          entry_between(loader->scene, file->folder, library->folder));
}

static bool lead_to_alias(struct loader *loader, const struct rules *rules,
                          const struct remedy *remedy)
{
    /* An unversioned alias would be picked up by `-l`, and it has no symbols to link against. */
    struct object *real = remedy->supply.providers.count ? remedy->supply.providers.items[0] : NULL;
    struct object *anchor = remedy->file;
    bool beside = false;
    if (real && real->package == anchor->package && library_name_version(remedy->name)
        && rules_allow_change(rules, loader->scene, real)) {
        anchor = real;
        beside = true;
    }
    size_t before = loader->scene->objects.count;
    const struct object *alias =
        edit_add_alias(loader, anchor, beside, remedy->name, &remedy->supply);
    if (!alias && beside)
        alias = edit_add_alias(loader, remedy->file, false, remedy->name, &remedy->supply);
    return (alias && lead_to(loader, rules, remedy->file, alias))
        || loader->scene->objects.count > before;
}

bool edit_apply_remedy(struct loader *loader, const struct rules *rules,
                       const struct remedy *remedy)
{
    bool changed = false;
    if (remedy->supply.kind == SUPPLY_ALIAS)
        changed = lead_to_alias(loader, rules, remedy);
    else
        LIST_EACH (provider, &remedy->supply.providers)
            changed |= lead_to(loader, rules, remedy->file, *provider);

    struct linkage *linkage = &object_real(remedy->file)->linkage;
    if (remedy->needs_rpath && rules->path_tag != PATH_TAG_RUNPATH) {
        changed |= linkage->tag != PATH_TAG_RPATH;
        linkage->tag = PATH_TAG_RPATH;
        linkage->must_be_rpath = true;
    }
    return changed;
}

bool edit_add_twins(struct loader *loader, const struct rules *rules)
{
    struct scene *scene = loader->scene;
    bool changed = false;
    LIST_EACH (item, &scene->objects) {
        struct object *file = *item;
        if (file->origin != ORIGIN_ALIAS
            && (!rules_allow_change(rules, scene, file) || object_is_foreign(loader, file)))
            continue;
        struct strings entries = file->linkage.entries;
        LIST_EACH (entry, &entries) {
            bool was_asked_for = strings_contain(&file->linkage.asked_for, *entry);
            struct strings twins = entry_missing_twins(loader, file, *entry, was_asked_for);
            LIST_EACH (twin, &twins)
                append_entry(scene->arena, &file->linkage, *twin);
            changed |= twins.count > 0;
        }
    }
    return changed;
}

void edit_make_platlib(struct scene *scene)
{
    scene->made_platlib = true;
    LIST_EACH (object, &scene->objects)
        if (scene_judges(scene, *object)
            && scene->wheel->wheel.members[(*object)->binary->member].scheme == SCHEME_ROOT)
            (*object)->halves = HALF_PLATLIB;
}
