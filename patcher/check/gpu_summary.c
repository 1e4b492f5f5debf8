#include "patcher/check/gpu_summary.h"

#include <elf.h>

#include "patcher/check/gpu_usage.h"
#include "patcher/gpu/machine.h"

enum { SHORTEST_RANGE = 3, FUTURE_CAPABILITY = 990 };

static unsigned lower(unsigned a, unsigned b)
{
    return a && b ? MIN_OF(a, b) : MAX_OF(a, b);
}

/* Every required import has to work. Without one, the files may be builds to choose from. */
static unsigned cuda_major_of(const struct gpu_table *table, const struct gpu_usage *usage)
{
    unsigned required = 0;
    unsigned oldest = 0;
    LIST_EACH (use, &usage->uses) {
        required = use->is_required ? MAX_OF(required, use->major) : required;
        oldest = lower(oldest, use->major);
    }
    for (size_t i = 0; !usage->uses.count && i < usage->packages.count; i++)
        LIST_EACH (member, usage->packages.items[i])
            oldest = lower(oldest, gpu_code_cuda_major(table, member->code));
    return required ? required : oldest;
}

/* The last `length` cards follow each other in the catalog. */
static void end_range(struct gpu_summary *summary, size_t length, struct arena *arena)
{
    const struct gpu_card *cards = summary->runs_on.items;
    size_t end = summary->runs_on.count;
    if (length >= SHORTEST_RANGE)
        LIST_PUSH(arena, &summary->ranges,
                  arena_printf(arena, "%s to %s", cards[end - length].architecture,
                               cards[end - 1].architecture));
    for (size_t i = end - length; length < SHORTEST_RANGE && i < end; i++)
        LIST_PUSH(arena, &summary->ranges, cards[i].architecture);
}

static void add_nvidia_cards(struct gpu_summary *summary, const struct gpu_table *table,
                             const struct gpu_package *package, struct arena *arena)
{
    bool is_for_arm = package->items[0].file->facts.architecture.machine == EM_AARCH64;
    unsigned least = 0;
    unsigned most = 0;
    size_t length = 0;
    LIST_EACH (row, &table->cards) {
        struct gpu_card card = gpu_card_of_capability(row->capability, arena);
        bool runs = (is_for_arm || !row->is_jetson)
                 && row->capability >= cuda_oldest_capability(table, summary->cuda_major)
                 && gpu_package_fit(table, package, &card, 0) == FIT_RUNS;
        if (!runs || row->is_jetson) {
            end_range(summary, length, arena);
            length = 0;
        }
        if (!runs)
            continue;
        LIST_PUSH(arena, &summary->runs_on, card);
        length++;
        unsigned branch = gpu_package_oldest_driver(table, package, &card);
        /* For PTX that is newer than the table, all that is known is a bound. */
        branch = branch ? branch : driver_first_beyond(table);
        least = lower(least, branch);
        most = MAX_OF(most, branch);
    }
    end_range(summary, length, arena);
    /* The table's first branch is what any cubin gets, and says nothing. */
    if (least > table->drivers.items[0].branch)
        summary->oldest_driver = MAX_OF(summary->oldest_driver, least);
    if (most > MAX_OF(summary->oldest_driver, table->drivers.items[0].branch))
        summary->ptx_driver = most;
    struct gpu_card future = gpu_card_of_capability(FUTURE_CAPABILITY, arena);
    summary->runs_on_newer = gpu_package_fit(table, package, &future, 0) == FIT_RUNS;
}

static void add_amd_cards(struct gpu_summary *summary, const struct gpu_table *table,
                          const struct gpu_package *package, struct arena *arena)
{
    struct strings names = {0};
    LIST_EACH (name, &summary->built_for)
        strings_add_once(arena, &names, arena_substring(arena, *name, strcspn(*name, ":")));
    LIST_EACH (row, &table->generics)
        LIST_EACH (processor, &row->processors)
            strings_add_once(arena, &names, *processor);
    LIST_EACH (name, &names) {
        struct gpu_card card;
        if (gpu_card_parse(&card, *name, arena) && card.vendor == GPU_AMD
            && gpu_package_fit(table, package, &card, 0) == FIT_RUNS) {
            LIST_PUSH(arena, &summary->runs_on, card);
            LIST_PUSH(arena, &summary->ranges, card.architecture);
        }
    }
}

const struct gpu_summary *gpu_summary_of(struct check *check)
{
    struct gpu_usage usage = gpu_usage_of(check, true);
    if (!usage.packages.count && !usage.uses.count)
        return NULL;
    struct arena *arena = check->model->arena;
    const struct gpu_table *table = machine_table(check->model);
    struct gpu_summary *summary = ARENA_NEW(arena, struct gpu_summary);
    summary->cuda_major = cuda_major_of(table, &usage);
    if (summary->cuda_major)
        summary->oldest_driver = driver_oldest_for_cuda(table, summary->cuda_major);
    if (usage.packages.count) {
        const struct gpu_package *package = usage.packages.items[0];
        summary->built_for = gpu_target_names(package, false, arena);
        summary->usual = gpu_target_names(package, true, arena);
        add_nvidia_cards(summary, table, package, arena);
        add_amd_cards(summary, table, package, arena);
    }
    return summary;
}
