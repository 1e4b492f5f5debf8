/* Versions and their order (PEP 440). Numbers of more than 19 digits all count as equal, except in
 * a local label. */
#ifndef WHEELFIX_WHEEL_METADATA_VERSION_H
#define WHEELFIX_WHEEL_METADATA_VERSION_H

#include "patcher/base/arena.h"
#include "patcher/base/slice.h"

/* Negative, zero or positive, as strcmp. Text that is no version sorts before every version. */
int version_compare(const char *a, const char *b);

bool version_is_valid(const char *text);

enum version_phase { PHASE_ALPHA, PHASE_BETA, PHASE_CANDIDATE, PHASE_FINAL };

/* [EPOCH!]RELEASE[{a|b|rc}PRE][.postPOST][.devDEV][+LOCAL]. An absent number is 0, and every number
 * is small enough to be raised by one. */
struct version {
    uint64_t epoch;
    const uint64_t *release;
    size_t release_count;
    enum version_phase phase;
    bool is_post, is_dev;
    uint64_t pre, post, dev;
    struct slice local; /* inside the text that was parsed */
};

/* Takes every spelling that the standard allows, with or without spaces around it. */
bool version_parse(struct version *version, struct slice text, struct arena *arena);

int version_order(const struct version *a, const struct version *b);

#endif
