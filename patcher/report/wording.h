/* The words for each kind of finding. */
#ifndef WHEELFIX_REPORT_WORDING_H
#define WHEELFIX_REPORT_WORDING_H

#include "patcher/advice/wording.h"

/* With the finding's details filled in. */
struct wording wording_of(const struct finding *finding, struct arena *arena);

#endif
