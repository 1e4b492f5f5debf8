/* The machine that built the wheels, as a source of libraries. One serves every wheel of a run.
 *
 * Its loader differs from the real one in two ways. It passes over the builds for newer processors,
 * which the wheel's users may not have, and over a toolkit's stubs, which hold no code. */
#ifndef WHEELFIX_BUNDLE_BUILD_MACHINE_H
#define WHEELFIX_BUNDLE_BUILD_MACHINE_H

#include "patcher/ldso/search.h"
#include "patcher/settings/settings.h"

struct build_machine {
    struct disk disk; /* first, so that its functions can find the rest; it shows no stub */
    const struct disk *real_disk;
    struct arena *arena;
    struct host host;
    struct atlas atlas;
    const struct world *world;
    struct map digests, origins; /* by resolved path, for copies.c and origins.c */
};

/* It lives in the arena. */
struct build_machine *build_machine_start(const struct disk *disk, const struct bundling *options,
                                          struct arena *arena);

/* A loader on this machine, with the files of `wheel` installed. The hooks get `context`, and
 * need no `assumed_in`. */
struct ldso *build_machine_loader(struct build_machine *machine, const struct view *wheel,
                                  struct ldso_hooks hooks, void *context);

/* The two answers to a query that can differ. Either is NULL, or a library that could be loaded. */
struct candidates {
    /* What the search paths name, under either tag, before LD_LIBRARY_PATH and the system's
     * folders. The linker took this one, and auditwheel does. */
    const struct file *linked;
    struct answer loaded; /* what the loader takes */
};

struct candidates build_machine_find(struct ldso *loader, const struct query *query);

/* The folders that such a search tries, as the files and the options spell them. The loader's cache
 * is not among them. */
struct strings build_machine_folders(struct ldso *loader, const struct query *query);

/* The resolved path of a file of this machine. */
const char *build_machine_original(const struct build_machine *machine, const struct file *file);

#endif
