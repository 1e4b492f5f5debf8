/* Growing the program header table where it is, by getting what follows it out of the way. */
#ifndef WHEELFIX_ELFEDIT_HEADER_ROOM_H
#define WHEELFIX_ELFEDIT_HEADER_ROOM_H

#include "elfedit/draft.h"

struct section_list {
    LIST_OF(GElf_Shdr *);
};

struct header_room {
    struct copies slides;          /* notes and `.interp`, which stay near the headers */
    struct section_list displaced; /* tables that must go to the tail, in file order */
    bool blocked_by_code;          /* why there is no room, if there is none */
};

/* Whether the table can grow to `count` entries, and at what cost. Changes nothing. */
bool header_room_plan(const struct draft *draft, size_t count, struct header_room *room);

/* Enters the slides in the draft. The displaced tables are left to the caller. */
void header_room_slide(struct draft *draft, const struct header_room *room);

#endif
