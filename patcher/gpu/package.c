#include "patcher/gpu/package.h"

#include <stdlib.h>

#include "patcher/base/map.h"

static void settle_for(struct gpu_package *package, enum gpu_vendor vendor)
{
    size_t all = 0;
    size_t required = 0;
    LIST_EACH (member, package) {
        size_t count = member->code->vendors & vendor ? member->code->containers.count : 0;
        all += count;
        required += member->is_required ? count : 0;
    }
    LIST_EACH (member, package) {
        if (member->code->vendors & vendor) {
            package->vendors |= vendor;
            member->decides |= member->is_required || 2 * required <= all;
        }
    }
}

void gpu_package_settle(struct gpu_package *package)
{
    settle_for(package, GPU_NVIDIA);
    settle_for(package, GPU_AMD);
}

enum gpu_fit gpu_package_fit(const struct gpu_table *table, const struct gpu_package *package,
                             const struct gpu_card *card, unsigned branch)
{
    enum gpu_fit best = FIT_NONE;
    for (size_t i = 0; i < package->count && best != FIT_RUNS; i++) {
        const struct gpu_file *member = &package->items[i];
        enum gpu_fit fit =
            member->decides ? gpu_code_fit(table, member->code, card, branch) : FIT_NONE;
        best = MAX_OF(best, fit);
    }
    return best;
}

unsigned gpu_package_oldest_driver(const struct gpu_table *table, const struct gpu_package *package,
                                   const struct gpu_card *card)
{
    LIST_EACH (row, &table->drivers)
        if (gpu_package_fit(table, package, card, row->branch) == FIT_RUNS)
            return row->branch;
    return 0;
}

static int compare_targets(const void *left, const void *right)
{
    const struct gpu_target *a = *(const struct gpu_target *const *)left;
    const struct gpu_target *b = *(const struct gpu_target *const *)right;
    if (a->form != b->form)
        return a->form < b->form ? -1 : 1;
    if (a->capability != b->capability)
        return a->capability < b->capability ? -1 : 1;
    size_t lengths[] = {strcspn(a->name, ":"), strcspn(b->name, ":")};
    if (lengths[0] != lengths[1])
        return lengths[0] < lengths[1] ? -1 : 1;
    return strcmp(a->name, b->name);
}

static bool is_usual(const struct gpu_file *member, const struct gpu_target *target)
{
    /* Objects of two compilers can have one name in two versions. */
    uint64_t targets = 0;
    for (size_t i = 0; i < member->code->targets.count; i++)
        if (strcmp(member->code->targets.items[i].name, target->name) == 0)
            targets |= (uint64_t)1 << i;
    return member->decides && gpu_code_has_enough(member->code, targets);
}

struct strings gpu_target_names(const struct gpu_package *package, bool only_usual,
                                struct arena *arena)
{
    struct {
        LIST_OF(const struct gpu_target *);
    } targets = {0};
    struct map seen = {0};
    LIST_EACH (member, package)
        LIST_EACH (target, &member->code->targets)
            if (*target->name && (!only_usual || is_usual(member, target))
                && map_add(arena, &seen, target->name))
                LIST_PUSH(arena, &targets, target);
    if (targets.count)
        qsort(targets.items, targets.count, sizeof(const struct gpu_target *), compare_targets);
    struct strings names = {0};
    LIST_EACH (target, &targets)
        LIST_PUSH(arena, &names, (*target)->name);
    return names;
}
