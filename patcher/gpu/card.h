/* A card that code has to run on. */
#ifndef WHEELFIX_GPU_CARD_H
#define WHEELFIX_GPU_CARD_H

#include "patcher/gpu/code/code.h"

struct gpu_card {
    enum gpu_vendor vendor;
    unsigned capability;      /* NVIDIA's: 86 for 8.6 */
    const char *architecture; /* sm_86, gfx90a or gfx90a:xnack+ */
    const char *model;        /* as the machine calls it, or NULL */
};

struct gpu_cards {
    LIST_OF(struct gpu_card);
};

/* Takes sm_86, 8.6 or gfx90a, in either case. A suffix, as in sm_90a, means the same card. */
bool gpu_card_parse(struct gpu_card *card, const char *text, struct arena *arena);

struct gpu_card gpu_card_of_capability(unsigned capability, struct arena *arena);

/* Appends the card, unless one of its architecture is there. */
void gpu_cards_add(struct gpu_cards *cards, struct gpu_card card, struct arena *arena);

/* Such as "NVIDIA L4 (sm_89), sm_120". */
const char *gpu_cards_describe(const struct gpu_cards *cards, struct arena *arena);

#endif
