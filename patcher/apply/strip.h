/* --strip: a stripped copy of a file, made by binutils' strip. */
#ifndef WHEELFIX_APPLY_STRIP_H
#define WHEELFIX_APPLY_STRIP_H

#include "patcher/base/staged_file.h"
#include "patcher/world/file.h"

/* The copy is a temporary file in TMPDIR, which lasts until the caller releases it. The program is
 * `strip`, or the one that STRIP names. */
bool strip_make_copy(const struct file *file, struct staged_file *copy, struct error *err);

/* Removes the copies that killed runs have left. */
void strip_sweep(void);

#endif
