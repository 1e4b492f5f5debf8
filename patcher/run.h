/* One run of wheelfix, from the words of a request to an outcome for each target:
 *
 *     targets -> worlds -> check -> plan -> products -> a new wheel, or a journalled change
 *
 * `check` stops after the check, and a dry run before anything is written. Nothing is printed. */
#ifndef WHEELFIX_RUN_H
#define WHEELFIX_RUN_H

#include "patcher/apply/destinations.h"
#include "patcher/ldso/trace.h"
#include "patcher/report/outcome.h"
#include "wheel/packed_files.h"

struct request {
    enum command command;
    struct strings targets, alongside;
    struct settings settings;
    const char *wheel_dir, *python, *trace, *build_tag, *catalog_folder; /* NULL where not given */
    int64_t timestamp;            /* of new members; 0 for the wheel's own */
    const int *compression_level; /* NULL where not given */
    bool dry_run, tree;
    bool strict; /* warnings fail too */
};

/* Zero it first. It is safe to release at any point, and holds all that the outcomes point to. */
struct run {
    struct arena arena;
    struct request request;
    struct catalog catalog;
    struct targets targets;
    struct outcomes outcomes; /* one for each target that is not context, in the order given */
    struct destinations destinations;
    struct host host;
    struct build_machine *machine; /* with --bundle */
    struct shared_patches patches; /* this and the next serve a run with several wheels */
    struct packed_files packed;
    struct callers callers;
    struct atlas atlas;
    const struct trace *trace;      /* the latest, or NULL */
    struct targets earlier_targets; /* of the rounds of --trace that are over */
};

/* Finds the targets and where their results go. A failure is a usage error, and nothing is written.
 */
bool run_prepare(struct run *run, const struct request *request, struct error *err);

/* Fills in the outcomes. A target that fails does not stop the others. */
void run_carry_out(struct run *run, const struct workers *workers);

void run_release(struct run *run);

#endif
