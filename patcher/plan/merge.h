/* --merge-copies. A wheel cannot hold links, so a build that installs one library under three names
 * packs it three times. One stays, and the other names become aliases of it. */
#ifndef WHEELFIX_PLAN_MERGE_H
#define WHEELFIX_PLAN_MERGE_H

#include "patcher/plan/editor.h"

void merge_copies(struct editor *editor);

#endif
