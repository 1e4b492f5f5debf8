/* The steps that a plan is made of. Each changes the scene, not the disk. A result says whether it
 * changed anything. */
#ifndef WHEELFIX_PLAN_EDITS_H
#define WHEELFIX_PLAN_EDITS_H

#include "patcher/diagnosis/diagnosis.h"

/* Appends an entry that the file does not have, and settles its tag. */
bool edit_add_entry(struct loader *loader, const struct rules *rules, struct object *file,
                    const char *entry);

bool edit_apply_remedy(struct loader *loader, const struct rules *rules,
                       const struct remedy *remedy);

/* Gives every entry of the wheel's files, and of its aliases, the twins that it lacks. */
bool edit_add_twins(struct loader *loader, const struct rules *rules);

/* Gives the old order back to a file whose dropped entries have all been added again. */
void edit_forget_reorderings(struct scene *scene);

/* Moves the wheel's root to platlib. */
void edit_make_platlib(struct scene *scene);

#endif
