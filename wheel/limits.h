/* The stated limits, besides those in archive.h and record.h. Each lies well above any real wheel
 * and is checked before the work or the memory that it bounds is spent.
 * docs/contributing/wheel-rewriting.md repeats them for users. */
#ifndef WHEELFIX_WHEEL_LIMITS_H
#define WHEELFIX_WHEEL_LIMITS_H

#include "wheel/metadata/record.h"
#include "wheel/zip/archive.h"

/* Inside a wheel, METADATA and WHEEL have this lower limit, and RECORD one on its lines. */
#define HEADER_FILE_SIZE_LIMIT ((size_t)16 << 20)
#define RECORD_LINE_LIMIT (2 * MEMBER_COUNT_LIMIT)

/* A wheel may unpack to the allowance, or to the ratio times its own size if that is more. PyPI
 * stops at a ratio of 50. */
#define EXPANSION_ALLOWANCE ((uint64_t)8 << 30)
#define EXPANSION_RATIO_LIMIT 100

#endif
