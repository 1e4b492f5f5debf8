#include "patcher/check/rules/conda_package.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "wheel/metadata/specifier.h"

/* Equal for libxerces-c-3.2.so and libxerces-c-3.3.so, and for libfoo.so.1 and libfoo.so.2.0. */
static const char *without_numbers(const char *name, struct arena *arena)
{
    char *shape = arena_string(arena, name);
    char *end = shape;
    for (; *name; name++)
        if (!text_is_digit(*name) && *name != '.')
            *end++ = *name;
    *end = '\0';
    return shape;
}

static const struct conda_package *package_with_other_release(const struct conda_records *records,
                                                              const char *name, struct arena *arena)
{
    const char *shape = without_numbers(name, arena);
    const struct conda_package *found = NULL;
    LIST_EACH (record, records) {
        LIST_EACH (library, &record->libraries) {
            const char *other = text_after(*library, "lib/");
            if (text_equal(other, name))
                return NULL;
            if (other && !strncmp(other, name, strlen("libx"))
                && text_equal(without_numbers(other, arena), shape))
                found = record->package;
        }
    }
    return found;
}

/* The versions that some package asks of this one, and that it does not have; or NULL. A line reads
 * "NAME VERSIONS [BUILD]". */
static const char *unmet_range(const struct conda_records *records,
                               const struct conda_package *package, struct arena *arena)
{
    LIST_EACH (record, records) {
        LIST_EACH (line, &record->depends) {
            const char *rest = text_after(*line, package->name);
            if (!rest || *rest != ' ' || strchr(rest, '|'))
                continue;
            const char *range = arena_printf(arena, "%s%.*s", text_is_digit(rest[1]) ? "==" : "",
                                             (int)strcspn(rest + 1, " "), rest + 1);
            if (!specifiers_allow(range, package->version))
                return range;
        }
    }
    return NULL;
}

bool inspect_conda_release(const struct rule_context *at)
{
    struct arena *arena = at->model->arena;
    const struct conda_records *records = install_conda_records(at->model, at->root->file->target);
    const struct conda_package *package =
        package_with_other_release(records, at->dependency->name, arena);
    const char *range = package ? unmet_range(records, package, arena) : NULL;
    if (!range)
        return false;
    struct finding finding = {.kind = FINDING_MISSING_FROM_CONDA_RELEASE,
                              .package = package->name,
                              .needed_for = package->version,
                              .line = arena_printf(arena, "%s%s", package->name, range),
                              .fix = {.kind = FIX_CONDA_INSTALL, .target = at->root->file->target}};
    LIST_PUSH(arena, &finding.fix.names, finding.line);
    rule_report(at, finding);
    return true;
}

static bool is_missed(const struct check *check, const char *name)
{
    LIST_EACH (finding, &check->findings)
        if (finding_code(*finding) == CODE_MISSING_LIBRARY && text_equal((*finding)->library, name))
            return true;
    return false;
}

/* Working environments have links that lead nowhere, so one counts only if some file needs it. */
static bool is_lost(const struct check *check, const char *path, enum finding_kind *kind)
{
    struct model *model = check->model;
    const struct disk *disk = model->world->host->disk;
    enum disk_entry entry = disk->inspect(disk, path);
    const struct file *file = entry == DISK_FILE ? view_find_path(&model->view, path) : NULL;
    *kind = file ? FINDING_CUT_SHORT : FINDING_GONE_FROM_CONDA;
    return entry == DISK_NOTHING
        || (entry == DISK_DANGLING_LINK && is_missed(check, path_name(path)))
        || (file && file->damage && strstr(file->damage, header_flaw_describe(FLAW_CUT_SHORT)));
}

void inspect_conda_files(struct check *check, const struct target *target, const struct map *told)
{
    struct model *model = check->model;
    struct arena *arena = model->arena;
    if (target->type != TARGET_SITE || !target->prefix
        || !map_add(&check->arena, &check->cache->conda_prefixes, target->prefix))
        return;
    const struct conda_records *records = install_conda_records(model, target);
    LIST_EACH (record, records) {
        const struct conda_package *package = record->package;
        LIST_EACH (name, &record->libraries) {
            const char *path = path_join(&check->arena, target->prefix, *name);
            struct finding finding = {.world = model->world,
                                      .target = target,
                                      .package = package->name,
                                      .fix = {.kind = FIX_CONDA_INSTALL, .target = target}};
            if (map_get(told, path_name(path)) || !is_lost(check, path, &finding.kind))
                continue;
            LIST_PUSH(arena, &finding.subjects,
                      (struct subject){NULL, path_relative(arena, target->root, path)});
            LIST_PUSH(arena, &finding.fix.names, "--force-reinstall");
            LIST_PUSH(
                arena, &finding.fix.names,
                arena_printf(arena, "%s=%s=%s", package->name, package->version, package->build));
            if (!model->observations || !model->observations->is_all_that_counts
                || observations_have_failure(model->observations))
                settings_report(model->settings, &check->findings, finding, arena);
        }
    }
}
