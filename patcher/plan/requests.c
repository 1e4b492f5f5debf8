#include "patcher/plan/requests.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/loader/entries.h"
#include "patcher/plan/aliases.h"
#include "patcher/plan/edits.h"

struct requests {
    struct loader *loader;
    struct scene *scene;
    const struct rules *rules;
    struct objects files; /* those that may be changed, apart from the aliases of an earlier run */
    struct findings *findings;
};

static void report_unused(struct requests *self, const char *option, const struct assignment *value,
                          const char *why)
{
    struct arena *arena = self->scene->arena;
    const struct target *target = self->scene->wheel;
    if (!target && self->files.count)
        target = self->files.items[0]->binary->target;
    struct finding finding = {.code = CODE_UNUSED_OPTION,
                              .severity = SEVERITY_WARNING,
                              .target = target,
                              .cause = arena_printf(arena, "%s %s=%s had no effect: %s", option,
                                                    value->left, value->right, why),
                              .fix = "check its spelling"};
    if (target)
        rules_report(self->rules, self->findings, finding, arena);
}

static void drop_and_convert(struct requests *self, struct object *file)
{
    const struct rules *rules = self->rules;
    struct linkage *linkage = &file->linkage;
    struct strings kept = {0};
    LIST_EACH (entry, &linkage->entries)
        if (!strings_match(&rules->dropped_paths, *entry))
            LIST_PUSH(self->scene->arena, &kept, *entry);
    if (kept.count == 0 && linkage->entries.count)
        linkage->tag = PATH_TAG_NONE;
    linkage->entries = kept;
    if (rules->path_tag && linkage->tag)
        linkage->tag = rules->path_tag;
    linkage->stack_cleared = rules->clear_execstack && object_wants_executable_stack(file);
}

static bool is_named_by(const struct scene *scene, const struct object *file, const char *pattern)
{
    const char *installed = scene->wheel ? path_inside(scene->site, file->path) : NULL;
    return pattern_matches_file(pattern, file->binary->name)
        || (installed && pattern_matches_file(pattern, installed));
}

/* Where `folder`, named from site-packages, is for this file: in each site folder that has it. */
static struct strings places_of(struct scene *scene, const struct object *file, const char *folder)
{
    struct arena *arena = scene->arena;
    struct strings places = {0};
    if (!scene->wheel)
        LIST_EACH (package, &scene->packages) {
            const char *root = (*package)->distribution->target->root;
            const char *place = root && packages_can_meet(file->package, *package)
                                  ? scene_resolve_folder(scene, path_join(arena, root, folder))
                                  : NULL;
            if (place)
                strings_add_once(arena, &places, place);
        }
    const char *own = scene->wheel ? scene->site : file->binary->target->root;
    if (places.count == 0)
        LIST_PUSH(arena, &places, path_fold(arena, path_join(arena, own, folder)));
    return places;
}

static void add_path(struct requests *self, const struct assignment *request)
{
    struct scene *scene = self->scene;
    const char *why_unused = "no ELF file matches";
    LIST_EACH (item, &self->files) {
        struct object *file = *item;
        if (!is_named_by(scene, file, request->left))
            continue;
        struct strings places = places_of(scene, file, request->right);
        LIST_EACH (place, &places) {
            const char *entry = entry_between(scene, file->folder, *place);
            if (entry) {
                edit_add_entry(self->loader, self->rules, file, entry);
                LIST_PUSH(scene->arena, &file->linkage.asked_for, entry);
                why_unused = NULL;
            } else if (why_unused) {
                why_unused = "the way there has a ':' or a '$'";
            }
        }
    }
    if (why_unused)
        report_unused(self, "--add-path", request, why_unused);
}

static bool wants(struct loader *loader, struct object *file, const char *name)
{
    LIST_EACH (opening, openings_of(loader, file))
        if (strings_contain(&opening->names, name))
            return true;
    return strings_contain(&file->binary->facts.needed, name);
}

/* The file that TARGET names, preferring one that may be changed. */
static struct object *find_alias_target(struct requests *self, const char *target)
{
    struct object *found = NULL;
    struct objects namesakes = scene_named(self->scene, path_name(target));
    LIST_EACH (object, &namesakes)
        if (text_ends((*object)->path, path_join(self->scene->arena, "/", target))
            && (!found
                || (!scene_judges(self->scene, found) && scene_judges(self->scene, *object))))
            found = *object;
    return found;
}

static struct supply supply_of(struct requests *self, struct object *file, const char *target)
{
    struct supply supply = {0};
    if (!strchr(target, '/'))
        supply = supply_find_file(self->loader, file, target);
    if (supply.kind != SUPPLY_FILE) {
        supply = (struct supply){.host_name = path_name(target)};
        struct object *real = find_alias_target(self, target);
        if (real)
            LIST_PUSH(self->scene->arena, &supply.providers, real);
    }
    supply.kind = SUPPLY_ALIAS;
    return supply;
}

static void add_alias(struct requests *self, const struct assignment *request)
{
    const char *name = request->left;
    bool is_wanted = false;
    LIST_EACH (file, &self->files) {
        if (!wants(self->loader, *file, name))
            continue;
        is_wanted = true;
        struct remedy remedy = {
            .file = *file, .name = name, .supply = supply_of(self, *file, request->right)};
        edit_apply_remedy(self->loader, self->rules, &remedy);
    }
    if (is_wanted)
        return;
    /* Whoever opens it is unknown, so the best place is where the real library is found. */
    struct object *real = find_alias_target(self, request->right);
    struct supply supply = {.kind = SUPPLY_ALIAS, .providers = {&real, 1, 1}};
    if (!real || !rules_allow_change(self->rules, self->scene, real))
        report_unused(self, "--alias", request, "no file wants the name, and none is the target");
    else if (!alias_add_beside(self->scene, name, &supply))
        report_unused(self, "--alias", request, "another file has that name");
}

bool requests_apply(struct loader *loader, const struct rules *rules, struct findings *findings)
{
    struct scene *scene = loader->scene;
    struct requests self = {.loader = loader, .scene = scene, .rules = rules, .findings = findings};
    size_t count = scene->objects.count;
    LIST_EACH (object, &scene->objects)
        if (!(*object)->link_to && !(*object)->binary->is_forwarder
            && rules_allow_change(rules, scene, *object))
            LIST_PUSH(scene->arena, &self.files, *object);

    LIST_EACH (file, &self.files)
        drop_and_convert(&self, *file);
    LIST_EACH (request, &rules->added_paths)
        add_path(&self, request);
    LIST_EACH (request, &rules->aliases)
        add_alias(&self, request);

    bool changed = scene->objects.count > count;
    LIST_EACH (file, &self.files)
        changed |= object_is_edited(*file);
    return changed;
}
