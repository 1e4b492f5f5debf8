#include "patcher/loader/openings.h"

#include <jansson.h>
#include <stdlib.h>

#include "patcher/base/text.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/callers.h"
#include "patcher/loader/cuda_major.h"

#define VERSION_FIELD "{version}"

/* A message or a format may start with a library's name too. */
#define NOT_IN_A_NAME " \t\n%:,'\""

static void add_from_note(struct openings *openings, const char *note, struct arena *arena)
{
    json_t *list = json_loads(note, 0, NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const json_t *names = json_object_get(item, "soname");
        const char *priority = json_string_value(json_object_get(item, "priority"));
        struct opening opening = {.optional = !text_equal(priority, "required")};
        for (size_t n = 0; n < json_array_size(names); n++) {
            const char *name = json_string_value(json_array_get(names, n));
            if (name && *name)
                LIST_PUSH(arena, &opening.names, arena_string(arena, name));
        }
        if (opening.names.count)
            LIST_PUSH(arena, openings, opening);
    }
    json_decref(list);
}

static bool passes(struct loader *loader, struct object *object, const struct caller *caller,
                   const struct catalog_tests *tests)
{
    LIST_EACH (test, tests) {
        bool passed = caller_passes(caller, object->binary, test);
        if (test->kind == TEST_BESIDE)
            passed = scene_find(loader->scene, object->folder, test->argument) != NULL;
        if (test->kind == TEST_CUDA)
            passed = (cuda_major_of(loader, object) == strtoul(test->argument, NULL, 10))
                  != test->negated;
        if (!passed)
            return false;
    }
    return true;
}

/* Whether a requirement such as nvidia-cudnn-cu12==8.9.7 picks the release that has `name`. */
static bool is_required_release(struct loader *loader, struct object *object, const char *name)
{
    struct catalog_rows rows =
        catalog_find(loader->catalog, name, cuda_major_of(loader, object), loader->scene->arena);
    LIST_EACH (requirement, &object->package->distribution->metadata.requirements) {
        const char *bound = strchr(requirement->specifier, '=');
        unsigned long major = bound ? strtoul(bound + strspn(bound, "="), NULL, 10) : 0;
        LIST_EACH (row, &rows)
            if (text_equal((*row)->distribution, requirement->name) && *(*row)->versions
                && major == library_name_major(name))
                return true;
    }
    return false;
}

static struct strings names_from_catalog(struct loader *loader, struct object *object,
                                         const char *pattern)
{
    struct arena *arena = loader->scene->arena;
    unsigned major = cuda_major_of(loader, object);
    struct strings all = {0};
    if (major)
        all = catalog_names(loader->catalog, pattern, major, arena);
    struct strings required = {0};
    struct strings installed = {0};
    LIST_EACH (name, &all) {
        if (is_required_release(loader, object, *name))
            LIST_PUSH(arena, &required, *name);
        if (scene_named(loader->scene, *name).count)
            LIST_PUSH(arena, &installed, *name);
    }
    if (required.count)
        return required;
    return installed.count ? installed : all;
}

static const char *expand_version(struct arena *arena, const char *name,
                                  const struct object *object)
{
    const char *field = strstr(name, VERSION_FIELD);
    if (!field)
        return name;
    const char *soname = object->binary->facts.soname;
    return arena_printf(arena, "%.*s%u%s", (int)(field - name), name,
                        library_name_major(soname ? soname : object->name),
                        field + strlen(VERSION_FIELD));
}

static void add_from_rule(struct loader *loader, struct object *object, const struct caller *caller,
                          const struct catalog_opening *rule)
{
    struct arena *arena = loader->scene->arena;
    struct opening opening = {.optional = rule->optional};
    if (rule->source == NAME_LITERAL)
        LIST_PUSH(arena, &opening.names, expand_version(arena, rule->name, object));
    if (rule->source == NAME_FROM_CATALOG)
        opening.names = names_from_catalog(loader, object, rule->name);
    if (rule->source == NAME_FROM_STRINGS)
        LIST_EACH (text, &caller->strings)
            if (catalog_pattern_matches(rule->name, *text) && !strpbrk(*text, NOT_IN_A_NAME))
                LIST_PUSH(arena, &opening.names, *text);
    if (opening.names.count)
        LIST_PUSH(arena, object->openings, opening);
}

const struct openings *openings_of(struct loader *loader, struct object *object)
{
    if (object->openings)
        return object->openings;
    struct arena *arena = loader->scene->arena;
    object->openings = ARENA_NEW(arena, struct openings);
    if (object->origin != ORIGIN_TARGET)
        return object->openings;

    LIST_EACH (note, &object->binary->facts.dlopen_notes)
        add_from_note(object->openings, *note, arena);
    const struct caller *caller = caller_of(object->binary, loader->catalog, arena);
    if (caller->rule && passes(loader, object, caller, &caller->rule->tests))
        LIST_EACH (rule, &caller->rule->openings)
            if (passes(loader, object, caller, &rule->tests))
                add_from_rule(loader, object, caller, rule);
    return object->openings;
}
