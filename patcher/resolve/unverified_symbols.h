/* Which unbound symbols would really stop a load. Some libraries cannot be read: they are missing,
 * only promised, or the unknown interpreter's. A symbol that one of those may define is let pass.
 */
#ifndef WHEELFIX_RESOLVE_UNVERIFIED_SYMBOLS_H
#define WHEELFIX_RESOLVE_UNVERIFIED_SYMBOLS_H

#include "patcher/ldso/binding.h"
#include "patcher/resolve/model.h"

/* Those of `suspect` that are certain. With `is_lazy`, a function is not looked for at the load. */
struct unbound symbols_certainly_unbound(struct model *model, const struct load *load,
                                         const struct unbound *suspect, bool is_lazy);

/* Whether the name is one of those that a Python interpreter exports. */
bool symbol_is_pythons(const char *name);

/* Whether `driver` is one, and the catalog does not say which symbols the file takes from it. */
bool driver_may_give_anything(struct model *model, const struct file *file, const char *driver);

#endif
