/* The steps that a plan is made of. Each appends edits to the plan of the model's view. */
#ifndef WHEELFIX_PLAN_EDITOR_H
#define WHEELFIX_PLAN_EDITOR_H

#include "patcher/check/check.h"

/* Set the model, and zero the rest. */
struct editor {
    struct model *model;
    struct id_map entry_sets; /* by file: the entries that it has now */
    struct files extended;    /* those whose tag is still to be chosen */
    struct id_map asked_for;  /* by file and entry: what --add-path names */
    struct id_map links;      /* by file: the links that lead to it */
    bool knows_links;

    /* Private to aliases.c. */
    struct map version_needs;
    struct id_map mixed_folders;
    struct id_map redirections; /* from a folder of aliases to one of libraries, already made */
};

void editor_apply(struct editor *editor, struct edit edit);

/* Takes back all but the first `count` edits. */
void editor_truncate(struct editor *editor, size_t count);

/* Removes these entries in one step, and does nothing for none. */
void editor_drop_entries(struct editor *editor, const struct file *file, struct strings entries);

/* Appends an entry, unless the file has it or it is NULL. Call editor_choose_tags afterwards. */
void editor_add_entry(struct editor *editor, const struct file *file, const char *entry);

/* The same for an entry that the user asks for, whose folder may be in purelib or platlib. */
void editor_add_asked_entry(struct editor *editor, const struct file *file, const char *entry);

/* The same for the entry that leads to the folder of `library`. */
void editor_lead(struct editor *editor, const struct file *file, const struct file *library);

/* Chooses DT_RPATH or DT_RUNPATH for each file that has gained an entry. */
void editor_choose_tags(struct editor *editor);

/* Gives every entry of the wheel's files, and of its aliases, the twins that it lacks. */
void editor_add_twins(struct editor *editor);

/* Gives the old order back to a file whose dropped entries have all been added again. */
void editor_forget_reorderings(struct editor *editor);

#endif
