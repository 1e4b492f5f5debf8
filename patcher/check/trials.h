/* Loading, on paper, everything that a user could start from. Each such load is a trial.
 *
 * A file is first tried alone. Only if that fails is the Python source read, to try it again in its
 * context: at the point of its package's import where it would really be opened. */
#ifndef WHEELFIX_CHECK_TRIALS_H
#define WHEELFIX_CHECK_TRIALS_H

#include "patcher/check/import_order.h"
#include "patcher/check/playback.h"
#include "patcher/check/plug_ins.h"

enum trial_kind {
    TRIAL_MODULE,  /* an extension module, or what Python loads before one */
    TRIAL_BY_PATH, /* a library that its package's source loads */
    TRIAL_PROGRAM,
    TRIAL_NAMED,    /* a file on the command line */
    TRIAL_STAND_IN, /* a library that nothing needs, in a distribution without modules */
    TRIAL_ALONE,    /* a library that none of the above reaches */
};

struct trial {
    enum trial_kind kind;
    const struct file *root;
    struct load load;              /* alone */
    const struct attempt *attempt; /* the one that counts: in its context, or else alone */
    const struct context *context; /* or NULL */
    enum necessity necessity;     /* for the import of its top-level package, if it has a context */
    bool fails;                   /* for a reason that is not expected */
    const struct trial *build_of; /* the first of the builds that it is one of, or NULL */
    bool has_working_build;       /* it fails, but one of those builds does not */
};

struct count {
    unsigned tried, failed;
};

/* How one distribution has fared. Several builds of one thing count once. */
struct tally {
    bool has_modules, has_native_module, has_native_file;
    struct count modules, by_path, programs;
    bool has_loading_library; /* one without a hash in its name */
    bool libraries_tried, source_was_read;
};

struct trials {
    LIST_OF(struct trial *);
    struct model *model;
    struct arena *arena;
    struct launcher launcher;
    struct playbacks playbacks;
    struct plug_ins plug_ins;
    struct id_map tallies;                    /* by distribution */
    struct id_map reached, reached_by_module; /* by file */
    struct {
        LIST_OF(struct order_conflict);
    } conflicts;
};

/* Starts from each file that the world judges and that its machine could load. The trials must stay
 * at their address. */
void trials_run(struct trials *trials, struct model *model, struct arena *arena);

struct tally *trials_tally(struct trials *trials, const struct distribution *distribution);
bool trials_module_reaches(const struct trials *trials, const struct file *file);

/* Whether Python opens the root, so that every symbol must bind. */
bool trial_is_pythons(const struct trial *trial);

/* Why a dependency that fails when the root is loaded alone does not fail its user. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_BY_PATH,      /* the source loads the library first, though that can be skipped */
    EXCUSE_LOADED_FIRST, /* another module does */
};

enum excuse trials_excuse(struct trials *trials, const struct trial *trial,
                          const struct dependency *dependency);

/* The dependency of `load` that the same file has on the same name, or NULL. */
const struct dependency *load_find_same(const struct load *load,
                                        const struct dependency *dependency);

#endif
