/* What the user has said about how to judge and repair. A zeroed struct holds the defaults. */
#ifndef WHEELFIX_DIAGNOSIS_RULES_H
#define WHEELFIX_DIAGNOSIS_RULES_H

#include "patcher/diagnosis/finding.h"
#include "patcher/inventory/scene.h"

struct ignored_code {
    enum finding_code code;
    const char *files; /* a pattern of files or of the library, or NULL for all */
};

struct assignment {
    const char *left, *right;
};

struct assignments {
    LIST_OF(struct assignment);
};

struct rules {
    struct strings excluded; /* patterns of library names */
    struct {
        LIST_OF(struct ignored_code);
    } ignored;
    struct assignments aliases;     /* NAME=TARGET */
    struct assignments added_paths; /* GLOB=DIR */
    struct strings dropped_paths;   /* patterns of entries */
    struct strings python_folders;  /* from --python-version */
    enum path_tag path_tag;         /* PATH_TAG_NONE for auto */
    bool keep_purelib, clear_execstack, force;
    const char *arguments; /* the targets, and the options that shape their repair, as typed */
};

/* Whether a pattern from the command line matches the file's whole name or its last part. */
bool pattern_matches_file(const char *pattern, const char *file);

/* Adds the finding for those of its files that --ignore does not cover. False if that is none. */
bool rules_report(const struct rules *rules, struct findings *findings, struct finding finding,
                  struct arena *arena);

/* Whether a repair may edit this file. */
bool rules_allow_change(const struct rules *rules, const struct scene *scene,
                        struct object *object);

/* Whether a site folder's journal reaches a path outside it: only within its prefix. */
bool target_prefix_holds(const struct target *target, const char *path);

/* Whether a change to this target must be asked for with --force. */
bool target_needs_force(const struct target *target);

#endif
