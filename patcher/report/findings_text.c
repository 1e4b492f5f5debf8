#include "patcher/report/findings_text.h"

#include "patcher/base/text.h"

enum { MOST_LIBRARIES = 12, MOST_PLACES = 2 };

struct group {
    const struct finding *first;
    struct strings libraries, files, places, owners;
    struct strings graver; /* the libraries that are as severe as the first */
};

struct groups {
    LIST_OF(struct group);
};

typedef bool kinship(const struct finding *a, const struct finding *b);

static bool share_cause(const struct finding *a, const struct finding *b)
{
    return a->code == b->code && text_equal(a->cause, b->cause);
}

static const char *first_owner(const struct finding *finding)
{
    return finding->owners.count ? finding->owners.items[0] : NULL;
}

static bool share_cause_and_fix(const struct finding *a, const struct finding *b)
{
    /* A warning joins an error when one command cures both. */
    bool is_one_cure = a->code != CODE_MISSING_LIBRARY
                    || (a->severity == b->severity && text_equal(first_owner(a), first_owner(b)));
    return share_cause(a, b) && text_equal(a->fix, b->fix) && is_one_cure
        && (a->severity == SEVERITY_NOTE) == (b->severity == SEVERITY_NOTE);
}

static bool share_code(const struct finding *a, const struct finding *b)
{
    return a->code == b->code && a->severity == b->severity;
}

static void add_each_once(struct arena *arena, struct strings *to, const struct strings *from)
{
    bool was_empty = to->count == 0;
    LIST_EACH (item, from)
        if (was_empty || !strings_contain(to, *item))
            LIST_PUSH(arena, to, *item);
}

static void join(struct groups *groups, const struct group *newcomer, kinship *related,
                 struct arena *arena)
{
    size_t at = 0;
    while (at < groups->count && !related(groups->items[at].first, newcomer->first))
        at++;
    if (at == groups->count)
        LIST_PUSH(arena, groups, (struct group){.first = newcomer->first});
    struct group *group = &groups->items[at];
    add_each_once(arena, &group->libraries, &newcomer->libraries);
    if (newcomer->first->severity == group->first->severity)
        add_each_once(arena, &group->graver, &newcomer->libraries);
    add_each_once(arena, &group->files, &newcomer->files);
    add_each_once(arena, &group->places, &newcomer->places);
    add_each_once(arena, &group->owners, &newcomer->owners);
}

static struct groups group_findings(const struct findings *findings, bool fixed, kinship *related,
                                    struct arena *arena)
{
    struct groups groups = {0};
    LIST_EACH (item, findings) {
        struct finding *finding = *item;
        struct group alone = {.first = finding,
                              .libraries = {&finding->library, finding->library != NULL, 1},
                              .files = finding->files,
                              .places = {&finding->found, finding->found != NULL, 1},
                              .owners = finding->owners};
        if (finding->fixed == fixed)
            join(&groups, &alone, related, arena);
    }
    return groups;
}

static void print_headline(const struct printer *printer, const struct finding *finding,
                           const char *subject, const char *aside)
{
    static const enum tint tints[] = {TINT_NOTE, TINT_WARNING, TINT_ERROR};
    struct arena *arena = printer->arena;
    print_text(printer, tints[finding->severity],
               arena_printf(arena, "%s: ", severity_word(finding->severity)));
    if (subject)
        print_text(printer, TINT_STRONG, arena_printf(arena, "%s: ", subject));
    print_text(
        printer, TINT_NONE,
        arena_printf(arena, "%s%s [%s]", finding->cause, aside, finding_code_word(finding->code)));
    print_end(printer);
}

static size_t lines_in_full(const struct group *group)
{
    return 1U + (group->graver.count > 1) + (group->libraries.count > group->graver.count)
         + (group->first->caveat != NULL) + (group->files.count > 0)
         + MIN_OF(group->places.count, (size_t)MOST_PLACES) + (group->first->fix != NULL);
}

static void print_in_full(const struct printer *printer, const struct group *group)
{
    static const char *const relations[] = {"in", "needed by", "opened by"};
    const struct finding *first = group->first;
    print_headline(printer, first, first->library, "");
    if (group->graver.count > 1) {
        struct strings others = {group->graver.items + 1, group->graver.count - 1, 0};
        print_row(printer, "likewise", printer_list(printer, &others, MOST_LIBRARIES));
    }
    struct strings lesser = strings_without(printer->arena, &group->libraries, &group->graver);
    if (lesser.count)
        print_row(printer, "warnings",
                  arena_printf(printer->arena, "the same for %s",
                               printer_list(printer, &lesser, MOST_LIBRARIES)));
    if (group->files.count)
        print_row(printer, relations[first->relation], printer_list(printer, &group->files, 2));
    for (size_t i = 0; i < group->places.count; i++)
        if (i < MOST_PLACES || printer->verbosity == VERBOSITY_FULL)
            print_row(printer, i ? "" : "found", group->places.items[i]);
    if (first->fix)
        print_row(printer, "fix", first->fix);
    if (first->caveat)
        print_row(printer, "beware", first->caveat);
}

static void print_in_brief(const struct printer *printer, const struct group *group)
{
    const char *aside = "";
    if (group->files.count == 1)
        aside = arena_printf(printer->arena, " (%s)", group->files.items[0]);
    else if (group->files.count)
        aside = arena_printf(printer->arena, " (%zu files%s%s)", group->files.count,
                             group->owners.count ? " of " : "",
                             printer_list(printer, &group->owners, 3));
    else if (group->first->fix)
        aside = arena_printf(printer->arena, "; %s", group->first->fix);
    print_headline(printer, group->first,
                   group->libraries.count ? printer_list(printer, &group->libraries, 2) : NULL,
                   aside);
}

static struct groups condense(const struct groups *groups, size_t from, struct arena *arena)
{
    struct groups brief = {0};
    for (size_t i = from; i < groups->count; i++)
        join(&brief, &groups->items[i], share_code, arena);
    return brief;
}

/* At most one line for each code will follow, and notes give way to a warning in full. */
static size_t lines_to_reserve(const struct groups *groups, size_t from)
{
    bool seen[CODE_COUNT] = {false};
    size_t lines = 0;
    for (size_t i = from; i < groups->count; i++) {
        const struct finding *first = groups->items[i].first;
        lines += first->severity != SEVERITY_NOTE && !seen[first->code];
        seen[first->code] = true;
    }
    return lines;
}

bool findings_print_open(const struct printer *printer, const struct findings *findings,
                         size_t lines)
{
    struct groups groups = group_findings(findings, false, share_cause_and_fix, printer->arena);
    size_t used = 0;
    size_t next = 0;
    for (; next < groups.count; next++) {
        const struct group *group = &groups.items[next];
        enum severity severity = group->first->severity;
        bool fits = severity == SEVERITY_WARNING && printer->verbosity == VERBOSITY_NORMAL
                 && used + lines_in_full(group) + lines_to_reserve(&groups, next + 1) <= lines;
        bool fails =
            severity == SEVERITY_ERROR || (printer->strict && severity == SEVERITY_WARNING);
        if (!fails && printer->verbosity != VERBOSITY_FULL && !fits)
            break;
        print_in_full(printer, group);
        used += lines_in_full(group);
    }
    struct groups brief = condense(&groups, next, printer->arena);
    LIST_EACH (group, &brief)
        if (printer->verbosity == VERBOSITY_NORMAL && used++ < lines)
            print_in_brief(printer, group);
    return next < groups.count;
}

void findings_print_fixed(const struct printer *printer, const struct findings *findings,
                          const char *label)
{
    struct groups groups = group_findings(findings, true, share_cause, printer->arena);
    LIST_EACH (group, &groups) {
        const char *cause = group->first->cause;
        const struct strings *subjects = group->libraries.count ? &group->libraries : &group->files;
        if (subjects->count)
            cause =
                arena_printf(printer->arena, "%s: %s", printer_list(printer, subjects, 3), cause);
        print_row(printer, label, cause);
    }
}
