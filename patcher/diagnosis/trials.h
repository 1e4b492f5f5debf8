/* Loading, on paper, everything that a user could start from, and weighing the failures. A working
 * environment is full of files that fail alone, so where a failure is met decides what it means. */
#ifndef WHEELFIX_DIAGNOSIS_TRIALS_H
#define WHEELFIX_DIAGNOSIS_TRIALS_H

#include "patcher/diagnosis/rules.h"
#include "patcher/loader/process.h"

enum start {
    START_MODULE, /* an extension module, or what Python loads before one */
    START_PROGRAM,
    START_NAMED,    /* a file on the command line */
    START_STAND_IN, /* a library that nothing needs, in a distribution without modules */
    START_ALONE,    /* a library that none of the above reaches */
};

struct trial {
    enum start start;
    struct process process;
    bool fails; /* for a reason that is not expected */
};

struct trials {
    LIST_OF(struct trial *);
    struct loader *loader;
    const struct rules *rules;
    struct arena *arena;
    bool *reached_by_module;     /* by object index */
    struct package_tally *tally; /* by package index */
};

/* Starts from each file that the scene judges and that its machine could load. */
void trials_run(struct trials *trials, struct loader *loader, const struct rules *rules,
                struct arena *arena);

/* Whether a related module, which itself loads completely, brings the name in first. */
bool trials_loaded_first(struct trials *trials, const struct trial *trial, const char *name);

/* What is known about a library that failed to load. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_PROVIDER,  /* someone has it, or a missing requirement would */
    EVIDENCE_WAS_THERE, /* its name is hashed, or RECORD lists it */
};

enum severity trials_severity(const struct trials *trials, const struct trial *trial,
                              const struct link *link, enum evidence evidence);

/* The architecture that the object would be loaded into; NULL if that is not known. */
const struct architecture *expected_architecture(struct loader *loader, struct object *object);

/* Whether it is for a machine that could not load it. */
bool object_is_foreign(struct loader *loader, struct object *object);

#endif
