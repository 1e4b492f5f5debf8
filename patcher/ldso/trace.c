#include "patcher/ldso/trace.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/process.h"

enum { OUTPUT_LIMIT = 1 << 16, LAST_LINES = 8, LAST_BYTES = 2000 };

static const char *last_lines(struct buffer *output, struct arena *arena)
{
    const char *text = buffer_text(output);
    size_t end = output->size;
    while (end && (text[end - 1] == '\n' || text[end - 1] == '\r'))
        end--;
    size_t start = end;
    for (unsigned lines = 1; start && end - start < LAST_BYTES; start--)
        if (text[start - 1] == '\n' && lines++ == LAST_LINES)
            break;
    while (start < end && (text[start] & 0xc0) == 0x80) /* the rest of a UTF-8 character */
        start++;
    return arena_substring(arena, text + start, end - start);
}

bool trace_program(struct trace *trace, struct program program, const struct log_folder *folder,
                   struct arena *arena, struct error *err)
{
    struct strings variables = {0};
    LIST_PUSH(arena, &variables, arena_printf(arena, "LD_DEBUG_OUTPUT=%s/log", folder->path));
    for (const char *const *variable = program.variables; *variable; variable++)
        LIST_PUSH(arena, &variables, *variable);
    LIST_PUSH(arena, &variables, NULL);
    program.variables = variables.items;
    program.capture_errors = program.is_supervised = true;
    program.output_limit = OUTPUT_LIMIT;
    program.scratch = folder->path;

    struct program_result result;
    bool ok = process_run(&program, &result, err) || error_prefix(err, "%s", program.arguments[0]);
    for (size_t i = 0; i < result.output.size; i++)
        if (!result.output.data[i])
            result.output.data[i] = ' ';
    ok = ok && trace_parse(trace, folder->path, buffer_text(&result.output), arena, err);
    trace->status = result.status;
    trace->signalled = result.signalled;
    trace->timed_out = result.timed_out;
    trace->crashed_in = *result.crashed_in ? arena_string(arena, result.crashed_in) : NULL;
    trace->last_output = last_lines(&result.output, arena);
    buffer_release(&result.output);
    return ok;
}

bool log_folder_open(struct log_folder *folder, struct arena *arena, struct error *err)
{
    const char *named = getenv("TMPDIR");
    named = named && *named ? named : "/tmp";
    const char *parent = path_resolve(arena, named); /* the command may change folders */
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &ending, &folder->signals_before);
    folder->path =
        mkdtemp(arena_printf(arena, "%s/wheelfix-trace-XXXXXX", parent ? parent : named));
    return folder->path || error_set_errno(err, "%s: cannot create a folder for logs", named);
}

void log_folder_close(struct log_folder *folder)
{
    struct arena scratch = {0};
    struct strings names = folder->path ? folder_list(&scratch, folder->path) : (struct strings){0};
    LIST_EACH (name, &names)
        unlink(path_join(&scratch, folder->path, *name));
    if (folder->path)
        rmdir(folder->path);
    arena_release(&scratch);
    pthread_sigmask(SIG_SETMASK, &folder->signals_before, NULL);
}

bool trace_run(struct trace *trace, const char *shell_command, struct arena *arena,
               struct error *err)
{
    *trace = (struct trace){.last_output = ""};
    /* The shell sets LD_DEBUG itself, so that its own libraries stay out of the logs. */
    const char *script = arena_printf(arena, "export " TRACE_VARIABLE "; %s", shell_command);
    struct program program = {.arguments = (const char *[]){"/bin/sh", "-c", script, NULL},
                              .variables = (const char *[]){"LD_DEBUG=", NULL}};
    struct log_folder folder;
    bool ok =
        log_folder_open(&folder, arena, err) && trace_program(trace, program, &folder, arena, err);
    log_folder_close(&folder);
    return ok;
}
