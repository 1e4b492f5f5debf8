/* Builds that differ only in the release of what they need, such as one for each major of FFmpeg.
 * They lie in one folder, their names differ only in digits, and so do the names of some library
 * that they need. Together they are one entry point, which works if any of them does. */
#ifndef WHEELFIX_IMPORT_BUILDS_H
#define WHEELFIX_IMPORT_BUILDS_H

#include "patcher/import/root.h"

/* Sets `build_of` and `has_working_build` in the roots. */
void builds_group(struct roots *roots);

#endif
