/* A library that Python calls through ctypes or cffi has no imports to check it by. So when another
 * file has taken its place, the evidence is that the source names none of its functions. */
#include "patcher/base/text.h"
#include "patcher/check/inspection.h"

enum { MOST_EXPORTS = 5000, SHORTEST_NAME = 3, SOURCE_SIZE_LIMIT = 16 << 20 };

struct search {
    struct buffer source;
    size_t exports;
    bool is_named;
};

static void look_for(void *context, const struct symbol *symbol)
{
    struct search *search = context;
    size_t length = strlen(symbol->name);
    if (!search->is_named && length >= SHORTEST_NAME && symbol->name[0] != '_'
        && search->exports++ < MOST_EXPORTS)
        search->is_named =
            memmem(buffer_text(&search->source), search->source.size, symbol->name, length) != NULL;
}

/* One that builds on a framework registers itself there, and need export nothing. */
static bool stands_alone(const struct trial *trial)
{
    LIST_EACH (file, &trial->attempt->scope)
        if ((*file)->owner && (*file)->owner != trial->root->owner)
            return false;
    return true;
}

void inspect_replaced(struct check *check, const struct trial *trial)
{
    struct model *model = check->model;
    const struct world *world = model->world;
    const struct file *file = trial->root;
    /* Stripping changes the size too, so this alone proves nothing. */
    if (!file->was_resized || file->is_module || file->facts.kind != OBJECT_LIBRARY || trial->fails
        || !stands_alone(trial))
        return;
    const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, file);
    const struct import_sequence *sequence =
        imports_of_top(model, file->target, file->owner, file->path);
    bool is_only_one = trial->kind == TRIAL_STAND_IN
                    && id_map_get(&sequence->has_loading_call, ID(file->owner))
                    && file_index_owned(world->index, file->owner, NULL)->count == 1;
    if (!symbols || (!imports_find(sequence, file) && !is_only_one))
        return;

    struct search search = {0};
    struct strings scripts = world->operations->list_scripts(world, file->owner);
    LIST_EACH (script, &scripts)
        world->operations->read_text(world, *script, SOURCE_SIZE_LIMIT, &search.source);
    dynamic_symbols_visit_exports(symbols, look_for, &search);
    buffer_release(&search.source);
    if (!search.is_named && search.exports && search.exports <= MOST_EXPORTS
        && !trials_tally(&check->trials, file->owner)->has_modules)
        inspection_report(
            &(struct inspection){.check = check, .model = model, .file = file},
            (struct finding){
                .kind = FINDING_LIBRARY_REPLACED,
                .name = file->owner->metadata.name,
                .cure = {.kind = CURE_REINSTALL, .file = file, .distribution = file->owner}});
}
