#include "patcher/bundle/choice.h"

#include "patcher/import/graph.h"

enum { CHUNK_SIZE = 16 << 10 };

const struct file *choice_by_symbols(struct model *model, const struct file *user,
                                     const struct file *first, const struct file *second)
{
    if (!first || !second || files_are_one(first, second))
        return first ? first : second;
    const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, user);
    bool musl = view_platform(&model->view).musl;
    size_t count = 0;
    const struct symbol_import *imports = symbols ? dynamic_symbols_imports(symbols, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (!imports[i].weak && symbol_tables_define(&model->symbols, second, &imports[i], musl)
            && !symbol_tables_define(&model->symbols, first, &imports[i], musl))
            return second;
    return first;
}

/* The bytes that tell one build from another. */
struct mark {
    struct source source;
    uint64_t offset, size;
};

static bool find_mark(const struct file *file, struct mark *mark)
{
    struct error ignored;
    if (!file_open(file, &mark->source, &ignored))
        return false;
    if (!object_find_section(&mark->source, ".note.gnu.build-id", &mark->offset, &mark->size))
        mark->size = mark->source.size;
    return true;
}

bool files_are_one_build(const struct file *a, const struct file *b)
{
    struct mark first = {0};
    struct mark second = {0};
    struct error ignored;
    bool same = find_mark(a, &first) && find_mark(b, &second) && first.size == second.size;
    for (uint64_t at = 0; same && at < first.size; at += CHUNK_SIZE) {
        uint8_t left[CHUNK_SIZE];
        uint8_t right[CHUNK_SIZE];
        size_t length = (size_t)MIN_OF(first.size - at, (uint64_t)CHUNK_SIZE);
        same = source_read(&first.source, first.offset + at, left, length, &ignored)
            && source_read(&second.source, second.offset + at, right, length, &ignored)
            && memcmp(left, right, length) == 0;
    }
    source_close(&first.source);
    source_close(&second.source);
    return same;
}

static bool is_loaded_by_path(struct model *model, const struct file *file)
{
    const struct import_step *step =
        file->schemes ? imports_find(imports_around(model, file), file) : NULL;
    return step && step->by_path && !step->is_guess;
}

const struct file *choice_of_own(struct model *model, const struct file *library, const char *name)
{
    const struct file *best = NULL;
    static const enum file_key keys[] = {BY_NAME, BY_SONAME};
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        for (struct file_cursor it = view_files(&model->view, keys[i], name);
             !best && file_cursor_next(&it);)
            if (world_judges(model->world, it.file)
                && (files_are_one_build(it.file, library) || is_loaded_by_path(model, it.file)))
                best = it.file;
    return best;
}
