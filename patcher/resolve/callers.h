/* Recognising, from its own bytes, a file that the catalog knows to call dlopen. */
#ifndef WHEELFIX_RESOLVE_CALLERS_H
#define WHEELFIX_RESOLVE_CALLERS_H

#include "patcher/catalog/catalog.h"
#include "patcher/world/file.h"
#include "patcher/world/target.h"

struct caller {
    const struct catalog_caller *rule; /* NULL if none matches */
    struct strings strings;            /* those of the file's that the rule asks about */
    struct strings imports;            /* likewise */
    struct stack_release release;      /* from its strings or its device code */
};

/* One for the whole run, since the answers depend on no world. Set the first two, and zero the
 * rest. */
struct callers {
    const struct catalog *catalog;
    struct arena *arena;
    struct id_map by_file;
};

/* A file that cannot be read matches no rule. */
const struct caller *callers_find(struct callers *callers, const struct file *file);

/* The same for all the files that will be judged, on several threads. */
void callers_recognise(struct callers *callers, const struct targets *targets,
                       const struct workers *workers);

/* The outcome of a test that the file alone decides. Any other test passes. */
bool caller_passes(const struct caller *caller, const struct file *file,
                   const struct catalog_test *test);

#endif
