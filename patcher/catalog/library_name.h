/* The parts of a library's file name: libSTEM[-HASH].so[.VERSION]. */
#ifndef WHEELFIX_CATALOG_LIBRARY_NAME_H
#define WHEELFIX_CATALOG_LIBRARY_NAME_H

#include "patcher/base/arena.h"

/* Whether a file of this name is presumably a library. */
bool library_name_is_likely(const char *name);

/* Whether it carries the eight hex digits that auditwheel gives a bundled library. */
bool library_name_is_hashed(const char *name);

/* `name` itself if it has no hash. */
const char *library_name_unhashed(struct arena *arena, const char *name);

/* What follows ".so.", inside `name`; NULL if it has no version. */
const char *library_name_version(const char *name);

/* The first number of the version; 0 if there is none. */
unsigned library_name_major(const char *name);

/* Up to and including ".so". */
const char *library_name_unversioned(struct arena *arena, const char *name);

/* Whether `longer` is `name`, or `name` with more of its version spelt out. */
bool library_name_extends(const char *longer, const char *name);

/* How much of `name`, which may be a pattern, goes up to and includes its first ".so". */
size_t library_name_stem_length(const char *name);

/* That much of the name without its hash: what all the forms of one library's name share. */
const char *library_name_stem(struct arena *arena, const char *name);

#endif
