#include "patcher/check/rules/replaced.h"

#include "patcher/base/text.h"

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
static bool stands_alone(const struct root *root)
{
    LIST_EACH (file, &root->result->scope)
        if ((*file)->owner && (*file)->owner != root->file->owner)
            return false;
    return true;
}

void inspect_replaced(struct check *check, const struct root *root)
{
    struct model *model = check->model;
    const struct world *world = model->world;
    const struct file *file = root->file;
    /* Stripping changes the size too, so this alone proves nothing. */
    if (!file->was_resized || file->is_module || file->facts.kind != OBJECT_LIBRARY || root->fails
        || !stands_alone(root))
        return;
    const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, file);
    const struct import_sequence *sequence =
        imports_of_top(model, file->target, file->owner, file->path);
    bool is_only_one = root->kind == ROOT_TOP_LIBRARY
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
        && !roots_tally(&check->roots, file->owner)->has_modules)
        rule_report(&(struct rule_context){.check = check, .model = model, .file = file},
                    (struct finding){
                        .kind = FINDING_LIBRARY_REPLACED,
                        .package = file->owner->metadata.name,
                        .fix = {.kind = FIX_REINSTALL, .file = file, .distribution = file->owner}});
}
