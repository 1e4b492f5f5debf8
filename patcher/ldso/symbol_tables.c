#include "patcher/ldso/symbol_tables.h"

struct table_slot {
    struct dynamic_symbols *symbols;
    bool is_read;
};

static struct dynamic_symbols *read_tables(const struct file *file)
{
    struct error ignored;
    if (file->facts.kind == OBJECT_OTHER || !file_is_real(file))
        return NULL;
    if (file->disk_path)
        return dynamic_symbols_map(file->disk_path, &ignored);
    struct source source = {0};
    struct dynamic_symbols *symbols =
        file_open(file, &source, &ignored) ? dynamic_symbols_read(&source, &ignored) : NULL;
    source_close(&source);
    return symbols;
}

const struct dynamic_symbols *symbol_tables_of(struct symbol_tables *tables,
                                               const struct file *file)
{
    struct table_slot *slot =
        id_map_ensure(tables->arena, &tables->by_content, file_bytes_id(file), sizeof *slot);
    if (!slot->is_read) {
        *slot = (struct table_slot){read_tables(file), true};
        if (slot->symbols)
            LIST_PUSH(tables->arena, &tables->open, slot->symbols);
    }
    return slot->symbols;
}

bool symbol_tables_define(struct symbol_tables *tables, const struct file *file,
                          const struct symbol_import *symbol, bool musl)
{
    const struct dynamic_symbols *symbols = symbol_tables_of(tables, file);
    return symbols && dynamic_symbols_define(symbols, symbol, musl);
}

void symbol_tables_release(struct symbol_tables *tables)
{
    LIST_EACH (symbols, &tables->open)
        dynamic_symbols_close(*symbols);
    *tables = (struct symbol_tables){.arena = tables->arena};
}
