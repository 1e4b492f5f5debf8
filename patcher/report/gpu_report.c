#include "patcher/report/gpu_report.h"

void gpu_summary_print(const struct printer *printer, const struct gpu_summary *summary)
{
    if (!summary || printer->verbosity == VERBOSITY_QUIET)
        return;
    struct arena *arena = printer->arena;
    struct strings parts = {0};
    const struct strings *targets = summary->usual.count ? &summary->usual : &summary->built_for;
    if (targets->count)
        LIST_PUSH(arena, &parts,
                  arena_printf(arena, "code for %s", strings_join(arena, targets, " ")));
    if (summary->ranges.count)
        LIST_PUSH(arena, &parts,
                  arena_printf(arena, "runs on %s%s", strings_join(arena, &summary->ranges, ", "),
                               summary->runs_on_newer ? " and newer" : ""));
    const char *for_ptx =
        summary->ptx_driver ? arena_printf(arena, " (%u for the PTX)", summary->ptx_driver) : "";
    if (summary->oldest_driver)
        LIST_PUSH(arena, &parts,
                  arena_printf(arena, "needs NVIDIA driver %u or newer%s", summary->oldest_driver,
                               for_ptx));
    if (!parts.count)
        LIST_PUSH(arena, &parts, "its code could not be read");
    print_text(printer, TINT_NONE,
               arena_printf(arena, "GPU: %s", strings_join(arena, &parts, "; ")));
    print_end(printer);
}

/* The names are ASCII, so only memory can be lacking. */
static void append(json_t *array, const char *name)
{
    if (json_array_append_new(array, json_string(name)) != 0)
        memory_exhausted();
}

static json_t *number_or_null(unsigned number)
{
    return number ? json_integer(number) : json_null();
}

json_t *gpu_summary_json(const struct gpu_summary *summary)
{
    json_t *built_for = json_array();
    json_t *runs_on = json_array();
    LIST_EACH (name, &summary->built_for)
        append(built_for, *name);
    LIST_EACH (card, &summary->runs_on)
        append(runs_on, card->architecture);
    return json_pack(
        "{so so sb so so so}", "built_for", built_for, "runs_on", runs_on, "runs_on_newer",
        summary->runs_on_newer, "cuda", number_or_null(summary->cuda_major), "oldest_driver",
        number_or_null(summary->oldest_driver), "ptx_driver", number_or_null(summary->ptx_driver));
}
