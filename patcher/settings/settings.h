/* What the user has said about how to judge and repair. A zeroed struct holds the defaults. */
#ifndef WHEELFIX_SETTINGS_SETTINGS_H
#define WHEELFIX_SETTINGS_SETTINGS_H

#include "patcher/finding/finding.h"

struct ignored_code {
    enum finding_code code;
    const char *files; /* a pattern of files or of the library, or NULL for all */
    bool has_matched;  /* the one thing here that a run writes */
};

struct assignment {
    const char *left, *right;
};

struct assignments {
    LIST_OF(struct assignment);
};

/* The options of --bundle. A string is NULL where it is not given. */
struct bundling {
    bool is_on;
    bool is_named;             /* by --bundle itself; --plat alone may be meant for a folder */
    const char *tag;           /* the one to reach; NULL for the best */
    const char *folder_suffix; /* follows the distribution's name in the folder of libraries */
    const char *default_path;  /* stands for all the folders that the host searches */
    const char *first_path;    /* is searched before those */
    const char *python, *python_folder; /* the program that --python names, and its version */
    struct assignments added_files;     /* SOURCE=DEST */
    struct strings included;            /* patterns of library names */
    bool only_tag, keeps_tags, strips, ignores_isa, allows_pure;
};

struct settings {
    struct strings excluded; /* patterns of library names */
    struct {
        LIST_OF(struct ignored_code);
    } ignored;
    struct assignments aliases;       /* NAME=TARGET */
    struct assignments added_paths;   /* GLOB=DIR */
    struct strings dropped_paths;     /* patterns of entries */
    struct strings explained_entries; /* absolute ones that --bundle keeps on purpose */
    struct strings python_folders;    /* from --python-version */
    struct strings gpus;              /* from --gpu */
    const char *driver;               /* from --driver, or NULL */
    enum path_tag path_tag;           /* PATH_TAG_NONE for auto */
    bool keep_purelib, clear_execstack, force, add_requirements, merge_copies;
    struct bundling bundling;
};

/* Whether a pattern from the command line matches the file's whole name or its last part. */
bool pattern_matches_file(const char *pattern, const char *file);

/* Adds the finding, whose severity is settled, for those of its subjects that --ignore does not
 * cover. False if that is none. */
bool settings_admit(const struct settings *settings, struct findings *findings,
                    struct finding finding, struct arena *arena);

/* The same for a finding that is about no load, and so has the severity of its kind. */
void settings_report(const struct settings *settings, struct findings *findings,
                     struct finding finding, struct arena *arena);

/* Adds a note for each --ignore that has matched no finding so far. */
void settings_report_idle(const struct settings *settings, const struct target *target,
                          struct findings *findings, struct arena *arena);

#endif
