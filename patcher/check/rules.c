#include "patcher/check/rules.h"

#include <fnmatch.h>

#include "patcher/base/path.h"
#include "patcher/check/severity.h"

bool pattern_matches_file(const char *pattern, const char *file)
{
    return fnmatch(pattern, file, 0) == 0 || fnmatch(pattern, path_name(file), 0) == 0;
}

static bool is_ignored(const struct rules *rules, enum finding_code code, const char *file)
{
    LIST_EACH (ignored, &rules->ignored)
        if (ignored->code == code
            && (!ignored->files || (file && pattern_matches_file(ignored->files, file))))
            return true;
    return false;
}

bool rules_admit(const struct rules *rules, struct findings *findings, struct finding finding,
                 struct arena *arena)
{
    enum finding_code code = finding_code(&finding);
    struct subjects kept = {0};
    LIST_EACH (subject, &finding.subjects)
        if (!is_ignored(rules, code, subject->name))
            LIST_PUSH(arena, &kept, *subject);
    if (is_ignored(rules, code, finding.library) || (finding.subjects.count && !kept.count))
        return false;
    finding.subjects = kept;
    findings_add(findings, &finding, arena);
    return true;
}

void rules_report(const struct rules *rules, struct findings *findings, struct finding finding,
                  struct arena *arena)
{
    finding.severity = severity_of_kind(finding.kind);
    rules_admit(rules, findings, finding, arena);
}
