/* What became of one target: the data that both the text and the JSON report are made from. */
#ifndef WHEELFIX_REPORT_OUTCOME_H
#define WHEELFIX_REPORT_OUTCOME_H

#include "patcher/apply/in_place.h"
#include "patcher/apply/products.h"
#include "patcher/diagnosis/diagnosis.h"

enum status {
    STATUS_UNCHANGED,
    STATUS_REPAIRED,
    STATUS_WOULD_REPAIR,
    STATUS_RESTORED,
    STATUS_WOULD_RESTORE,
    STATUS_FAILED
};

enum change_kind {
    CHANGE_SEARCH_PATH,
    CHANGE_ALIAS,
    CHANGE_PURELIB,
    CHANGE_EXECSTACK,
    CHANGE_RECORD
};

struct change {
    enum change_kind kind;
    const char *file;
    const char *old, *new; /* `old` may be NULL */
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
    bool opened;
};

struct outcome {
    struct target *target;
    enum status status;
    const char *output; /* the wheel that was written, or would be */
    const char *error;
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

/* These four take what concerns the outcome's own target. */
void outcome_take_findings(struct outcome *outcome, const struct findings *findings,
                           struct arena *arena);
void outcome_take_changes(struct outcome *outcome, const struct scene *scene,
                          const struct products *products);
void outcome_take_tree(struct outcome *outcome, const struct diagnosis *diagnosis);
void outcome_take_undo(struct outcome *outcome, const struct undo_outcome *undo,
                       const struct rules *rules, struct arena *arena);

/* Records that nothing was written. */
void outcome_fail(struct outcome *outcome, const char *error, struct arena *arena);

/* Copies in which the site folders of one argument are joined, under a target made up for them. A
 * folder that failed stays apart. */
struct outcomes outcomes_by_environment(const struct outcomes *outcomes, struct arena *arena);

/* The findings of that severity which are not fixed. */
size_t outcome_count(const struct outcome *outcome, enum severity severity);

const char *via_word(enum via via);

#endif
