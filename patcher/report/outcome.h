/* What became of one target: the data that both the text and the JSON report are made from. */
#ifndef WHEELFIX_REPORT_OUTCOME_H
#define WHEELFIX_REPORT_OUTCOME_H

#include "patcher/apply/in_place.h"
#include "patcher/apply/products.h"
#include "patcher/bundle/bundle.h"
#include "patcher/check/check.h"
#include "patcher/check/gpu_summary.h"

enum command { COMMAND_REPAIR, COMMAND_CHECK, COMMAND_UNDO };

enum status {
    STATUS_UNCHANGED,
    STATUS_REPAIRED,
    STATUS_WOULD_REPAIR,
    STATUS_RESTORED,
    STATUS_WOULD_RESTORE,
    STATUS_WITHHELD, /* --bundle wrote nothing, because of the findings */
    STATUS_FAILED
};

enum change_kind {
    CHANGE_SEARCH_PATH,
    CHANGE_ALIAS,
    CHANGE_PURELIB,
    CHANGE_EXECSTACK,
    CHANGE_RECORD,
    CHANGE_REQUIREMENT,
    CHANGE_BUNDLED, /* `old` is the original */
    CHANGE_NEEDED,  /* `old` is NULL if the need is new, and `new` if it is removed */
    CHANGE_STRIPPED,
    CHANGE_TAG,
    CHANGE_SBOM,
    CHANGE_ADDED,   /* by --add-file; `old` is the source */
    CHANGE_LICENCE, /* the same */
    CHANGE_MOVED,   /* a program, from `old` */
};

struct change {
    enum change_kind kind;
    const char *file;
    const char *old, *new; /* `old` may be NULL */
    uint64_t size;         /* of a bundled library */
    /* For a search path. */
    enum path_tag old_tag, new_tag;
    struct strings added, dropped;
};

/* One line of the dependency tree. A root has only a name. */
struct branch {
    unsigned depth;
    const char *needed_by, *name;
    const char *path; /* NULL if it is not found */
    enum via via;
    enum dependency_kind kind;
    struct searched_places searched; /* if it is not found */
};

struct outcome {
    struct target *target;
    enum status status;
    const char *output; /* the wheel that was written, or would be */
    const char *error;
    size_t file_count;           /* of ELF files; set only by outcomes_by_environment */
    const char *best_tag;        /* that a wheel earns, or NULL; a plain repair leaves it out */
    const struct bundle *bundle; /* with --bundle */
    struct observations
        observations; /* the real imports of its environment, if it is the first target of that */
    const struct gpu_summary *gpu; /* of a wheel that is checked, or NULL */
    struct findings findings;
    struct {
        LIST_OF(struct change);
    } changes;
    struct {
        LIST_OF(struct branch);
    } tree;
};

struct outcomes {
    LIST_OF(struct outcome);
};

/* These four take what concerns the outcome's own target. A finding also concerns every target
 * that its files lie in. */
void outcome_take_findings(struct outcome *outcome, const struct findings *findings,
                           struct arena *arena);
void outcome_take_changes(struct outcome *outcome, const struct products *products);
void outcome_take_tree(struct outcome *outcome, const struct check *check);
void outcome_take_undo(struct outcome *outcome, const struct undo_outcome *undo,
                       const struct settings *settings, struct arena *arena);

/* Puts in front of each outcome what an earlier round of the same run fixed and changed. */
void outcomes_continue(struct outcomes *outcomes, const struct outcomes *earlier,
                       struct arena *arena);

/* A repair has been taken back, so none is offered again. `harmed`, which may be NULL, is the
 * import that it broke. */
void outcome_tell_taken_back(struct outcome *outcome, const struct observed_import *harmed,
                             const struct settings *settings, struct arena *arena);

/* Records that nothing was written. */
void outcome_fail(struct outcome *outcome, const char *error, struct arena *arena);

/* Copies in which the site folders of one argument are joined, under a target made up for them. A
 * folder that failed stays apart. */
struct outcomes outcomes_by_environment(const struct outcomes *outcomes, struct arena *arena);

/* Whether any that is not fixed is an error, or with `strict` a warning. */
bool findings_fail(const struct findings *findings, bool strict);

/* The findings of that severity which are not fixed. */
size_t outcome_count(const struct outcome *outcome, enum severity severity);

const char *via_word(enum via via);

#endif
