#include "patcher/resolve/python_symbols.h"

#include "patcher/resolve/cache.h"

const struct stable_abi *python_stable_abi(struct model *model)
{
    struct stable_abi *abi = &resolve_cache(model)->stable_abi;
    if (!abi->newest)
        *abi = stable_abi_load(model->arena);
    return abi;
}

static bool is_defined_by_wheel(struct model *model, const struct symbol_import *import)
{
    static const bool answers[] = {false, true};
    struct map *known = &resolve_cache(model)->own_python_symbols;
    if (!map_get(known, import->name)) {
        bool is_defined = false;
        for (struct file_cursor it = view_all_files(&model->view);
             !is_defined && file_cursor_next(&it);)
            is_defined = it.file->facts.kind == OBJECT_LIBRARY && !it.file->is_module
                      && symbol_tables_define(&model->symbols, it.file, import, false);
        map_put(model->arena, known, import->name, &answers[is_defined]);
    }
    return *(const bool *)map_get(known, import->name);
}

struct symbol_imports python_symbols_taken(struct model *model, const struct file *file)
{
    const struct stable_abi *abi = python_stable_abi(model);
    const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, file);
    struct symbol_imports taken = {0};
    size_t count = 0;
    const struct symbol_import *imports = symbols ? dynamic_symbols_imports(symbols, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (!imports[i].weak && stable_abi_is_cpythons(abi, imports[i].name)
            && !is_defined_by_wheel(model, &imports[i]))
            LIST_PUSH(model->arena, &taken, &imports[i]);
    return taken;
}
