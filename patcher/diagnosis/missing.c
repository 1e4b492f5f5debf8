/* Why a name leads to nothing that can be loaded. The first cause that fits is reported. */
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/diagnosis/advice.h"
#include "patcher/diagnosis/examiner.h"
#include "patcher/inventory/classify.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/promises.h"

static bool is_optional(const struct link *link)
{
    return link->requester->optional || (link->opening && link->opening->optional);
}

static void report_note(const struct inquiry *inquiry, enum finding_code code, const char *cause)
{
    inquiry_report(inquiry, (struct finding){.code = code, .cause = cause});
}

static const char *why_unloadable(const struct object *object, struct arena *arena)
{
    if (object->origin == ORIGIN_OBSTACLE)
        return "the first file of that name is not an ELF file";
    if (object->binary->damage)
        return arena_printf(arena, "the first file of that name is damaged: %s",
                            object->binary->damage);
    if (object->binary->facts.kind == OBJECT_LIBRARY)
        return "the first file of that name is for another operating system";
    return "the first file of that name is not a shared library";
}

static bool has_lost_prefix_files(const struct package *package)
{
    LIST_EACH (gone, &package->distribution->gone)
        if (text_starts(*gone, "../"))
            return true;
    return false;
}

static const char *reinstall_command(const struct inquiry *inquiry, const struct package *package)
{
    struct examiner *examiner = inquiry->examiner;
    const char *version = package->distribution->metadata.version;
    if (examiner->scene->wheel)
        return "build the wheel again: the file was lost on the way";
    if (package->distribution->improvised)
        return "install these files again";
    const char *requirement =
        version ? arena_printf(examiner->arena, "%s==%s", package->name, version) : package->name;
    const struct target *target = package->distribution->target;
    if (!target->prefix && !is_site_folder_name(path_name(target->root)))
        return arena_printf(examiner->arena,
                            has_lost_prefix_files(package)
                                ? "install %s into an environment: --target drops its libraries"
                                : "install %s into this folder again",
                            requirement);
    return arena_printf(examiner->arena, "%s --force-reinstall --no-deps %s",
                        advice_pip(examiner->scene, inquiry->requester),
                        shell_quote(examiner->arena, requirement));
}

static bool explain_wrong_file(const struct inquiry *inquiry, struct object *file)
{
    if (!file)
        return false;
    struct examiner *examiner = inquiry->examiner;
    const struct object_facts *facts = &file->binary->facts;
    struct finding finding = {.code = CODE_UNLOADABLE_FILE,
                              .severity = inquiry_severity(inquiry, file->origin == ORIGIN_HOST
                                                                        ? EVIDENCE_NONE
                                                                        : EVIDENCE_PROVIDER),
                              .cause = why_unloadable(file, examiner->arena),
                              .found = advice_place(examiner->scene, file),
                              .fix = "replace that file with the real library, or remove it"};
    if (file->binary->damage && file->package && !examiner->scene->wheel
        && inquiry->requester->package)
        finding.fix = reinstall_command(inquiry, file->package);
    const struct architecture *ours = &inquiry->requester->binary->facts.architecture;
    if (facts->kind == OBJECT_LIBRARY && !architecture_compatible(&facts->architecture, ours)) {
        const char *wanted = architecture_name(ours, examiner->arena);
        finding.code = CODE_WRONG_ARCHITECTURE;
        finding.cause =
            arena_printf(examiner->arena, "found only for %s, and needed for %s",
                         architecture_name(&facts->architecture, examiner->arena), wanted);
        finding.fix = arena_printf(examiner->arena, "install its %s build", wanted);
    }
    inquiry_report(inquiry, finding);
    return true;
}

static bool explain_expected(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const char *name = inquiry->link->name;
    if (catalog_roles(examiner->catalog, name) & ROLE_DRIVER) {
        inquiry_report(
            inquiry,
            (struct finding){.code = CODE_NO_DRIVER,
                             .cause = examiner->scene->wheel ? "comes with the host's NVIDIA driver"
                                                             : "no NVIDIA driver is installed",
                             .fix = "install the driver to use a GPU; no wheel holds it"});
        return true;
    }
    if (!trials_loaded_first(&examiner->diagnosis->trials, inquiry->trial, name))
        return false;
    report_note(inquiry, CODE_LOADED_FIRST, "another module loads it first");
    return true;
}

static const char *why_off_path(const struct inquiry *inquiry, const struct object *provider)
{
    if (provider->binary->path)
        return "installed, but no search path leads to it";
    return provider->package == inquiry->requester->package
             ? "in the wheel, but no search path leads to it"
             : "another wheel installs it, but no search path leads there";
}

static bool explain_supplied(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    struct supply supply = supply_find(examiner->loader, inquiry->requester, inquiry->link->name);
    const struct catalog_library *promise =
        supply.providers.count ? supply.providers.items[0]->promise : NULL;
    if (!supply.kind
        || (promise && is_optional(inquiry->link)
            && !package_declares(examiner->scene, inquiry->requester->package,
                                 promise->distribution)))
        return false;

    struct finding finding = {.severity = inquiry_severity(inquiry, EVIDENCE_PROVIDER),
                              .found = advice_places(examiner->scene, &supply.providers)};
    if (supply.kind == SUPPLY_AMBIGUOUS) {
        finding.code = CODE_AMBIGUOUS_PROVIDER;
        finding.cause = "no search path leads to it, and several libraries could be meant";
        finding.fix = "choose one with --add-path or --alias";
        inquiry_report(inquiry, finding);
        return true;
    }
    finding.code = supply.kind == SUPPLY_ALIAS ? CODE_OTHER_NAME : CODE_OFF_PATH;
    finding.cause = supply.kind == SUPPLY_ALIAS ? "exists only under another name"
                                                : why_off_path(inquiry, supply.providers.items[0]);
    if (supply.host_name) {
        finding.severity = SEVERITY_WARNING;
        finding.found = arena_printf(examiner->arena, "the driver installs %s", supply.host_name);
    }
    inquiry_report_curable(inquiry, finding, &supply, false);
    return true;
}

static const struct package *package_that_lost_it(const struct inquiry *inquiry)
{
    if (!inquiry->requester->package)
        return NULL;
    LIST_EACH (package, scene_related(inquiry->examiner->scene, inquiry->requester->package)) {
        LIST_EACH (gone, &(*package)->distribution->gone) {
            if (text_equal(path_name(*gone), inquiry->link->name))
                return *package;
        }
    }
    return NULL;
}

static bool explain_deleted(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const struct package *package = package_that_lost_it(inquiry);
    const char *cause = package
                          ? arena_printf(examiner->arena,
                                         "gone, although the RECORD of %s lists it", package->name)
                          : "a bundled library, by its name, but it is not there";
    if (!package && library_name_is_hashed(inquiry->link->name))
        package = inquiry->requester->package;
    if (!package)
        return false;
    inquiry_report(inquiry,
                   (struct finding){.code = CODE_DELETED_FILE,
                                    .severity = inquiry_severity(inquiry, EVIDENCE_WAS_THERE),
                                    .cause = cause,
                                    .fix = reinstall_command(inquiry, package)});
    return true;
}

/* The requirements of the requester's distribution, at any depth, that nothing in the scene meets.
 */
static struct strings absent_requirements(const struct inquiry *inquiry)
{
    struct scene *scene = inquiry->examiner->scene;
    struct package *package = inquiry->requester->package;
    struct strings absent = {0};
    if (package)
        LIST_EACH (related, scene_related(scene, package))
            LIST_EACH (wanted, &(*related)->distribution->metadata.requirements)
                if (!wanted->extra && !wanted->never_on_linux && !strstr(wanted->marker, "python_")
                    && !scene_find_package(scene, package, wanted->name))
                    strings_add_once(scene->arena, &absent, wanted->name);
    return absent;
}

static bool explain_by_catalog(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    struct finding finding = {.code = CODE_NOT_INSTALLED, .cause = "not installed"};
    bool has_wheel = advice_find_requirement(examiner->loader, inquiry->requester,
                                             inquiry->link->name, &finding);
    enum evidence evidence = EVIDENCE_NONE;
    if (has_wheel) {
        struct strings absent = absent_requirements(inquiry);
        const char *name = arena_substring(examiner->arena, finding.requirement,
                                           strcspn(finding.requirement, "<>=!~"));
        evidence = strings_contain(&absent, name) ? EVIDENCE_PROVIDER : EVIDENCE_NONE;
    }
    finding.severity = inquiry_severity(inquiry, evidence);
    struct object *other = inquiry_other_major(inquiry);
    /* That the system has another release is beside the point when a requirement is missing. */
    if (other && (other->package || !evidence))
        inquiry_report_other_major(inquiry, other, finding.severity);
    else if (has_wheel)
        inquiry_report(inquiry, finding);
    return other || has_wheel;
}

static void report_unexplained(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    struct scene *scene = examiner->scene;
    struct finding finding = {.code = CODE_MISSING_LIBRARY,
                              .severity = inquiry_severity(inquiry, EVIDENCE_NONE),
                              .cause = "not found",
                              .fix = "install the system package that holds it"};
    if (finding.severity != SEVERITY_ERROR)
        finding.fix = "if you use that file, install the system package that holds the library";
    struct objects unrelated = scene_named(scene, inquiry->link->name);
    struct strings absent = absent_requirements(inquiry);
    if (scene->wheel) {
        finding.cause = "neither in the wheel nor guaranteed by its platform tag";
        finding.fix = "bundle it, name its wheel with --with, or --exclude it if hosts provide it";
    } else if (absent.count && finding.severity == SEVERITY_ERROR) {
        finding.fix = arena_printf(examiner->arena, "%s, or the missing requirements: %s %s",
                                   finding.fix, advice_pip(scene, inquiry->requester),
                                   strings_join(examiner->arena, &absent, " "));
    }
    if (unrelated.count) {
        finding.cause = "found only where nothing says that it is the one meant";
        finding.found = advice_places(scene, &unrelated);
        finding.fix = "if it is the right library, lead there with --add-path";
    }
    inquiry_report(inquiry, finding);
}

static bool explain_alternative(const struct inquiry *inquiry)
{
    struct link other = *inquiry->link;
    struct inquiry about_other = *inquiry;
    about_other.link = &other;
    for (size_t i = 1; other.opening && i < other.opening->names.count; i++) {
        other.name = other.opening->names.items[i];
        if (explain_supplied(&about_other))
            return true;
    }
    return false;
}

void examine_missing(const struct inquiry *inquiry)
{
    const struct link *link = inquiry->link;
    if (explain_wrong_file(inquiry, link->answer.found) || explain_expected(inquiry)
        || explain_supplied(inquiry) || explain_alternative(inquiry))
        return;
    if (link->opening && link->opening->optional)
        report_note(inquiry, CODE_OPTIONAL_LIBRARY, "optional, and nothing provides it");
    else if (!explain_deleted(inquiry) && !explain_wrong_file(inquiry, link->answer.foreign)
             && !explain_by_catalog(inquiry))
        report_unexplained(inquiry);
}
