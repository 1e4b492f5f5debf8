/* --add-file SOURCE=DEST: files and folders of the build machine that the wheel gains as they are.
 * Their ELF files are then bundled for like the wheel's own. */
#ifndef WHEELFIX_BUNDLE_GIVEN_FILES_H
#define WHEELFIX_BUNDLE_GIVEN_FILES_H

#include "patcher/bundle/bundler.h"

/* Adds them to the plan. Links are followed, since a wheel cannot hold one. Fails if a source
 * cannot be read, or a name is taken or is no place for a file. */
bool given_files_plan(struct bundler *bundler, struct error *err);

#endif
