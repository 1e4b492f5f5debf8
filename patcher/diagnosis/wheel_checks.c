/* What can be wrong with a wheel as a whole. */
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
    return arena_printf(examiner->arena, "wheelfix %s",
                        shell_quote(examiner->arena, examiner->scene->wheel->path));
}

static void check_purelib(struct examiner *examiner)
{
    enum purelib_verdict verdict = purelib_judge(examiner->loader);
    if (verdict == PURELIB_IS_RIGHT || examiner->scene->made_platlib
        || examiner->rules->keep_purelib)
        return;
    struct finding finding = {.code = CODE_PURELIB_BINARIES,
                              .cause = "holds shared libraries, but says Root-Is-Purelib: true",
                              .fix = repair_command(examiner)};
    if (verdict == PURELIB_TAG_IS_ANY)
        finding.fix = "give the wheel a Linux platform tag in place of `any`, then repair it";
    if (verdict == PURELIB_WOULD_BE_DIVIDED)
        finding.fix =
            "move the files of .data/purelib to the root, whose package they share, then repair it";
    LIST_PUSH(examiner->arena, &finding.files,
              arena_printf(examiner->arena, "%s/WHEEL", examiner->scene->wheel->wheel.dist_info));
    report(examiner, finding);
}

void examine_wheel(struct examiner *examiner)
{
    const struct wheel *wheel = &examiner->scene->wheel->wheel;
    check_purelib(examiner);
    if (wheel->stale_rows.count && !examiner->scene->record_renewed)
        report(examiner,
               (struct finding){.code = CODE_STALE_RECORD,
                                .files = wheel->stale_rows,
                                .cause = "RECORD does not describe these files as they are",
                                .fix = repair_command(examiner)});
}
