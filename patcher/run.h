/* One run of wheelfix, from the words of a request to an outcome for each target:
 *
 *     targets -> worlds -> check -> plan -> products -> a new wheel, or a journalled change
 *
 * `check` stops after the check, and a dry run before anything is written. Nothing is printed. */
#ifndef WHEELFIX_RUN_H
#define WHEELFIX_RUN_H

#include "patcher/apply/destinations.h"
#include "patcher/apply/in_place.h"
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
    struct {
        LIST_OF(struct strings);
    } imports;        /* the names for each process */
    unsigned timeout; /* for each name, in seconds */
    bool imports_all;
    bool dry_run, tree;
    bool strict; /* warnings fail too */
};

static inline bool request_imports(const struct request *request)
{
    return request->imports.count || request->imports_all;
}

/* Zero it first. It is safe to release at any point, and holds all that the outcomes point to. */
struct run {
    struct arena arena;
    struct request request;
    struct catalog catalog;
    struct targets targets;
    struct outcomes outcomes; /* one for each target that is not context, in the order given */
    struct destinations destinations;
    struct host host;
    const struct policy *described; /* the host of --plat on a folder, or NULL */
    struct build_machine *machine;  /* with --bundle */
    struct shared_patches patches;  /* this and the next serve a run with several wheels */
    struct packed_files packed;
    struct callers callers;
    struct atlas atlas;
    struct folder_lock *locks;               /* one for each outcome */
    struct traces traces;                    /* of this round */
    const struct observations *observations; /* likewise, or NULL */
    struct targets earlier_targets;          /* of the rounds that are over */
};

/* The steps of one round, which rounds.h puts together. A target that fails does not stop the
 * others. */

/* Locks what is to be repaired, and reads the targets. */
void run_read(struct run *run, const struct workers *workers);
/* Checks or repairs them, and fills in the outcomes. */
void run_work(struct run *run, const struct workers *workers);
void run_unlock(struct run *run);
/* Forgets what was read, for another round. What the old outcomes point to stays. */
void run_forget(struct run *run);

void run_undo(struct run *run, struct outcome *outcome, const struct workers *workers);

void run_release(struct run *run);

#endif
