#include "patcher/diagnosis/finding.h"

const char *finding_code_word(enum finding_code code)
{
#define FINDING_WORD(name, word) word,
    static const char *const words[] = {FINDING_CODES(FINDING_WORD)};
    return words[code];
}

const char *severity_word(enum severity severity)
{
    static const char *const words[] = {"note", "warning", "error"};
    return words[severity];
}

static const char *key_of(const struct finding *finding, struct arena *arena)
{
    return arena_printf(arena, "%p %d %d %d %s", (const void *)finding->target, finding->code,
                        finding->fixed, finding->severity == SEVERITY_NOTE,
                        finding->library ? finding->library : finding->cause);
}

struct finding *findings_find(const struct findings *findings, const struct finding *finding)
{
    struct arena scratch = {0};
    struct finding *found = map_get(&findings->by_key, key_of(finding, &scratch));
    arena_release(&scratch);
    return found;
}

void findings_add(struct findings *findings, const struct finding *finding, struct arena *arena)
{
    struct finding *merged = findings_find(findings, finding);
    bool is_new = !merged;
    if (is_new) {
        merged = ARENA_NEW(arena, struct finding);
        LIST_PUSH(arena, findings, merged);
        map_put(arena, &findings->by_key, key_of(finding, arena), merged);
    }
    struct strings files = merged->files;
    struct strings owners = merged->owners;
    LIST_EACH (file, &finding->files) {
        if (is_new)
            LIST_PUSH(arena, &files, *file);
        else
            strings_add_once(arena, &files, *file);
    }
    LIST_EACH (owner, &finding->owners)
        strings_add_once(arena, &owners, *owner);
    if (is_new || finding->severity > merged->severity)
        *merged = *finding;
    merged->files = files;
    merged->owners = owners;
}

void findings_sort(struct findings *findings, struct arena *arena)
{
    struct findings sorted = {.by_key = findings->by_key};
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        for (int code = 0; code < CODE_COUNT; code++)
            LIST_EACH (finding, findings)
                if ((int)(*finding)->severity == severity && (int)(*finding)->code == code)
                    LIST_PUSH(arena, &sorted, *finding);
    *findings = sorted;
}
