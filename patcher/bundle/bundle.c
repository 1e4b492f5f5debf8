#include "patcher/bundle/bundle.h"

#include "elfedit/appended.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/bundle/retag.h"
#include "patcher/bundle/sbom.h"
#include "patcher/plan/editor.h"
#include "patcher/resolve/declarations.h"

enum { HASH_CHUNK_SIZE = 64 << 10 };

struct bundler {
    struct model *model;
    struct editor editor;
    struct survey survey;
    struct bundle *bundle;
    struct findings *findings;
    struct map left_out;
    bool lacks_library;
};

static void report(struct bundler *self, const struct file *file, struct finding finding)
{
    struct model *model = self->model;
    finding.world = model->world;
    finding.target = model->world->wheel;
    if (file)
        finding_add_file(&finding, file, model->arena);
    settings_report(model->settings, self->findings, finding, model->arena);
}

static bool hash_copy(void *context, size_t index, struct error *err)
{
    struct copy *copy = ((struct survey *)context)->copies.items[index];
    struct source source = {0};
    struct hasher hasher;
    hasher_start(&hasher);
    uint8_t chunk[HASH_CHUNK_SIZE];
    bool ok = file_open(copy->file, &source, err);
    for (uint64_t at = 0; ok && at < source.size; at += sizeof chunk) {
        size_t length = (size_t)MIN_OF(source.size - at, sizeof chunk);
        ok = source_read(&source, at, chunk, length, err)
          || error_prefix(err, "%s", copy->file->disk_path);
        hasher_feed(&hasher, chunk, ok ? length : 0);
    }
    source_close(&source);
    copy->digest = hasher_finish(&hasher);
    return ok;
}

/* The hash keeps two wheels' builds of one library apart in a process. */
static const char *hashed_name(const struct copy *copy, struct arena *arena)
{
    const char *name = copy->file->name;
    const uint8_t *hash = copy->digest.bytes;
    size_t stem = strcspn(name, ".");
    const char *mark = arena_printf(arena, "-%02x%02x%02x%02x", hash[0], hash[1], hash[2], hash[3]);
    return arena_printf(arena, "%.*s%s%s", (int)stem, name, mark, name + stem);
}

static bool add_copy(struct bundler *self, struct copy *copy, struct error *err)
{
    struct model *model = self->model;
    struct file *file = copy->file;
    copy_rename(copy, copy->opened_as ? copy->opened_as : hashed_name(copy, model->arena),
                model->arena);
    if (!copy->opened_as)
        file->facts.soname = file->name;
    /* An earlier run, or another folder of this machine, has given the very same library. */
    if (view_first(&model->view, BY_PATH, file->path))
        return true;
    if (model->world->operations->is_taken(model->world, file))
        return error_set(err, "%s cannot be bundled as %s, since the wheel has that name already",
                         file->disk_path, file->listed_name);
    editor_apply(&self->editor, (struct edit){.kind = EDIT_ADD_FILE, .file = file});
    if (!copy->is_included && strstr(file->disk_path, "/site-packages/"))
        report(self, file,
               (struct finding){.kind = FINDING_BUNDLED_FROM_PACKAGE,
                                .library = copy->found->name,
                                .folder = path_folder(model->arena, file->disk_path)});
    return true;
}

/* Only a way from $ORIGIN that stays in the prefix means the same on the user's machine. */
static bool is_portable(const struct world *world, const struct file *file, const char *entry)
{
    const char *rest = entry_after_origin(entry);
    return rest
        && path_inside(world->prefix, path_fold(world->arena, arena_printf(world->arena, "%s%s",
                                                                           file->folder, rest)));
}

/* strip writes a file anew from its sections, and so drops whatever follows them. */
static void plan_strip(struct bundler *self, const struct file *file)
{
    struct source source = {0};
    struct error ignored;
    uint64_t offset;
    uint64_t size;
    bool has_symbols = file_open(file, &source, &ignored)
                    && (object_find_section(&source, ".symtab", &offset, &size)
                        || object_find_section(&source, ".debug_info", &offset, &size));
    if (has_symbols && appended_exists(&source))
        report(self, file, (struct finding){.kind = FINDING_NOT_STRIPPED});
    else if (has_symbols)
        editor_apply(&self->editor, (struct edit){.kind = EDIT_STRIP, .file = file});
    source_close(&source);
}

static void tidy_files(struct bundler *self)
{
    struct model *model = self->model;
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);) {
        const struct file *file = it.file;
        if (!model_may_change(model, file) || model_is_foreign(model, file))
            continue;
        LIST_EACH (entry, &file->search_path.entries)
            if (file->is_bundled || !is_portable(model->world, file, *entry))
                editor_apply(&self->editor,
                             (struct edit){.kind = EDIT_DROP_ENTRY, .file = file, .text = *entry});
        if (model->settings->bundling.strips && !file->is_alias)
            plan_strip(self, file);
    }
}

static void rename_need(struct bundler *self, const struct demand *demand, const char *name)
{
    const char *now = view_needed_name(&self->model->view, demand->file, demand->name);
    if (!demand->is_opened && text_equal(now, demand->name) && !text_equal(now, name))
        editor_apply(&self->editor, (struct edit){.kind = EDIT_RENAME_NEED,
                                                  .file = demand->file,
                                                  .text = demand->name,
                                                  .value = name});
}

static void leave_out(struct bundler *self, const struct demand *demand)
{
    const struct file *library = demand->supply.file;
    struct left_out row = {demand->name, demand->supply.kind, NULL};
    if (library)
        row.distribution =
            library->assumed ? library->assumed->distribution : library->owner->metadata.name;
    if (map_add(self->model->arena, &self->left_out, demand->name))
        LIST_PUSH(self->model->arena, &self->bundle->left_out, row);
}

static struct finding about(const struct demand *demand, enum finding_kind kind)
{
    return (struct finding){.kind = kind,
                            .library = demand->name,
                            .relation = demand->is_opened ? RELATION_OPENS : RELATION_NEEDS};
}

static void check_requirement(struct bundler *self, const struct demand *demand)
{
    struct declaration line = declaration_for(self->model, demand->file, demand->supply.file);
    if (line.state == DECLARATION_HOLDS
        || strings_match(&self->model->settings->excluded, demand->name))
        return;
    struct finding finding =
        about(demand, line.misfit ? FINDING_REQUIREMENT_MISFITS : FINDING_REQUIREMENT_LACKING);
    finding.found = demand->supply.file;
    finding.line = line.wanted;
    finding.misfit_line = line.misfit;
    report(self, demand->file, finding);
}

static void report_lack(struct bundler *self, const struct demand *demand)
{
    struct model *model = self->model;
    struct finding finding = about(demand, FINDING_CANNOT_BE_BUNDLED);
    if (demand->sought.count) {
        finding.kind = FINDING_NOT_ON_BUILD_MACHINE;
        finding.folder = strings_join(model->arena, &demand->sought, ", ");
    }
    report(self, demand->file, finding);
    /* To --ignore it is to vouch for it. */
    finding.target = model->world->wheel;
    finding.severity = SEVERITY_ERROR;
    self->lacks_library |= findings_find(self->findings, &finding) != NULL;
}

static void meet_demand(struct bundler *self, const struct demand *demand)
{
    enum supply_kind kind = demand->supply.kind;
    if (demand->copy) {
        rename_need(self, demand, demand->copy->file->name);
        editor_lead(&self->editor, demand->file, demand->copy->file);
    } else if (kind == SUPPLY_NONE || kind == SUPPLY_INCLUDED) {
        report_lack(self, demand);
    } else if (kind == SUPPLY_PYTHON
               && (demand->is_for_program || !model_may_change(self->model, demand->file))) {
        report(self, demand->file, about(demand, FINDING_EMBEDS_PYTHON));
    } else if (kind != SUPPLY_OWN) {
        leave_out(self, demand);
        if (kind == SUPPLY_PYTHON)
            rename_need(self, demand, NULL);
        if (kind == SUPPLY_WHEEL)
            check_requirement(self, demand);
    }
}

bool bundle_plan(struct model *model, const struct disk *disk, const struct workers *workers,
                 struct bundle *bundle, struct findings *findings, struct error *err)
{
    struct arena *arena = model->arena;
    struct bundler self = {model, {.model = model}, .bundle = bundle, .findings = findings};
    *bundle = (struct bundle){0};
    struct tag_goal goal;
    if (!retag_choose_goal(model, &goal, err))
        return false;
    if (!goal.policy) {
        if (!model->settings->bundling.allows_pure)
            report(&self, NULL, (struct finding){.kind = FINDING_NOTHING_TO_TAG});
        return true;
    }
    view_apply(&model->view, (struct edit){.kind = EDIT_AIM_AT_TAG, .text = goal.policy->tag});

    struct build_machine *machine = ARENA_NEW(arena, struct build_machine);
    build_machine_start(machine, disk, &model->settings->bundling, arena);
    self.survey = survey_run(model, machine, goal.policy);
    if (!workers_run(workers, self.survey.copies.count, hash_copy, &self.survey, err))
        return false;
    LIST_EACH (copy, &self.survey.copies)
        if (!add_copy(&self, *copy, err))
            return false;
    tidy_files(&self);
    LIST_EACH (demand, &self.survey.demands)
        meet_demand(&self, demand);
    editor_choose_tags(&self.editor);
    sbom_add(model, &self.survey, disk);
    retag_plan(model, &goal, !self.lacks_library, findings);
    return true;
}

void bundle_add_requirements(struct model *model, struct findings *findings)
{
    struct strings lines = {0};
    LIST_EACH (item, findings) {
        const struct finding *finding = *item;
        if ((finding->kind != FINDING_REQUIREMENT_LACKING
             && finding->kind != FINDING_UNDECLARED_IN_WHEEL)
            || finding->severity == SEVERITY_NOTE || finding->fixed
            || !world_judges(model->world, finding->subjects.items[0].file))
            continue;
        struct finding cured = *finding;
        cured.fixed = true;
        findings_revise(findings, (size_t)(item - findings->items), cured, model->arena);
        if (strings_add_once(model->arena, &lines, finding->line))
            view_apply(&model->view,
                       (struct edit){.kind = EDIT_ADD_REQUIREMENT, .text = finding->line});
    }
}
