/* What is true of one distribution, and cannot be read from its files. The data is in
 * data/packages.tsv. */
#ifndef WHEELFIX_CATALOG_PACKAGES_H
#define WHEELFIX_CATALOG_PACKAGES_H

#include "patcher/base/list.h"
#include "wheel/metadata/metadata.h"

enum package_fact_kind {
    FACT_ALTERNATIVES, /* of the files that `subject` matches, one that loads is enough */
    FACT_OPENS,        /* it opens the files that `subject` matches, after the import */
    FACT_REQUIRES,     /* its import fails without the modules that `subject` matches */
    FACT_NEEDS,        /* importing `more` asks for the library `subject` by name */
    FACT_DISPLACES, /* its import breaks the Qt of the distribution `subject`; `more` has no Qt */
};

struct package_fact {
    const char *distribution; /* a pattern */
    const char *versions;     /* a specifier; "" for any */
    enum package_fact_kind kind;
    const char *subject, *more;
};

struct package_facts {
    LIST_OF(struct package_fact);
};

struct package_facts package_facts_load(struct arena *arena);

bool package_fact_is_about(const struct package_fact *fact, const struct metadata *distribution);

/* Whether a row of this kind is about the distribution, and its subject matches `path`. */
bool package_facts_cover(const struct package_facts *facts, const struct metadata *distribution,
                         enum package_fact_kind kind, const char *path);

#endif
