#include "patcher/diagnosis/symbol_gap.h"

#include "elfedit/symbols.h"
#include "patcher/base/text.h"

struct import {
    const char *name, *version;
    bool met;
};

struct imports {
    LIST_OF(struct import *);
    struct map by_name;
    struct arena arena;
    bool check_versions;
};

static void add_import(void *context, const struct symbol *symbol)
{
    struct imports *imports = context;
    if (symbol->weak)
        return;
    struct import *import = ARENA_NEW(&imports->arena, struct import);
    import->name = arena_string(&imports->arena, symbol->name);
    if (symbol->version && imports->check_versions)
        import->version = arena_string(&imports->arena, symbol->version);
    LIST_PUSH(&imports->arena, imports, import);
    map_put(&imports->arena, &imports->by_name, import->name, import);
}

static void meet_import(void *context, const struct symbol *symbol)
{
    const struct imports *imports = context;
    struct import *import = symbol->defined ? map_get(&imports->by_name, symbol->name) : NULL;
    if (import
        && (!import->version || !symbol->version || text_equal(import->version, symbol->version)))
        import->met = true;
}

static bool visit(const struct object *object, bool imports_only, struct imports *imports)
{
    struct source source = {0};
    struct error ignored;
    bool ok = binary_open(object->binary, &source, &ignored)
           && (imports_only ? symbols_visit_imports(&source, add_import, imports, &ignored)
                            : symbols_visit_all(&source, meet_import, imports, &ignored));
    source_close(&source);
    return ok;
}

/* Keeps the imports that the last visit met, or those that it did not, and starts afresh. */
static void keep(struct imports *imports, bool met)
{
    size_t kept = 0;
    LIST_EACH (import, imports) {
        if ((*import)->met == met)
            imports->items[kept++] = *import;
        (*import)->met = false;
    }
    imports->count = kept;
}

const char *symbol_gap_find(const struct process *process, const struct object *requester,
                            const struct object *winner, const struct object *other,
                            struct arena *arena)
{
    struct imports imports = {.check_versions = !process->musl};
    bool ok = visit(requester, true, &imports) && visit(other, false, &imports);
    keep(&imports, true);
    ok = ok && visit(winner, false, &imports);
    keep(&imports, false);
    /* Rarely reached: a symbol may come from any library in the process. */
    for (size_t i = 0; ok && imports.count && i < process->loaded.count; i++) {
        visit(process->loaded.items[i]->object, false, &imports);
        keep(&imports, false);
    }
    const char *gap = ok && imports.count ? arena_string(arena, imports.items[0]->name) : NULL;
    arena_release(&imports.arena);
    return gap;
}
