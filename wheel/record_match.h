/* Pairs the rows of a wheel's RECORD with its members. */
#ifndef WHEELFIX_WHEEL_RECORD_MATCH_H
#define WHEELFIX_WHEEL_RECORD_MATCH_H

#include "wheel/contents.h"

/* Notes what `text` says about each member, lists the rows without one in `gone_files`, and sets
 * `needs_repacking` if an installer would stumble over the text. Fails only past a limit. */
bool record_match(struct wheel *wheel, struct slice text, struct error *err);

#endif
