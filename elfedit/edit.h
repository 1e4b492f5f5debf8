/* Changing an ELF file's search path and stack request without moving its bulk. */
#ifndef WHEELFIX_ELFEDIT_EDIT_H
#define WHEELFIX_ELFEDIT_EDIT_H

#include "patcher/base/patch.h"
#include "patcher/base/source.h"

enum path_tag { PATH_TAG_NONE, PATH_TAG_RPATH, PATH_TAG_RUNPATH };

struct object_edit {
    /* With `set_path`, the file ends up with `path` under `tag` and without the other tag.
     * PATH_TAG_NONE removes both. */
    bool set_path;
    enum path_tag tag;
    const char *path;
    bool clear_execstack; /* a file without PT_GNU_STACK gains one */
};

/* Fills the zeroed `patch`, which the caller releases either way. `*fragile` says that only the
 * last fallback fitted: the result loads, but stripping it may break it. */
bool object_edit_make_patch(struct source *source, const struct object_edit *edit,
                            struct patch *patch, bool *fragile, struct error *err);

/* Parses the patched file again, and fails unless it differs from `source` in just what `edit`
 * asks for. */
bool object_edit_verify(struct source *source, const struct object_edit *edit,
                        const struct patch *patch, struct error *err);

#endif
