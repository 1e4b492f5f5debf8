/* --include, for the libraries that nothing links. */
#ifndef WHEELFIX_BUNDLE_INCLUDED_H
#define WHEELFIX_BUNDLE_INCLUDED_H

#include "patcher/bundle/bundler.h"

struct inclusion {
    const char *name;
    const struct file *library; /* on the build machine */
};

struct inclusions {
    LIST_OF(struct inclusion);
};

/* Each name that a pattern matches in the folders that the wheel's files and their copies would
 * search, unless the wheel, the tag or a driver supplies it, or --exclude names it. */
struct inclusions included_search(struct bundler *bundler, const struct strings *patterns);

/* The same for the patterns of --include. Reports those that match nothing, here or among the
 * demands. */
struct inclusions included_find(struct bundler *bundler);

/* The files that may open one of them, which are those that call dlopen. None if there is none. */
struct files included_openers(struct bundler *bundler);

/* Puts them within the file's reach. */
void included_lead(struct bundler *bundler, const struct file *opener);

#endif
