#include "patcher/ldso/binding.h"

/* How a file's imports fared the first time. */
struct served {
    struct files definers;
    struct unbound left;
};

/* The scope, with each table looked up once. */
struct scope_table {
    const struct file *file;
    const struct dynamic_symbols *symbols;
    bool has_served;
};

struct scope_tables {
    LIST_OF(struct scope_table);
};

const struct file *binder_find(struct binder *binder, const struct files *scope,
                               const struct file *requester, const struct symbol_import *import,
                               bool musl)
{
    LIST_EACH (file, scope)
        if (*file != requester && symbol_tables_define(binder->tables, *file, import, musl))
            return *file;
    return NULL;
}

static struct scope_tables tables_of(struct binder *binder, const struct files *scope,
                                     const struct file *requester, struct arena *arena)
{
    struct scope_tables tables = {0};
    LIST_EACH (file, scope) {
        const struct dynamic_symbols *symbols =
            *file == requester ? NULL : symbol_tables_of(binder->tables, *file);
        if (symbols)
            LIST_PUSH(arena, &tables, (struct scope_table){.file = *file, .symbols = symbols});
    }
    return tables;
}

/* A library that has served moves to the front, since most imports go to a few libraries. */
static bool serve(struct scope_tables *tables, const struct symbol_import *import, bool musl)
{
    LIST_EACH (table, tables) {
        if (dynamic_symbols_define(table->symbols, import, musl)) {
            struct scope_table found = *table;
            found.has_served = true;
            memmove(tables->items + 1, tables->items,
                    (size_t)(table - tables->items) * sizeof *table);
            tables->items[0] = found;
            return true;
        }
    }
    return false;
}

static struct served bind_afresh(struct binder *binder, const struct files *scope,
                                 const struct file *file, bool musl)
{
    struct arena *arena = binder->tables->arena;
    struct served served = {0};
    const struct dynamic_symbols *own = symbol_tables_of(binder->tables, file);
    size_t count = 0;
    const struct symbol_import *imports = own ? dynamic_symbols_imports(own, &count) : NULL;

    struct arena scratch = {0};
    struct scope_tables tables = tables_of(binder, scope, file, &scratch);
    for (size_t i = 0; i < count; i++)
        if (!imports[i].weak && !serve(&tables, &imports[i], musl))
            LIST_PUSH(arena, &served.left, &imports[i]);
    LIST_EACH (table, &tables)
        if (table->has_served)
            LIST_PUSH(arena, &served.definers, table->file);
    arena_release(&scratch);
    return served;
}

static bool still_holds(const struct served *served, const struct id_map *in_scope)
{
    LIST_EACH (definer, &served->definers)
        if (!id_map_get(in_scope, file_content_id(*definer)))
            return false;
    return true;
}

static struct unbound bind_file(struct binder *binder, const struct load *load,
                                const struct files *scope, const struct id_map *in_scope,
                                const struct file *file)
{
    bool musl = load->process->musl;
    struct served *served = id_map_get(&binder->served, ID_PAIR(file, musl));
    if (!served || !still_holds(served, in_scope)) {
        served = id_map_ensure(binder->tables->arena, &binder->served, ID_PAIR(file, musl),
                               sizeof *served);
        *served = bind_afresh(binder, scope, file, musl);
        return served->left;
    }
    struct unbound unbound = {0};
    if (served->left.count == 0)
        return unbound;
    struct arena scratch = {0};
    struct scope_tables tables = tables_of(binder, scope, file, &scratch);
    LIST_EACH (import, &served->left)
        if (!serve(&tables, *import, musl))
            LIST_PUSH(load->process->arena, &unbound, *import);
    arena_release(&scratch);
    return unbound;
}

void binder_bind(struct binder *binder, const struct load *load, struct binding *binding)
{
    struct arena *arena = load->process->arena;
    struct arena scratch = {0};
    struct id_map in_scope = {0};
    *binding = (struct binding){0};
    struct files local = load_closure(load, &scratch);
    const struct files *const parts[] = {&load->process->global, &local};
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        LIST_EACH (file, parts[i])
            if (id_map_add(&scratch, &in_scope, file_content_id(*file)))
                LIST_PUSH(arena, &binding->scope, *file);

    LIST_EACH (loaded, &load->loaded) {
        if ((*loaded)->deferred)
            continue;
        struct unbound unbound =
            bind_file(binder, load, &binding->scope, &in_scope, (*loaded)->file);
        unbound.requester = *loaded;
        if (unbound.count)
            LIST_PUSH(arena, binding, unbound);
    }
    arena_release(&scratch);
}

unsigned binder_use(struct binder *binder, const struct file *file, uint32_t index)
{
    const struct dynamic_symbols *symbols = symbol_tables_of(binder->tables, file);
    size_t count = symbols ? dynamic_symbols_count(symbols) : 0;
    if (index >= count)
        return 0;
    uint8_t *uses = id_map_get(&binder->uses, ID(file));
    if (!uses) {
        uses = id_map_ensure(binder->tables->arena, &binder->uses, ID(file), count);
        struct source source = {0};
        struct error ignored;
        /* Nearly every import is used, so that is the likelier answer where there is no other. */
        if (!file_open(file, &source, &ignored)
            || !symbol_uses_read(&source, uses, count, &ignored))
            memset(uses, SYMBOL_USED_AT_LOAD, count);
        source_close(&source);
    }
    return uses[index];
}
