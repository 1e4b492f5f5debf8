/* The cards of this machine, as far as this process may use them. */
#ifndef WHEELFIX_GPU_HOST_CARDS_H
#define WHEELFIX_GPU_HOST_CARDS_H

#include "patcher/gpu/card.h"
#include "patcher/world/disk.h"

enum { NVIDIA_SMI_SECONDS = 5 };

struct nvidia_answer {
    struct gpu_cards cards;
    const char *driver_version; /* or NULL */
    const char *trouble;        /* why the cards are not known, as a clause; or NULL */
};

/* Runs nvidia-smi, which in a container lists only the cards that were granted. */
struct nvidia_answer nvidia_cards_ask(const struct disk *disk, struct arena *arena);

/* What it printed. `visible` and `order` are CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER, or NULL.
 */
struct nvidia_answer nvidia_cards_parse(const char *output, const char *visible, const char *order,
                                        struct arena *arena);

/* From the kernel's topology. `override` is HSA_OVERRIDE_GFX_VERSION, or NULL. */
struct gpu_cards amd_cards_read(const struct disk *disk, const char *override, struct arena *arena);

#endif
