/* A host that has only what a platform tag promises, for --plat on a folder.
 *
 * It is a host like any other, with a disk of its own. That disk shows the targets where they are,
 * a loader, and one folder with the tag's libraries. Those have the symbol versions that the tag
 * allows, and no bytes. Everything else of this machine is hidden. */
#ifndef WHEELFIX_WORLD_DESCRIBED_HOST_H
#define WHEELFIX_WORLD_DESCRIBED_HOST_H

#include "patcher/catalog/policy.h"
#include "patcher/world/host.h"
#include "patcher/world/target.h"

/* NULL, with the reason, if the tag is not one that wheelfix has rules for. */
const struct policy *described_policy(const char *tag, struct arena *arena, struct error *err);

/* The targets must have been read. They forget what they had learnt of this machine: an interpreter
 * outside them, and the links that lead out of them. They take `python_folder` unless it is NULL.
 */
void host_describe(struct host *host, const struct policy *policy, const char *python_folder,
                   const struct targets *targets, struct arena *arena);

#endif
