#include "patcher/resolve/unverified_symbols.h"

#include "patcher/base/text.h"
#include "patcher/catalog/c_symbols.h"
#include "patcher/resolve/cache.h"

/* What the libraries that cannot be read might give to one file. */
struct blind_spot {
    const struct file *file;
    struct strings versioned; /* their names, where the file asks them for versions */
    struct strings patterns;  /* of the symbols of those that the catalog knows */
    bool any_c_symbol, any_symbol;
    bool lacks_cxx_runtime, lacks_unwinder;
};

bool symbol_is_pythons(const char *name)
{
    const char *rest = name + (*name == '_');
    return text_starts(rest, "Py") || text_starts(rest, "HPy");
}

static bool can_be_read(struct model *model, const struct loaded *library)
{
    if (library && library->file->is_alias)
        library = library->needs.count ? library->needs.items[0] : NULL;
    return library && symbol_tables_of(&model->symbols, library->file);
}

static bool asks_versions_of(const struct view *view, const struct file *file, const char *name)
{
    LIST_EACH (need, &view_facts(view, file)->version_needs)
        if (text_equal(need->file, name))
            return true;
    return false;
}

static const struct strings *known_exports(struct model *model, const char *library)
{
    struct export_rows *rows = &resolve_cache(model)->exports;
    if (model->settings->bundling.is_on && rows->count == 0)
        *rows = exports_load(model->arena);
    return exports_of(rows, library);
}

/* A driver's interface grows. A file that needs nothing else, and takes nothing from it that the
 * catalog knows, is presumably linked to it for what the catalog does not know. */
bool driver_may_give_anything(struct model *model, const struct file *file, const char *driver)
{
    if (!(catalog_roles(model->catalog, driver) & ROLE_DRIVER))
        return false;
    const struct strings *patterns = known_exports(model, driver);
    const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, file);
    if (!patterns || !symbols)
        return true;
    LIST_EACH (name, &file->facts.needed)
        if (!(catalog_roles(model->catalog, *name)
              & (ROLE_DRIVER | ROLE_C_LIBRARY | ROLE_COMPILER_RUNTIME)))
            return false;
    size_t count;
    const struct symbol_import *imports = dynamic_symbols_imports(symbols, &count);
    for (size_t i = 0; i < count; i++)
        if (strings_match(patterns, imports[i].name))
            return false;
    return true;
}

/* A library that only a platform tag or the catalog promises has a C interface, unless it is the
 * C++ runtime. That it gives a file versioned symbols does not rule out others: zlib's oldest have
 * no version, and a promised library brings in libraries of its own. */
static void note_unread(struct blind_spot *blind, struct model *model, const struct load *load,
                        const struct dependency *dependency)
{
    unsigned roles = catalog_roles(model->catalog, dependency->name);
    bool is_versioned =
        !load->process->musl
        && asks_versions_of(&model->view, dependency->requester->file, dependency->name);
    if (is_versioned)
        LIST_PUSH(load->process->arena, &blind->versioned, dependency->name);
    const struct strings *known = known_exports(model, dependency->name);
    if (known && !driver_may_give_anything(model, dependency->requester->file, dependency->name))
        LIST_EACH (pattern, known)
            LIST_PUSH(load->process->arena, &blind->patterns, *pattern);
    else if ((is_versioned || (dependency->loaded && !dependency->loaded->file->owner))
             && !(roles & ROLE_COMPILER_RUNTIME))
        blind->any_c_symbol |= !(roles & ROLE_C_LIBRARY);
    else if (!(roles & ROLE_COMPILER_RUNTIME))
        blind->any_symbol = true;
}

static bool is_common_c_function(const char *name)
{
    static const char *const names[] = {"malloc", "calloc", "free",    "memcpy", "memset",
                                        "strlen", "getenv", "fprintf", "abort",  "exit"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

/* Only then do the C library's symbols show by their versions. A file that uses none of them has
 * lost its DT_NEEDED, but still has a trace of glibc's start-up code. So has one that was linked
 * with -nodefaultlibs, which gives itself away by a part of the C library or a common function. */
static bool was_linked_with_glibc(struct model *model, const struct file *file)
{
    LIST_EACH (need, &file->facts.version_needs)
        if (text_starts(need->file, "libc.so."))
            return true;
    LIST_EACH (name, &file->facts.needed)
        if (catalog_roles(model->catalog, *name) & ROLE_C_LIBRARY)
            return false;
    size_t count;
    const struct symbol_import *imports =
        dynamic_symbols_imports(symbol_tables_of(&model->symbols, file), &count);
    bool has_start_up_code = false;
    for (size_t i = 0; i < count; i++) {
        if (is_common_c_function(imports[i].name))
            return false;
        has_start_up_code |= text_equal(imports[i].name, "__gmon_start__");
    }
    return has_start_up_code;
}

static bool is_at_or_above(const struct loaded *candidate, const struct loaded *file)
{
    while (file && file != candidate)
        file = file->needed_by;
    return file != NULL;
}

static bool has_in_scope(const struct load *load, const struct files *closure, const char *name)
{
    const struct files *const parts[] = {&load->process->global, closure};
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        LIST_EACH (file, parts[i])
            if (text_equal((*file)->name, name))
                return true;
    return false;
}

/* A file that is not linked to all it uses counts on what its loaders need, or on what its own
 * libraries need. Those are the dependencies that are looked at. */
static struct blind_spot blind_spot_of(struct model *model, const struct load *load,
                                       const struct loaded *requester)
{
    struct blind_spot blind = {.file = requester->file};
    LIST_EACH (dependency, &load->dependencies) {
        bool is_near = is_at_or_above(dependency->requester, requester)
                    || (!dependency->loaded && is_at_or_above(requester, dependency->requester));
        if (dependency->call || !is_near)
            continue;
        if (dependency->missing_version)
            LIST_PUSH(load->process->arena, &blind.versioned, dependency->name);
        else if (dependency->kind != DEPENDENCY_AUXILIARY
                 && !can_be_read(model, dependency->loaded))
            note_unread(&blind, model, load, dependency);
    }
    blind.any_c_symbol |= !world_is_on_this_machine(model->world) && !model->musl
                       && !was_linked_with_glibc(model, requester->file);
    if (model->settings->bundling.is_on) {
        struct files closure = load_closure(load, load->process->arena);
        blind.lacks_cxx_runtime = !has_in_scope(load, &closure, "libstdc++.so.6");
        blind.lacks_unwinder =
            blind.lacks_cxx_runtime && !has_in_scope(load, &closure, "libgcc_s.so.1");
    }
    return blind;
}

/* A mangled name that starts with a length is in a namespace of its own. The others are std's, or
 * operators and built-in types. */
static bool is_of_cxx_runtime(const char *name)
{
    static const char *const marks[] = {"_Unwind_",   "__cxa_",    "__gxx_",
                                        "__cxxabiv1", "__gnu_cxx", "__dynamic_cast"};
    for (size_t i = 0; i < ARRAY_COUNT(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return text_starts(name, "_Z") && !text_is_digit(name[2 + strspn(name + 2, "NKTIVS")]);
}

static bool may_be_defined(struct model *model, const struct load *load,
                           const struct blind_spot *blind, const struct symbol_import *import)
{
    const struct process *process = load->process;
    const char *library = import->version_file
                            ? view_needed_name(&model->view, blind->file, import->version_file)
                            : NULL;
    if (library && !process->musl)
        return strings_contain(&blind->versioned, library)
            || (!world_is_on_this_machine(model->world)
                && catalog_roles(model->catalog, library) & ROLE_MANYLINUX);
    if (blind->any_symbol || (!process->program && symbol_is_pythons(import->name)))
        return true;
    if (blind->any_c_symbol && !text_starts(import->name, "_Z"))
        return true;
    if (world_is_on_this_machine(model->world))
        return false;
    if (strings_match(&blind->patterns, import->name)
        || (model->musl && symbol_tables_define(&model->symbols, model->musl, import, true)))
        return true;
    if (is_of_cxx_runtime(import->name))
        return text_starts(import->name, "_Unwind_") ? !blind->lacks_unwinder
                                                     : !blind->lacks_cxx_runtime;
    if (resolve_cache(model)->c_symbols.count == 0)
        resolve_cache(model)->c_symbols = c_symbols_load(model->arena);
    return c_symbols_contain(&resolve_cache(model)->c_symbols, import->name);
}

struct unbound symbols_certainly_unbound(struct model *model, const struct load *load,
                                         const struct unbound *suspect, bool is_lazy)
{
    const struct file *file = suspect->requester->file;
    struct blind_spot blind = blind_spot_of(model, load, suspect->requester);
    unsigned fatal_uses = SYMBOL_USED_AT_LOAD | SYMBOL_USED_AS_STATIC_TLS;
    /* musl binds everything at a program's start. */
    if (!is_lazy || file->facts.bind_now || load->process->musl)
        fatal_uses |= SYMBOL_USED_LAZILY;

    struct unbound certain = {.requester = suspect->requester};
    LIST_EACH (import, suspect)
        if (!may_be_defined(model, load, &blind, *import)
            && binder_use(&model->binder, file, (*import)->index) & fatal_uses)
            LIST_PUSH(load->process->arena, &certain, *import);
    return certain;
}
