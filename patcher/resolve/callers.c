#include "patcher/resolve/callers.h"

#include <stdlib.h>

#include "elfedit/symbols.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/gpu/code/sections.h"
#include "patcher/resolve/embedded.h"

struct probe {
    const struct file *file;
    struct caller *caller;
    struct source source;
    struct arena *arena;
    struct strings wanted_imports;
};

static bool any_matches(const char *pattern, const struct strings *names)
{
    LIST_EACH (name, names)
        if (catalog_pattern_matches(pattern, *name))
            return true;
    return false;
}

bool caller_passes(const struct caller *caller, const struct file *file,
                   const struct catalog_test *test)
{
    switch (test->kind) {
    case TEST_HAS:
        return any_matches(test->argument, &caller->strings) != test->negated;
    case TEST_IMPORTS:
        return strings_contain(&caller->imports, test->argument) != test->negated;
    case TEST_NEEDS:
        return any_matches(test->argument, &file->facts.needed) != test->negated;
    default:
        return true;
    }
}

static void list_arguments(struct strings *arguments, const struct catalog_tests *tests,
                           enum test_kind kind, struct arena *arena)
{
    LIST_EACH (test, tests)
        if (test->kind == kind)
            strings_add_once(arena, arguments, test->argument);
}

static void note_import(void *context, const struct symbol *symbol)
{
    struct probe *probe = context;
    LIST_EACH (wanted, &probe->wanted_imports)
        if (text_equal(*wanted, symbol->name))
            strings_add_once(probe->arena, &probe->caller->imports, *wanted);
}

/* Reads from the file what tests of one kind need to know about `arguments`. */
static bool gather(struct probe *probe, enum test_kind kind, const struct strings *arguments)
{
    struct error ignored;
    if (arguments->count == 0 || kind == TEST_NEEDS)
        return true;
    if (!probe->source.read && !file_open(probe->file, &probe->source, &ignored))
        return false;
    if (kind == TEST_HAS)
        return embedded_find_strings(&probe->source, arguments, &probe->caller->strings,
                                     probe->arena);
    probe->wanted_imports = *arguments;
    return symbols_visit_imports(&probe->source, note_import, probe, &ignored);
}

static bool passes_all(struct probe *probe, const struct catalog_tests *tests)
{
    static const enum test_kind cheapest_first[] = {TEST_NEEDS, TEST_IMPORTS, TEST_HAS};
    for (size_t i = 0; i < ARRAY_COUNT(cheapest_first); i++) {
        struct strings arguments = {0};
        list_arguments(&arguments, tests, cheapest_first[i], probe->arena);
        if (!gather(probe, cheapest_first[i], &arguments))
            return false;
        LIST_EACH (test, tests)
            if (test->kind == cheapest_first[i] && !caller_passes(probe->caller, probe->file, test))
                return false;
    }
    return true;
}

static unsigned find_major(struct probe *probe, const struct catalog *catalog,
                           const struct stack *stack)
{
    LIST_EACH (text, &probe->caller->strings) {
        const char *version = stack->toolkit ? text_after(*text, stack->toolkit) : NULL;
        if (version && text_is_digit(*version))
            return (unsigned)strtoul(version, NULL, 10);
        unsigned major = catalog_major_of_library(catalog, stack, *text);
        if (major)
            return major;
    }
    const struct gpu_code *code = probe->file->disk_path
                                    ? gpu_code_read(&probe->source, probe->arena)
                                    : probe->file->gpu_code;
    LIST_EACH (known, &stack->majors)
        if (code && code->ptx_major && known->device_code_major == code->ptx_major)
            return known->major;
    return 0;
}

static void gather_for_calls(struct probe *probe, const struct catalog *catalog)
{
    struct strings patterns = {0};
    struct strings imports = {0};
    const struct stack *stack = NULL; /* whose major decides some name */
    LIST_EACH (call, &probe->caller->rule->calls) {
        list_arguments(&patterns, &call->tests, TEST_HAS, probe->arena);
        list_arguments(&imports, &call->tests, TEST_IMPORTS, probe->arena);
        if (call->source == NAME_FROM_STRINGS)
            LIST_PUSH(probe->arena, &patterns, call->name);
        if (!stack && call->source != NAME_LITERAL)
            stack = catalog_stack_of(catalog, call->name);
    }
    /* A file that has not been opened was recognised by name, and has siblings to go by. */
    if (stack && stack->toolkit && (probe->source.read || patterns.count))
        LIST_PUSH(probe->arena, &patterns, arena_printf(probe->arena, "%s*", stack->toolkit));
    if (gather(probe, TEST_IMPORTS, &imports) && gather(probe, TEST_HAS, &patterns) && stack
        && probe->source.read)
        probe->caller->release = (struct stack_release){stack, find_major(probe, catalog, stack)};
}

static void recognise(struct probe *probe, const struct catalog *catalog)
{
    const struct file *file = probe->file;
    const char *name = library_name_unhashed(probe->arena, file->name);
    const char *soname =
        file->facts.soname ? library_name_unhashed(probe->arena, file->facts.soname) : name;
    /* A rule for any name costs a read of the file, which one of a known name is spared. */
    bool is_known = catalog_knows_library(catalog, name) || catalog_knows_library(catalog, soname);
    LIST_EACH (rule, &catalog->callers) {
        bool named = text_equal(rule->name, "*")
                       ? !is_known
                       : catalog_pattern_matches(rule->name, name)
                             || catalog_pattern_matches(rule->name, soname);
        is_known |= named;
        if (named && passes_all(probe, &rule->tests)) {
            probe->caller->rule = rule;
            gather_for_calls(probe, catalog);
            return;
        }
    }
}

static const struct caller *read_caller(const struct file *file, const struct catalog *catalog,
                                        struct arena *arena)
{
    struct probe probe = {.file = file, .caller = ARENA_NEW(arena, struct caller), .arena = arena};
    if (file->facts.kind != OBJECT_OTHER)
        recognise(&probe, catalog);
    source_close(&probe.source);
    return probe.caller;
}

const struct caller *callers_find(struct callers *callers, const struct file *file)
{
    file = file_behind_link(file->as_read);
    if (!id_map_get(&callers->by_file, ID(file)))
        id_map_put(callers->arena, &callers->by_file, ID(file),
                   read_caller(file, callers->catalog, callers->arena));
    return id_map_get(&callers->by_file, ID(file));
}

/* One for each file, so that the threads share nothing. */
struct slot {
    const struct file *file;
    const struct caller *caller;
    struct arena arena;
};

struct batch {
    LIST_OF(struct slot);
    const struct catalog *catalog;
};

static bool recognise_one(void *context, size_t index, struct error *err)
{
    (void)err;
    struct batch *batch = context;
    struct slot *slot = &batch->items[index];
    slot->caller = read_caller(slot->file, batch->catalog, &slot->arena);
    return true;
}

void callers_recognise(struct callers *callers, const struct targets *targets,
                       const struct workers *workers)
{
    struct batch batch = {.catalog = callers->catalog};
    LIST_EACH (target, targets)
        LIST_EACH (file, &(*target)->files)
            if (!(*target)->context_only && !(*file)->link_to)
                LIST_PUSH(callers->arena, &batch, (struct slot){.file = *file});
    struct error unused;
    workers_run(workers, batch.count, recognise_one, &batch, &unused);
    LIST_EACH (slot, &batch) {
        id_map_put(callers->arena, &callers->by_file, ID(slot->file), slot->caller);
        arena_absorb(callers->arena, &slot->arena);
    }
}
