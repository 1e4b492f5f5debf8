#include "patcher/report/bundle_text.h"

#include <stdlib.h>

#include "patcher/base/path.h"

enum { MOST_COPIES = 8, MOST_NAMES = 6 };

const char *size_describe(uint64_t bytes, struct arena *arena)
{
    if (bytes < 1000)
        return arena_printf(arena, "%u bytes", (unsigned)bytes);
    if (bytes < 999500)
        return arena_printf(arena, "%.0f kB", (double)bytes / 1e3);
    return arena_printf(arena, "%.1f MB", (double)bytes / 1e6);
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return strcmp(a->file, b->file);
}

static void print_copies(const struct printer *printer, const struct outcome *outcome)
{
    struct arena *arena = printer->arena;
    struct {
        LIST_OF(struct change);
    } copies = {0};
    uint64_t total = 0;
    LIST_EACH (change, &outcome->changes) {
        if (change->kind == CHANGE_BUNDLED) {
            LIST_PUSH(arena, &copies, *change);
            total += change->size;
        }
    }
    if (copies.count == 0) {
        print_row(printer, "bundled", "nothing");
        return;
    }
    qsort(copies.items, copies.count, sizeof *copies.items, compare_largest_first);
    print_row(printer, "bundled",
              arena_printf(arena, "%zu %s, %s, in %s/", copies.count,
                           copies.count == 1 ? "library" : "libraries", size_describe(total, arena),
                           path_folder(arena, copies.items[0].file)));
    size_t shown = printer->verbosity == VERBOSITY_FULL ? copies.count
                                                        : MIN_OF(copies.count, (size_t)MOST_COPIES);
    for (size_t i = 0; i < shown; i++)
        print_row(printer, "",
                  arena_printf(arena, "%9s  %s", size_describe(copies.items[i].size, arena),
                               copies.items[i].old));
    if (shown < copies.count)
        print_row(printer, "",
                  arena_printf(arena, "and %zu smaller (-v lists them)", copies.count - shown));
}

static const char *reason_for(const struct left_out *row, struct arena *arena)
{
    static const char *const reasons[] = {
        [SUPPLY_TAG] = "the tag guarantees",
        [SUPPLY_DRIVER] = "the host's driver supplies",
        [SUPPLY_PYTHON] = "the interpreter stands in for",
        [SUPPLY_EXCLUDED] = "--exclude names",
        [SUPPLY_HOST] = "only the host can supply",
    };
    return row->distribution ? arena_printf(arena, "%s supplies", row->distribution)
                             : reasons[row->why];
}

static void print_left_out(const struct printer *printer, const struct bundle *bundle)
{
    struct arena *arena = printer->arena;
    struct strings reasons = {0};
    struct map names = {0};
    LIST_EACH (row, &bundle->left_out) {
        const char *reason = reason_for(row, arena);
        struct strings *list = map_ensure(arena, &names, reason, sizeof *list);
        strings_add_once(arena, &reasons, reason);
        LIST_PUSH(arena, list, row->name);
    }
    LIST_EACH (reason, &reasons)
        print_row(printer, reason == reasons.items ? "left out" : "",
                  arena_printf(arena, "%s %s", *reason,
                               printer_list(printer, map_get(&names, *reason), MOST_NAMES)));
}

static void print_files(const struct printer *printer, const struct outcome *outcome,
                        enum change_kind kind, const char *label)
{
    struct strings files = {0};
    LIST_EACH (change, &outcome->changes)
        if (change->kind == kind)
            LIST_PUSH(printer->arena, &files, change->file);
    if (files.count)
        print_row(printer, label, printer_list(printer, &files, kind == CHANGE_LICENCE ? 1 : 2));
}

void bundle_print(const struct printer *printer, const struct outcome *outcome)
{
    if (!outcome->bundle)
        return;
    print_copies(printer, outcome);
    print_left_out(printer, outcome->bundle);
    const char *tags =
        arena_printf(printer->arena, "%s, as before",
                     strings_join(printer->arena, &outcome->target->wheel.name.platforms, "."));
    LIST_EACH (change, &outcome->changes)
        tags = change->kind == CHANGE_TAG ? change->new : tags;
    print_files(printer, outcome, CHANGE_ADDED, "added");
    print_files(printer, outcome, CHANGE_LICENCE, "licences");
    print_files(printer, outcome, CHANGE_MOVED, "moved");
    print_files(printer, outcome, CHANGE_STRIPPED, "stripped");
    print_row(printer, "tag", tags);
}
