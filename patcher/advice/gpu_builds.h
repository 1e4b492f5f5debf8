/* Another release of a distribution, which the catalog knows to run on some cards and a driver. */
#ifndef WHEELFIX_ADVICE_GPU_BUILDS_H
#define WHEELFIX_ADVICE_GPU_BUILDS_H

#include "patcher/advice/installers.h"
#include "patcher/advice/wording.h"
#include "patcher/gpu/card.h"
#include "patcher/resolve/model.h"

/* A FIX_GPU_BUILD for the owner of `file`, or FIX_USUAL if the catalog knows no release that suits
 * the cards, the driver's branch, and the Python and C library of this machine. */
struct fix gpu_build_fix(struct model *model, const struct file *file,
                         const struct gpu_cards *cards, unsigned branch);

/* Gives a command only where it would break nothing else. */
void advise_gpu_build(struct installers *installers, const struct finding *finding,
                      struct wording *wording);

#endif
