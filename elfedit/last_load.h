/* Room for a tail in a file whose code leaves none for another program header. */
#ifndef WHEELFIX_ELFEDIT_LAST_LOAD_H
#define WHEELFIX_ELFEDIT_LAST_LOAD_H

#include "elfedit/draft.h"

/* Copies the highest PT_LOAD to the end of the file, with its `.bss` written out as zeros, so that
 * the tail can continue it. No address changes. False, with the draft untouched, if that segment
 * is unsuitable or large. */
bool last_load_move(struct draft *draft, bool writable);

#endif
