/* RECORD, METADATA and WHEEL are UTF-8. Nothing converts another encoding: it is only named. */
#ifndef WHEELFIX_WHEEL_METADATA_ENCODING_H
#define WHEELFIX_WHEEL_METADATA_ENCODING_H

#include "patcher/base/slice.h"

/* Why not even the ASCII in `text` can be read, as a clause such as "it is UTF-16", or NULL. */
const char *encoding_fault(struct slice text);

bool encoding_is_utf8(struct slice text);

#define ENCODING_NOT_UTF8 "it is not UTF-8"

#endif
