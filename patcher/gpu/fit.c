#include "patcher/gpu/fit.h"

#include "patcher/base/text.h"

/* On Windows, and so in WSL, the releases of branch 570 are numbered up to 574. */
enum { BRANCH_WIDTH = 5 };

/* The last row that is not newer than the branch, or NULL. */
static const struct driver_row *driver_row(const struct gpu_table *table, unsigned branch)
{
    const struct driver_row *last = NULL;
    LIST_EACH (row, &table->drivers)
        last = row->branch <= branch ? row : last;
    return last;
}

unsigned driver_first_beyond(const struct gpu_table *table)
{
    return table->drivers.items[table->drivers.count - 1].branch + BRANCH_WIDTH;
}

bool driver_runs_cuda(const struct gpu_table *table, unsigned branch, unsigned major)
{
    const struct driver_row *row = driver_row(table, branch);
    return !branch || branch >= driver_first_beyond(table)
        || major <= (row ? row->cuda_major : table->drivers.items[0].cuda_major - 1);
}

/* A branch that the table lacks, as Jetson's are, is trusted with all the PTX of its major. */
static bool driver_compiles(const struct gpu_table *table, unsigned branch, unsigned ptx)
{
    const struct driver_row *row = driver_row(table, branch);
    if (!branch || branch >= driver_first_beyond(table))
        return true;
    if (!row)
        return ptx < table->drivers.items[0].ptx;
    return branch < row->branch + BRANCH_WIDTH ? ptx <= row->ptx : ptx >> 16 <= row->ptx >> 16;
}

unsigned driver_oldest_for_cuda(const struct gpu_table *table, unsigned major)
{
    LIST_EACH (row, &table->drivers)
        if (row->cuda_major >= major)
            return row->branch;
    return 0;
}

unsigned cuda_oldest_capability(const struct gpu_table *table, unsigned major)
{
    unsigned oldest = 0;
    LIST_EACH (row, &table->majors)
        oldest = row->major <= major ? row->oldest_capability : oldest;
    return oldest;
}

static struct card_row card_row(const struct gpu_table *table, unsigned capability)
{
    LIST_EACH (row, &table->cards)
        if (row->capability == capability || row->former_capability == capability)
            return *row;
    return (struct card_row){.capability = capability};
}

static bool suits_nvidia_card(const struct gpu_table *table, const struct gpu_target *target,
                              unsigned capability, unsigned branch)
{
    struct card_row code = card_row(table, target->capability);
    struct card_row card = card_row(table, capability);
    if (code.capability == card.capability)
        return true;
    if (target->suffix == 'a')
        return false;
    if (target->form == GPU_FORM_PTX && !target->suffix)
        return target->capability < card.capability;
    bool shares_cubins =
        !card.is_jetson || (card.shares_cubins_from && branch >= card.shares_cubins_from);
    return !code.is_jetson && shares_cubins && code.capability / 10 == card.capability / 10
        && code.capability < card.capability;
}

/* Code that asks for `:xnack+` does not run with `:xnack-`. What either side omits is open. */
static bool features_clash(const char *code, const char *card)
{
    for (const char *own = strchr(code, ':'); own; own = strchr(own + 1, ':')) {
        size_t length = strcspn(own, "+-");
        for (const char *other = strchr(card, ':'); other; other = strchr(other + 1, ':'))
            if (own[length] && strncmp(own, other, length) == 0 && other[length] != own[length])
                return true;
    }
    return false;
}

/* Whether two names are equal up to their features. */
static bool same_processor(const char *a, const char *b)
{
    size_t length = strcspn(a, ":");
    return strcspn(b, ":") == length && strncmp(a, b, length) == 0;
}

static enum gpu_fit amd_fit(const struct gpu_table *table, const char *code, const char *card)
{
    if (features_clash(code, card))
        return FIT_NONE;
    if (same_processor(code, card) || text_equal(code, "amdgcnspirv"))
        return FIT_RUNS;
    if (!strstr(code, "-generic"))
        return FIT_NONE;
    bool knows_code = false;
    bool knows_card = false;
    LIST_EACH (row, &table->generics) {
        bool is_own = same_processor(row->name, code);
        knows_code |= is_own;
        LIST_EACH (processor, &row->processors) {
            if (is_own && same_processor(*processor, card))
                return FIT_RUNS;
            knows_card |= same_processor(*processor, card);
        }
    }
    /* A generic target gains processors of its generation, and gfx9's are all known. */
    size_t generation = strcspn(code, "-");
    bool may_join = strncmp(code, card, generation) == 0 && strcspn(card, ":") == generation + 2;
    bool is_open = !knows_code || (!knows_card && !text_starts(code, "gfx9-"));
    return may_join && is_open ? FIT_UNKNOWN : FIT_NONE;
}

enum gpu_fit gpu_target_fit(const struct gpu_table *table, const struct gpu_target *target,
                            const struct gpu_card *card, unsigned branch)
{
    if (target->form == GPU_FORM_UNKNOWN)
        return FIT_UNKNOWN;
    if ((target->form == GPU_FORM_AMD) != (card->vendor == GPU_AMD))
        return FIT_NONE;
    if (target->form == GPU_FORM_AMD)
        return amd_fit(table, target->name, card->architecture);
    if (!suits_nvidia_card(table, target, card->capability, branch))
        return FIT_NONE;
    return target->form == GPU_FORM_CUBIN || driver_compiles(table, branch, target->version)
             ? FIT_RUNS
             : FIT_NEEDS_DRIVER;
}

bool gpu_code_has_enough(const struct gpu_code *code, uint64_t targets)
{
    size_t all[2] = {0};
    size_t fitting[2] = {0};
    LIST_EACH (container, &code->containers) {
        all[container->is_relocatable]++;
        fitting[container->is_relocatable] += (container->targets & targets) != 0;
    }
    return (all[false] && 2 * fitting[false] >= all[false])
        || (all[true] && fitting[true] == all[true]);
}

enum gpu_fit gpu_code_fit(const struct gpu_table *table, const struct gpu_code *code,
                          const struct gpu_card *card, unsigned branch)
{
    if (!(code->vendors & card->vendor))
        return FIT_NONE;
    if (code->trouble)
        return FIT_UNKNOWN;
    uint64_t by_fit[FIT_RUNS + 1] = {0};
    for (size_t i = 0; i < code->targets.count; i++)
        by_fit[gpu_target_fit(table, &code->targets.items[i], card, branch)] |= (uint64_t)1 << i;
    uint64_t targets = 0;
    for (enum gpu_fit fit = FIT_RUNS; fit > FIT_NONE; fit--) {
        targets |= by_fit[fit];
        if (by_fit[fit] && gpu_code_has_enough(code, targets))
            return fit;
    }
    return FIT_NONE;
}

unsigned gpu_code_cuda_major(const struct gpu_table *table, const struct gpu_code *code)
{
    unsigned major = 0;
    for (size_t i = 0; !code->trouble && i < code->targets.count; i++) {
        const struct gpu_target *target = &code->targets.items[i];
        LIST_EACH (row, &table->drivers)
            if (target->form == GPU_FORM_PTX && target->version >> 16 == row->ptx >> 16)
                major = MAX_OF(major, row->cuda_major);
        LIST_EACH (row, &table->cubins)
            if (target->form == GPU_FORM_CUBIN && target->version == row->version
                && target->capability < row->below_capability)
                major = MAX_OF(major, row->cuda_major);
    }
    return major;
}
