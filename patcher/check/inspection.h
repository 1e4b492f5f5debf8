/* What the parts of a check share. Not for use outside this folder. */
#ifndef WHEELFIX_CHECK_INSPECTION_H
#define WHEELFIX_CHECK_INSPECTION_H

#include "patcher/check/check.h"

/* Where a finding is met: one dependency of one trial, or a file by itself. */
struct inspection {
    struct check *check;
    struct model *model;
    const struct trial *trial;           /* NULL for a file by itself */
    const struct dependency *dependency; /* likewise */
    const struct file *file;             /* the requester, or that file */
    enum excuse excuse;                  /* of the dependency */
    enum necessity necessity;            /* of a file by itself, for its package's import */
};

/* Fills in the target, the subject, the library and the severity, and adds the finding. False if
 * it is dropped, or is only a note. */
bool inspection_report(const struct inspection *at, struct finding finding);

/* Reports a finding that `remedy` cures, and records the remedy unless the finding is a note. The
 * remedy needs no name. Where it cannot be carried out, the cure says why. */
void inspection_report_curable(const struct inspection *at, struct finding finding,
                               struct remedy remedy);

/* What the dependency's search would give for another name, or without one file. */
struct answer inspection_search(const struct inspection *at, const char *name,
                                const struct file *besides);

void inspect_missing(const struct inspection *at);     /* nothing loadable has the name */
void inspect_resolved(const struct inspection *at);    /* something has: is it the right one? */
void inspect_excluded(const struct inspection *at);    /* the user vouches for the name */
void inspect_requirement(const struct inspection *at); /* does Requires-Dist bring the winner in? */
void inspect_file(struct check *check, const struct file *file);
void inspect_load(struct check *check, const struct trial *trial);
void inspect_replaced(struct check *check, const struct trial *trial);
void inspect_import_order(struct check *check);
void inspect_interfaces(struct check *check);
void inspect_modules(struct check *check);
void inspect_trace(struct check *check);
void inspect_wheel(struct check *check);
void inspect_installed_targets(struct check *check);
void inspect_inputs(struct check *check);          /* the metadata, and --exclude */
void inspect_entries_to_drop(struct check *check); /* last: it revises the cures of the others */

/* These return whether they found the fault. */
bool inspect_dead_alias(const struct inspection *at); /* the requester may be an alias to nothing */
bool inspect_alias_versions(const struct inspection *at); /* the library may be an outdated alias */

/* Whether the requester would lack symbols that it needs of `provider`, were it led there. */
bool inspect_provider_lacks_symbols(const struct inspection *at, const struct file *provider);

#endif
