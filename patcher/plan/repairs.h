/* Turning the repair that a check asks for into edits. */
#ifndef WHEELFIX_PLAN_REPAIRS_H
#define WHEELFIX_PLAN_REPAIRS_H

#include "patcher/plan/editor.h"

void editor_apply_repair(struct editor *editor, const struct repair *repair);

#endif
