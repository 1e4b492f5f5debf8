/* A fact about the user's files, with its cause and its fix. docs/findings.md lists the codes. */
#ifndef WHEELFIX_DIAGNOSIS_FINDING_H
#define WHEELFIX_DIAGNOSIS_FINDING_H

#include "patcher/base/list.h"
#include "patcher/base/map.h"
#include "patcher/inventory/target.h"

/* In the order of a report. The words are a promise to users: add, but never rename. */
#define FINDING_CODES(X)                                                                           \
    X(OFF_PATH, "off-path")                                                                        \
    X(SPLIT_LAYOUT, "split-layout")                                                                \
    X(OTHER_NAME, "other-name")                                                                    \
    X(WRONG_CUDA_MAJOR, "wrong-cuda-major")                                                        \
    X(NOT_INSTALLED, "not-installed")                                                              \
    X(DELETED_FILE, "deleted-file")                                                                \
    X(SHADOWED, "shadowed")                                                                        \
    X(SYSTEM_TOO_OLD, "system-too-old")                                                            \
    X(MISSING_VERSION, "missing-version")                                                          \
    X(AMBIGUOUS_PROVIDER, "ambiguous-provider")                                                    \
    X(UNLOADABLE_FILE, "unloadable-file")                                                          \
    X(WRONG_ARCHITECTURE, "wrong-architecture")                                                    \
    X(MISSING_LIBRARY, "missing-library")                                                          \
    X(HOST_COPY, "host-copy")                                                                      \
    X(UNDECLARED_REQUIREMENT, "undeclared-requirement")                                            \
    X(FILE_CONFLICT, "file-conflict")                                                              \
    X(DRIVER_STUB, "driver-stub")                                                                  \
    X(DRIVER_COPIES, "driver-copies")                                                              \
    X(CRASHES_WITHOUT_DRIVER, "crashes-without-driver")                                            \
    X(EXECUTABLE_STACK, "executable-stack")                                                        \
    X(PURELIB_BINARIES, "purelib-binaries")                                                        \
    X(SHARED_PACKAGE, "shared-package")                                                            \
    X(PLATFORM_TAG, "platform-tag")                                                                \
    X(EMPTY_PATH_ENTRY, "empty-path-entry")                                                        \
    X(ABSOLUTE_PATH_ENTRY, "absolute-path-entry")                                                  \
    X(UNUSABLE_FOLDER_NAME, "unusable-folder-name")                                                \
    X(UNSAFE_REPAIR, "unsafe-repair")                                                              \
    X(FRAGILE_EDIT, "fragile-edit")                                                                \
    X(DAMAGED_FILE, "damaged-file")                                                                \
    X(UNREADABLE_FILE, "unreadable-file")                                                          \
    X(STALE_RECORD, "stale-record")                                                                \
    X(SIGNATURE_DROPPED, "signature-dropped")                                                      \
    X(DOUBTFUL_TARGET, "doubtful-target")                                                          \
    X(UNUSED_OPTION, "unused-option")                                                              \
    X(CHANGED_SINCE_REPAIR, "changed-since-repair")                                                \
    X(NO_DRIVER, "no-driver")                                                                      \
    X(LOADED_FIRST, "loaded-first")                                                                \
    X(OPTIONAL_LIBRARY, "optional-library")                                                        \
    X(SEVERAL_PYTHONS, "several-pythons")

#define FINDING_ENUMERATOR(name, word) CODE_##name,
enum finding_code { FINDING_CODES(FINDING_ENUMERATOR) CODE_COUNT };

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

/* How a finding's files stand to its library. */
enum relation { RELATION_IN, RELATION_NEEDS, RELATION_OPENS };

struct finding {
    enum finding_code code;
    enum severity severity;
    const struct target *target;
    const char *library; /* NULL if it is about the files themselves */
    enum relation relation;
    struct strings files;  /* relative to the target, where they lie in it */
    struct strings owners; /* the distributions of those files */
    const char *cause;     /* reads well after "LIBRARY: ", and alone */
    const char *found;     /* what is there instead, or NULL */
    const char *fix;       /* or NULL */
    const char *caveat;    /* what to know before following the fix, or NULL */
    bool repairable;       /* a plain repair has a remedy for it */
    bool fixed;

    /* If pip can supply the library: what to ask for, and whether pip thinks it is installed. */
    const char *requirement;
    bool reinstall;
    const char *option;             /* of wheelfix, if that cures it */
    const struct object *seen_from; /* the root that it was first met from */
};

/* One for each target, code and library, in the order of first adding. Notes, and what is fixed,
 * are kept apart from the rest. */
struct findings {
    LIST_OF(struct finding *);
    struct map by_key;
};

const char *finding_code_word(enum finding_code code);
const char *severity_word(enum severity severity);

/* Copies `finding` in, or merges its files into the one that is there. The words of the more severe
 * are kept. */
void findings_add(struct findings *findings, const struct finding *finding, struct arena *arena);

/* The one that `finding` would be merged into, or NULL. */
struct finding *findings_find(const struct findings *findings, const struct finding *finding);

/* Puts the most severe first, and within a severity follows the order of the codes. */
void findings_sort(struct findings *findings, struct arena *arena);

#endif
