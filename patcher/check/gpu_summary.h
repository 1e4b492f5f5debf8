/* What a wheel runs on, whatever the machine. */
#ifndef WHEELFIX_CHECK_GPU_SUMMARY_H
#define WHEELFIX_CHECK_GPU_SUMMARY_H

#include "patcher/check/result.h"
#include "patcher/gpu/card.h"

struct gpu_summary {
    struct strings built_for; /* the names of all its targets */
    struct strings usual;     /* those that most of its code has */
    struct gpu_cards runs_on; /* of the cards that the catalog knows, oldest first */
    struct strings ranges;    /* their names, with a long run of them as "sm_50 to sm_90" */
    bool runs_on_newer;       /* its portable code serves cards that do not exist yet */
    unsigned cuda_major;      /* 0 where it is not known, as for the next two */
    unsigned oldest_driver;   /* the branch that it needs on any card */
    unsigned ptx_driver;      /* the one that it needs on every card, where that is a newer one */
};

/* NULL if the wheel has no GPU code of its own and loads no CUDA. It lives in the model's arena. */
const struct gpu_summary *gpu_summary_of(struct check *check);

#endif
