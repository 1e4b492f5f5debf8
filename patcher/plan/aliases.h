/* Adding aliases to a plan, and where they go. */
#ifndef WHEELFIX_PLAN_ALIASES_H
#define WHEELFIX_PLAN_ALIASES_H

#include "patcher/plan/editor.h"

/* The alias `name` in the folder of the provider's library, added unless it is there. NULL if
 * something else has that name. */
const struct file *alias_add_beside(struct editor *editor, const char *name,
                                    const struct provider *provider);

/* The alias that `file` should be led to, added unless it is there. It is beside the library if the
 * name has a version and one distribution owns both, and otherwise in a folder of its own. */
const struct file *alias_add_for(struct editor *editor, const struct file *file, const char *name,
                                 const struct provider *provider);

/* Takes away an alias of an earlier repair. A new one takes its place if the provider has the
 * library under another name; otherwise its users are led to the provider, if there is one. */
void alias_renew(struct editor *editor, const struct file *alias, const struct provider *provider);

#endif
