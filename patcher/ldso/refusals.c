#include "patcher/ldso/refusals.h"

#include <elf.h>

#include "patcher/base/text.h"

enum {
    FIRST_GLIBC_CHECKING_LEVELS = 33,
    FIRST_GLIBC_WITH_RELR = 36,
    LAST_GLIBC_ASSERTING_VERSION_TABLES = 40,
};

/* glibc sets aside this much static TLS for later libraries, besides what its tunable adds, and
 * rounds the whole block up. Its own block stands in where the program is unknown. */
enum { FIXED_TLS_RESERVE = 1152, TLS_BLOCK_ALIGNMENT = 64, GLIBC_OWN_TLS = 144 };

/* A block up to this size is taken to be static on the word of its flag. Reading the relocations of
 * a large library to be sure would cost more than all the rest of its check. */
enum { SMALL_TLS_BLOCK = 64 };

static bool lacks_relr_mark(const struct object_facts *facts)
{
    bool needs_glibc = false;
    LIST_EACH (name, &facts->needed)
        needs_glibc |= text_starts(*name, "libc.so.");
    LIST_EACH (need, &facts->version_needs)
        if (text_equal(need->version, "GLIBC_ABI_DT_RELR"))
            return false;
    return facts->uses_relr && needs_glibc && facts->version_needs.count;
}

static struct refusal refusal_of_file(const struct process *process, const struct file *file,
                                      bool is_opened)
{
    const struct object_facts *facts = &file->facts;
    const struct host *host = process->ldso->host;
    struct refusal refusal = {.file = file};
    if (facts->flaw && facts->kind == OBJECT_LIBRARY
        && (!process->musl || header_flaw_stops_musl(facts->flaw)))
        refusal.kind = REFUSAL_HEADER;
    else if (process->musl)
        return refusal;
    else if (facts->kind == OBJECT_LIBRARY && !glibc_accepts(facts))
        refusal.kind = REFUSAL_SYSTEM;
    else if (is_opened && facts->no_open)
        refusal.kind = REFUSAL_NO_OPEN;
    else if (host && host->glibc_minor >= FIRST_GLIBC_CHECKING_LEVELS && host->processor_level
             && facts->isa_level > host->processor_level)
        refusal = (struct refusal){REFUSAL_PROCESSOR, file, NULL, facts->isa_level,
                                   host->processor_level};
    else if (facts->uses_relr && (!host || host->glibc_minor >= FIRST_GLIBC_WITH_RELR)
             && lacks_relr_mark(facts))
        refusal.kind = REFUSAL_UNMARKED_RELR;
    return refusal;
}

/* glibc ends the process when a versioned import binds to the library that it names, and that has
 * no versions at all. */
static bool trips_version_assertion(const struct view *view, struct binder *binder,
                                    const struct binding *binding,
                                    const struct dependency *dependency)
{
    const struct file *requester = dependency->requester->file;
    const struct file *library = dependency->loaded->file;
    if (library->facts.has_version_table || !requester->facts.version_needs.count
        || !file_is_real(library))
        return false;
    const struct dynamic_symbols *symbols = symbol_tables_of(binder->tables, requester);
    size_t count = 0;
    const struct symbol_import *imports = symbols ? dynamic_symbols_imports(symbols, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (text_equal(view_needed_name(view, requester, imports[i].version_file), dependency->name)
            && binder_find(binder, &binding->scope, requester, &imports[i], false) == library
            && binder_use(binder, requester, imports[i].index))
            return true;
    return false;
}

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return alignment > 1 ? (size + alignment - 1) / alignment * alignment : size;
}

static uint64_t grown_by(uint64_t used, const struct file *file)
{
    const uint64_t beyond_any_reserve = 1U << 30;
    return round_up(used + MIN_OF(file->facts.tls_size, beyond_any_reserve),
                    MIN_OF(file->facts.tls_align, beyond_any_reserve));
}

static struct refusal reserve_tls(struct process *process, const struct file *file)
{
    uint64_t initial = 0;
    uint64_t alignment = TLS_BLOCK_ALIGNMENT;
    LIST_EACH (loaded, &process->startup.loaded) {
        initial = (*loaded)->file->facts.tls_size ? grown_by(initial, (*loaded)->file) : initial;
        alignment = MAX_OF(alignment, (*loaded)->file->facts.tls_align);
    }
    if (!process->musl && file->facts.tls_align > alignment)
        return (struct refusal){REFUSAL_TLS_ALIGNMENT, file, NULL,
                                (unsigned)MIN_OF(file->facts.tls_align, (uint64_t)UINT32_MAX),
                                (unsigned)alignment};
    initial = process->program ? initial : GLIBC_OWN_TLS;
    const struct host *host = process->ldso->host;
    uint64_t reserve =
        FIXED_TLS_RESERVE + (host ? host->optional_static_tls : DEFAULT_OPTIONAL_STATIC_TLS);
    uint64_t end = process->musl ? initial : round_up(initial + reserve, TLS_BLOCK_ALIGNMENT);

    uint64_t used = initial;
    LIST_EACH (user, &process->static_tls_users) {
        if (files_are_one(*user, file))
            return (struct refusal){0};
        used = grown_by(used, *user);
    }
    if (grown_by(used, file) > end)
        return (struct refusal){REFUSAL_STATIC_TLS, file, NULL,
                                (unsigned)MIN_OF(file->facts.tls_size, (uint64_t)UINT32_MAX),
                                (unsigned)(end - used)};
    process_add_static_tls_user(process, file);
    return (struct refusal){0};
}

static bool was_there_at_start(const struct process *process, const struct file *file)
{
    LIST_EACH (loaded, &process->startup.loaded)
        if (files_are_one((*loaded)->file, file))
            return true;
    LIST_EACH (presumed, &process->presumed)
        if (files_are_one(*presumed, file))
            return true;
    return false;
}

/* A variable in the initial-exec model puts the whole block of the file that defines it in the
 * static reserve. */
static struct refusal refusal_of_tls(struct binder *binder, struct process *process,
                                     const struct binding *binding, const struct file *file)
{
    struct refusal refusal = {0};
    uint64_t size = file->facts.tls_size;
    /* GNU ld sets no flag on AArch64, so there only the relocations tell. */
    bool is_flagged = file->facts.uses_static_tls;
    if (!(is_flagged || (size && file->facts.architecture.machine == EM_AARCH64))
        || was_there_at_start(process, file))
        return refusal;
    bool is_small = is_flagged && size && size <= SMALL_TLS_BLOCK
                 && file->facts.tls_align <= TLS_BLOCK_ALIGNMENT && !process->musl;
    if (is_small || (size && binder_use(binder, file, 0) & SYMBOL_USED_AS_STATIC_TLS))
        refusal = reserve_tls(process, file);

    const struct dynamic_symbols *symbols =
        is_small ? NULL : symbol_tables_of(binder->tables, file);
    size_t count = 0;
    const struct symbol_import *imports = symbols ? dynamic_symbols_imports(symbols, &count) : NULL;
    for (size_t i = 0; !refusal.kind && i < count; i++) {
        const struct file *definer =
            binder_use(binder, file, imports[i].index) & SYMBOL_USED_AS_STATIC_TLS
                ? binder_find(binder, &binding->scope, file, &imports[i], process->musl)
                : NULL;
        if (definer && !was_there_at_start(process, definer))
            refusal = reserve_tls(process, definer);
    }
    return refusal;
}

struct refusal refusal_find(struct binder *binder, struct process *process, const struct load *load,
                            const struct binding *binding)
{
    bool is_opened = load->root != process->program;
    LIST_EACH (loaded, &load->loaded) {
        if ((*loaded)->deferred)
            continue;
        struct refusal refusal = refusal_of_file(process, (*loaded)->file, is_opened);
        if (!refusal.kind && is_opened)
            refusal = refusal_of_tls(binder, process, binding, (*loaded)->file);
        if (refusal.kind)
            return refusal;
    }

    const struct host *host = process->ldso->host;
    if (!process->musl && (!host || host->glibc_minor <= LAST_GLIBC_ASSERTING_VERSION_TABLES))
        LIST_EACH (dependency, &load->dependencies)
            if (dependency->loaded && !dependency_is_deferred(dependency)
                && trips_version_assertion(load->process->ldso->view, binder, binding, dependency))
                return (struct refusal){.kind = REFUSAL_NO_VERSION_TABLE,
                                        .file = dependency->loaded->file,
                                        .requester = dependency->requester->file};
    return (struct refusal){0};
}
