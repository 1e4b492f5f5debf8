/* Copies that still read certificates, plug-ins or data from where the build machine has them. */
#ifndef WHEELFIX_BUNDLE_HOST_FILES_H
#define WHEELFIX_BUNDLE_HOST_FILES_H

#include "patcher/bundle/bundler.h"

/* Reports each with its path and setting. It is only a note once --add-file has brought the files.
 */
void host_files_report(struct bundler *bundler);

#endif
