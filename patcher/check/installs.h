/* What to install, so that a file gets the library that it was built for. Each cure has been held
 * against what is installed; see objections.h. */
#ifndef WHEELFIX_CHECK_INSTALLS_H
#define WHEELFIX_CHECK_INSTALLS_H

#include "patcher/check/inspection.h"

/* A CURE_INSTALL for the dependency, or a CURE_MATCH_RELEASE if that would break something.
 * CURE_USUAL if the catalog knows of no wheel, or of several. */
struct cure install_cure(const struct inspection *at);

/* The cure when the installed release of `provider` does not suit `file`: the release that the
 * file's distribution requires, if nothing objects; or else another release of that distribution.
 * CURE_USUAL if either has no metadata, or they are one. */
struct cure install_required_release(struct model *model, const struct file *file,
                                     const struct distribution *provider);

/* The same, where the release has to bring the dependency's library in place of another. */
struct cure install_release_with_library(const struct inspection *at,
                                         const struct distribution *provider);

/* The package of this host's system, or of its conda prefix, that holds the dependency.
 * CURE_USUAL if the catalog has no row for the library. */
struct cure install_system_package(const struct inspection *at);

/* A CURE_INSTALL_UNMET with the missing requirements of the requester, apart from those that
 * something objects to. */
struct cure install_unmet(const struct inspection *at);

/* A copy of the dependency's library under any version, of another major; NULL if there is none. */
const struct file *install_other_major(const struct inspection *at);

/* A finding that says that `other` is of another major than the requester. */
struct finding install_major_finding(const struct inspection *at, enum finding_kind kind,
                                     const struct file *other);

#endif
