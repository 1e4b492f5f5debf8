#include "patcher/check/tag_fit.h"

#include <stdlib.h>

#include "patcher/base/text.h"
#include "patcher/resolve/supply.h"

#define GLIBC_LIBRARY "libc.so.6"

/* Not every linker records this need, although an older loader would skip the relocations. */
#define RELR_VERSION "GLIBC_ABI_DT_RELR"

struct fitting {
    struct model *model;
    const struct policy *policy, *newest;
    struct findings *obstacles; /* NULL if only the verdict is wanted */
    struct finding glibc;       /* all the numbered versions of glibc make one finding */
    struct map own_names;       /* those that the wheel holds out of one file's sight: to a bool */
    bool fails;
};

static bool is_judged(const struct model *model, const struct file *file)
{
    return file->facts.architecture.bits && !model_is_foreign(model, file)
        && !model_is_spare(model, file);
}

static bool links_musl(const struct file *file)
{
    const char *loader = file->facts.interpreter;
    return file_is_built_for_musl(file) || (loader && strstr(loader, "ld-musl-"))
        || strstr(file->name, "-linux-musl");
}

/* Before 3.11, Python named its modules so on musl too. */
static bool links_glibc(const struct file *file)
{
    const char *minor = strstr(file->name, ".cpython-3");
    return strings_contain(&file->facts.needed, GLIBC_LIBRARY)
        || (minor && strtoul(minor + strlen(".cpython-3"), NULL, 10) >= 11
            && strstr(file->name, "-linux-gnu"));
}

/* Modules decide, if any of them shows a C library: other files may be spare builds. */
struct c_libraries tag_c_libraries(const struct model *model)
{
    struct c_libraries of_modules = {0};
    struct c_libraries of_all = {0};
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);) {
        if (!it.file->facts.architecture.bits || model_is_foreign(model, it.file))
            continue;
        of_all.glibc |= links_glibc(it.file);
        of_all.musl |= links_musl(it.file);
        of_modules.glibc |= it.file->is_module && links_glibc(it.file);
        of_modules.musl |= it.file->is_module && links_musl(it.file);
    }
    return of_modules.glibc || of_modules.musl ? of_modules : of_all;
}

struct policies tag_candidates(struct model *model, const struct policy_table *table,
                               struct arena *arena)
{
    struct platform platform = view_platform(&model->view);
    const struct known_architecture *machine = NULL;
    for (struct file_cursor it = view_all_files(&model->view); !machine && file_cursor_next(&it);)
        if (is_judged(model, it.file))
            machine = architecture_find(&it.file->facts.architecture);
    struct c_libraries linked = tag_c_libraries(model);
    bool musl = platform.musl || (!platform.glibc_minor && linked.musl && !linked.glibc);
    return machine ? policies_of(table, musl ? POLICY_MUSL : POLICY_GLIBC, machine->name, arena)
                   : (struct policies){0};
}

static const struct symbol_import *imports_of(struct model *model, const struct file *file,
                                              size_t *count)
{
    const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, file);
    *count = 0;
    return symbols ? dynamic_symbols_imports(symbols, count) : NULL;
}

/* The first symbol that is asked for at this version, or NULL. */
static const char *symbol_at(struct model *model, const struct file *file, const char *version)
{
    size_t count;
    const struct symbol_import *imports = imports_of(model, file, &count);
    for (size_t i = 0; i < count; i++)
        if (text_equal(imports[i].version, version))
            return arena_string(model->arena, imports[i].name);
    return NULL;
}

static void object_to(struct fitting *self, const struct file *file, struct finding finding)
{
    struct arena *arena = self->model->arena;
    self->fails = true;
    if (!self->obstacles)
        return;
    finding.world = self->model->world;
    finding.target = file->target;
    finding.tag = arena_string(arena, self->policy->tag);
    finding_add_file(&finding, file, arena);
    findings_add(self->obstacles, &finding, arena);
}

static bool is_own(struct fitting *self, const struct file *file, const char *name)
{
    static const bool answers[] = {false, true};
    if (!map_get(&self->own_names, name))
        map_put(self->model->arena, &self->own_names, name,
                &answers[supply_is_own(self->model, file, name)]);
    return *(const bool *)map_get(&self->own_names, name);
}

static bool is_from_host(struct fitting *self, const struct file *file, const char *name)
{
    return policy_guarantees(self->newest, name) && !is_own(self, file, name);
}

/* A tag that the table lacks may well promise more than the one before it, though not more than
 * the one after it. Such a doubt is no reason for a warning, and no ground to give the tag. */
static bool refuses(struct fitting *self, const struct file *file, const struct version_need *need)
{
    const struct policy *policy = self->policy;
    bool is_certain = policy->listed || text_starts(need->version, "GLIBC_2.")
                   || (policy->next
                       && (self->model->settings->bundling.is_on
                           || !policy_allows_version(policy->next, need->file, need->version)));
    return !need->weak && is_certain && !policy_allows_version(policy, need->file, need->version)
        && !is_own(self, file, need->file);
}

static bool are_of_one_family(const char *a, const char *b)
{
    size_t length = strcspn(a, "0123456789");
    return length == strcspn(b, "0123456789") && strncmp(a, b, length) == 0;
}

static void note_glibc(struct fitting *self, const struct file *file, const char *version)
{
    struct finding *glibc = &self->glibc;
    unsigned minor = (unsigned)strtoul(text_after(version, "GLIBC_2."), NULL, 10);
    finding_add_file(glibc, file, self->model->arena);
    if (minor <= glibc->glibc_wanted)
        return;
    glibc->glibc_wanted = minor;
    glibc->found = file;
    glibc->version = version;
}

/* Of each family, only the newest version that a file needs is told. */
static void fit_versions(struct fitting *self, const struct file *file)
{
    const struct object_facts *facts = view_facts(&self->model->view, file);
    LIST_EACH (need, &facts->version_needs) {
        if (!refuses(self, file, need))
            continue;
        self->fails = true;
        bool is_told = self->obstacles != NULL;
        LIST_EACH (other, &facts->version_needs)
            is_told = is_told
                   && !(are_of_one_family(need->version, other->version)
                        && strverscmp(other->version, need->version) > 0
                        && refuses(self, file, other));
        if (is_told && text_starts(need->version, "GLIBC_2."))
            note_glibc(self, file, need->version);
        else if (is_told)
            object_to(self, file,
                      (struct finding){.kind = FINDING_VERSION_BEYOND_TAG,
                                       .version = need->version,
                                       .symbol = symbol_at(self->model, file, need->version)});
    }
}

static void object_to_build(struct fitting *self, const struct file *file, const char *reason)
{
    object_to(self, file, (struct finding){.kind = FINDING_BUILD_BEYOND_TAG, .reason = reason});
}

static void fit_build(struct fitting *self, const struct file *file)
{
    struct arena *arena = self->model->arena;
    const struct object_facts *facts = &file->facts;
    bool musl = self->policy->libc == POLICY_MUSL;
    if (facts->isa_level > 1 && !self->model->settings->bundling.ignores_isa)
        object_to(
            self, file,
            (struct finding){.kind = FINDING_LEVEL_BEYOND_TAG, .level_wanted = facts->isa_level});
    if (facts->uses_relr && musl && self->policy->minor < 2)
        object_to_build(self, file, "packed relocations (DT_RELR), which came with musl 1.2.4");
    else if (facts->uses_relr && !musl
             && refuses(self, file, &(struct version_need){GLIBC_LIBRARY, RELR_VERSION, false}))
        object_to(self, file,
                  (struct finding){.kind = FINDING_VERSION_BEYOND_TAG, .version = RELR_VERSION});
    const char *abi = architecture_odd_abi(&facts->architecture);
    if (abi && facts->kind != OBJECT_OTHER)
        object_to_build(self, file, abi);
    if (facts->kind == OBJECT_PROGRAM && facts->interpreter
        && !text_equal(facts->interpreter, host_loader_path(&facts->architecture, musl, arena)))
        object_to_build(self, file, arena_printf(arena, "the loader %s", facts->interpreter));
}

static void fit_libraries(struct fitting *self, const struct file *file)
{
    LIST_EACH (name, &view_facts(&self->model->view, file)->needed)
        if (!policy_guarantees(self->policy, *name) && is_from_host(self, file, *name)
            && !strings_match(&self->model->settings->excluded, *name))
            object_to(self, file,
                      (struct finding){.kind = FINDING_LIBRARY_BEYOND_TAG,
                                       .library = *name,
                                       .relation = RELATION_NEEDS});
}

/* Only an interpreter that was configured --with-fpectl has this. */
static void fit_interpreter(struct fitting *self, const struct file *file)
{
    size_t count = 0;
    const struct symbol_import *imports =
        file->is_module ? imports_of(self->model, file, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (text_equal(imports[i].name, "PyFPE_jbuf"))
            object_to_build(self, file, "a Python with PyFPE_jbuf");
}

static void fit_symbols(struct fitting *self, const struct file *file)
{
    LIST_EACH (name, &view_facts(&self->model->view, file)->needed) {
        struct strings forbidden = policy_forbidden_symbols(self->policy, *name);
        if (forbidden.count == 0 || !is_from_host(self, file, *name))
            continue;
        size_t count;
        const struct symbol_import *imports = imports_of(self->model, file, &count);
        /* One with a version has been judged by that. */
        for (size_t i = 0; i < count; i++)
            if (!imports[i].weak && strings_contain(&forbidden, imports[i].name)
                && (!imports[i].version
                    || (text_equal(imports[i].version_file, *name)
                        && policy_allows_version(self->policy, *name, imports[i].version))))
                object_to(
                    self, file,
                    (struct finding){.kind = FINDING_SYMBOL_BEYOND_TAG,
                                     .symbol = arena_string(self->model->arena, imports[i].name),
                                     .exporter = *name});
    }
}

/* Symbols come last, since they alone make the files be read. */
static void fit(struct fitting *self)
{
    static void (*const steps[])(struct fitting *, const struct file *) = {
        fit_versions, fit_libraries, fit_build, fit_symbols, fit_interpreter};
    for (size_t i = 0; i < ARRAY_COUNT(steps); i++)
        for (struct file_cursor it = view_all_files(&self->model->view);
             (self->obstacles || !self->fails) && file_cursor_next(&it);)
            if (is_judged(self->model, it.file))
                steps[i](self, it.file);
}

struct findings tag_obstacles(struct model *model, const struct policy *policy,
                              const struct policy *newest)
{
    struct findings obstacles = {0};
    struct fitting self = {model, policy, newest, &obstacles,
                           .glibc = {.kind = FINDING_GLIBC_BEYOND_TAG,
                                     .world = model->world,
                                     .target = model->world->wheel,
                                     .glibc_offered = policy->minor}};
    fit(&self);
    if (self.glibc.glibc_wanted) {
        self.glibc.tag = arena_string(model->arena, policy->tag);
        self.glibc.symbol = symbol_at(model, self.glibc.found, self.glibc.version);
        findings_add(&obstacles, &self.glibc, model->arena);
    }
    return obstacles;
}

bool tag_fits(struct model *model, const struct policy *policy, const struct policy *newest)
{
    struct fitting self = {.model = model, .policy = policy, .newest = newest};
    fit(&self);
    return !self.fails;
}

const struct policy *tag_oldest_fitting(struct model *model, const struct policies *candidates)
{
    const struct policy *newest = candidates->items[candidates->count - 1];
    LIST_EACH (policy, candidates)
        if (((*policy)->libc == POLICY_GLIBC || *policy == newest
             || strings_contain(view_platform_tags(&model->view), (*policy)->tag))
            && tag_fits(model, *policy, newest))
            return *policy;
    return NULL;
}

static bool is_older(const struct policy *a, const struct policy *b)
{
    return a->libc != b->libc ? a->libc == POLICY_GLIBC : a->minor < b->minor;
}

/* The oldest tag promises the most. */
struct findings tag_breaches(struct model *model)
{
    struct platform platform = view_platform(&model->view);
    struct findings breaches = {0};
    if (!platform.glibc_minor && !platform.musl)
        return breaches;
    struct arena scratch = {0};
    const struct policy_table *table = policy_table_load(&scratch);
    const struct policy *oldest = NULL;
    LIST_EACH (tag, view_platform_tags(&model->view)) {
        const struct policy *policy = policy_find(table, *tag, &scratch);
        oldest = policy && (!oldest || is_older(policy, oldest)) ? policy : oldest;
    }
    if (oldest) {
        struct policies all = policies_of(table, oldest->libc, oldest->machine, &scratch);
        breaches = tag_obstacles(model, oldest, all.items[all.count - 1]);
    }
    arena_release(&scratch);
    return breaches;
}

static bool is_supplied(struct model *model, const struct policy *newest)
{
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
        LIST_EACH (name, &view_facts(&model->view, it.file)->needed)
            if (is_judged(model, it.file)
                && supply_of(model, newest, it.file, *name).kind == SUPPLY_NONE)
                return false;
    return true;
}

const char *tag_earned(struct model *model)
{
    struct arena scratch = {0};
    struct policies all = tag_candidates(model, policy_table_load(&scratch), &scratch);
    const struct policy *best = all.count && is_supplied(model, all.items[all.count - 1])
                                  ? tag_oldest_fitting(model, &all)
                                  : NULL;
    const char *tag = best ? arena_string(model->arena, best->tag) : NULL;
    arena_release(&scratch);
    return tag;
}
