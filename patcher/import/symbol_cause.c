/* A symbol's name tells much. A library that exports a name with the same start is the one that
 * should have had it. If that is the same function with other parameters, the library is of another
 * release; and if the difference lies in how std::string is spelt, it is of the other C++ ABI. */
#include "patcher/import/symbol_cause.h"

#include "patcher/base/demangle.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/unverified_symbols.h"
#include "wheel/metadata/specifier.h"

/* Shorter starts are shared by chance. */
enum { SYMBOLS_COMPARED = 8, SHORTEST_KINSHIP = 4 };

/* The export whose name starts most like one of the missing. */
struct kin {
    const char *missing, *export;
    size_t shared;
    const struct file *library;
};

struct comparison {
    struct kin kins[SYMBOLS_COMPARED];
    size_t count;
    const struct file *library;
};

static const char *after_mangling(const char *name)
{
    return text_starts(name, "_Z") ? name + 2 + strspn(name + 2, "NKTIVS")
                                   : name + strspn(name, "_");
}

static void compare(void *context, const struct symbol *export)
{
    struct comparison *self = context;
    const char *theirs = after_mangling(export->name);
    for (struct kin *kin = self->kins; kin < self->kins + self->count; kin++) {
        const char *ours = after_mangling(kin->missing);
        size_t shared = 0;
        while (ours[shared] && ours[shared] == theirs[shared])
            shared++;
        if (shared > kin->shared)
            *kin = (struct kin){kin->missing, export->name, shared, self->library};
    }
}

static bool is_the_systems(const struct model *model, const struct file *library)
{
    return library->facts.kind == OBJECT_PROGRAM
        || catalog_roles(model->catalog, file_soname(library))
               & (ROLE_C_LIBRARY | ROLE_COMPILER_RUNTIME);
}

static struct files needed_libraries(const struct model *model, const struct loaded *requester)
{
    struct files libraries = {0};
    LIST_EACH (need, &requester->needs) {
        const struct loaded *library =
            (*need)->file->is_alias && (*need)->needs.count ? (*need)->needs.items[0] : *need;
        if (!is_the_systems(model, library->file))
            LIST_PUSH(model->arena, &libraries, library->file);
    }
    return libraries;
}

static bool uses_new_abi(const char *name)
{
    return strstr(name, "__cxx11") || strstr(name, "B5cxx11");
}

static const char *function_of(const char *symbol, struct arena *arena)
{
    const char *name = demangle_without_parameters(arena, symbol);
    const char *tag = strstr(name, "[abi:cxx11]");
    return tag ? arena_printf(arena, "%.*s%s", (int)(tag - name), name, tag + strlen("[abi:cxx11]"))
               : name;
}

static enum symbol_cause cause_from_kin(const struct kin *kin, struct arena *arena)
{
    bool is_new = uses_new_abi(kin->missing);
    if (is_new == uses_new_abi(kin->export)
        || !text_equal(function_of(kin->missing, arena), function_of(kin->export, arena)))
        return BLAME_OTHER_RELEASE;
    /* A new string parameter would make the same difference, so the old spelling must be there. */
    const char *old = is_new ? kin->export : kin->missing;
    const char *new = is_new ? kin->missing : kin->export;
    if (!strstr(new, "B5cxx11") && !strstr(old, "Ss") && !strstr(old, "St4list"))
        return BLAME_OTHER_RELEASE;
    return is_new ? BLAME_NEW_CXX_ABI : BLAME_OLD_CXX_ABI;
}

static void blame_by_kinship(struct blame *blame, struct model *model,
                             const struct unbound *unbound, const struct files *libraries)
{
    struct comparison comparison = {.count = MIN_OF(unbound->count, (size_t)SYMBOLS_COMPARED)};
    for (size_t i = 0; i < comparison.count; i++)
        comparison.kins[i] =
            (struct kin){.missing = unbound->items[i]->name, .shared = SHORTEST_KINSHIP - 1};
    LIST_EACH (library, libraries) {
        const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, *library);
        comparison.library = *library;
        if (symbols)
            dynamic_symbols_visit_exports(symbols, compare, &comparison);
    }
    for (const struct kin *kin = comparison.kins; kin < comparison.kins + comparison.count; kin++) {
        enum symbol_cause cause = kin->library ? cause_from_kin(kin, model->arena) : BLAME_UNKNOWN;
        if (cause > blame->cause)
            *blame =
                (struct blame){.cause = cause, .symbol = kin->missing, .library = kin->library};
    }
}

/* A release may begin a new family of names: foo_open is libfoo's, though it has no foo_ yet. */
static void blame_by_name(struct blame *blame, struct arena *arena, const struct files *libraries)
{
    int length = (int)strcspn(blame->symbol, "_");
    const char *stem = arena_printf(arena, "lib%.*s.so", length, blame->symbol);
    LIST_EACH (library, libraries)
        if (blame->symbol[length] && text_equal(library_name_stem(arena, (*library)->name), stem))
            *blame = (struct blame){
                .cause = BLAME_OTHER_RELEASE, .symbol = blame->symbol, .library = *library};
}

static bool find_broken_requirement(struct blame *blame, struct model *model,
                                    const struct distribution *user, const struct file *library)
{
    const struct distribution *provider = library->owner;
    if (!user || !provider || provider == user || !provider->metadata.version)
        return false;
    const struct distributions *closure = requirements_closure(&model->requirements, user);
    LIST_EACH (member, closure) {
        LIST_EACH (line, &(*member)->metadata.requirements) {
            if (text_equal(line->name, provider->metadata.name)
                && requirements_may_apply(&model->requirements, user, line)
                && !specifiers_allow(line->specifier, provider->metadata.version)) {
                blame->library = library;
                blame->broken = line;
                blame->broken_by = *member;
                return true;
            }
        }
    }
    return false;
}

static const struct file *library_named(const struct load *load, const struct loaded *requester,
                                        const char *name)
{
    LIST_EACH (dependency, &load->dependencies)
        if (dependency->requester == requester && dependency->loaded
            && text_equal(dependency->name, name))
            return dependency->loaded->file;
    return NULL;
}

/* Without any other sign: a library whose requirement is broken, or the only one that there is. */
static void blame_by_elimination(struct blame *blame, struct model *model,
                                 const struct distribution *user, const struct files *libraries)
{
    LIST_EACH (library, libraries)
        if (find_broken_requirement(blame, model, user, *library))
            break;
    if (!blame->library && libraries->count == 1)
        blame->library = libraries->items[0];
    blame->cause = blame->library ? BLAME_OTHER_RELEASE : BLAME_UNKNOWN;
}

struct blame symbol_blame(struct model *model, const struct load_result *result,
                          const struct unbound *unbound, const struct files *earlier)
{
    const struct load *load = &result->after_repair;
    const struct file *requester = unbound->requester->file;
    const struct symbol_import *first = unbound->items[0];
    LIST_EACH (import, unbound)
        if (load->process->program && load->root != load->process->program
            && symbol_is_pythons((*import)->name))
            return (struct blame){.cause = BLAME_OTHER_PYTHON,
                                  .symbol = (*import)->name,
                                  .library = load->process->program->file};
    const struct file *outside =
        binder_find(&model->binder, earlier, requester, first, load->process->musl);
    if (outside)
        return (struct blame){.cause = BLAME_NOT_LINKED, .symbol = first->name, .library = outside};

    struct blame blame = {.symbol = first->name};
    struct files libraries = needed_libraries(model, unbound->requester);
    const char *asked =
        first->version_file ? view_needed_name(&model->view, requester, first->version_file) : NULL;
    const struct file *named = asked ? library_named(load, unbound->requester, asked) : NULL;
    if (named)
        libraries = (struct files){&named, 1, 1};
    blame_by_kinship(&blame, model, unbound, &libraries);
    if (!blame.library)
        blame_by_name(&blame, model->arena, &libraries);
    if (!blame.library) {
        blame_by_elimination(&blame, model, requester->owner, &libraries);
        blame.is_guess = blame.library && !named;
    }
    if (blame.library && !blame.broken
        && !find_broken_requirement(&blame, model, requester->owner, blame.library))
        find_broken_requirement(&blame, model, load->root->file->owner, blame.library);
    return blame;
}
