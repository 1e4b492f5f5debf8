/* A small installed tree in the test's sandbox, and repairs of it. Names are relative to SITE.
 *
 *   pkg/plain.so    a file of its own
 *   pkg/hard.so     a hard link to cache/hard.so
 *   pkg/soft.so     a symbolic link to cache/soft.so
 *   SCRIPT          outside the site folder
 *   RECORD          lists them, with CRLF
 */
#ifndef WHEELFIX_TESTS_IN_PLACE_SCENE_H
#define WHEELFIX_TESTS_IN_PLACE_SCENE_H

#include "patcher/apply/in_place.h"
#include "tests/support/base_kit.h"

#define SITE "env/lib/python3.11/site-packages"
#define SCRIPT "../../../bin/tool"
#define RECORD "pkg-1.dist-info/RECORD"
#define JOURNAL JOURNAL_FOLDER "/journal"

struct scene {
    struct arena *arena;
    const char *root;          /* absolute */
    const char *record;        /* the owner of the changes that follow, or NULL */
    const char *second_record; /* another that lists them too, or NULL */
    struct file_changes changes;
    struct workers workers;
    struct undo_outcome outcome;
    struct error err;
};

/* Puts the sandboxes in memory, for a program that makes and removes many trees. */
void scene_prefer_memory(void);

/* Replaces whatever is in the sandbox. Equal calls give equal snapshots. */
struct scene scene_install(struct arena *arena);

const char *scene_path(const struct scene *scene, const char *name);
const char *scene_read(const struct scene *scene, const char *name);

/* As an installer does: a new file under the old name, with a time of its own. */
void scene_write(const struct scene *scene, const char *name, const char *text);

/* These plan a change. */
void scene_edit(struct scene *scene, const char *name, uint64_t offset, const char *bytes,
                const char *tail);
void scene_add(struct scene *scene, const char *name, const char *content);
void scene_replace(struct scene *scene, const char *name, const char *content);
void scene_remove(struct scene *scene, const char *name);

/* As scene_write, and appends a row for the file to the scene's RECORDs. */
void scene_ship(const struct scene *scene, const char *name, const char *text);

/* Plans an edit of each of the four files, and the new file pkg/new/deep/alias.so. */
void scene_change_all(struct scene *scene);

/* Carries out the planned changes and forgets them. */
bool scene_apply(struct scene *scene);
void scene_forget(struct scene *scene);

bool scene_undo(struct scene *scene);

/* Undoes, after a dry run that must write nothing and foresee the outcome. Returns that as text. */
const char *scene_undo_as_foreseen(struct scene *scene);

/* Both the check and the repair refuse the planned changes, and nothing is written. */
void scene_assert_refused(struct scene *scene, const char *cause);

/* The tree as it should be after an undo that has nothing to do but remove the journal. */
const char *scene_snapshot_without_journal(const struct scene *scene);

/* The paths, relative to the root and joined by spaces. */
const char *scene_names(const struct scene *scene, const struct strings *paths);

/* A line for everything under `folder`: its name, mode, owner and content, and with `times` the
 * modification time of all but folders. */
const char *scene_snapshot(struct arena *arena, const char *folder, bool times);

void scene_assert_says(const struct scene *scene, const char *text);

#endif
