#include "patcher/settings/settings.h"

#include <fnmatch.h>

#include "patcher/base/path.h"

bool pattern_matches_file(const char *pattern, const char *file)
{
    return fnmatch(pattern, file, 0) == 0 || fnmatch(pattern, path_name(file), 0) == 0;
}

static bool is_ignored(const struct settings *settings, enum finding_code code, const char *file)
{
    bool matches = false;
    LIST_EACH (ignored, &settings->ignored)
        if (ignored->code == code
            && (!ignored->files || (file && pattern_matches_file(ignored->files, file))))
            matches = ignored->has_matched = true;
    return matches;
}

bool settings_admit(const struct settings *settings, struct findings *findings,
                    struct finding finding, struct arena *arena)
{
    enum finding_code code = finding_code(&finding);
    struct subjects kept = {0};
    LIST_EACH (subject, &finding.subjects)
        if (!is_ignored(settings, code, subject->name))
            LIST_PUSH(arena, &kept, *subject);
    if (is_ignored(settings, code, finding.library) || (finding.subjects.count && !kept.count))
        return false;
    finding.subjects = kept;
    findings_add(findings, &finding, arena);
    return true;
}

void settings_report(const struct settings *settings, struct findings *findings,
                     struct finding finding, struct arena *arena)
{
    finding.severity = severity_of_kind(finding.kind);
    settings_admit(settings, findings, finding, arena);
}

void settings_report_idle(const struct settings *settings, const struct target *target,
                          struct findings *findings, struct arena *arena)
{
    LIST_EACH (ignored, &settings->ignored) {
        const char *code = finding_code_word(ignored->code);
        if (!ignored->has_matched)
            settings_report(settings, findings,
                            (struct finding){.kind = FINDING_OPTION_MATCHES_NO_FINDING,
                                             .target = target,
                                             .option = ignored->files ? arena_printf(
                                                           arena, "%s:%s", code, ignored->files)
                                                                      : code},
                            arena);
    }
}
