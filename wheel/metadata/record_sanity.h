/* Whether a file that is named RECORD is one. record_parse takes any bytes, so without this a
 * damaged RECORD looks like one that lists nothing. */
#ifndef WHEELFIX_WHEEL_METADATA_RECORD_SANITY_H
#define WHEELFIX_WHEEL_METADATA_RECORD_SANITY_H

#include "patcher/base/slice.h"

/* Why the rows of `text` cannot be trusted, as a clause such as "it is UTF-16", or NULL.
 * What pip puts up with is no fault: any line endings, blank lines, an empty file, rows with more
 * or fewer columns among sound ones. Nor is a file name that is not UTF-8. */
const char *record_fault(struct slice text);

#endif
