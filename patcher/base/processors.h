/* How many threads this process can keep busy. */
#ifndef WHEELFIX_BASE_PROCESSORS_H
#define WHEELFIX_BASE_PROCESSORS_H

/* The processors in the affinity mask, or the cgroup quota if that is less. At least 1. */
unsigned processors_available(void);

/* The tightest CPU quota, rounded up to whole processors, on the cgroups (v1 or v2) of the process
 * that `proc_folder` describes and on their visible ancestors. UINT_MAX if there is none, or if it
 * cannot be read. */
unsigned processors_quota(const char *proc_folder);

#endif
