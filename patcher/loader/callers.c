#include "patcher/loader/callers.h"

#include <stdlib.h>

#include "elfedit/symbols.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/embedded.h"

#define TOOLKIT_FOLDER "/usr/local/cuda-"

struct probe {
    struct binary *binary;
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

bool caller_passes(const struct caller *caller, const struct binary *binary,
                   const struct catalog_test *test)
{
    switch (test->kind) {
    case TEST_HAS:
        return any_matches(test->argument, &caller->strings) != test->negated;
    case TEST_IMPORTS:
        return strings_contain(&caller->imports, test->argument) != test->negated;
    case TEST_NEEDS:
        return any_matches(test->argument, &binary->facts.needed) != test->negated;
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
    if (!probe->source.read && !binary_open(probe->binary, &probe->source, &ignored))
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
            if (test->kind == cheapest_first[i]
                && !caller_passes(probe->caller, probe->binary, test))
                return false;
    }
    return true;
}

static unsigned find_cuda_major(struct probe *probe, const struct catalog *catalog)
{
    LIST_EACH (text, &probe->caller->strings) {
        const char *version = text_after(*text, TOOLKIT_FOLDER);
        if (version && text_is_digit(*version))
            return (unsigned)strtoul(version, NULL, 10);
        if (catalog_major_of_library(catalog, *text))
            return catalog_major_of_library(catalog, *text);
    }
    unsigned ptx_major = embedded_ptx_major(&probe->source);
    LIST_EACH (release, &catalog->releases)
        if (release->ptx_major == ptx_major)
            return release->cuda_major;
    return 0;
}

static void gather_for_openings(struct probe *probe, const struct catalog *catalog)
{
    struct strings patterns = {0};
    struct strings imports = {0};
    bool depends_on_major = false;
    LIST_EACH (opening, &probe->caller->rule->openings) {
        list_arguments(&patterns, &opening->tests, TEST_HAS, probe->arena);
        list_arguments(&imports, &opening->tests, TEST_IMPORTS, probe->arena);
        if (opening->source == NAME_FROM_STRINGS)
            LIST_PUSH(probe->arena, &patterns, opening->name);
        depends_on_major |= opening->source != NAME_LITERAL;
    }
    /* A file that has not been opened was recognised by name, and has siblings to go by. */
    if (depends_on_major && (probe->source.read || patterns.count))
        LIST_PUSH(probe->arena, &patterns, TOOLKIT_FOLDER "*");
    if (gather(probe, TEST_IMPORTS, &imports) && gather(probe, TEST_HAS, &patterns)
        && depends_on_major && probe->source.read)
        probe->caller->cuda_major = find_cuda_major(probe, catalog);
}

static void recognise(struct probe *probe, const struct catalog *catalog)
{
    const struct binary *binary = probe->binary;
    const char *name = library_name_unhashed(probe->arena, path_name(binary->name));
    const char *soname =
        binary->facts.soname ? library_name_unhashed(probe->arena, binary->facts.soname) : name;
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
            gather_for_openings(probe, catalog);
            return;
        }
    }
}

const struct caller *caller_of(struct binary *binary, const struct catalog *catalog,
                               struct arena *arena)
{
    if (binary->link_to)
        binary = binary->link_to;
    if (!binary->caller) {
        binary->caller = ARENA_NEW(arena, struct caller);
        struct probe probe = {.binary = binary, .caller = binary->caller, .arena = arena};
        if (binary->facts.kind != OBJECT_OTHER)
            recognise(&probe, catalog);
        source_close(&probe.source);
    }
    return binary->caller;
}

struct batch {
    const struct catalog *catalog;
    struct binaries binaries;
    struct arena *arenas;
};

static bool recognise_one(void *context, size_t index, struct error *err)
{
    (void)err;
    struct batch *batch = context;
    caller_of(batch->binaries.items[index], batch->catalog, &batch->arenas[index]);
    return true;
}

void callers_recognise(const struct targets *targets, const struct catalog *catalog,
                       const struct workers *workers, struct arena *arena)
{
    struct batch batch = {.catalog = catalog};
    LIST_EACH (target, targets)
        LIST_EACH (binary, &(*target)->binaries)
            if (!(*target)->context_only && !(*binary)->link_to)
                LIST_PUSH(arena, &batch.binaries, *binary);
    batch.arenas = arena_alloc(arena, batch.binaries.count, sizeof *batch.arenas);
    struct error unused;
    workers_run(workers, batch.binaries.count, recognise_one, &batch, &unused);
    for (size_t i = 0; i < batch.binaries.count; i++)
        arena_absorb(arena, &batch.arenas[i]);
}
