/* Writing a wheel's members to disk. */
#ifndef WHEELFIX_WHEEL_UNPACK_H
#define WHEELFIX_WHEEL_UNPACK_H

#include "wheel/contents.h"

/* Writes the member to `path`, whose folder must exist. It is always a regular file, for this user
 * alone. It needs no scan, and threads may call it at once. */
bool wheel_unpack_member(const struct wheel *wheel, size_t index, const char *path,
                         struct error *err);

#endif
