#include "patcher/settings/settings.h"

#include <fnmatch.h>

#include "patcher/base/path.h"

bool pattern_matches_file(const char *pattern, const char *file)
{
    return fnmatch(pattern, file, 0) == 0 || fnmatch(pattern, path_name(file), 0) == 0;
}

static bool is_ignored(const struct settings *settings, enum finding_code code, const char *file)
{
    LIST_EACH (ignored, &settings->ignored)
        if (ignored->code == code
            && (!ignored->files || (file && pattern_matches_file(ignored->files, file))))
            return true;
    return false;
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
