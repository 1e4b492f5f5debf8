/* What can be wrong with a wheel as a whole. */
#include <stdlib.h>

#include "patcher/base/text.h"
#include "patcher/diagnosis/advice.h"
#include "patcher/diagnosis/examiner.h"
#include "patcher/diagnosis/purelib.h"

static void report(struct examiner *examiner, struct finding finding)
{
    finding.target = examiner->scene->wheel;
    finding.severity = SEVERITY_WARNING;
    rules_report(examiner->rules, &examiner->diagnosis->findings, finding, examiner->arena);
}

static const char *repair_command(const struct examiner *examiner)
{
    const char *arguments = examiner->rules->arguments;
    return arena_printf(examiner->arena, "wheelfix %s",
                        arguments ? arguments
                                  : shell_quote(examiner->arena, examiner->scene->wheel->path));
}

static void check_purelib(struct examiner *examiner)
{
    enum purelib_verdict verdict = purelib_judge(examiner->loader);
    if (verdict == PURELIB_IS_RIGHT || examiner->scene->made_platlib
        || examiner->rules->keep_purelib)
        return;
    struct finding finding = {.code = CODE_PURELIB_BINARIES,
                              .cause = "holds shared libraries, but says Root-Is-Purelib: true",
                              .fix = repair_command(examiner),
                              .repairable = verdict == PURELIB_SHOULD_MOVE};
    if (verdict == PURELIB_TAG_IS_ANY)
        finding.fix = "give the wheel a Linux platform tag in place of `any`, then repair it";
    if (verdict == PURELIB_WOULD_BE_DIVIDED)
        finding.fix =
            "move the files of .data/purelib to the root, whose package they share, then repair it";
    LIST_PUSH(examiner->arena, &finding.files,
              arena_printf(examiner->arena, "%s/WHEEL", examiner->scene->wheel->wheel.dist_info));
    report(examiner, finding);
}

static unsigned long newest_glibc_minor(const struct object *object)
{
    unsigned long newest = 0;
    LIST_EACH (need, &object->binary->facts.version_needs) {
        const char *minor = text_after(need->version, "GLIBC_2.");
        if (minor && !need->weak)
            newest = MAX_OF(newest, strtoul(minor, NULL, 10));
    }
    return newest;
}

static void check_platform_tag(struct examiner *examiner)
{
    const struct scene *scene = examiner->scene;
    unsigned promised = scene->platform.glibc_minor;
    struct finding finding = {.code = CODE_PLATFORM_TAG,
                              .fix = "give the wheel the tag that `auditwheel show` names"};
    unsigned long newest = 0;
    LIST_EACH (object, &scene->objects) {
        unsigned long minor = newest_glibc_minor(*object);
        if (promised && minor > promised && scene_judges(scene, *object)
            && !object_is_foreign(examiner->loader, *object)) {
            LIST_PUSH(examiner->arena, &finding.files, (*object)->binary->name);
            newest = MAX_OF(newest, minor);
        }
    }
    finding.cause = arena_printf(
        examiner->arena, "needs glibc 2.%lu, but the wheel's tag promises 2.%u", newest, promised);
    if (newest)
        report(examiner, finding);
}

/* A repair writes the rows right, but cannot know that the files are, so the warning stays. */
static void check_record(struct examiner *examiner)
{
    const struct strings *stale = &examiner->scene->wheel->wheel.stale_rows;
    if (stale->count)
        report(examiner,
               (struct finding){.code = CODE_STALE_RECORD,
                                .files = *stale,
                                .cause =
                                    "the input's RECORD does not describe these files as they are",
                                .fix = "if you did not change them, get the wheel again; a repair "
                                       "lists them as they are"});
}

void examine_wheel(struct examiner *examiner)
{
    check_purelib(examiner);
    check_platform_tag(examiner);
    check_record(examiner);
}
