/* Paths as text. Only path_resolve looks at the disk. Results live in the arena. */
#ifndef WHEELFIX_BASE_PATH_H
#define WHEELFIX_BASE_PATH_H

#include "patcher/base/arena.h"

/* The part after the last slash, inside `path` itself. */
const char *path_name(const char *path);

/* The part before the last slash: "." if there is none, "/" for a name in the root. */
char *path_folder(struct arena *arena, const char *path);

/* `name` alone if it is absolute. */
char *path_join(struct arena *arena, const char *folder, const char *name);

/* Folds `.`, `..` and doubled slashes, which is right only where no folder is a link. */
char *path_fold(struct arena *arena, const char *path);

/* What follows `folder/` in `path`: "" if they are equal, NULL if `path` is elsewhere. */
const char *path_inside(const char *folder, const char *path);

/* The way from the folder `from` to `to`, both absolute and folded. "" if they are equal. */
char *path_relative(struct arena *arena, const char *from, const char *to);

/* Absolute, with every link followed. NULL, with errno set, if it does not exist. */
char *path_resolve(struct arena *arena, const char *path);

#endif
