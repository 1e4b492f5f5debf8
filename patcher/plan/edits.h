/* The steps that a plan is made of. Each changes the scene, not the disk, and returns whether it
 * changed anything. */
#ifndef WHEELFIX_PLAN_EDITS_H
#define WHEELFIX_PLAN_EDITS_H

#include "patcher/diagnosis/diagnosis.h"

/* Appends an entry that the file does not have, and settles its tag. */
bool edit_add_entry(struct loader *loader, const struct rules *rules, struct object *file,
                    const char *entry);

/* Adds the forwarding library `name` for `anchor`'s distribution. With `beside` it goes into the
 * anchor's own folder, and otherwise into the alias subfolder there. NULL if the place is taken. */
struct object *edit_add_alias(struct loader *loader, struct object *anchor, bool beside,
                              const char *name, const struct supply *supply);

bool edit_apply_remedy(struct loader *loader, const struct rules *rules,
                       const struct remedy *remedy);

/* Gives every entry of the wheel's files, and of its aliases, the twins that it lacks. */
bool edit_add_twins(struct loader *loader, const struct rules *rules);

/* Moves the wheel's root to platlib. */
void edit_make_platlib(struct scene *scene);

#endif
