/* Every clause but `===` stands for one range of the ordered versions, or for all that lies outside
 * one. A range takes in its low bound and leaves out its high one, and each bound is given as the
 * first version on its upper side: "<=1.0" ends at 1.0.post0.dev0. So a range is empty exactly if
 * its bounds are not in order, and two ranges touch exactly if they share a bound. */
#include "wheel/metadata/specifier.h"

#include <stdlib.h>

#include "patcher/base/list.h"
#include "patcher/base/text.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/version.h"

/* A longer set is joined as it is, since each clause is held against all the others. */
enum { SIMPLIFY_LIMIT = 128 };

struct bound {
    struct version version;
    bool just_after; /* for a place that has no first version above it */
};

struct clause {
    const char *text;    /* without spaces */
    const char *literal; /* what follows `===`; NULL for the other operators */
    struct bound low, high;
    bool outside;
};

struct clauses {
    LIST_OF(struct clause);
};

static const struct bound lowest = {.version = {.phase = PHASE_FINAL, .is_dev = true}};
static const struct bound highest = {.version = {.epoch = UINT64_MAX}};

static int bound_order(const struct bound *a, const struct bound *b)
{
    int order = version_order(&a->version, &b->version);
    return order ? order : a->just_after - b->just_after;
}

static struct bound first_dev_of(struct version version)
{
    version.is_dev = true;
    version.dev = 0;
    return (struct bound){.version = version};
}

/* After the version with every local label. */
static struct bound after_locals(struct version version)
{
    if (version.is_dev) {
        version.dev++;
        return (struct bound){.version = version};
    }
    version.post += version.is_post;
    version.is_post = true;
    return first_dev_of(version);
}

/* `>` also passes the post-releases of a version that is not one itself. */
static struct bound above(struct version version)
{
    if (version.is_dev || version.is_post)
        return after_locals(version);
    if (version.phase != PHASE_FINAL) {
        version.pre++;
        return first_dev_of(version);
    }
    version.is_post = true;
    version.post = UINT64_MAX;
    return (struct bound){.version = version};
}

/* `<` also stops short of the pre-releases of a version that is not one itself. */
static struct bound below(struct version version)
{
    bool is_pre_release = version.is_dev || version.phase != PHASE_FINAL;
    return is_pre_release ? (struct bound){.version = version} : first_dev_of(version);
}

/* After every version whose release starts with the first `count` numbers of this one's. */
static struct bound after_prefix(const struct version *version, size_t count, struct arena *arena)
{
    uint64_t *release = arena_alloc(arena, count, sizeof *release);
    memcpy(release, version->release, count * sizeof *release);
    release[count - 1]++;
    return first_dev_of((struct version){version->epoch, release, count, .phase = PHASE_FINAL});
}

static bool set_range(struct clause *clause, const char *relation, struct version version,
                      bool wildcard, struct arena *arena)
{
    struct bound at = {.version = version};
    clause->low = lowest;
    clause->high = highest;
    if (text_equal(relation, "==") || text_equal(relation, "!=")) {
        clause->outside = *relation == '!';
        clause->low = wildcard ? first_dev_of(version) : at;
        clause->high = wildcard           ? after_prefix(&version, version.release_count, arena)
                     : version.local.size ? (struct bound){version, .just_after = true}
                                          : after_locals(version);
        return true;
    }
    if (text_equal(relation, "~=")) {
        if (wildcard || version.release_count < 2)
            return false;
        clause->low = at;
        clause->high = after_prefix(&version, version.release_count - 1, arena);
    } else if (*relation == '>') {
        clause->low = relation[1] ? at : above(version);
    } else {
        clause->high = relation[1] ? after_locals(version) : below(version);
    }
    return version.local.size == 0;
}

static bool read_clause(struct clause *clause, const char *text, struct arena *arena)
{
    static const char *const relations[] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">"};
    const char *relation = NULL;
    text += strspn(text, " \t");
    for (size_t i = 0; !relation && i < ARRAY_COUNT(relations); i++)
        if (text_starts(text, relations[i]))
            relation = relations[i];
    if (!relation)
        return false;
    const char *operand = ascii_copy(arena, ascii_trim(slice_of_string(text + strlen(relation))));
    char *plain = arena_printf(arena, "%s%s", relation, operand);
    *clause = (struct clause){.text = plain};
    if (!*operand || strpbrk(operand, " \t\r\n;),"))
        return false;
    if (text_equal(relation, "===")) {
        clause->literal = operand;
        return true;
    }

    struct slice number = slice_of_string(operand);
    bool wildcard = text_ends(operand, ".*");
    number.size -= wildcard ? 2 : 0;
    if (wildcard && strchr("<>", *relation))
        plain[strlen(plain) - 2] = '\0';
    struct version version;
    if (!version_parse(&version, number, arena))
        return false;
    bool only_release =
        version.phase == PHASE_FINAL && !version.is_post && !version.is_dev && !version.local.size;
    return (only_release || !wildcard) && set_range(clause, relation, version, wildcard, arena);
}

static void add_clauses(struct clauses *clauses, const char *text, struct arena *arena)
{
    struct strings parts = strings_split(arena, text, ',');
    LIST_EACH (part, &parts) {
        struct clause clause;
        if (read_clause(&clause, *part, arena))
            LIST_PUSH(arena, clauses, clause);
    }
}

static bool clauses_allow(const struct clauses *clauses, const char *text, struct arena *arena)
{
    struct bound at = {0};
    bool is_version = version_parse(&at.version, slice_of_string(text), arena);
    LIST_EACH (clause, clauses) {
        if (clause->literal) {
            if (!ascii_equal_any_case(slice_of_string(text), clause->literal))
                return false;
        } else if (!is_version
                   || clause->outside
                          == (bound_order(&clause->low, &at) <= 0
                              && bound_order(&at, &clause->high) < 0)) {
            return false;
        }
    }
    return true;
}

static int lowest_first(const void *left, const void *right)
{
    return bound_order(&((const struct clause *)left)->low, &((const struct clause *)right)->low);
}

/* Whether any version meets them all. Sorts them. */
static bool can_be_met(struct clauses *clauses, struct arena *arena)
{
    struct bound low = lowest;
    struct bound high = highest;
    LIST_EACH (clause, clauses) {
        if (clause->literal)
            return clauses_allow(clauses, clause->literal, arena);
        if (!clause->outside && bound_order(&clause->low, &low) > 0)
            low = clause->low;
        if (!clause->outside && bound_order(&clause->high, &high) < 0)
            high = clause->high;
    }
    if (clauses->count)
        qsort(clauses->items, clauses->count, sizeof *clauses->items, lowest_first);
    LIST_EACH (hole, clauses)
        if (hole->outside && bound_order(&hole->low, &low) <= 0
            && bound_order(&hole->high, &low) > 0)
            low = hole->high;
    return bound_order(&low, &high) < 0;
}

/* The others imply a clause if no version meets them and breaks it. */
static bool is_implied(const struct clauses *clauses, size_t index)
{
    struct arena arena = {0};
    struct clause opposite = clauses->items[index];
    opposite.outside = !opposite.outside;
    struct clauses others = {0};
    const char *literal = NULL;
    for (size_t i = 0; i < clauses->count; i++) {
        if (i == index)
            continue;
        LIST_PUSH(&arena, &others, clauses->items[i]);
        literal = literal ? literal : clauses->items[i].literal;
    }
    bool implied = false;
    if (literal) {
        implied = clauses_allow(&(struct clauses){&clauses->items[index], 1, 1}, literal, &arena);
    } else if (!opposite.literal) {
        LIST_PUSH(&arena, &others, opposite);
        implied = !can_be_met(&others, &arena);
    }
    arena_release(&arena);
    return implied;
}

bool specifier_is_valid(const char *text)
{
    struct arena arena = {0};
    struct clause clause;
    bool valid = read_clause(&clause, text, &arena);
    arena_release(&arena);
    return valid;
}

bool specifiers_allow(const char *specifiers, const char *version)
{
    struct arena arena = {0};
    struct clauses clauses = {0};
    add_clauses(&clauses, specifiers, &arena);
    bool allowed = clauses_allow(&clauses, version, &arena);
    arena_release(&arena);
    return allowed;
}

bool specifiers_overlap(const char *a, const char *b)
{
    struct arena arena = {0};
    struct clauses clauses = {0};
    add_clauses(&clauses, a, &arena);
    add_clauses(&clauses, b, &arena);
    bool overlap = can_be_met(&clauses, &arena);
    arena_release(&arena);
    return overlap;
}

const char *specifiers_join(struct arena *arena, const char *a, const char *b)
{
    struct arena scratch = {0};
    struct clauses clauses = {0};
    add_clauses(&clauses, a, &scratch);
    add_clauses(&clauses, b, &scratch);
    for (size_t i = clauses.count <= SIMPLIFY_LIMIT ? clauses.count : 0; i-- > 0;) {
        if (is_implied(&clauses, i)) {
            clauses.count--;
            memmove(clauses.items + i, clauses.items + i + 1,
                    (clauses.count - i) * sizeof *clauses.items);
        }
    }
    struct strings texts = {0};
    LIST_EACH (clause, &clauses)
        LIST_PUSH(&scratch, &texts, clause->text);
    const char *joined = strings_join(arena, &texts, ",");
    arena_release(&scratch);
    return joined;
}
