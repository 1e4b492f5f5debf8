#include "patcher/world/target.h"

#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"

static int rank_of(const struct target *target)
{
    static const int by_type[] = {
        [TARGET_SITE] = 0, [TARGET_FILE] = 1, [TARGET_FOLDER] = 2, [TARGET_WHEEL] = 3};
    return by_type[target->type] + (target->context_only ? (int)ARRAY_COUNT(by_type) : 0);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct target *a = *(const struct target *const *)left;
    const struct target *b = *(const struct target *const *)right;
    if (rank_of(a) != rank_of(b))
        return rank_of(a) - rank_of(b);
    /* By name, with a folder after all that it holds. */
    size_t at = 0;
    while (a->resolved[at] && a->resolved[at] == b->resolved[at])
        at++;
    return (unsigned char)(a->resolved[at] - 1) - (unsigned char)(b->resolved[at] - 1);
}

struct targets targets_in_rank_order(const struct targets *targets, struct arena *arena)
{
    struct targets ranked = {0};
    LIST_EACH (target, targets)
        LIST_PUSH(arena, &ranked, *target);
    if (ranked.count)
        qsort(ranked.items, ranked.count, sizeof(struct target *), compare_ranks);
    return ranked;
}

static bool is_run_by(const struct target *named, const struct target *site)
{
    return site->is_from_interpreter && named->root && !named->context_only;
}

bool targets_share_environment(const struct target *a, const struct target *b)
{
    return text_equal(a->environment, b->environment) || is_run_by(a, b) || is_run_by(b, a);
}

/* A venv that shares its base's packages does see those of another interpreter. */
static bool are_separate(const struct target *a, const struct target *b)
{
    bool is_sealed = a->in_venv.is_sealed || b->in_venv.is_sealed;
    bool have_own_pythons = a->interpreter && b->interpreter
                         && !text_equal(a->interpreter, b->interpreter)
                         && a->in_venv.shares_base == b->in_venv.shares_base;
    return (is_sealed || have_own_pythons) && a->prefix && b->prefix && !a->context_only
        && !b->context_only && !text_equal(a->prefix, b->prefix);
}

bool targets_can_meet(const struct target *a, const struct target *b)
{
    const char *first = a->python_folder;
    const char *second = b->python_folder;
    if (are_separate(a, b))
        return false;
    /* Debian's plain "python3" serves whichever version the system has. */
    return !first || !second || text_equal(first, second) || text_equal(first, "python3")
        || text_equal(second, "python3");
}

bool target_prefix_holds(const struct target *target, const char *path)
{
    return target->type == TARGET_SITE && target->prefix && path_inside(target->prefix, path);
}

bool target_needs_force(const struct target *target)
{
    if (target->type != TARGET_SITE && !target->site)
        return target->type != TARGET_WHEEL;
    return target->leaves_argument
        || (path_inside("/usr", target->root) && !path_inside("/usr/local", target->root));
}

void distribution_note_top(struct distribution *distribution, const char *name, struct arena *arena)
{
    const size_t most = 64;
    const struct strings *tops = &distribution->tops;
    size_t length = strcspn(name, "./");
    const char *last = tops->count ? tops->items[tops->count - 1] : "";
    bool is_last = strncmp(last, name, length) == 0 && !last[length];
    if (length && !is_last && tops->count < most && text_ends(name, ".py")
        && (name[length] == '/' || text_equal(name + length, ".py")))
        strings_add_once(arena, &distribution->tops, arena_substring(arena, name, length));
}
