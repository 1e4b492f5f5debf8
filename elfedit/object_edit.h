/* What an edit of an ELF file asks for. */
#ifndef WHEELFIX_ELFEDIT_OBJECT_EDIT_H
#define WHEELFIX_ELFEDIT_OBJECT_EDIT_H

#include "patcher/base/text.h"

enum path_tag { PATH_TAG_NONE, PATH_TAG_RPATH, PATH_TAG_RUNPATH };

/* Applies to DT_NEEDED, DT_FILTER and DT_AUXILIARY, and to the versions that are asked of that
 * library. A name that the file lacks changes nothing. */
struct needed_change {
    const char *old_name; /* NULL adds a DT_NEEDED, after the others */
    const char *new_name; /* NULL removes it; the symbols that it served then have no version */
};

struct object_edit {
    /* With `set_path`, the file ends up with `path` under `tag` and without the other tag.
     * PATH_TAG_NONE removes both. */
    bool set_path;
    enum path_tag tag;
    const char *path;
    bool clear_execstack; /* a file without PT_GNU_STACK gains one */
    /* All are matched against the old names, so two names can swap. */
    const struct needed_change *needed_changes;
    size_t needed_change_count;
    const char *soname; /* NULL keeps it; a file without DT_SONAME gains one */
};

/* The first change of this name, or NULL. */
static inline const struct needed_change *object_edit_find_change(const struct object_edit *edit,
                                                                  const char *old_name)
{
    for (size_t i = 0; i < edit->needed_change_count; i++)
        if (edit->needed_changes[i].old_name
            && strcmp(edit->needed_changes[i].old_name, old_name) == 0)
            return &edit->needed_changes[i];
    return NULL;
}

#endif
