/* Where this machine's loader would find a library for a file that is being bundled for.
 *
 * It differs from the loader in two ways. It passes over the builds for newer processors, which the
 * wheel's users may not have, and over a toolkit's stubs, which hold no code. */
#ifndef WHEELFIX_BUNDLE_BUILD_MACHINE_H
#define WHEELFIX_BUNDLE_BUILD_MACHINE_H

#include "patcher/ldso/search.h"
#include "patcher/settings/settings.h"

/* It must stay at its address, and lives in the arena. */
struct build_machine {
    struct host host;
    struct atlas atlas;
    struct view view;
    struct ldso ldso;
};

void build_machine_start(struct build_machine *machine, const struct disk *disk,
                         const struct bundling *options, struct arena *arena);

/* A library that `query->requester` could load, or NULL. */
const struct file *build_machine_find(struct build_machine *machine, struct query query);

/* The folders that such a search tries, as the files and the options spell them. The loader's cache
 * is not among them. */
struct strings build_machine_folders(struct build_machine *machine, struct query query);

#endif
