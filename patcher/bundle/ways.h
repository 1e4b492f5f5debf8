/* The search paths of a bundled wheel hold no folder of the build machine, except on the way to a
 * library that --exclude leaves to the host. */
#ifndef WHEELFIX_BUNDLE_WAYS_H
#define WHEELFIX_BUNDLE_WAYS_H

#include "patcher/bundle/bundler.h"

/* Notes the entries that lead to the query's library, and to those that it needs. Each way has the
 * file that the loader saw, which for a copy is the original. */
void ways_note(struct bundler *bundler, struct ldso *loader, const struct query *query,
               bool may_guess);

/* Drops every other entry that would mean something else on the user's machine. */
void ways_tidy(struct bundler *bundler);

#endif
