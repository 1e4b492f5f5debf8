/* A world as it would be after a plan. The loader and the checks see nothing else, so they judge a
 * repair by the very rules with which they judged the fault.
 *
 * The plan is the only state. The rest of the view is an index of it, made again when the plan is
 * cut. What the view returns lasts as long as its arena, but describes the plan of that moment. */
#ifndef WHEELFIX_WORLD_VIEW_H
#define WHEELFIX_WORLD_VIEW_H

#include "patcher/world/edit.h"
#include "patcher/world/world.h"

/* Set the first two, and zero the rest for the empty plan. */
struct view {
    const struct world *world;
    struct arena *arena;
    struct plan plan;
    unsigned generation; /* goes up whenever files come, go or move to platlib */

    struct view_index {
        struct id_map changes; /* by file */
        struct file_index added_index;
        struct files added;
        size_t removed_count;
        bool made_platlib;
        const char *aimed_tag;
        struct strings new_tags;
    } index;
};

void view_apply(struct view *view, struct edit edit);

/* Takes back all but the first `count` edits. */
void view_truncate(struct view *view, size_t count);

/* `folder` as the kernel would resolve it; NULL if it does not exist. */
const char *view_resolve_folder(const struct view *view, const char *folder);

/* What is called `name` in a resolved folder, or NULL. Only this can return a FILE_LOOP. */
const struct file *view_find(const struct view *view, const char *folder, const char *name);
const struct file *view_find_path(const struct view *view, const char *path);

/* Goes through the files of targets and the added ones:
 *
 *     for (struct file_cursor it = view_files(view, BY_NAME, name); file_cursor_next(&it);)
 *         use(it.file);
 */
struct file_cursor {
    const struct file *file;
    const struct view *view;
    struct files lists[2];
    size_t list, at;
};

struct file_cursor view_files(const struct view *view, enum file_key key, const char *text);
struct file_cursor view_files_owned(const struct view *view, const struct distribution *owner,
                                    const char *name);
struct file_cursor view_all_files(const struct view *view); /* see `files` in struct world */
bool file_cursor_next(struct file_cursor *cursor);

/* The first of view_all_files, or NULL. */
const struct file *view_first_file(const struct view *view);

/* The first of view_files, or NULL. */
const struct file *view_first(const struct view *view, enum file_key key, const char *text);

/* A link has the search path of the file behind it. */
const struct search_path *view_search_path(const struct view *view, const struct file *file);

/* Its facts, with the names that it needs as the plan leaves them. */
const struct object_facts *view_facts(const struct view *view, const struct file *file);

struct needed_changes {
    LIST_OF(struct needed_change);
};

/* How those names differ from the ones in its bytes, and so in its symbol tables. */
struct needed_changes view_needed_changes(const struct view *view, const struct file *file);

/* What a name from its bytes has become; NULL if it is no longer needed. NULL stays. */
const char *view_needed_name(const struct view *view, const struct file *file, const char *name);

/* In a wheel's world: the systems that it is judged for, and its platform tags. */
struct platform view_platform(const struct view *view);
const struct strings *view_platform_tags(const struct view *view);

/* The IN_PURELIB and IN_PLATLIB bits. Another wheel of the run may move when it is repaired. */
unsigned view_schemes(const struct view *view, const struct file *file);

bool view_has_firm_tag(const struct view *view, const struct file *file);
bool view_clears_stack(const struct view *view, const struct file *file);
bool view_strips(const struct view *view, const struct file *file);
bool view_removes(const struct view *view, const struct file *file);

/* The file that the plan takes away from this path, or NULL. */
const struct file *view_removed_at(const struct view *view, const char *path);

/* Whether its search path, or anything at all, differs from what was read. */
bool view_edits_search_path(const struct view *view, const struct file *file);
bool view_edits(const struct view *view, const struct file *file);

/* Whether opening it would need an executable stack. */
bool view_wants_executable_stack(const struct view *view, const struct file *file);

#endif
