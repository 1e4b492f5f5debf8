/* What glibc's loader really did for a command, read from the logs that LD_DEBUG makes it write.
 *
 * The loader logs no request for a name that is loaded already, and nothing for a child that clears
 * its environment. It logs paths as it got them, so a relative one is taken to start at our own
 * working folder. */
#ifndef WHEELFIX_LDSO_TRACE_H
#define WHEELFIX_LDSO_TRACE_H

#include <signal.h>

#include "patcher/base/list.h"
#include "patcher/base/process.h"

#define TRACE_VARIABLE "LD_DEBUG=files,libs"

/* One request for a library. Working programs ask for names that are not there, so a failed one is
 * no fault by itself. Paths are absolute, with the links in their folders followed. */
struct traced_load {
    const char *requester; /* the file whose search path counted; for ctypes that is _ctypes */
    const char *name;      /* as it was asked for, so perhaps a path */
    const char *found;     /* NULL if it failed */
    bool opened;           /* by dlopen, not by DT_NEEDED */
    bool loaded_later;     /* it failed, but each such process then loaded a file of that name */
    const struct trace *trace;
    bool is_last_failure; /* the last failed load of some process */
};

/* A binding that made a load fail or ended a process. A dlsym that finds nothing is not one. */
struct traced_error {
    const char *file;     /* the file that needs the symbol or the version */
    const char *symbol;   /* NULL if a whole version is missing */
    const char *version;  /* NULL if the symbol has none */
    const char *provider; /* the library that lacks the whole version, or NULL */
};

/* Both lists are in order and without duplicates. */
struct trace {
    LIST_OF(struct traced_load);
    struct {
        LIST_OF(struct traced_error);
    } errors;
    int status; /* the shell's exit status, or the signal's number */
    bool signalled, timed_out;
    const char *crashed_in;    /* see struct program_result; or NULL */
    bool is_of_import;         /* observation.h says more about it */
    const char *failed_import; /* its name, or NULL */
    bool saw_loader;         /* false if every program that the shell ran was static or used musl */
    const char *last_output; /* the last few lines of standard output and error, or "" */
};

struct traces {
    LIST_OF(const struct trace *);
};

/* A private folder under TMPDIR for the logs of one run. While it is open, the signals that end
 * wheelfix wait in this thread, so that it is removed first. */
struct log_folder {
    const char *path;
    sigset_t signals_before;
};

bool log_folder_open(struct log_folder *folder, struct arena *arena, struct error *err);
/* Call it whether or not the folder could be opened. */
void log_folder_close(struct log_folder *folder);

/* Runs a supervised program with no input and with its output captured. `program` need only say
 * what to run and how to watch it. One that fails is no error. */
bool trace_program(struct trace *trace, struct program program, const struct log_folder *folder,
                   struct arena *arena, struct error *err);

/* The same for a command of /bin/sh. */
bool trace_run(struct trace *trace, const char *shell_command, struct arena *arena,
               struct error *err);

/* Fills the lists and `saw_loader` from every log.PID in `folder`, holding one line at a time.
 * `output` is what the command printed: it tells a lazy binding that ended a process from a last
 * dlsym. */
bool trace_parse(struct trace *trace, const char *folder, const char *output, struct arena *arena,
                 struct error *err);

#endif
