/* The targets as one installed tree: all that the loader, the checks and the plan look at.
 *
 * There are two kinds of world behind one interface.
 *
 * In the installed world, the installed targets stay where they are, on this host. A wheel that is
 * named beside them lies where an installer would put it.
 *
 * Each wheel also gets a world of its own. It and the other targets lie in the plain layout under
 * a prefix that exists nowhere, and there is no host, so the result is the same on any machine.
 *
 * A world never changes. It reads the host's files when they are first asked for and remembers
 * them, so one thread uses it at a time. Everything lives in the arena that it was made with, and
 * the targets must outlive it. The upper layers look at a world through a view; see view.h. */
#ifndef WHEELFIX_WORLD_WORLD_H
#define WHEELFIX_WORLD_WORLD_H

#include "patcher/world/file_index.h"
#include "patcher/world/host.h"
#include "patcher/world/target.h"
#include "patcher/world/wheel_tags.h"
#include "wheel/metadata/marker.h"

struct world;

struct world_operations {
    /* Whether the target's distributions are there. */
    bool (*has_target)(const struct world *world, const struct target *target);
    /* Whether a file of the index is there. Worlds share an index, and two files can have one path.
     */
    bool (*holds)(const struct world *world, const struct file *file);
    /* Whether the world is there to judge the target. */
    bool (*judges)(const struct world *world, const struct target *target);
    /* Whether its distribution puts the file in site-packages, and not in `bin`, `lib` or such. */
    bool (*is_in_site)(const struct file *file);
    /* `folder` as the kernel would resolve it; NULL if it does not exist. */
    const char *(*resolve_folder)(const struct world *world, const char *folder);
    /* What is at a resolved path that the index lacks, or NULL. */
    const struct file *(*find_outside_index)(const struct world *world, const char *path);
    /* False if nothing of this name, in the index or outside it, can be in a resolved folder. */
    bool (*may_hold)(const struct world *world, const char *folder, const char *name);
    /* Whether anything at all, ELF or not, stands where `file` would be added. */
    bool (*is_taken)(const struct world *world, const struct file *file);
    /* The folders that an interpreter of the target imports from, in order. */
    struct strings (*import_roots)(const struct world *world, const struct target *target);
    /* Appends any file of a target, such as Python source. False if it is absent or too large. */
    bool (*read_text)(const struct world *world, const char *path, size_t limit,
                      struct buffer *out);
    /* The paths of the distribution's Python source files. */
    struct strings (*list_scripts)(const struct world *world,
                                   const struct distribution *distribution);
    /* What markers are evaluated against for a distribution of the target. */
    struct marker_environment (*marker_environment)(const struct world *world,
                                                    const struct target *target);
};

struct world {
    const struct world_operations *operations;
    struct arena *arena;
    const struct targets *targets; /* of the whole run, in rank order */
    const struct file_index *index;
    const struct map *distributions; /* of the whole run: from a name to `struct distributions` */
    struct files files;              /* all that are installed; in a wheel's world, that wheel's */

    /* Only in the installed world. */
    const struct host *host;
    const struct target *wheel_site; /* where wheels are taken to go, or NULL */

    /* Only in a wheel's world. */
    const struct target *wheel;
    struct platform platform;
    struct strings python_folders; /* that it can be installed to; the first is the one in `site` */
    const char *prefix, *site;
};

/* What the worlds of one run share, so that each costs no more than its own files. */
struct atlas {
    struct arena *arena;
    struct targets targets;
    struct map distributions;
    struct map layouts; /* from an imagined site folder to the index of every target placed there */
};

/* The targets must have been read. */
void atlas_start(struct atlas *atlas, const struct targets *targets, struct arena *arena);

const struct world *world_of_installed(struct atlas *atlas, const struct host *host);

/* `python_folders` narrows the versions that a wheel with open tags is for, unless it is empty. */
const struct world *world_of_wheel(struct atlas *atlas, const struct target *wheel,
                                   const struct strings *python_folders);

/* Whether its system is this machine, and not one that a platform tag describes. */
static inline bool world_is_on_this_machine(const struct world *world)
{
    return world->host && !world->host->policy;
}

bool world_judges(const struct world *world, const struct file *file);
bool world_has_in_site(const struct world *world, const struct file *file);

/* The distribution called `name` that `seeker` could import, or NULL. */
const struct distribution *world_find_distribution(const struct world *world,
                                                   const struct distribution *seeker,
                                                   const char *name);

/* Puts a file of a wheel where an installer would put this member. */
void member_place(struct file *file, const struct wheel_member *member, const char *prefix,
                  const char *site, struct arena *arena);

/* For the implementations: adds a copy of each of the wheel's files at the place where an installer
 * would put it, and an obstacle for each member that only has the name of a library. */
struct files wheel_place(const struct target *wheel, const char *prefix, const char *site,
                         struct arena *arena);

/* For the implementations and the view: records those of the file's folders that do not exist. */
void world_note_unborn_folders(const struct world *world, const struct file *file,
                               struct file_index *index, struct arena *arena);

#endif
