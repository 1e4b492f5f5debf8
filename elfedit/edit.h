/* Changing an ELF file's search path, library names and stack request without moving its bulk. */
#ifndef WHEELFIX_ELFEDIT_EDIT_H
#define WHEELFIX_ELFEDIT_EDIT_H

#include "elfedit/object_edit.h"
#include "patcher/base/patch.h"
#include "patcher/base/source.h"

/* Fills the zeroed `patch`, which the caller releases either way. `*fragile` says that only the
 * last fallback fitted: the result loads, but stripping it may break it. */
bool object_edit_make_patch(struct source *source, const struct object_edit *edit,
                            struct patch *patch, bool *fragile, struct error *err);

/* Parses the patched file again, and fails unless it differs from `source` in just what `edit`
 * asks for. */
bool object_edit_verify(struct source *source, const struct object_edit *edit,
                        const struct patch *patch, struct error *err);

#endif
