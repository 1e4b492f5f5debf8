/* The one place that decides how severe a finding is. */
#ifndef WHEELFIX_CHECK_SEVERITY_H
#define WHEELFIX_CHECK_SEVERITY_H

#include "patcher/check/finding.h"

struct inspection;

/* Sets `severity` and `is_unused`, from the finding's kind and evidence and from where it was met.
 */
void severity_settle(const struct inspection *at, struct finding *finding);

/* For a kind whose severity is always the same. */
enum severity severity_of_kind(enum finding_kind kind);

#endif
