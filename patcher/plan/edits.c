#include "patcher/plan/edits.h"

#include "patcher/loader/entries.h"
#include "patcher/plan/aliases.h"

static void append_entry(struct arena *arena, struct linkage *linkage, const char *entry)
{
    linkage->entries.capacity = linkage->entries.count; /* forces a copy, which spares snapshots */
    LIST_PUSH(arena, &linkage->entries, entry);
}

static bool reaches_all_it_wants(struct loader *loader, struct object *file)
{
    LIST_EACH (name, &file->binary->facts.needed)
        if (!(catalog_roles(loader->catalog, *name) & ROLE_C_LIBRARY)
            && !search_own_path(loader, file, *name))
            return false;
    LIST_EACH (opening, openings_of(loader, file)) {
        const char *name = opening->names.items[0];
        if (!(catalog_roles(loader->catalog, name) & (ROLE_C_LIBRARY | ROLE_DRIVER))
            && !search_own_path(loader, file, name))
            return false;
    }
    return true;
}

/* DT_RUNPATH is the better default, but it hides every inherited DT_RPATH, and one of those may be
 * what supplies a library that the file's own entries do not reach. A link has its own $ORIGIN. */
static enum path_tag tag_for_untagged(struct loader *loader, struct object *real)
{
    LIST_EACH (object, &loader->scene->objects)
        if (object_real(*object) == real && !reaches_all_it_wants(loader, *object))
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
        real->linkage.tag = rules->path_tag ? rules->path_tag : tag_for_untagged(loader, real);
    if (real->linkage.tag == PATH_TAG_NONE) /* --drop-path had emptied it */
        real->linkage.tag = rules->path_tag ? rules->path_tag : real->original.tag;
    return true;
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
    size_t before = loader->scene->objects.count;
    const struct object *alias =
        alias_add_for(loader, rules, remedy->file, remedy->name, &remedy->supply);
    return lead_to(loader, rules, remedy->file, alias) || loader->scene->objects.count > before;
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
            /* A wheel that moves may leave behind a neighbour of which nothing is known. */
            bool assume_either = strings_contain(&file->linkage.asked_for, *entry)
                              || (scene->made_platlib && entry_leaves_wheel(scene, file, *entry));
            struct strings twins = entry_missing_twins(loader, file, *entry, assume_either);
            LIST_EACH (twin, &twins)
                append_entry(scene->arena, &file->linkage, *twin);
            changed |= twins.count > 0;
        }
    }
    return changed;
}

void edit_forget_reorderings(struct scene *scene)
{
    LIST_EACH (item, &scene->objects) {
        struct linkage *now = &(*item)->linkage;
        const struct strings *before = &(*item)->original.entries;
        if ((*item)->origin == ORIGIN_TARGET && now->entries.count == before->count
            && strings_without(scene->arena, before, &now->entries).count == 0)
            now->entries = *before;
    }
}

void edit_make_platlib(struct scene *scene)
{
    scene->made_platlib = true;
    LIST_EACH (object, &scene->objects)
        if (scene_judges(scene, *object)
            && scene->wheel->wheel.members[(*object)->binary->member].scheme == SCHEME_ROOT)
            (*object)->halves = HALF_PLATLIB;
}
