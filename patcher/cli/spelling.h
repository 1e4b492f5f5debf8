/* Guessing what a mistyped word was meant to be. */
#ifndef WHEELFIX_CLI_SPELLING_H
#define WHEELFIX_CLI_SPELLING_H

#include <stddef.h>

/* Start with only `typed` set, and offer each known word. */
struct guess {
    const char *typed;
    const char *best; /* NULL while nothing is near enough */
    size_t distance;
};

void guess_offer(struct guess *guess, const char *known);

#endif
