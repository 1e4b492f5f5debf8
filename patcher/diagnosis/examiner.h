/* What the parts of a diagnosis share. Not for use outside this folder. */
#ifndef WHEELFIX_DIAGNOSIS_EXAMINER_H
#define WHEELFIX_DIAGNOSIS_EXAMINER_H

#include "patcher/diagnosis/diagnosis.h"

struct examiner {
    struct diagnosis *diagnosis;
    struct loader *loader;
    struct scene *scene;
    const struct catalog *catalog;
    const struct rules *rules;
    struct arena *arena; /* the scene's */
};

/* One link of one trial. */
struct inquiry {
    struct examiner *examiner;
    const struct trial *trial;
    const struct link *link;
    struct object *requester;
};

/* These fill in the target, the files and their owner, and for an inquiry the library. They return
 * false if the finding is dropped. */
bool examiner_report(struct examiner *examiner, const struct object *file, struct finding finding);
bool inquiry_report(const struct inquiry *inquiry, struct finding finding);

/* Reports a finding that `supply` cures, and records the remedy. Where the remedy is not possible
 * the fix says so. */
void inquiry_report_curable(const struct inquiry *inquiry, struct finding finding,
                            const struct supply *supply, bool needs_rpath);

/* The severity of a failed link. A file that cannot open its CUDA runtime fails quietly, and that
 * is an error where the user has installed one. */
enum severity inquiry_severity(const struct inquiry *inquiry, enum evidence evidence);

/* A copy of the link's library under any version, of another CUDA major; NULL if there is none. */
struct object *inquiry_other_major(const struct inquiry *inquiry);

/* What the host would give for `name` in place of the link's. */
struct object *inquiry_search(const struct inquiry *inquiry, const char *name);

/* Reports that the link's library exists only as `other`, which is of another CUDA major. */
void inquiry_report_other_major(const struct inquiry *inquiry, struct object *other,
                                enum severity severity);

void examine_missing(const struct inquiry *inquiry);  /* nothing loadable has the name */
void examine_resolved(const struct inquiry *inquiry); /* something has: is it the right one? */
void examine_file(struct examiner *examiner, struct object *object);
void examine_wheel(struct examiner *examiner);

#endif
