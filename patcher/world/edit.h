/* A plan is a value: a list of typed edits to a world, oldest first. Its first part is a plan too,
 * so taking edits back is cutting the list. */
#ifndef WHEELFIX_WORLD_EDIT_H
#define WHEELFIX_WORLD_EDIT_H

#include "patcher/world/file.h"

enum edit_kind {
    EDIT_ADD_ENTRY,   /* append `text` to the search path of `file` */
    EDIT_DROP_ENTRY,  /* remove `text`, or else all of `entries`; an emptied path loses its tag */
    EDIT_SET_TAG,     /* keep the search path of `file` under `tag` */
    EDIT_CLEAR_STACK, /* `file` no longer asks for an executable stack */
    EDIT_ADD_FILE,    /* `file`, an alias, a bundled or a moved file, joins the world */
    EDIT_REMOVE_FILE, /* `file` leaves the world */
    EDIT_RENAME_NEED, /* `file` needs `value` in place of `text`; with NULL, nothing */
    EDIT_ADD_NEED,    /* `file` also needs `value`, after its other libraries */
    EDIT_STRIP,       /* `file` loses its debugging information and its static symbols */

    /* These are about the wheel, and have no file. */
    EDIT_MAKE_PLATLIB,    /* it says Root-Is-Purelib: false */
    EDIT_AIM_AT_TAG,      /* it is judged for the C library and the machine of the tag `text` */
    EDIT_RETAG,           /* its platform tags become `text`, which has dots between them */
    EDIT_ADD_REQUIREMENT, /* METADATA gains `text` as a Requires-Dist line */
    EDIT_ADD_DOCUMENT,    /* it gains the bill of materials `text`, which holds `value` */
    EDIT_ADD_LAUNCHER,    /* it gains the script `text`, which holds `value` */
    EDIT_ADD_DATA,        /* it gains the member `text`, a copy of the file `value`, with `mode` */
    EDIT_ADD_LICENCE,     /* the same for a licence text, which METADATA may have to list */
};

struct edit {
    enum edit_kind kind;
    const struct file *file;
    const char *text, *value;
    const struct strings *entries;
    enum path_tag tag;
    unsigned mode;
    bool is_firm; /* with EDIT_SET_TAG: a later entry is no reason to choose the tag again */
};

struct plan {
    LIST_OF(struct edit);
};

#endif
