/* The names in a wheel: whether they are safe, and where each one installs. */
#ifndef WHEELFIX_WHEEL_MEMBERS_H
#define WHEELFIX_WHEEL_MEMBERS_H

#include "wheel/contents.h"

/* Fills in the members, the signatures and `dist_info` from the archive's entries. */
bool members_list(struct wheel *wheel, struct error *err);

#endif
