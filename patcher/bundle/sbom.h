/* The software bill of materials of a bundled wheel (PEP 770): a CycloneDX 1.4 document that says
 * what each bundled library is, and which package of the system it came from. */
#ifndef WHEELFIX_BUNDLE_SBOM_H
#define WHEELFIX_BUNDLE_SBOM_H

#include "patcher/bundle/origins.h"

/* Adds it to the plan, unless there is no addition. It holds no time and no folder
 * of the build machine, so a rebuild gives the same bytes. */
void sbom_plan(struct bundler *bundler, const struct additions *additions);

#endif
