#include "patcher/finding/finding.h"

#include <assert.h>

#include "patcher/base/text.h"

enum finding_code finding_code(const struct finding *finding)
{
#define KIND_CODE(name, code, rule) CODE_##code,
    static const enum finding_code codes[] = {FINDING_KINDS(KIND_CODE)};
    return codes[finding->kind];
}

const char *finding_code_word(enum finding_code code)
{
#define CODE_WORD(name, word) word,
    static const char *const words[] = {FINDING_CODES(CODE_WORD)};
    return words[code];
}

const char *reach_word(enum reach reach)
{
    static const char *const words[] = {NULL, "unreached", "optional", "required"};
    return words[reach];
}

const char *cause_word(enum cause cause)
{
    static const char *const words[] = {NULL, "unverified", "absent", "broken"};
    return words[cause];
}

enum rule finding_kind_rule(enum finding_kind kind)
{
#define KIND_RULE(name, code, rule) RULE_##rule,
    static const enum rule rules[] = {FINDING_KINDS(KIND_RULE)};
    return rules[kind];
}

enum severity severity_of_kind(enum finding_kind kind)
{
    enum rule rule = finding_kind_rule(kind);
    assert(rule <= RULE_ERROR);
    return rule == RULE_NOTE    ? SEVERITY_NOTE
         : rule == RULE_WARNING ? SEVERITY_WARNING
                                : SEVERITY_ERROR;
}

void finding_add_file(struct finding *finding, const struct file *file, struct arena *arena)
{
    const char *name = file->listed_name;
    if (file->owner && file->target != finding->target)
        name = file->disk_path ? file->disk_path
                               : arena_printf(arena, "%s/%s", file->target->path, name);
    LIST_PUSH(arena, &finding->subjects, (struct subject){file, name});
}

void finding_add_names(struct finding *finding, const struct strings *names, struct arena *arena)
{
    LIST_EACH (name, names)
        LIST_PUSH(arena, &finding->subjects, (struct subject){NULL, *name});
}

const char *finding_detail(const struct finding *finding, const char *name, struct arena *arena)
{
#define GIVE_TEXT(detail)                                                                          \
    if (text_equal(name, #detail))                                                                 \
        return finding->detail;
#define GIVE_NUMBER(detail)                                                                        \
    if (text_equal(name, #detail))                                                                 \
        return arena_printf(arena, "%u", finding->detail);
    FINDING_DETAILS(GIVE_TEXT, GIVE_NUMBER)
    return NULL;
}

static const char *cause_of(const struct finding *finding, struct arena *arena)
{
#define TEXT_FORMAT(detail) "\n%s"
#define NUMBER_FORMAT(detail) "\n%u"
#define TEXT_VALUE(detail) , finding->detail ? finding->detail : ""
#define NUMBER_VALUE(detail) , finding->detail
    return arena_printf(arena, "%d" FINDING_DETAILS(TEXT_FORMAT, NUMBER_FORMAT),
                        finding->kind FINDING_DETAILS(TEXT_VALUE, NUMBER_VALUE));
}

static const char *key_of(const struct finding *finding, struct arena *arena)
{
    const char *what = finding->library ? finding->library : cause_of(finding, arena);
    const struct fix *fix = &finding->fix;
    if (fix->kind == FIX_INSTALL || fix->kind == FIX_CHANGE_RELEASE)
        what = arena_printf(arena, "%s\n%s", what, fix->name);
    else if (fix->kind == FIX_MATCH_RELEASE)
        what = arena_printf(arena, "%s\n%p", what, (const void *)fix->file->owner);
    else if (fix->kind == FIX_REINSTALL || fix->kind == FIX_REINSTALL_BUILD)
        what = arena_printf(arena, "%s\n%p", what, (const void *)fix->distribution);
    /* Each package gets its own import named. */
    if (finding->import && finding->cause != CAUSE_BROKEN && finding->severity != SEVERITY_NOTE
        && finding->world->host)
        what = arena_printf(arena, "%s\n%p", what, (const void *)finding->root->owner);
    return arena_printf(arena, "%p %d %d %d %s", (const void *)finding->target,
                        finding_code(finding), finding->fixed, finding->severity == SEVERITY_NOTE,
                        what);
}

static struct finding *find_merged(const struct findings *findings, const struct finding *finding)
{
    struct arena scratch = {0};
    struct finding *found = map_get(&findings->by_key, key_of(finding, &scratch));
    arena_release(&scratch);
    return found;
}

const struct finding *findings_find(const struct findings *findings, const struct finding *finding)
{
    return find_merged(findings, finding);
}

static struct id subject_id(const struct finding *merged, const char *name)
{
    return (struct id){text_hash(name), (uintptr_t)merged};
}

bool findings_list_subject(const struct findings *findings, const struct finding *merged,
                           const char *name)
{
    return id_map_get(&findings->listed_subjects, subject_id(merged, name)) != NULL;
}

void findings_add(struct findings *findings, const struct finding *finding, struct arena *arena)
{
    struct finding *merged = find_merged(findings, finding);
    bool is_new = !merged;
    if (is_new) {
        merged = ARENA_NEW(arena, struct finding);
        LIST_PUSH(arena, findings, merged);
        map_put(arena, &findings->by_key, key_of(finding, arena), merged);
    }
    struct subjects subjects = merged->subjects;
    LIST_EACH (subject, &finding->subjects)
        if (id_map_add(arena, &findings->listed_subjects, subject_id(merged, subject->name)))
            LIST_PUSH(arena, &subjects, *subject);
    if (is_new || finding->severity > merged->severity
        || (finding->severity == merged->severity && finding->reach > merged->reach))
        *merged = *finding;
    merged->subjects = subjects;
}

void findings_revise(struct findings *findings, size_t index, struct finding revised,
                     struct arena *arena)
{
    struct finding *copy = ARENA_NEW(arena, struct finding);
    *copy = revised;
    copy->subjects = findings->items[index]->subjects;
    findings->items[index] = copy;
    map_put(arena, &findings->by_key, key_of(copy, arena), copy);
    LIST_EACH (subject, &copy->subjects)
        id_map_add(arena, &findings->listed_subjects, subject_id(copy, subject->name));
}

void findings_add_all(struct findings *findings, const struct findings *others, struct arena *arena)
{
    LIST_EACH (finding, others)
        findings_add(findings, *finding, arena);
}

static const char *claim_of(const struct finding *finding, const struct subject *subject,
                            struct arena *arena)
{
    return arena_printf(arena, "%p %d %s\n%s", (const void *)finding->target, finding_code(finding),
                        finding->library, subject->name);
}

void findings_drop_repeats(struct findings *findings, struct arena *arena)
{
    struct map claims = {0};
    LIST_EACH (finding, findings)
        if ((*finding)->library && (*finding)->import && (*finding)->severity != SEVERITY_NOTE)
            LIST_EACH (subject, &(*finding)->subjects)
                map_add(arena, &claims, claim_of(*finding, subject, arena));
    size_t kept = 0;
    LIST_EACH (item, findings) {
        const struct finding *finding = *item;
        bool is_repeat = finding->library && !finding->import && finding->reach == REACH_UNREACHED
                      && finding->severity == SEVERITY_WARNING;
        LIST_EACH (subject, &finding->subjects)
            is_repeat = is_repeat && map_get(&claims, claim_of(finding, subject, arena));
        if (!is_repeat)
            findings->items[kept++] = finding;
    }
    findings->count = kept;
}

void findings_sort(struct findings *findings, struct arena *arena)
{
    struct findings sorted = {.by_key = findings->by_key,
                              .listed_subjects = findings->listed_subjects};
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        for (int code = 0; code < CODE_COUNT; code++)
            LIST_EACH (finding, findings)
                if ((int)(*finding)->severity == severity && (int)finding_code(*finding) == code)
                    LIST_PUSH(arena, &sorted, *finding);
    *findings = sorted;
}
