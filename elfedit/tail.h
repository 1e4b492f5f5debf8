/* The segment at the end of the file that takes whatever outgrew its place. */
#ifndef WHEELFIX_ELFEDIT_TAIL_H
#define WHEELFIX_ELFEDIT_TAIL_H

#include "elfedit/header_room.h"

struct tail {
    bool extends;  /* it continues the highest PT_LOAD, and needs no header of its own */
    bool writable; /* the loader will write to the dynamic entries in it */

    /* What moves into it, in this order. */
    bool takes_headers;
    struct section_list tables;
    bool takes_dynamic, takes_strings;
};

/* Whether `load` is the highest segment, and has the permissions that a tail needs. */
bool tail_may_continue(const struct draft *draft, const GElf_Phdr *load, bool writable);

/* Whether the highest PT_LOAD can grow at the end of the file. */
bool tail_can_extend(const struct draft *draft, bool writable);

/* Whether `.dynstr` ends the highest PT_LOAD, so that the two can grow together. */
bool tail_ends_with_strings(const struct draft *draft);

/* Adds or grows the PT_LOAD, and gives everything in it its offset and address. */
bool tail_place(struct draft *draft, const struct tail *tail, struct error *err);

#endif
