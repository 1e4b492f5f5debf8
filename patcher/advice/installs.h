/* What to install, so that a file gets the library that it was built for. Each fix has been held
 * against what is installed; see conflicts.h. */
#ifndef WHEELFIX_ADVICE_INSTALLS_H
#define WHEELFIX_ADVICE_INSTALLS_H

#include "patcher/ldso/process.h"
#include "patcher/resolve/model.h"
#include "patcher/world/conda.h"

/* A dependency that wants curing, in the load in which it was met. */
struct need {
    struct model *model;
    const struct load *load;
    const struct dependency *dependency;
    const struct file *file; /* the requester */
};

/* A FIX_INSTALL for the dependency, or a FIX_MATCH_RELEASE if that would break something.
 * FIX_USUAL if the catalog knows of no wheel, or of several. */
struct fix install_fix(const struct need *need);

/* The fix when the installed release of `provider` does not suit `file`: the release that the
 * file's distribution requires, if nothing objects; or else another release of that distribution.
 * FIX_USUAL if either has no metadata, or they are one. */
struct fix install_required_release(struct model *model, const struct file *file,
                                    const struct distribution *provider);

/* The same, where the release has to bring the dependency's library in place of another. */
struct fix install_release_with_library(const struct need *need,
                                        const struct distribution *provider);

/* The package of this host's system, or of its conda prefix, that holds the dependency.
 * FIX_USUAL if the catalog has no row for the library. */
struct fix install_system_package(const struct need *need);
struct fix install_system_package_for(struct model *model, const struct file *root,
                                      const char *name);

/* The versioned name under which this host's packages have libNAME.so, or else that name itself. */
const char *install_system_name_of(struct model *model, const char *stem);

/* A FIX_INSTALL_UNMET with the missing requirements of its owner, apart from those that
 * something objects to. */
struct fix install_unmet_of(struct model *model, const struct file *file);

/* A copy of the dependency's library under any version, of another major; NULL if there is none. */
const struct file *install_other_major(const struct need *need);

/* A finding that says that `other` is of another major than the requester. */
struct finding install_major_finding(const struct need *need, enum finding_kind kind,
                                     const struct file *other);

/* What the dependency's search would give for another name, or without one file. */
struct answer need_search(const struct need *need, const char *name, const struct file *besides);

/* The same, where any of `versions` would do if the distribution requires no other release. */
struct fix install_release_within(struct model *model, const struct file *file,
                                  const struct distribution *provider, const char *versions);

/* The packages of the target's conda prefix, read once. Empty if it has none. */
const struct conda_records *install_conda_records(struct model *model, const struct target *target);

#endif
