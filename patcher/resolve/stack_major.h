/* Which major of a stack a file belongs to. A library's own number does not say: one soname can
 * serve several majors, and another can carry the number of the major before. */
#ifndef WHEELFIX_RESOLVE_STACK_MAJOR_H
#define WHEELFIX_RESOLVE_STACK_MAJOR_H

#include "patcher/resolve/model.h"

/* From the file, else from the other files of its distribution, else from that distribution's
 * requirements. A file of the host's goes by the stack's runtime beside it. 0 if nothing says, if
 * the witnesses disagree, or if `stack` is NULL. */
unsigned stack_major_of(struct model *model, const struct file *file, const struct stack *stack);

/* The same for the stack of the library called `name`. */
unsigned stack_major_for(struct model *model, const struct file *file, const char *name);

/* The library's stack, if the catalog knows the library and the two files are known to be of
 * different majors. Otherwise NULL. */
const struct stack *stack_majors_clash(struct model *model, const struct file *requester,
                                       const struct file *library);

#endif
