/* What a manylinux or musllinux tag lets a wheel ask of its host: which libraries, which of their
 * symbol versions, and which symbols it must not use. The data is in data/policies.tsv.
 *
 * Only tagging needs this table, so load it when it is wanted. Everything here lives in the arena
 * that it was made with, and is only read afterwards, from any thread. */
#ifndef WHEELFIX_CATALOG_POLICY_H
#define WHEELFIX_CATALOG_POLICY_H

#include "patcher/base/list.h"

enum policy_libc { POLICY_GLIBC, POLICY_MUSL };

struct policy_table;

/* One tag on one machine. */
struct policy {
    enum policy_libc libc;
    unsigned major, minor; /* the oldest release of the C library that the tag promises */
    const char *machine;   /* as a tag ends: "x86_64" */
    const char *tag;       /* "manylinux_2_17_x86_64" */
    const char *alias;     /* "manylinux2014_x86_64"; NULL if it has none */
    /* False for a tag that the table lacks, such as manylinux_2_33. It has the rules of the nearest
     * older tag, and also allows glibc's numbered versions up to its own. Its hosts may well have
     * more, so that a refusal of any other version is not certain. */
    bool listed;
    const struct policy *next; /* of an unlisted one: the first listed one after it, or NULL */
    const struct policy_rules *rules;
};

struct policies {
    LIST_OF(const struct policy *);
};

const struct policy_table *policy_table_load(struct arena *arena);

/* The listed policies, oldest first. There are none for an unknown machine. */
struct policies policies_of(const struct policy_table *table, enum policy_libc libc,
                            const char *machine, struct arena *arena);

/* The policy of a whole platform tag or of its old alias. NULL for any other text, for linux_*,
 * and for a tag older than the first of its machine. */
const struct policy *policy_find(const struct policy_table *table, const char *tag,
                                 struct arena *arena);

/* Its tag and its alias, sorted as a wheel's file name has them. */
struct strings policy_names(const struct policy *policy, struct arena *arena);

/* Whether every host of the tag has a library of this name. The loader itself counts. */
bool policy_guarantees(const struct policy *policy, const char *library);

/* Whether a file may need `version`, such as "GLIBCXX_3.4.21", of `library`. The allowed versions
 * are a set, since some have no order (CXXABI_TM_1). A policy has no say, and so answers true, for
 * a library that it does not guarantee and for a family of versions that it does not list. */
bool policy_allows_version(const struct policy *policy, const char *library, const char *version);

/* The symbols that a file which needs `library` must not import, because some hosts lack them. */
struct strings policy_forbidden_symbols(const struct policy *policy, const char *library);

#endif
