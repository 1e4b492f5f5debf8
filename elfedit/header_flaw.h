/* Faults in a file's headers for which glibc's loader refuses it, wherever it is installed. */
#ifndef WHEELFIX_ELFEDIT_HEADER_FLAW_H
#define WHEELFIX_ELFEDIT_HEADER_FLAW_H

#include <stdbool.h>

/* A class, byte order, machine or OS ABI is no flaw: it is right for some other system. */
enum header_flaw {
    FLAW_NONE,
    FLAW_IDENT_VERSION,
    FLAW_ABI_VERSION,
    FLAW_IDENT_PADDING,
    FLAW_FILE_VERSION,
    FLAW_SEGMENT_ALIGNMENT,
    FLAW_SEGMENT_ORDER,
    FLAW_RELOCATION_KIND,
    FLAW_RELOCATION_SIZE,
    FLAW_VERSION_NEED_FORMAT,
    /* With these two, the rest of the file cannot be read. */
    FLAW_HEADER_SIZE,
    FLAW_CUT_SHORT,
};

/* A clause about the file, such as "its segments are out of order". */
const char *header_flaw_describe(enum header_flaw flaw);

/* musl checks none of these. With some it reads the wrong bytes, and then nearly always crashes. */
bool header_flaw_stops_musl(enum header_flaw flaw);

#endif
