/* The words and commands for a cure that replaces an installed distribution. */
#ifndef WHEELFIX_REPORT_RELEASE_ADVICE_H
#define WHEELFIX_REPORT_RELEASE_ADVICE_H

#include "patcher/report/installers.h"
#include "patcher/report/wording.h"

/* For CURE_REINSTALL and CURE_REINSTALL_BUILD. */
void advise_reinstall(struct installers *installers, const struct finding *finding,
                      struct wording *wording);

void advise_change_of_release(struct installers *installers, const struct finding *finding,
                              struct wording *wording);
void advise_matching_release(struct installers *installers, const struct finding *finding,
                             struct wording *wording);

#endif
