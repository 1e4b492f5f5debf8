#include "patcher/report/text_report.h"

#include "patcher/report/findings_text.h"

/* A working environment should cost a glance, and a broken one a screen. */
enum { LINES_AT_A_GLANCE = 15, LINES_ON_A_SCREEN = 36, MOST_CHANGES = 6 };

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
        if (branch->opened)
            print_text(printer, TINT_NOTE, ", opened at run time");
        print_end(printer);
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
        print_row(printer, "alias", arena_printf(arena, "%s -> %s", change->file, change->new));
    else if (change->kind == CHANGE_PURELIB)
        print_row(printer, "WHEEL", "Root-Is-Purelib: false");
    else if (change->kind == CHANGE_EXECSTACK)
        print_row(printer, "stack", arena_printf(arena, "%s: not executable", change->file));
    else
        print_row(printer, "RECORD", change->new);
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
    LIST_EACH (change, &outcome->changes)
        LIST_PUSH(printer->arena, &files[change->kind == CHANGE_ALIAS], change->file);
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
    if (outcome->status != STATUS_UNCHANGED)
        return dry_run ? "would be repaired" : "repaired";
    return outcome_count(outcome, SEVERITY_ERROR) ? "no repair is possible" : "nothing to repair";
}

static void print_action(const struct printer *printer, const struct outcome *outcome,
                         enum command command, bool dry_run)
{
    print_text(printer, TINT_STRONG, arena_printf(printer->arena, "%s: ", outcome->target->path));
    bool acted = outcome->status != STATUS_UNCHANGED;
    print_text(printer, acted ? TINT_GOOD : TINT_NONE, verdict(outcome, command, dry_run));
    print_end(printer);
    if (outcome->output)
        print_row(printer, "output", outcome->output);
    if (command == COMMAND_UNDO) {
        print_undone(printer, outcome);
        return;
    }
    if (acted && outcome->changes.count == 0)
        print_row(printer, "archive", "written anew; no library changes");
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
        command == COMMAND_CHECK ? arena_printf(
            arena, "in %s", printer_count(printer, outcome->target->binaries.count, "ELF file"))
                                 : "left";
    print_text(printer, TINT_STRONG, arena_printf(arena, "%s: ", outcome->target->path));
    size_t repairable = 0;
    LIST_EACH (finding, &outcome->findings)
        repairable += command == COMMAND_CHECK && (*finding)->repairable;
    if (repairable)
        where = arena_printf(arena, "%s; a repair cures %zu", where, repairable);
    print_text(printer, TINT_NONE,
               arena_printf(arena, "%s %s%s", strings_join(arena, &parts, ", "), where,
                            shortened ? " (-v tells more)" : ""));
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
    if (command != COMMAND_CHECK && !quiet)
        print_action(printer, outcome, command, dry_run);

    size_t lines = LINES_ON_A_SCREEN;
    if (!errors && outcome->target->type != TARGET_WHEEL)
        lines = MAX_OF(LINES_AT_A_GLANCE / MAX_OF(installed_count, (size_t)1), (size_t)5) - 1;
    bool shortened = findings_print_open(printer, &outcome->findings, lines);
    bool has_news = command == COMMAND_CHECK || outcome_count(outcome, SEVERITY_WARNING)
                 || (outcome->status != STATUS_UNCHANGED && outcome_count(outcome, SEVERITY_NOTE));
    if (errors || (has_news && !quiet))
        print_totals(printer, outcome, command, shortened);
}

/* A wheel's findings name only its members. */
static void print_heading(const struct printer *printer, const struct outcome *outcome)
{
    if (outcome->target->type != TARGET_WHEEL || outcome->status == STATUS_FAILED
        || outcome->findings.count == 0 || printer->verbosity == VERBOSITY_QUIET)
        return;
    print_text(printer, TINT_STRONG, arena_printf(printer->arena, "%s:", outcome->target->path));
    print_end(printer);
}

void report_as_text(const struct printer *printer, const struct outcomes *outcomes,
                    enum command command, bool dry_run)
{
    struct outcomes blocks = outcomes_by_environment(outcomes, printer->arena);
    size_t installed_count = 0;
    LIST_EACH (block, &blocks)
        installed_count += block->target->type != TARGET_WHEEL;
    LIST_EACH (block, &blocks) {
        if (command == COMMAND_CHECK && blocks.count > 1)
            print_heading(printer, block);
        print_outcome(printer, block, command, dry_run, installed_count);
    }
}
