#include "patcher/check/rules/whole_wheel.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/check/purelib.h"
#include "patcher/check/rules/abi3.h"
#include "patcher/check/tag_fit.h"
#include "patcher/resolve/stack_major.h"

static void report(struct check *check, struct finding finding)
{
    finding.world = check->model->world;
    finding.target = finding.world->wheel;
    settings_report(check->model->settings, &check->findings, finding, check->model->arena);
}

static void check_purelib(struct check *check)
{
    struct model *model = check->model;
    enum purelib_verdict verdict = purelib_judge(model);
    if (verdict == PURELIB_IS_RIGHT || model->view.index.made_platlib
        || model->settings->keep_purelib)
        return;
    struct finding finding = {.kind = verdict == PURELIB_TAG_IS_ANY ? FINDING_PURELIB_TAGGED_ANY
                                                                    : FINDING_PURELIB_DIVIDED};
    if (verdict == PURELIB_SHOULD_MOVE)
        finding =
            (struct finding){.kind = FINDING_PURELIB_BINARIES,
                             .repairable = true,
                             .fix = {.kind = FIX_REPAIR, .file = view_first_file(&model->view)}};
    LIST_PUSH(model->arena, &finding.subjects,
              (struct subject){
                  NULL, path_join(model->arena, model->world->wheel->wheel.dist_info, "WHEEL")});
    report(check, finding);
}

static void check_platform_tags(struct check *check)
{
    struct findings breaches = tag_breaches(check->model);
    LIST_EACH (breach, &breaches)
        report(check, **breach);
    breaches = abi3_breaches(check->model);
    LIST_EACH (breach, &breaches)
        report(check, **breach);
}

/* One in a folder of stubs, or without a version, is there to be linked against. */
static bool is_driver(const struct model *model, const struct file *file)
{
    const char *name = library_name_unhashed(model->arena, file->name);
    if (file->is_given && catalog_roles(model->catalog, file_soname(file)) & ROLE_DRIVER)
        return true;
    if (name == file->name)
        return catalog_roles(model->catalog, name) & ROLE_DRIVER
            && !text_ends(file->folder, "/stubs");
    return catalog_roles(model->catalog, name) & ROLE_DRIVER
        || catalog_driver_meant_by(model->catalog, library_name_stem(model->arena, name));
}

/* The catalog's row for a library whose file name may spell out more of its version. */
static const struct catalog_library *row_of_copy(struct model *model, const struct file *file)
{
    struct arena *arena = model->arena;
    const char *name = library_name_unhashed(arena, file->name);
    for (;; name = arena_substring(arena, name, (size_t)(strrchr(name, '.') - name))) {
        struct catalog_rows rows = {0};
        if (catalog_knows_library(model->catalog, name))
            rows = catalog_find(model->catalog, name, stack_major_for(model, file, name), arena);
        if (rows.count || !library_name_version(name))
            return rows.count ? rows.items[0] : NULL;
    }
}

static void check_bundled(struct check *check, const struct file *file)
{
    struct model *model = check->model;
    struct finding finding = {.kind = FINDING_BUNDLED_DRIVER,
                              .target = file->target,
                              .library = file->name,
                              .bytes = file->facts.size};
    if (!is_driver(model, file)) {
        /* What this very run bundles was asked for. */
        if (file->is_bundled
            || catalog_knows_distribution(model->catalog, file->owner->metadata.name))
            return;
        const struct catalog_library *row = row_of_copy(model, file);
        if (!row)
            return;
        finding.kind = FINDING_BUNDLED_FROM_CATALOG;
        finding.package = row->distribution;
    }
    finding_add_file(&finding, file, model->arena);
    report(check, finding);
}

/* A wheel cannot hold links, so a build that installs libfoo.so -> libfoo.so.1 packs both. */
static void check_copies(struct check *check, const struct files *libraries)
{
    struct id_map by_digest = {0};
    LIST_EACH (file, libraries) {
        struct files *same =
            id_map_ensure(&check->arena, &by_digest, file_bytes_id(*file), sizeof *same);
        LIST_PUSH(&check->arena, same, *file);
    }
    LIST_EACH (file, libraries) {
        const struct files *same = id_map_get(&by_digest, file_bytes_id(*file));
        if (same->count == 1 || same->items[0] != *file)
            continue;
        struct finding finding = {.kind = FINDING_SEVERAL_COPIES,
                                  .target = (*file)->target,
                                  .library = file_soname(*file),
                                  .bytes = (same->count - 1) * (*file)->facts.size};
        LIST_EACH (copy, same)
            finding_add_file(&finding, *copy, check->model->arena);
        report(check, finding);
    }
}

static void add_up_savings(struct check *check, enum finding_kind kind)
{
    uint64_t sum = 0;
    LIST_EACH (finding, &check->findings)
        sum += (*finding)->kind == kind ? (*finding)->bytes : 0;
    for (size_t i = 0; i < check->findings.count; i++) {
        struct finding summed = *check->findings.items[i];
        summed.all_bytes = sum;
        if (summed.kind == kind)
            findings_revise(&check->findings, i, summed, check->model->arena);
    }
}

static void check_libraries(struct check *check)
{
    struct files members = {0};
    for (struct file_cursor it = view_all_files(&check->model->view); file_cursor_next(&it);) {
        const struct file *file = it.file;
        if (file->facts.kind != OBJECT_LIBRARY || file->is_alias || file->is_module)
            continue;
        check_bundled(check, file);
        if (!file->is_bundled)
            LIST_PUSH(&check->arena, &members, file);
    }
    check_copies(check, &members);
    add_up_savings(check, FINDING_BUNDLED_FROM_CATALOG);
    add_up_savings(check, FINDING_SEVERAL_COPIES);
}

/* A repair writes the rows right, but cannot know that the files are, so the warning stays. */
static void check_record(struct check *check)
{
    struct arena *arena = check->model->arena;
    const struct wheel *wheel = &check->model->world->wheel->wheel;
    if (!wheel->stale_rows.count)
        return;
    struct finding finding = {.kind = FINDING_STALE_RECORD};
    if (wheel->record_fault) {
        finding = (struct finding){.kind = FINDING_GARBLED_RECORD, .reason = wheel->record_fault};
        LIST_PUSH(arena, &finding.subjects,
                  (struct subject){NULL, path_join(arena, wheel->dist_info, "RECORD")});
    } else {
        finding_add_names(&finding, &wheel->stale_rows, arena);
    }
    report(check, finding);
}

void inspect_wheel(struct check *check)
{
    check_purelib(check);
    check_platform_tags(check);
    check_libraries(check);
    check_record(check);
}
