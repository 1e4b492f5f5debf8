#include "patcher/report/findings_text.h"

#include "patcher/base/text.h"
#include "patcher/report/message.h"

enum { MOST_LIBRARIES = 12, MOST_PLACES = 2, MOST_IMPORTS = 3, MOST_OFFERED = 12 };

/* Strings in the order of first adding. */
struct string_set {
    struct strings list;
    struct map members;
};

struct group {
    const struct message *first;
    struct string_set libraries, files, places, owners, imports, doubtful;
    struct string_set graver; /* the libraries that are as severe as the first */
    const char *fix;          /* without the commands that another group prints */
};

struct groups {
    LIST_OF(struct group *);
    struct map by_key;
};

/* Equal for the messages that are told together. */
typedef const char *group_key(const struct message *message, struct arena *arena);

static const char *cause_key(const struct message *message, struct arena *arena)
{
    return arena_printf(arena, "%d %s", finding_code(message->finding), message->words.cause);
}

static const char *cause_and_fix_key(const struct message *message, struct arena *arena)
{
    const struct finding *finding = message->finding;
    const char *key =
        arena_printf(arena, "%s\n%s", cause_key(message, arena), message->fix ? message->fix : "");
    /* A warning joins an error when one command cures both. */
    if (finding_code(finding) != CODE_MISSING_LIBRARY)
        return arena_printf(arena, "%d %s", finding->severity == SEVERITY_NOTE, key);
    return arena_printf(arena, "%d %s\n%s", finding->severity, key,
                        message->owners.count ? message->owners.items[0] : "");
}

static const char *package_key(const struct message *message, struct arena *arena)
{
    const struct finding *finding = message->finding;
    return arena_printf(arena, "%d %d %s", finding_code(finding), finding->severity,
                        finding->severity != SEVERITY_NOTE && message->owners.count
                            ? message->owners.items[0]
                            : "");
}

static const char *code_key(const struct message *message, struct arena *arena)
{
    return arena_printf(arena, "%d %d", finding_code(message->finding), message->finding->severity);
}

static void add_each_once(struct arena *arena, struct string_set *to, const struct string_set *from)
{
    LIST_EACH (item, &from->list)
        if (*item && map_add(arena, &to->members, *item))
            LIST_PUSH(arena, &to->list, *item);
}

static void join(struct groups *groups, const struct group *newcomer, group_key *key,
                 struct arena *arena)
{
    struct group *group =
        map_ensure(arena, &groups->by_key, key(newcomer->first, arena), sizeof *group);
    if (!group->first) {
        group->first = newcomer->first;
        LIST_PUSH(arena, groups, group);
    }
    add_each_once(arena, &group->libraries, &newcomer->libraries);
    if (newcomer->first->finding->severity == group->first->finding->severity)
        add_each_once(arena, &group->graver, &newcomer->libraries);
    add_each_once(arena, &group->files, &newcomer->files);
    add_each_once(arena, &group->places, &newcomer->places);
    add_each_once(arena, &group->owners, &newcomer->owners);
    add_each_once(arena, &group->imports, &newcomer->imports);
    add_each_once(arena, &group->doubtful, &newcomer->doubtful);
}

static bool replaces_what_fails(const struct finding *finding)
{
    enum fix_kind kind = finding->fix.kind;
    return finding->severity == SEVERITY_ERROR
        && (kind == FIX_REINSTALL || kind == FIX_REINSTALL_BUILD || kind == FIX_CHANGE_RELEASE
            || kind == FIX_MATCH_RELEASE || finding->kind == FINDING_FRAMEWORK_WITHOUT_STACK);
}

enum { TURN_COUNT = 6 };

/* Other errors often follow from a wrong release, and replacing it would take back a repair. Among
 * warnings, what any user of a package meets comes before a module that few import. */
static int turn_of(const struct finding *finding)
{
    if (finding->severity == SEVERITY_ERROR)
        return !replaces_what_fails(finding);
    if (finding->severity == SEVERITY_NOTE)
        return TURN_COUNT - 1;
    return finding->reach == REACH_REQUIRED                     ? 2
         : finding->reach == REACH_OPTIONAL && !finding->import ? 3
                                                                : 4;
}

static struct groups group_findings(const struct printer *printer, const struct findings *findings,
                                    bool fixed, group_key *key)
{
    struct messages messages = messages_of(findings, printer->arguments, printer->arena);
    struct groups groups = {0};
    for (int turn = 0; turn < TURN_COUNT; turn++)
        LIST_EACH (message, &messages) {
            const char *library = message->finding->library;
            const char *import = message->finding->import;
            struct group alone = {.first = message,
                                  .libraries.list = {&library, 1, 1},
                                  .files.list = message->files,
                                  .places.list = {&message->words.found, 1, 1},
                                  .owners.list = message->owners,
                                  .imports.list = {&import, 1, 1},
                                  .doubtful.list = {&message->doubtful_import, 1, 1}};
            if (message->finding->fixed == fixed && turn_of(message->finding) == turn)
                join(&groups, &alone, key, printer->arena);
        }
    return groups;
}

static void print_headline(const struct printer *printer, const struct message *message,
                           const char *subject, const char *aside)
{
    static const enum tint tints[] = {TINT_NOTE, TINT_WARNING, TINT_ERROR};
    struct arena *arena = printer->arena;
    print_text(printer, tints[message->finding->severity],
               arena_printf(arena, "%s: ", severity_word(message->finding->severity)));
    if (subject)
        print_text(printer, TINT_STRONG, arena_printf(arena, "%s: ", subject));
    print_text(printer, TINT_NONE,
               arena_printf(arena, "%s%s [%s]", message->words.cause, aside,
                            finding_code_word(finding_code(message->finding))));
    print_end(printer);
}

static size_t lines_in_full(const struct group *group)
{
    return 1U + (group->graver.list.count > 1)
         + (group->libraries.list.count > group->graver.list.count)
         + (group->first->words.caveat != NULL) + (group->files.list.count > 0)
         + MIN_OF(group->places.list.count, (size_t)MOST_PLACES) + (group->first->fix != NULL)
         + (group->first->words.reason != NULL) + (group->first->finding->reach != REACH_NONE);
}

/* Such as "import a, import b". */
static const char *imports_of(const struct printer *printer, const struct group *group)
{
    struct strings statements = {0};
    LIST_EACH (name, &group->imports.list)
        LIST_PUSH(printer->arena, &statements, arena_printf(printer->arena, "import %s", *name));
    return printer_list(printer, &statements, MOST_IMPORTS);
}

static const char *reach_of(const struct printer *printer, const struct group *group)
{
    const struct finding *finding = group->first->finding;
    return arena_printf(printer->arena, "%s, %s%s%s", reach_word(finding->reach),
                        cause_word(finding->cause), group->imports.list.count ? ": " : "",
                        imports_of(printer, group));
}

/* What a program said keeps its lines. */
static void print_found(const struct printer *printer, const char *label, const char *text,
                        bool is_quote)
{
    struct strings lines =
        is_quote ? strings_split(printer->arena, text, '\n') : (struct strings){&text, 1, 1};
    LIST_EACH (line, &lines)
        if (**line)
            print_row(printer, line == lines.items ? label : "", *line);
}

static void print_in_full(const struct printer *printer, const struct group *group)
{
    static const char *const relations[] = {"in", "needed by", "opened by"};
    const struct message *first = group->first;
    print_headline(printer, first, first->finding->library, "");
    if (group->graver.list.count > 1) {
        struct strings others = {group->graver.list.items + 1, group->graver.list.count - 1, 0};
        print_row(printer, "likewise", printer_list(printer, &others, MOST_LIBRARIES));
    }
    struct strings lesser =
        strings_without(printer->arena, &group->libraries.list, &group->graver.list);
    if (lesser.count)
        print_row(printer, "warnings",
                  arena_printf(printer->arena, "the same for %s",
                               printer_list(printer, &lesser, MOST_LIBRARIES)));
    if (group->files.list.count)
        print_row(printer, relations[first->finding->relation],
                  printer_list(printer, &group->files.list, 2));
    for (size_t i = 0; i < group->places.list.count; i++)
        if (i < MOST_PLACES || printer->verbosity == VERBOSITY_FULL)
            print_found(printer,
                        i                       ? ""
                        : first->finding->quote ? "said"
                                                : "found",
                        group->places.list.items[i], first->finding->quote != NULL);
    if (first->finding->reach)
        print_row(printer, "reach", reach_of(printer, group));
    if (first->words.reason)
        print_row(printer, "why", first->words.reason);
    if (group->fix)
        print_row(printer, "fix", group->fix);
    if (first->words.caveat)
        print_row(printer, "beware", first->words.caveat);
}

static void print_in_brief(const struct printer *printer, const struct group *group)
{
    const char *aside = "";
    if (group->imports.list.count && group->first->finding->severity != SEVERITY_NOTE)
        aside = arena_printf(printer->arena, " (%s)", reach_of(printer, group));
    else if (group->files.list.count == 1)
        aside = arena_printf(printer->arena, " (%s)", group->files.list.items[0]);
    else if (group->files.list.count)
        aside = arena_printf(printer->arena, " (%zu files%s%s)", group->files.list.count,
                             group->owners.list.count ? " of " : "",
                             printer_list(printer, &group->owners.list, 3));
    else if (group->first->fix)
        aside = arena_printf(printer->arena, "; %s", group->first->fix);
    print_headline(printer, group->first,
                   group->libraries.list.count ? printer_list(printer, &group->libraries.list, 2)
                                               : NULL,
                   aside);
}

static struct groups condense(const struct groups *groups, size_t from, group_key *key,
                              struct arena *arena)
{
    struct groups brief = {0};
    for (size_t i = from; i < groups->count; i++)
        join(&brief, groups->items[i], key, arena);
    return brief;
}

/* For each group, how many lines the warnings from it on take in brief. Notes give way to them. */
static size_t *lines_in_brief(const struct groups *groups, struct arena *arena)
{
    size_t *lines = arena_alloc(arena, groups->count + 1, sizeof *lines);
    struct map seen = {0};
    for (size_t i = groups->count; i--;) {
        const struct message *first = groups->items[i]->first;
        lines[i] = lines[i + 1]
                 + (first->finding->severity != SEVERITY_NOTE
                    && map_add(arena, &seen, package_key(first, arena)));
    }
    return lines;
}

/* The first import of each warning, and with -v of each note, that only a run can settle. */
static struct strings doubtful_imports(const struct printer *printer, const struct groups *groups)
{
    struct strings names = {0};
    struct map seen = {0};
    LIST_EACH (group, groups)
        for (size_t i = 0; i < (*group)->doubtful.list.count; i++)
            if ((printer->verbosity == VERBOSITY_FULL
                 || (i == 0 && (*group)->first->finding->severity == SEVERITY_WARNING))
                && map_add(printer->arena, &seen, (*group)->doubtful.list.items[i]))
                LIST_PUSH(printer->arena, &names, (*group)->doubtful.list.items[i]);
    if (printer->verbosity != VERBOSITY_FULL)
        names.count = MIN_OF(names.count, (size_t)MOST_OFFERED);
    return printer->verbosity == VERBOSITY_QUIET && !printer->strict ? (struct strings){0} : names;
}

/* Decides which group prints each command. */
struct schedule {
    struct map printers;          /* from a command's line to that group */
    const struct group *repairer; /* the last that repairs a wheel with options */
};

/* A command belongs to the first group that has it, but a repair moves down after each install
 * that needs it. */
static void schedule_group(struct schedule *schedule, const struct group *group,
                           struct arena *arena)
{
    bool installs = false;
    LIST_EACH (command, &group->first->words.commands) {
        const char *line = command_line(command, arena);
        bool is_new = !map_get(&schedule->printers, line);
        if (command->purpose == PURPOSE_INSTALL) {
            installs |= is_new;
            if (is_new)
                map_put(arena, &schedule->printers, line, group);
        } else if (installs || is_new) {
            /* A plain repair of a wheel would take back what the options did. */
            bool is_covered = !installs && command->purpose == PURPOSE_REPAIR && schedule->repairer;
            map_put(arena, &schedule->printers, line, is_covered ? schedule->repairer : group);
        }
        if (command->purpose == PURPOSE_REPAIR_WITH_OPTIONS && group->first->finding->world->wheel)
            schedule->repairer = group;
    }
}

/* Each command is printed once, so that from top to bottom they are in the order to run them. */
static void share_out_commands(const struct groups *groups, size_t count, struct arena *arena)
{
    struct schedule schedule = {0};
    struct id_map passed = {0};
    for (size_t i = 0; i < count; i++)
        schedule_group(&schedule, groups->items[i], arena);
    for (size_t i = 0; i < count; i++) {
        struct group *group = groups->items[i];
        const struct wording *words = &group->first->words;
        struct shell_commands own = {0};
        const struct group *other = NULL;
        LIST_EACH (command, &words->commands) {
            const struct group *printer = map_get(&schedule.printers, command_line(command, arena));
            if (printer == group)
                LIST_PUSH(arena, &own, *command);
            else
                other = other ? other : printer;
        }
        group->fix = commands_line(words->fix, &own, arena);
        if (other && own.count == 0)
            group->fix = id_map_get(&passed, ID(other))
                           ? "the command above cures this too"
                           : "the wheelfix command below cures this too";
        id_map_add(arena, &passed, ID(group));
    }
}

bool findings_print_open(const struct printer *printer, const struct findings *findings,
                         size_t lines)
{
    struct groups groups = group_findings(printer, findings, false, cause_and_fix_key);
    struct strings doubtful = doubtful_imports(printer, &groups);
    const size_t *brief_lines = lines_in_brief(&groups, printer->arena);
    size_t used = doubtful.count > 0;
    size_t next = 0;
    for (; next < groups.count; next++) {
        const struct group *group = groups.items[next];
        enum severity severity = group->first->finding->severity;
        bool fits = severity == SEVERITY_WARNING && printer->verbosity == VERBOSITY_NORMAL
                 && used + lines_in_full(group) + brief_lines[next + 1] <= lines;
        bool fails =
            severity == SEVERITY_ERROR || (printer->strict && severity == SEVERITY_WARNING);
        if (!fails && printer->verbosity != VERBOSITY_FULL && !fits)
            break;
        used += lines_in_full(group);
    }
    share_out_commands(&groups, next, printer->arena);
    for (size_t i = 0; i < next; i++)
        print_in_full(printer, groups.items[i]);
    struct groups brief = condense(
        &groups, next, used + brief_lines[next] <= lines ? package_key : code_key, printer->arena);
    LIST_EACH (group, &brief)
        if (printer->verbosity == VERBOSITY_NORMAL && used++ < lines)
            print_in_brief(printer, *group);
    if (doubtful.count) {
        struct shell_command command =
            import_command(&doubtful, printer->arguments, printer->arena);
        print_text(printer, TINT_NONE,
                   arena_printf(printer->arena, "to run these imports and see: %s",
                                command_line(&command, printer->arena)));
        print_end(printer);
    }
    return next < groups.count;
}

void findings_print_fixed(const struct printer *printer, const struct findings *findings,
                          const char *label)
{
    struct groups groups = group_findings(printer, findings, true, cause_key);
    LIST_EACH (item, &groups) {
        const struct group *group = *item;
        const char *cause = group->first->words.cause;
        const struct strings *subjects =
            group->libraries.list.count ? &group->libraries.list : &group->files.list;
        if (subjects->count)
            cause =
                arena_printf(printer->arena, "%s: %s", printer_list(printer, subjects, 3), cause);
        print_row(printer, label, cause);
    }
}
