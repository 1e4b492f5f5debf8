#include "patcher/resolve/symbol_gap.h"

static bool any_defines(struct model *model, const struct load *load,
                        const struct symbol_import *import)
{
    LIST_EACH (loaded, &load->loaded)
        if (symbol_tables_define(&model->symbols, (*loaded)->file, import, load->process->musl))
            return true;
    return false;
}

const char *symbol_gap_find(struct model *model, const struct load *load,
                            const struct file *requester, const struct file *winner,
                            const struct file *other)
{
    const struct dynamic_symbols *asked = symbol_tables_of(&model->symbols, requester);
    const struct dynamic_symbols *offered = symbol_tables_of(&model->symbols, other);
    const struct dynamic_symbols *present = symbol_tables_of(&model->symbols, winner);
    if (!asked || !offered || (!present && file_is_real(winner)))
        return NULL;

    bool musl = load->process->musl;
    size_t count;
    const struct symbol_import *imports = dynamic_symbols_imports(asked, &count);
    for (const struct symbol_import *import = imports; import < imports + count; import++) {
        /* The last two tests are rarely reached: a symbol may come from any library in the process.
         */
        if (!import->weak && dynamic_symbols_define(offered, import, musl)
            && !(present && dynamic_symbols_define(present, import, musl))
            && !any_defines(model, load, import)
            && !any_defines(model, &load->process->startup, import))
            return arena_string(model->arena, import->name);
    }
    return NULL;
}
