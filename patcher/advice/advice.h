/* The words and commands for a finding's fix. Results live in the arena. */
#ifndef WHEELFIX_ADVICE_ADVICE_H
#define WHEELFIX_ADVICE_ADVICE_H

#include "patcher/advice/system_advice.h"

/* Advises on findings that are told together, so that one command can cure several. Set the first
 * three, and zero the rest. It must then stay at its address. */
struct adviser {
    const struct findings *findings;
    const struct strings *arguments; /* the targets, and the options that shape their repair */
    struct arena *arena;

    struct installers installers;
    struct system_adviser system;
    struct id_map installs;          /* by root, and whether it is fixed or unconfirmed */
    struct strings wheel_options[2]; /* by whether they are fixed */
    struct map wheel_options_met;
    struct id_map long_commands; /* those that have been given */
    struct id_map platform_commands;
};

/* Replaces the usual fix and caveat in `wording`, where the finding's fix has its own. */
void advice_give(struct adviser *adviser, const struct finding *finding, struct wording *wording);

#endif
