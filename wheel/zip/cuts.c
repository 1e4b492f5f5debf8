#include "wheel/zip/cuts.h"

#include "wheel/zip/inflater.h"

/* Moves through the blocks, forwards only. */
struct walker {
    const struct stream *stream;
    struct inflater *inflater;
    bool begun;
    struct cut block;
};

static bool enter_block(struct walker *walker, struct boundary start, struct error *err)
{
    walker->block.start = start;
    return inflater_skip_block(walker->inflater, &walker->block.end, &walker->block.last, err);
}

/* Goes to the block that holds the byte at `offset`; past the content, to the last block. */
static bool walk_to(struct walker *walker, uint64_t offset, struct error *err)
{
    struct checkpoint nearest = stream_checkpoint_before(walker->stream, offset);
    if (!walker->begun || nearest.at.bit > walker->block.end.bit) {
        walker->begun = true;
        inflater_jump(walker->inflater, nearest);
        if (!enter_block(walker, nearest.at, err))
            return false;
    }
    while (!walker->block.last && walker->block.end.offset <= offset)
        if (!enter_block(walker, walker->block.end, err))
            return false;
    return true;
}

/* Cuts out the blocks that hold the bytes from `first` to `last`. Where the walker is already
 * past `first`, the latest cut covers that byte, and grows. */
static bool cut_range(struct cuts *cuts, struct walker *walker, uint64_t first, uint64_t last,
                      struct arena *arena, struct error *err)
{
    if (!walk_to(walker, first, err))
        return false;
    if (cuts->count == 0 || cuts->items[cuts->count - 1].end.bit < walker->block.start.bit)
        LIST_PUSH(arena, cuts, walker->block);
    if (!walk_to(walker, last, err))
        return false;
    cuts->items[cuts->count - 1].end = walker->block.end;
    cuts->items[cuts->count - 1].last = walker->block.last;
    return true;
}

bool cuts_find(struct cuts *cuts, const struct stream *stream, const struct patch *patch,
               struct arena *arena, struct error *err)
{
    *cuts = (struct cuts){0};
    struct walker walker = {.stream = stream, .inflater = inflater_open(stream, &zlib_decoder)};
    bool ok = true;
    for (size_t i = 0; ok && i < patch->count; i++) {
        uint64_t first = patch->overwrites[i].offset;
        uint64_t last = first + patch->overwrites[i].bytes.size - 1;
        ok = cut_range(cuts, &walker, first, last + WINDOW_SIZE, arena, err);
    }
    if (ok && patch->tail.size)
        ok = cut_range(cuts, &walker, stream->size, stream->size, arena, err);
    inflater_close(walker.inflater);
    return ok;
}
