#include "patcher/cli/spelling.h"

#include "patcher/base/memory.h"
#include "patcher/base/text.h"

enum { LONGEST_WORD = 40 };

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j)
                best = MIN_OF(MIN_OF(cost[i - 1][j], cost[i][j - 1]) + 1,
                              cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN_OF(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void guess_offer(struct guess *guess, const char *known)
{
    size_t length = strlen(guess->typed);
    if (length == 0 || length > LONGEST_WORD || strlen(known) > LONGEST_WORD)
        return;
    size_t distance = text_starts(known, guess->typed)
                        ? 1
                        : edit_distance(guess->typed, length, known, strlen(known));
    if (distance <= 1 + length / 5 && (!guess->best || distance < guess->distance)) {
        guess->best = known;
        guess->distance = distance;
    }
}
