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

static bool run_into(struct trace *trace, const char *shell_command, const char *folder,
                     struct arena *arena, struct error *err)
{
    /* The shell sets LD_DEBUG itself, so that its own libraries stay out of the logs. */
    const char *script = arena_printf(arena, "export LD_DEBUG=files,libs; %s", shell_command);
    struct program program = {
        .arguments = (const char *[]){"/bin/sh", "-c", script, NULL},
        .variables = (const char *[]){"LD_DEBUG=",
                                      arena_printf(arena, "LD_DEBUG_OUTPUT=%s/log", folder), NULL},
        .capture_errors = true,
        .output_limit = OUTPUT_LIMIT,
    };
    struct program_result result;
    bool ok = process_run(&program, &result, err) || error_prefix(err, "/bin/sh");
    for (size_t i = 0; i < result.output.size; i++)
        if (!result.output.data[i])
            result.output.data[i] = ' ';
    ok = ok && trace_parse(trace, folder, buffer_text(&result.output), arena, err);
    trace->status = result.status;
    trace->signalled = result.signalled;
    trace->last_output = last_lines(&result.output, arena);
    buffer_release(&result.output);
    return ok;
}

static void remove_logs(const char *folder, struct arena *arena)
{
    struct strings names = folder_list(arena, folder);
    LIST_EACH (name, &names)
        unlink(path_join(arena, folder, *name));
    rmdir(folder);
}

bool trace_run(struct trace *trace, const char *shell_command, struct arena *arena,
               struct error *err)
{
    *trace = (struct trace){.last_output = ""};
    const char *named = getenv("TMPDIR");
    named = named && *named ? named : "/tmp";
    const char *parent = path_resolve(arena, named); /* the command may change folders */
    char *folder = arena_printf(arena, "%s/wheelfix-trace-XXXXXX", parent ? parent : named);

    sigset_t ending, before;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &ending, &before);
    bool ok = mkdtemp(folder) || error_set_errno(err, "%s: cannot create a folder for logs", named);
    if (ok) {
        ok = run_into(trace, shell_command, folder, arena, err);
        remove_logs(folder, arena);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok;
}
