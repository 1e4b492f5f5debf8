#include "patcher/report/text_report.h"

#include "patcher/base/text.h"
#include "patcher/report/bundle_text.h"
#include "patcher/report/findings_text.h"
#include "patcher/report/gpu_report.h"
#include "patcher/report/message.h"

/* A working environment should cost a glance, and a broken one a screen. */
enum { LINES_AT_A_GLANCE = 12, LINES_ON_A_SCREEN = 36, MOST_CHANGES = 6 };

static void print_searched(const struct printer *printer, const struct branch *branch)
{
    static const char *const outcomes[] = {
        [PLACE_LACKS_IT] = "not there",
        [PLACE_IS_ABSENT] = "skipped: it does not exist",
        [PLACE_HAS_FOREIGN] = "skipped: that copy is for another machine",
        [PLACE_IS_HIDDEN] = "skipped: a file that has a RUNPATH inherits no RPATH",
        [PLACE_IS_NOT_INHERITED] = "skipped: a RUNPATH serves only its own file",
    };
    LIST_EACH (place, &branch->searched) {
        fprintf(printer->stream, "%*s", (int)branch->depth * 2 + 4, "");
        print_text(printer, TINT_NOTE,
                   arena_printf(printer->arena, "%s (%s%s%s): %s", place->folder,
                                via_word(place->via), place->path_owner ? " of " : "",
                                place->path_owner ? place->path_owner->name : "",
                                outcomes[place->outcome]));
        print_end(printer);
    }
}

static void print_tree(const struct printer *printer, const struct outcome *outcome)
{
    LIST_EACH (branch, &outcome->tree) {
        fprintf(printer->stream, "%*s", (int)branch->depth * 2, "");
        print_text(printer, branch->depth ? TINT_NONE : TINT_STRONG, branch->name);
        if (branch->path)
            print_text(
                printer, TINT_NONE,
                arena_printf(printer->arena, " => %s (%s)", branch->path, via_word(branch->via)));
        else if (branch->depth)
            print_text(printer, TINT_ERROR, " => not found");
        if (branch->kind == DEPENDENCY_DLOPEN)
            print_text(printer, TINT_NOTE, ", opened at run time");
        print_end(printer);
        if (printer->verbosity == VERBOSITY_FULL)
            print_searched(printer, branch);
    }
}

static const char *tag_name(enum path_tag tag)
{
    return tag == PATH_TAG_RPATH ? "RPATH" : "RUNPATH";
}

static void print_entries(const struct printer *printer, const char *sign,
                          const struct strings *entries)
{
    LIST_EACH (entry, entries)
        print_row(printer, "",
                  arena_printf(printer->arena, "  %s %s", sign, **entry ? *entry : "''"));
}

static void print_path_change(const struct printer *printer, const struct change *change)
{
    struct arena *arena = printer->arena;
    bool in_full = printer->verbosity == VERBOSITY_FULL;
    const char *text = change->file;
    if (change->old_tag && change->new_tag && change->old_tag != change->new_tag)
        text = arena_printf(arena, "%s (was %s)", text, tag_name(change->old_tag));
    if (change->added.count && !in_full)
        text = arena_printf(arena, "%s + %s", text, printer_list(printer, &change->added, 1));
    if (change->dropped.count && !in_full)
        text = arena_printf(arena, "%s - '%s'", text, strings_join(arena, &change->dropped, ":"));
    print_row(printer, tag_name(change->new_tag ? change->new_tag : change->old_tag), text);
    if (in_full) {
        print_entries(printer, "+", &change->added);
        print_entries(printer, "-", &change->dropped);
    }
}

static void print_other_change(const struct printer *printer, const struct change *change)
{
    struct arena *arena = printer->arena;
    if (change->kind == CHANGE_ALIAS)
        print_row(printer, "alias",
                  arena_printf(arena, text_equal(change->new, "removed") ? "%s: %s" : "%s -> %s",
                               change->file, change->new));
    else if (change->kind == CHANGE_NEEDED && !change->old)
        print_row(printer, "NEEDED", arena_printf(arena, "%s + %s", change->file, change->new));
    else if (change->kind == CHANGE_PURELIB)
        print_row(printer, "WHEEL", "Root-Is-Purelib: false");
    else if (change->kind == CHANGE_EXECSTACK)
        print_row(printer, "stack", arena_printf(arena, "%s: not executable", change->file));
    else if (change->kind == CHANGE_RECORD)
        print_row(printer, "RECORD", change->new);
    else if (change->kind == CHANGE_REQUIREMENT)
        print_row(printer, "requires", change->new);
}

static void print_changes(const struct printer *printer, const struct outcome *outcome, bool all)
{
    size_t counts[PATH_TAG_RUNPATH + 1] = {0};
    LIST_EACH (change, &outcome->changes)
        if (change->kind == CHANGE_SEARCH_PATH
            && (++counts[change->new_tag] <= MOST_CHANGES || all))
            print_path_change(printer, change);
    for (int tag = PATH_TAG_NONE; !all && tag <= PATH_TAG_RUNPATH; tag++)
        if (counts[tag] > MOST_CHANGES)
            print_row(printer, tag ? tag_name((enum path_tag)tag) : "",
                      arena_printf(printer->arena, "and %zu more (-v lists them)",
                                   counts[tag] - MOST_CHANGES));
    LIST_EACH (change, &outcome->changes)
        if (change->kind != CHANGE_SEARCH_PATH)
            print_other_change(printer, change);
}

static void print_undone(const struct printer *printer, const struct outcome *outcome)
{
    struct strings files[2] = {{0}};
    struct map listed = {0};
    LIST_EACH (change, &outcome->changes)
        if (map_add(printer->arena, &listed, change->file))
            LIST_PUSH(printer->arena, &files[text_equal(change->new, "removed")], change->file);
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        if (files[i].count)
            print_row(printer, i ? "remove" : "restore", printer_list(printer, &files[i], 3));
}

static const char *verdict(const struct outcome *outcome, enum command command, bool dry_run)
{
    if (command == COMMAND_UNDO && outcome->status == STATUS_UNCHANGED)
        return "nothing to undo";
    if (command == COMMAND_UNDO)
        return dry_run ? "would be restored" : "restored";
    if (outcome->status == STATUS_WITHHELD)
        return dry_run ? "not ready for release, so nothing would be written"
                       : "not ready for release, so nothing was written";
    if (outcome->status != STATUS_UNCHANGED)
        return dry_run ? "would be repaired" : "repaired";
    return outcome_count(outcome, SEVERITY_ERROR) ? "not repaired" : "nothing to repair";
}

static void print_action(const struct printer *printer, const struct outcome *outcome,
                         enum command command, bool dry_run)
{
    print_text(printer, TINT_STRONG, arena_printf(printer->arena, "%s: ", outcome->target->path));
    bool is_withheld = outcome->status == STATUS_WITHHELD;
    bool acted = outcome->status != STATUS_UNCHANGED && !is_withheld;
    print_text(printer, acted ? TINT_GOOD : TINT_NONE, verdict(outcome, command, dry_run));
    print_end(printer);
    if (is_withheld && printer->verbosity != VERBOSITY_FULL)
        return;
    dry_run |= is_withheld;
    if (outcome->output)
        print_row(printer, "output", outcome->output);
    if (command == COMMAND_UNDO) {
        print_undone(printer, outcome);
        return;
    }
    if (acted && outcome->changes.count == 0)
        print_row(printer, "archive",
                  dry_run ? "would be written anew; no library changes"
                          : "written anew; no library changes");
    bundle_print(printer, outcome);
    findings_print_fixed(printer, &outcome->findings, dry_run ? "would fix" : "fixed");
    print_changes(printer, outcome, dry_run || printer->verbosity == VERBOSITY_FULL);
}

static void print_totals(const struct printer *printer, const struct outcome *outcome,
                         enum command command, bool shortened)
{
    struct arena *arena = printer->arena;
    struct strings parts = {0};
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        size_t count = outcome_count(outcome, (enum severity)severity);
        if (count)
            LIST_PUSH(arena, &parts,
                      printer_count(printer, count, severity_word((enum severity)severity)));
        else if (severity == SEVERITY_ERROR)
            LIST_PUSH(arena, &parts, "no errors");
    }
    const char *where =
        command == COMMAND_CHECK && outcome->observations.count && printer->imports_only
                && !outcome->bundle
            ? "in what was imported"
        : command == COMMAND_CHECK
            ? arena_printf(arena, "in %s", printer_count(printer, outcome->file_count, "ELF file"))
            : "left";
    print_text(printer, TINT_STRONG, arena_printf(arena, "%s: ", outcome->target->path));
    size_t repairable = 0;
    LIST_EACH (finding, &outcome->findings)
        repairable += command == COMMAND_CHECK && (*finding)->repairable && !outcome->bundle;
    if (repairable)
        where = arena_printf(arena, "%s; a repair cures %zu", where, repairable);
    print_text(printer, TINT_NONE,
               arena_printf(arena, "%s %s%s", strings_join(arena, &parts, ", "), where,
                            shortened ? " (-v tells more)" : ""));
    print_end(printer);
}

/* The first line, unless that has only the exception's name. Then the last one follows that. */
static const char *in_one_line(const char *message, struct arena *arena)
{
    const char *last = strrchr(message, '\n');
    const char *rest = message + strcspn(message, ":\n");
    if (last && !strchr(".\n", rest[strspn(rest, ": ")]))
        return arena_printf(arena, "%.*s ...", (int)strcspn(message, "\n"), message);
    return last ? arena_printf(arena, "%.*s: ... %s", (int)strcspn(message, ":\n"), message,
                               last + strspn(last, "\n "))
                : message;
}

/* From the name of an import to its first error. */
static struct map errors_by_import(const struct outcome *outcome, struct arena *arena)
{
    struct map errors = {0};
    LIST_EACH (item, &outcome->findings)
        if ((*item)->was_run && (*item)->import && (*item)->severity == SEVERITY_ERROR
            && !(*item)->fixed && !map_get(&errors, (*item)->import))
            map_put(arena, &errors, (*item)->import, *item);
    return errors;
}

/* One line for each import that fails, and one for all that work. */
static void print_imports(const struct printer *printer, const struct outcome *outcome)
{
    struct arena *arena = printer->arena;
    struct strings working = {0};
    struct map errors = errors_by_import(outcome, arena);
    LIST_EACH (observation, &outcome->observations) {
        LIST_EACH (import, &(*observation)->imports) {
            const struct finding *error = map_get(&errors, import->name);
            bool works = import->status == IMPORT_OK;
            if (works && !error) {
                LIST_PUSH(arena, &working, import->name);
                continue;
            }
            print_text(printer, TINT_ERROR,
                       arena_printf(arena, "import %s %s", import->name,
                                    works ? "goes on without some of its native code" : "fails"));
            if (!works && !(error && text_equal(error->quote, import->message)))
                print_text(printer, TINT_NONE,
                           arena_printf(arena, ": %s", in_one_line(import->message, arena)));
            print_end(printer);
        }
    }
    if (!working.count || printer->verbosity == VERBOSITY_QUIET)
        return;
    print_text(printer, TINT_GOOD,
               working.count == 1 ? arena_printf(arena, "import %s works", working.items[0])
                                  : arena_printf(arena, "%zu imports work: %s", working.count,
                                                 printer_list(printer, &working, 5)));
    print_end(printer);
}

static void print_outcome(const struct printer *printer, const struct outcome *outcome,
                          enum command command, bool dry_run, size_t installed_count)
{
    /* Its findings would advise the very repair that has just failed. */
    if (outcome->status == STATUS_FAILED)
        return;
    bool quiet = printer->verbosity == VERBOSITY_QUIET;
    size_t errors = outcome_count(outcome, SEVERITY_ERROR);
    print_tree(printer, outcome);
    if (((command != COMMAND_CHECK || outcome->bundle) && !quiet)
        || outcome->status == STATUS_WITHHELD)
        print_action(printer, outcome, command, dry_run);

    print_imports(printer, outcome);
    size_t lines = LINES_ON_A_SCREEN;
    if (!errors && outcome->target->type != TARGET_WHEEL)
        lines = MAX_OF(LINES_AT_A_GLANCE / MAX_OF(installed_count, (size_t)1), (size_t)4) - 1;
    bool shortened =
        findings_print_open(printer, &outcome->findings, lines - (outcome->observations.count > 0));
    bool has_news = command == COMMAND_CHECK || outcome_count(outcome, SEVERITY_WARNING)
                 || (outcome->status != STATUS_UNCHANGED && outcome_count(outcome, SEVERITY_NOTE));
    if (outcome->best_tag && !outcome->bundle && !quiet) {
        print_text(printer, TINT_NONE,
                   arena_printf(printer->arena, "best tag: %s", outcome->best_tag));
        print_end(printer);
    }
    gpu_summary_print(printer, outcome->gpu);
    if (errors || (has_news && !quiet))
        print_totals(printer, outcome, command, shortened);
}

/* Findings name files from their target, so among several targets each needs a heading. */
static void print_heading(const struct printer *printer, const struct outcome *outcome)
{
    bool has_rows = outcome->target->type == TARGET_WHEEL
                      ? outcome->findings.count > 0
                      : outcome_count(outcome, SEVERITY_ERROR) > 0;
    if (!has_rows || outcome->status == STATUS_FAILED || printer->verbosity == VERBOSITY_QUIET)
        return;
    print_text(printer, TINT_STRONG, arena_printf(printer->arena, "%s:", outcome->target->path));
    print_end(printer);
}

/* A project folder with nothing to tell of but its `.venv`, which has a block of its own. */
static bool is_bare_project(const struct outcome *block)
{
    return block->target->venv && !block->file_count && !block->findings.count
        && block->status == STATUS_UNCHANGED;
}

void report_as_text(const struct printer *printer, const struct outcomes *outcomes,
                    enum command command, bool dry_run)
{
    struct outcomes blocks = outcomes_by_environment(outcomes, printer->arena);
    size_t shown_count = 0, installed_count = 0;
    LIST_EACH (block, &blocks) {
        shown_count += !is_bare_project(block);
        installed_count += block->target->type != TARGET_WHEEL && !is_bare_project(block);
    }
    LIST_EACH (block, &blocks) {
        if (is_bare_project(block))
            continue;
        if (command == COMMAND_CHECK && shown_count > 1)
            print_heading(printer, block);
        print_outcome(printer, block, command, dry_run, installed_count);
    }
}
