/* Which blocks of a deflate stream a patch makes void. */
#ifndef WHEELFIX_WHEEL_ZIP_CUTS_H
#define WHEELFIX_WHEEL_ZIP_CUTS_H

#include "patcher/base/list.h"
#include "patcher/base/patch.h"
#include "wheel/zip/stream.h"

/* A run of whole blocks. */
struct cut {
    struct boundary start, end;
    bool last; /* it takes in the stream's last block, and so the patch's tail */
};

struct cuts {
    LIST_OF(struct cut);
};

/* In order, with at least one block between any two. They follow from the stream's bits and the
 * patch alone: its checkpoints only shorten the search. */
bool cuts_find(struct cuts *cuts, const struct stream *stream, const struct patch *patch,
               struct arena *arena, struct error *err);

#endif
