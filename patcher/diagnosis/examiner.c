#include "patcher/diagnosis/examiner.h"

#include "patcher/diagnosis/advice.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/cuda_major.h"
#include "patcher/loader/entries.h"
#include "patcher/loader/promises.h"

static bool report_for(struct examiner *examiner, const struct target *target,
                       const struct object *file, struct finding finding)
{
    const struct binary *binary = file->binary;
    const char *name = binary->name;
    if (binary->target != target && binary->target)
        name = binary->path ? binary->path
                            : arena_printf(examiner->arena, "%s/%s", binary->target->path, name);
    finding.target = target;
    LIST_PUSH(examiner->arena, &finding.files, name);
    if (file->package)
        LIST_PUSH(examiner->arena, &finding.owners, file->package->name);
    return rules_report(examiner->rules, &examiner->diagnosis->findings, finding, examiner->arena);
}

bool examiner_report(struct examiner *examiner, const struct object *file, struct finding finding)
{
    finding.seen_from = file;
    return report_for(examiner, file->binary->target, file, finding);
}

bool inquiry_report(const struct inquiry *inquiry, struct finding finding)
{
    struct examiner *examiner = inquiry->examiner;
    const struct object *requester = inquiry->requester;
    const struct object *root = inquiry->trial->process.root;
    bool is_judged = scene_judges(examiner->scene, requester);
    if (examiner->scene->wheel && !is_judged) {
        /* Another wheel's trouble: its own report has it, or else it is no fault of this one. */
        if (!requester->binary->target || !requester->binary->target->context_only)
            return false;
        finding.severity = MIN_OF(finding.severity, SEVERITY_WARNING);
    }
    /* Nothing in the environment uses such a library, and a plain repair may not touch it. */
    if (inquiry->trial->start == START_ALONE && !examiner->rules->force
        && object_is_outside_site(examiner->scene, root) && finding.severity != SEVERITY_NOTE) {
        finding.severity = SEVERITY_NOTE;
        finding.cause =
            arena_printf(examiner->arena, "%s, for files that no module loads", finding.cause);
    }
    finding.library = inquiry->link->name;
    finding.relation = inquiry->link->opening ? RELATION_OPENS : RELATION_NEEDS;
    finding.seen_from = root;
    return report_for(examiner, (is_judged ? requester : root)->binary->target, requester, finding);
}

static bool has_usable_way(const struct inquiry *inquiry, const struct supply *supply)
{
    LIST_EACH (provider, &supply->providers)
        if (!entry_between(inquiry->examiner->scene, inquiry->requester->folder,
                           (*provider)->folder))
            return false;
    return true;
}

/* NULL if a repair can do it. */
static const char *obstacle_to_repair(const struct inquiry *inquiry, const struct supply *supply)
{
    const struct scene *scene = inquiry->examiner->scene;
    if (!has_usable_way(inquiry, supply)) {
        inquiry_report(
            inquiry,
            (struct finding){
                .code = CODE_UNUSABLE_FOLDER_NAME,
                .severity = SEVERITY_WARNING,
                .cause = "the way to it has a ':' or a '$', which a search path cannot hold",
                .found = advice_places(scene, &supply->providers),
                .fix = "rename that folder"});
        return "rename the folder that holds it, then repair";
    }
    if (inquiry->link->opening && inquiry->trial->process.musl)
        return "put its folder on LD_LIBRARY_PATH: musl's dlopen ignores a library's search path";
    if (scene->wheel && !inquiry->requester->halves
        && inquiry->requester->binary->facts.kind != OBJECT_PROGRAM)
        return "nothing if the file is unused; it lies outside site-packages, so it is not edited";
    return NULL;
}

void inquiry_report_curable(const struct inquiry *inquiry, struct finding finding,
                            const struct supply *supply, bool needs_rpath)
{
    struct examiner *examiner = inquiry->examiner;
    const struct loaded *loaded = inquiry->link->loaded;
    /* Only the search of the first file to ask can keep a wrong copy out. */
    struct object *file = needs_rpath && loaded->parent && loaded->parent->object->package
                            ? loaded->parent->object
                            : inquiry->requester;
    const char *obstacle = obstacle_to_repair(inquiry, supply);
    finding.fix = obstacle ? obstacle : advice_repair(examiner->scene, examiner->rules, file, NULL);
    finding.repairable = !obstacle && rules_allow_change(examiner->rules, examiner->scene, file);
    if (!inquiry_report(inquiry, finding) || !finding.repairable)
        return;
    struct diagnosis *diagnosis = examiner->diagnosis;
    struct remedy remedy = {.file = file,
                            .name = inquiry->link->name,
                            .supply = *supply,
                            .wrong_copy = loaded ? loaded->object : NULL,
                            .needs_rpath = needs_rpath,
                            .from_entry_point = inquiry->trial->start != START_ALONE};
    LIST_PUSH(&diagnosis->arena, &diagnosis->remedies, remedy);
}

struct object *inquiry_search(const struct inquiry *inquiry, const char *name)
{
    struct query query = process_query(&inquiry->trial->process, inquiry->link);
    query.name = name;
    return search_run(inquiry->examiner->loader, &query).found;
}

static struct object *other_major_in_scene(const struct inquiry *inquiry, const char *stem)
{
    struct examiner *examiner = inquiry->examiner;
    LIST_EACH (object, &examiner->scene->objects)
        if (library_name_extends((*object)->name, stem)
            && cuda_majors_clash(examiner->loader, inquiry->requester, *object))
            return *object;
    return NULL;
}

struct object *inquiry_other_major(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const char *stem = library_name_unversioned(examiner->arena, inquiry->link->name);
    struct strings names = catalog_names(
        examiner->catalog, arena_printf(examiner->arena, "%s.[0-9]*", stem), 0, examiner->arena);
    struct object *other = names.count ? other_major_in_scene(inquiry, stem) : NULL;
    if (other || !examiner->loader->host)
        return other;

    /* What the user has put on LD_LIBRARY_PATH says more than what the system happens to have. */
    struct query query = process_query(&inquiry->trial->process, inquiry->link);
    enum via best = VIA_DEFAULT;
    LIST_EACH (name, &names) {
        query.name = *name;
        struct answer answer = search_run(examiner->loader, &query);
        if (answer.found && (!other || answer.via < best)
            && cuda_majors_clash(examiner->loader, inquiry->requester, answer.found)) {
            other = answer.found;
            best = answer.via;
        }
    }
    return other;
}

void inquiry_report_other_major(const struct inquiry *inquiry, struct object *other,
                                enum severity severity)
{
    struct examiner *examiner = inquiry->examiner;
    unsigned wanted = cuda_major_of(examiner->loader, inquiry->requester);
    struct finding finding = {
        .code = CODE_WRONG_CUDA_MAJOR,
        .severity = severity,
        .cause = arena_printf(examiner->arena, "this build needs CUDA %u, and found CUDA %u",
                              wanted, cuda_major_of(examiner->loader, other)),
        .found = advice_place(examiner->scene, other),
        .fix = arena_printf(examiner->arena, "install it for CUDA %u, or use a build for CUDA %u",
                            wanted, cuda_major_of(examiner->loader, other))};
    if (advice_find_requirement(examiner->loader, inquiry->requester, inquiry->link->name, &finding)
        && other->package && !other->package->distribution->improvised)
        finding.caveat = "libraries whose name two majors share are overwritten; a build for the "
                         "CUDA that you have avoids that";
    inquiry_report(inquiry, finding);
}

static bool cuda_runtime_is_installed(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    LIST_EACH (row, &examiner->catalog->libraries) {
        if (!row->distribution
            || !(catalog_roles(examiner->catalog, row->name) & ROLE_CUDA_RUNTIME))
            continue;
        struct package *package = inquiry->requester->package;
        if (scene_named(examiner->scene, row->name).count
            || (examiner->scene->wheel
                    ? package_declares(examiner->scene, package, row->distribution)
                    : inquiry_search(inquiry, row->name) != NULL))
            return true;
    }
    return false;
}

enum severity inquiry_severity(const struct inquiry *inquiry, enum evidence evidence)
{
    const struct link *link = inquiry->link;
    if (link->opening && !link->opening->optional
        && catalog_roles(inquiry->examiner->catalog, link->name) & ROLE_CUDA_RUNTIME
        && cuda_runtime_is_installed(inquiry))
        return SEVERITY_ERROR;
    return trials_severity(&inquiry->examiner->diagnosis->trials, inquiry->trial, link, evidence);
}
