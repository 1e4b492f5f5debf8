#include "patcher/resolve/dlopen_calls.h"

#include <jansson.h>
#include <stdlib.h>

#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/cache.h"
#include "patcher/resolve/stack_major.h"
#include "patcher/resolve/traced.h"
#include "wheel/metadata/specifier.h"

#define VERSION_FIELD "{version}"

/* A message or a format may start with a library's name too. */
#define NOT_IN_A_NAME " \t\n%:,'\""

static void add_from_note(struct dlopen_calls *calls, const char *note, struct arena *arena)
{
    json_t *list = json_loads(note, 0, NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const json_t *names = json_object_get(item, "soname");
        const char *priority = json_string_value(json_object_get(item, "priority"));
        struct dlopen_call call = {.optional = !text_equal(priority, "required")};
        for (size_t n = 0; n < json_array_size(names); n++) {
            const char *name = json_string_value(json_array_get(names, n));
            if (name && *name)
                LIST_PUSH(arena, &call.names, arena_string(arena, name));
        }
        if (call.names.count)
            LIST_PUSH(arena, calls, call);
    }
    json_decref(list);
}

static bool passes(struct model *model, const struct file *file, const struct caller *caller,
                   const struct catalog_tests *tests)
{
    LIST_EACH (test, tests) {
        bool passed = caller_passes(caller, file, test);
        if (test->kind == TEST_BESIDE)
            passed = view_find(&model->view, file->folder, test->argument) != NULL;
        if (test->kind == TEST_MAJOR)
            passed = (stack_major_of(model, file, test->stack) == strtoul(test->argument, NULL, 10))
                  != test->negated;
        if (!passed)
            return false;
    }
    return true;
}

/* Whether the file's distribution requires a range of releases in which some have `name`. */
static bool is_in_required_range(struct model *model, const struct file *file, const char *name,
                                 unsigned major)
{
    struct catalog_rows rows = catalog_find(model->catalog, name, major, model->arena);
    LIST_EACH (line, &file->owner->metadata.requirements)
        LIST_EACH (row, &rows)
            if (text_equal((*row)->distribution, line->name) && *(*row)->versions
                && *line->specifier
                && requirements_may_apply(&model->requirements, file->owner, line)
                && specifiers_overlap(line->specifier, (*row)->versions))
                return true;
    return false;
}

static struct strings names_from_catalog(struct model *model, const struct file *file,
                                         const char *pattern)
{
    unsigned major = stack_major_for(model, file, pattern);
    struct strings all = {0};
    if (major)
        all = catalog_names(model->catalog, pattern, major, model->arena);
    struct strings required = {0};
    LIST_EACH (name, &all)
        if (is_in_required_range(model, file, *name, major))
            LIST_PUSH(model->arena, &required, *name);

    struct strings allowed = required.count ? required : all;
    struct strings installed = {0};
    LIST_EACH (name, &allowed)
        if (view_first(&model->view, BY_NAME, *name))
            LIST_PUSH(model->arena, &installed, *name);
    return installed.count ? installed : allowed;
}

static const char *expand_version(struct arena *arena, const char *name, const struct file *file)
{
    const char *field = strstr(name, VERSION_FIELD);
    if (!field)
        return name;
    return arena_printf(arena, "%.*s%u%s", (int)(field - name), name,
                        library_name_major(file_soname(file)), field + strlen(VERSION_FIELD));
}

static struct strings names_of(struct model *model, const struct file *file,
                               const struct caller *caller, const struct catalog_call *rule)
{
    if (rule->source == NAME_FROM_CATALOG)
        return names_from_catalog(model, file, rule->name);
    struct strings names = {0};
    if (rule->source == NAME_LITERAL)
        LIST_PUSH(model->arena, &names, expand_version(model->arena, rule->name, file));
    else
        LIST_EACH (text, &caller->strings)
            if (catalog_pattern_matches(rule->name, *text) && !strpbrk(*text, NOT_IN_A_NAME))
                LIST_PUSH(model->arena, &names, *text);
    return names;
}

static void add_from_catalog(struct model *model, const struct file *file,
                             struct dlopen_calls *calls)
{
    const struct caller *caller = callers_find(model->callers, file);
    if (!caller->rule || !passes(model, file, caller, &caller->rule->tests))
        return;
    LIST_EACH (rule, &caller->rule->calls) {
        struct dlopen_call call = {.optional = rule->optional};
        if (passes(model, file, caller, &rule->tests))
            call.names = names_of(model, file, caller, rule);
        if (call.names.count)
            LIST_PUSH(model->arena, calls, call);
    }
}

const struct dlopen_calls *dlopen_calls_of(struct model *model, const struct file *file)
{
    static const struct dlopen_calls none;
    if (file->kind != FILE_TARGET)
        return &none;
    struct dlopen_calls *calls = id_map_get(&resolve_cache(model)->dlopen_calls, ID(file));
    if (!calls) {
        calls = id_map_ensure(model->arena, &resolve_cache(model)->dlopen_calls, ID(file),
                              sizeof *calls);
        LIST_EACH (note, &file->facts.dlopen_notes)
            add_from_note(calls, *note, model->arena);
        add_from_catalog(model, file, calls);
        traced_add_calls(model, file, calls);
    }
    return calls;
}
