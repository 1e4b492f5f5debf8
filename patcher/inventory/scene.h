/* Targets as one installed tree, which is all that the loader model and the plan look at.
 *
 * Installed targets stay where they are, on this host. A wheel gets an imagined scene of its own:
 * it and its companions lie in the plain layout under a prefix that exists nowhere, and the disk
 * is never consulted, so the result is the same on any host. */
#ifndef WHEELFIX_INVENTORY_SCENE_H
#define WHEELFIX_INVENTORY_SCENE_H

#include "elfedit/edit.h"
#include "patcher/base/map.h"
#include "patcher/inventory/target.h"
#include "patcher/inventory/wheel_tags.h"

/* Where a file of a wheel may end up in a split layout. Zero is outside site-packages. */
enum { HALF_PURELIB = 1, HALF_PLATLIB = 2, HALF_EITHER = 3 };

enum origin {
    ORIGIN_TARGET,   /* a file of a target */
    ORIGIN_ALIAS,    /* a forwarding library that the plan adds */
    ORIGIN_PROMISED, /* the catalog says that another wheel puts it there */
    ORIGIN_HOST,     /* a file of this machine, or one that the platform tag guarantees */
    ORIGIN_OBSTACLE, /* has the name of a library, and is not ELF */
};

/* What the plan may change about a file. It replaces `entries` and never writes into them, so a
 * copy of the struct is a snapshot. */
struct linkage {
    enum path_tag tag; /* the one that counts, if the file has both */
    struct strings entries;
    struct strings asked_for; /* the entries that --add-path names */
    bool must_be_rpath;       /* to come before LD_LIBRARY_PATH */
    bool stack_cleared;
};

/* A file at a place in the scene. */
struct object {
    enum origin origin;
    struct binary *binary; /* never NULL; made up where there is no file */
    const char *path, *folder, *name;
    struct package *package;               /* NULL unless it is among the scene's objects */
    size_t index;                          /* among them */
    const struct catalog_library *promise; /* with ORIGIN_PROMISED */
    unsigned halves;
    struct object *link_to; /* the object whose `linkage` this link shares, or NULL */
    struct linkage linkage, original;

    /* Worked out when first asked for. */
    struct openings *openings;
    bool knows_cuda_major;
    unsigned cuda_major;
};

struct objects {
    LIST_OF(struct object *);
};

struct packages {
    LIST_OF(struct package *);
};

/* A distribution in the scene. */
struct package {
    const char *name;
    size_t index; /* among the scene's packages */
    struct distribution *distribution;
    struct objects objects;

    /* Worked out when first asked for. */
    struct packages related;
    bool knows_cuda_major;
    unsigned cuda_major;
};

struct scene {
    struct arena *arena;
    struct objects objects; /* those of targets in their order, then the ones added since */
    struct packages packages;
    struct map by_path, by_name, by_package_name, real_folders, host_files;
    struct strings planned_folders; /* that hold objects, and are not on the disk */

    /* Only for an imagined scene. */
    struct target *wheel;
    struct platform platform;
    struct strings python_folders;
    const char *prefix, *site;
    bool made_platlib; /* by the plan */
};

/* The installed targets on this host. Wheels lie where they would go in the first site folder. */
void scene_of_host(struct scene *scene, const struct targets *targets, struct arena *arena);

/* `wheel`, with every other target that could be installed beside it. */
void scene_of_wheel(struct scene *scene, struct target *wheel, const struct targets *targets,
                    const struct strings *python_folders, struct arena *arena);

/* Adds a file, which must have an owner. */
struct object *scene_add(struct scene *scene, enum origin origin, struct binary *binary,
                         const char *path);

/* An object that lies in no folder that can be searched. */
struct object *scene_invent(struct scene *scene, enum origin origin, const char *path,
                            const struct architecture *architecture);

struct package *scene_add_package(struct scene *scene, struct distribution *distribution);

/* Takes back everything since the scene held `count` objects. */
void scene_truncate(struct scene *scene, size_t count);

/* `folder` as the kernel would resolve it; NULL if it does not exist. */
const char *scene_resolve_folder(struct scene *scene, const char *folder);

/* What is called `name` in a resolved folder, or NULL. */
struct object *scene_find(struct scene *scene, const char *folder, const char *name);
struct object *scene_find_path(struct scene *scene, const char *path);

/* The objects of targets, and the aliases, that have this file name. */
struct objects scene_named(const struct scene *scene, const char *name);

/* Whether the scene is there to judge this object's target. */
bool scene_judges(const struct scene *scene, const struct object *object);

/* Whether its distribution puts it elsewhere in the prefix, such as in `bin` or `lib`. */
bool object_is_outside_site(const struct scene *scene, const struct object *object);

/* The distribution called `name` that `seeker` could import, or NULL. */
struct package *scene_find_package(const struct scene *scene, const struct package *seeker,
                                   const char *name);

/* Whether the two are for the same Python, as far as is known. */
bool packages_can_meet(const struct package *a, const struct package *b);

/* `package` itself, and those that it requires at any depth, leaving out unasked extras. */
const struct packages *scene_related(struct scene *scene, struct package *package);
bool scene_relates(struct scene *scene, struct package *package, const struct package *other);

/* Whether its search path, or anything at all, differs from what was read. */
bool object_path_is_edited(const struct object *object);
bool object_is_edited(const struct object *object);

/* Whether opening it would need an executable stack, as things now stand. */
bool object_wants_executable_stack(const struct object *object);

/* The object that holds the bytes: itself, unless it is a link to another of the scene. */
struct object *object_real(struct object *object);

#endif
