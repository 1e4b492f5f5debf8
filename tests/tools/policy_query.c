/* Answers questions about the tags' policies, one a line, from standard input:
 *
 *     glibc MACHINE, musl MACHINE   the tags of that C library, oldest first
 *     find TAG                      its names, or nothing; the questions below are about it
 *     library NAME                  yes or no
 *     version LIBRARY VERSION       yes or no
 *     forbidden LIBRARY             the symbols */
#include <stdio.h>

#include "patcher/base/text.h"
#include "patcher/catalog/policy.h"

struct state {
    struct arena arena;
    const struct policy_table *table;
    const struct policy *policy;
};

static struct strings tags_of(struct state *state, enum policy_libc libc, const char *machine)
{
    struct policies policies = policies_of(state->table, libc, machine, &state->arena);
    struct strings tags = {0};
    LIST_EACH (policy, &policies)
        LIST_PUSH(&state->arena, &tags, (*policy)->tag);
    return tags;
}

/* NULL if the words are no question. */
static const char *answer(struct state *state, const char *verb, const char *first,
                          const char *second)
{
    struct strings words = {0};
    if (text_equal(verb, "glibc") || text_equal(verb, "musl")) {
        words = tags_of(state, text_equal(verb, "musl") ? POLICY_MUSL : POLICY_GLIBC, first);
    } else if (text_equal(verb, "find")) {
        state->policy = policy_find(state->table, first, &state->arena);
        if (state->policy)
            words = policy_names(state->policy, &state->arena);
    } else if (state->policy && text_equal(verb, "forbidden")) {
        words = policy_forbidden_symbols(state->policy, first);
    } else if (state->policy && text_equal(verb, "library")) {
        return policy_guarantees(state->policy, first) ? "yes" : "no";
    } else if (state->policy && text_equal(verb, "version")) {
        return policy_allows_version(state->policy, first, second) ? "yes" : "no";
    } else {
        return NULL;
    }
    return strings_join(&state->arena, &words, " ");
}

int main(void)
{
    struct state state = {0};
    state.table = policy_table_load(&state.arena);
    char line[256];
    const char *text = "";
    while (text && fgets(line, sizeof line, stdin)) {
        char words[3][80] = {""};
        int count = sscanf(line, "%79s %79s %79s", words[0], words[1], words[2]);
        text = count >= 2 ? answer(&state, words[0], words[1], words[2]) : NULL;
        puts(text ? text : "not a question");
    }
    int status = text ? 0 : 2;
    arena_release(&state.arena);
    return status;
}
