/* What makes pip or PyPI refuse a wheel, and stays so when the wheel is written anew. */
#ifndef WHEELFIX_WHEEL_REFUSALS_H
#define WHEELFIX_WHEEL_REFUSALS_H

#include "wheel/wheel.h"

struct wheel_refusal {
    const char *member;
    const char *reason; /* a clause about that member */
};

struct wheel_refusals {
    LIST_OF(struct wheel_refusal);
};

/* Appends them. Fails only if the wheel cannot be read. */
bool wheel_find_refusals(const struct wheel *wheel, struct wheel_refusals *refusals,
                         struct arena *arena, struct error *err);

#endif
