/* A program in `.data/scripts` is installed at no fixed distance from site-packages. One that needs
 * a copy therefore moves there, and a script that finds and starts it takes its place. */
#ifndef WHEELFIX_BUNDLE_LAUNCHERS_H
#define WHEELFIX_BUNDLE_LAUNCHERS_H

#include "patcher/bundle/bundler.h"

/* Moves those of `files` that are such programs. The files, and those of the demands, are replaced
 * with the moved ones. */
void launchers_plan(struct bundler *bundler, struct files *files);

#endif
