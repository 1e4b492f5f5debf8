/* The words and commands for a fix that replaces an installed distribution. */
#ifndef WHEELFIX_ADVICE_RELEASE_ADVICE_H
#define WHEELFIX_ADVICE_RELEASE_ADVICE_H

#include "patcher/advice/installers.h"
#include "patcher/advice/wording.h"

/* For FIX_REINSTALL and FIX_REINSTALL_BUILD. */
void advise_reinstall(struct installers *installers, const struct finding *finding,
                      struct wording *wording);

void advise_change_of_release(struct installers *installers, const struct finding *finding,
                              struct wording *wording);
void advise_matching_release(struct installers *installers, const struct finding *finding,
                             struct wording *wording);

void advise_swap(struct installers *installers, const struct finding *finding,
                 struct wording *wording);

#endif
