/* A fact about the user's files, as data: a kind, the files, typed details and a fix. It has no
 * words; report/ gives it those. docs/findings.md lists the codes. */
#ifndef WHEELFIX_FINDING_FINDING_H
#define WHEELFIX_FINDING_FINDING_H

#include "patcher/catalog/catalog.h"
#include "patcher/catalog/system_packages.h"
#include "patcher/finding/details.h"
#include "patcher/finding/kinds.h"
#include "patcher/world/world.h"

#define CODE_ENUMERATOR(name, word) CODE_##name,
enum finding_code { FINDING_CODES(CODE_ENUMERATOR) CODE_COUNT };

#define KIND_ENUMERATOR(name, code, rule) FINDING_##name,
enum finding_kind { FINDING_KINDS(KIND_ENUMERATOR) FINDING_KIND_COUNT };

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

/* Who gets to a load that fails. Both this and the cause are zero for a finding about no such load.
 */
enum reach {
    REACH_NONE,
    REACH_UNREACHED, /* nothing is known to */
    REACH_OPTIONAL,  /* whoever uses that part of the package */
    REACH_REQUIRED,  /* every user of the package */
};

enum cause {
    CAUSE_NONE,
    CAUSE_UNVERIFIED, /* that it fails rests on a guess */
    CAUSE_ABSENT,     /* no provider has the library, or the host's copy is too old */
    CAUSE_BROKEN,     /* it fails however it is loaded */
};

/* A kind has a fixed severity, or is a failed load with a usual cause; see check/severity.c. */
enum rule { RULE_NOTE, RULE_WARNING, RULE_ERROR, RULE_WARNING_IN_WHEEL, RULE_ABSENT, RULE_BROKEN };

/* How a finding's subjects stand to its library. */
enum relation { RELATION_IN, RELATION_NEEDS, RELATION_OPENS };

enum fix_kind {
    FIX_USUAL, /* whatever helps with any finding of the kind */

    FIX_REPAIR,      /* run wheelfix on `file` */
    FIX_DROP_ENTRY,  /* the same, and drop `entry` */
    FIX_CLEAR_STACK, /* the same, and clear the executable stack */
    FIX_USE_RPATH,   /* the same, and turn DT_RUNPATH into DT_RPATH */
    FIX_ADD_PATH,    /* the same, and lead every subject to `library` */

    FIX_INSTALL,              /* install `name` at `versions`, over `distribution` if that is set */
    FIX_SYSTEM_PACKAGE,       /* install `package` */
    FIX_INSTALL_UNMET,        /* as usual, or else install the requirements in `names` */
    FIX_INSTALL_REQUIREMENTS, /* those in `names` */
    FIX_REINSTALL,            /* install `distribution` again, as it is */
    FIX_REINSTALL_BUILD,      /* the same, so that the installer picks the build for this system */
    FIX_CHANGE_RELEASE,       /* replace `distribution`, which is called `name`, with `versions` */
    /* Replace the owner of `file` with a release that suits `distribution`. With an `conflict`,
     * `name` at `versions` would have helped, and `distribution` may be NULL. */
    FIX_MATCH_RELEASE,
    FIX_GPU_BUILD, /* replace `distribution` with `versions`, which suits the cards and driver */

    FIX_CONDA_INSTALL,     /* with `names` as its arguments */
    FIX_SWAP_DISTRIBUTION, /* install `name` in the place of `distribution` */

    FIX_KEEP_ENTRY, /* `entry` cannot go, since it leads to the library `name` */
    FIX_LEAVE_LIBRARY_PATH,
    FIX_RENAME_FOLDER,
    FIX_SET_LIBRARY_PATH,
    FIX_NAME_FOLDER, /* put the folder of `library` on LD_LIBRARY_PATH */
    FIX_NONE_IF_UNUSED,
    FIX_NONE_POSSIBLE, /* the editor has refused the file */
    FIX_NONE_HARMLESS, /* a repair was made, and broke an import */
    FIX_NONE_SAFE,     /* a repair was tried, and would do harm */
};

/* Why something cannot be installed. */
struct conflict {
    const struct distribution *by; /* NULL if nothing objects */
    const char *versions;          /* that it requires, or else */
    const struct file *library;    /* that it uses, and would lose */
};

struct system_fix {
    enum package_manager manager;
    enum availability availability;
    const char *name; /* NULL if the manager has none */
    const char *family;
};

struct fix {
    enum fix_kind kind;
    const struct file *file; /* the one that it is for */
    const struct file *library;
    const struct target *target; /* whose conda prefix it is for */
    const char *entry;
    const char *name, *versions;
    const char *own_versions; /* what the file asks for, before other packages narrow that */
    const struct distribution *distribution;
    struct strings names;
    struct system_fix package;
    struct conflict conflict;
    bool is_unconfirmed; /* it rests on a row of the catalog that no real wheel has confirmed */
    bool wants_newer;    /* the file was built for an older `distribution` than this */
    bool wants_older;    /* the file's distribution requires a newer `distribution` than this */
};

/* A file that a finding is about. */
struct subject {
    const struct file *file; /* NULL if it is not ELF */
    const char *name;        /* relative to the target, where it lies in it */
};

struct subjects {
    LIST_OF(struct subject);
};

#define TEXT_DETAIL(name) const char *name;
#define NUMBER_DETAIL(name) unsigned name;

/* Constant once it is in a list. */
struct finding {
    enum finding_kind kind;
    enum severity severity;
    const struct world *world; /* NULL if it is about no placed file */
    const struct target *target;
    struct subjects subjects;
    const char *library; /* NULL if it is about the subjects themselves */
    enum relation relation;
    const struct file *root; /* the start of the load in which it was first met, or NULL */
    enum reach reach;
    enum cause cause;
    const char *import;    /* the module whose import gets there, or NULL */
    bool was_run;          /* that import is a real one */
    bool is_expected;      /* it is a note, whatever its kind */
    bool is_unused;        /* no module loads the subjects */
    bool is_beyond_import; /* the imports that were run do not need its repair */
    bool is_preloaded;     /* Python code may load the library first */
    bool is_other_build;   /* another build of the subjects works */
    bool repairable;       /* a plain repair has a repair for it */
    bool fixed;
    struct fix fix;

    /* The details. Each kind sets those that its words need. */
    const struct file *found;            /* what is there */
    bool found_in_environment;           /* through LD_LIBRARY_PATH */
    struct files others;                 /* what could have been meant */
    const struct file *first, *second;   /* modules, in the order of importing */
    const struct requirement *unmet;     /* the line that the release of `found` does not meet */
    const struct distribution *unmet_of; /* whose line that is */
    const struct stack *stack;
    uint64_t bytes, all_bytes; /* to be saved here, and by all findings of the kind in the wheel */
    FINDING_DETAILS(TEXT_DETAIL, NUMBER_DETAIL)
};

/* One for each target, code and library, in the order of first adding; without a library, one for
 * each cause. Notes, what is fixed, what needs another install, and what different packages lack
 * are kept apart. A zeroed list is empty. */
struct findings {
    LIST_OF(const struct finding *);
    struct map by_key;
    struct id_map listed_subjects;
};

enum finding_code finding_code(const struct finding *finding);
const char *finding_code_word(enum finding_code code);
const char *reach_word(enum reach reach); /* NULL for none */
const char *cause_word(enum cause cause);
enum rule finding_kind_rule(enum finding_kind kind);

/* For a kind whose severity is always the same. */
enum severity severity_of_kind(enum finding_kind kind);

/* The detail of details.h that has this name, as text. NULL if it is not set, or is none. */
const char *finding_detail(const struct finding *finding, const char *name, struct arena *arena);

/* Adds `file` to the subjects, under the name that suits the finding's target. */
void finding_add_file(struct finding *finding, const struct file *file, struct arena *arena);

/* Adds subjects that are known only by name. */
void finding_add_names(struct finding *finding, const struct strings *names, struct arena *arena);

/* Copies `finding` in, or merges its subjects into the one that is there. The details of the more
 * severe are kept. */
void findings_add(struct findings *findings, const struct finding *finding, struct arena *arena);
void findings_add_all(struct findings *findings, const struct findings *others,
                      struct arena *arena);

/* Puts a revised copy in the place of the one at `index`. It keeps its subjects. */
void findings_revise(struct findings *findings, size_t index, struct finding revised,
                     struct arena *arena);

/* The one that `finding` would be merged into, or NULL. */
const struct finding *findings_find(const struct findings *findings, const struct finding *finding);

/* Whether `merged`, which is one of `findings`, has a subject of this name. */
bool findings_list_subject(const struct findings *findings, const struct finding *merged,
                           const char *name);

/* Drops a warning about files that nothing reaches, where one that names an import says the same of
 * them. Nothing may be added afterwards. */
void findings_drop_repeats(struct findings *findings, struct arena *arena);

/* Puts the most severe first, and within a severity follows the order of the codes. */
void findings_sort(struct findings *findings, struct arena *arena);

#endif
