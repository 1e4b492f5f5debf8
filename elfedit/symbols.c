/* The tables are read one after the other, each from front to back: symbols, their version
 * numbers, then their names in the order of `.dynstr`. */
#include "elfedit/symbols.h"

#include <stdlib.h>

#include "elfedit/symbol_table.h"
#include "elfedit/versions.h"

struct chosen {
    uint32_t index, name;
    uint16_t version;
    bool defined, weak;
};

struct choice {
    bool imports_only;
    struct buffer chosen; /* of struct chosen */
    struct version_names versions;
};

static void choose(void *context, uint64_t index, const GElf_Sym *symbol)
{
    struct choice *choice = context;
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    bool defined = symbol->st_shndx != SHN_UNDEF;
    if (binding == STB_LOCAL || symbol->st_name == 0 || (defined && choice->imports_only))
        return;
    struct chosen chosen = {(uint32_t)index, symbol->st_name, 0, defined, binding == STB_WEAK};
    buffer_append(&choice->chosen, &chosen, sizeof chosen);
}

static bool read_version_numbers(struct image *image, struct chosen *chosen, size_t count,
                                 struct error *err)
{
    uint64_t table;
    if (!image_locate_table(image, DT_VERSYM, &table, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint16_t number;
        if (!image_read(image, ELF_T_HALF, table + (uint64_t)chosen[i].index * sizeof number,
                        &number, 1, err))
            return false;
        chosen[i].version = number;
    }
    return true;
}

static int compare_names(const void *left, const void *right)
{
    const struct chosen *a = left;
    const struct chosen *b = right;
    if (a->name != b->name)
        return a->name < b->name ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool visit_chosen(struct image *image, struct choice *choice, symbol_visitor *visit,
                         void *context, struct error *err)
{
    struct chosen *chosen = (struct chosen *)(void *)choice->chosen.data;
    size_t count = choice->chosen.size / sizeof *chosen;
    if (count == 0)
        return true;
    if (dynamic_find(&image->dynamic, DT_VERSYM)) {
        if (!read_version_numbers(image, chosen, count, err))
            return error_prefix(err, "cannot read the symbols' versions");
        if (!version_names_read(image, &choice->versions, &image->arena, err))
            return false;
    }
    qsort(chosen, count, sizeof *chosen, compare_names);
    uint64_t budget = symbol_names_budget(image->strings_size);
    for (size_t i = 0; i < count; i++) {
        struct version_name version = version_names_find(&choice->versions, chosen[i].version);
        struct symbol symbol = {
            .name = image_string(image, chosen[i].name, err),
            .version = version.name,
            .version_file = chosen[i].defined ? NULL : version.file,
            .defined = chosen[i].defined,
            .weak = chosen[i].weak,
        };
        if (!symbol.name)
            return error_prefix(err, "cannot read a symbol's name");
        if (!symbol_names_spend(&budget, symbol.name, err))
            return false;
        visit(context, &symbol);
    }
    return true;
}

/* Imports cannot be taken from the unhashed start of the table alone: linkers hash an import
 * whose address is taken. */
static bool visit_symbols(struct source *source, bool imports_only, symbol_visitor *visit,
                          void *context, struct error *err)
{
    struct image image;
    struct symbol_table table;
    struct choice choice = {.imports_only = imports_only};
    bool ok = image_open(&image, source, err);
    if (ok && image.kind != OBJECT_OTHER)
        ok = symbol_table_locate(&image, &table, err)
          && symbol_table_scan(&image, table, choose, &choice, err)
          && visit_chosen(&image, &choice, visit, context, err);
    buffer_release(&choice.chosen);
    return image_finish(&image, ok, err);
}

bool symbols_visit_all(struct source *source, symbol_visitor *visit, void *context,
                       struct error *err)
{
    return visit_symbols(source, false, visit, context, err);
}

bool symbols_visit_imports(struct source *source, symbol_visitor *visit, void *context,
                           struct error *err)
{
    return visit_symbols(source, true, visit, context, err);
}

bool symbols_export(struct source *source, const char *name)
{
    struct image image;
    struct error ignored;
    bool found = image_open(&image, source, &ignored) && image.kind != OBJECT_OTHER
              && symbol_table_defines(&image, name);
    image_release(&image);
    return found;
}
