#include "patcher/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/list.h"
#include "patcher/base/supervisor.h"

enum { PATIENCE_MS = 50, CHUNK_SIZE = 16384 };

static bool is_replaced(const char *variable, const char *const *variables)
{
    for (; variables && *variables; variables++)
        if (strncmp(variable, *variables, strcspn(*variables, "=") + 1) == 0)
            return true;
    return false;
}

static char **environment_with(const char *const *variables, struct arena *arena)
{
    struct strings all = {0};
    for (char **own = environ; own && *own; own++)
        if (!is_replaced(*own, variables))
            LIST_PUSH(arena, &all, *own);
    for (; variables && *variables; variables++)
        LIST_PUSH(arena, &all, *variables);
    LIST_PUSH(arena, &all, NULL);
    return (char **)all.items;
}

/* Returns 0 or an errno. */
static int spawn(pid_t *child, const struct program *program, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (program->capture_errors)
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    /* What wheelfix blocks or ignores for its own sake is not handed down. */
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    struct arena arena = {0};
    int cause =
        posix_spawnp(child, program->arguments[0], &actions, &attributes,
                     (char **)program->arguments, environment_with(program->variables, &arena));
    arena_release(&arena);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static void keep_last(struct buffer *output, size_t limit)
{
    if (output->size <= limit)
        return;
    memmove(output->data, output->data + output->size - limit, limit);
    buffer_truncate(output, limit);
}

/* Reads what the pipe holds now. Returns whether there was anything. */
static bool drain(int fd, struct buffer *output, size_t limit)
{
    int waiting = 0;
    ioctl(fd, FIONREAD, &waiting);
    char chunk[CHUNK_SIZE];
    for (ssize_t left = waiting, got; left > 0 && (got = read(fd, chunk, sizeof chunk)) > 0;) {
        buffer_append(output, chunk, (size_t)got);
        left -= got;
    }
    if (output->size / 2 > limit)
        keep_last(output, limit);
    return waiting > 0;
}

static void pass_on_signals(pid_t child, sigset_t *passed)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < ARRAY_COUNT(ending); i++) {
        if (sigismember(&pending, ending[i]) && !sigismember(passed, ending[i])) {
            kill(child, ending[i]);
            sigaddset(passed, ending[i]);
        }
    }
}

/* The end of the output is no sign of the program's end: either may come first. */
static bool watch(pid_t child, int fd, size_t limit, struct program_result *result)
{
    sigset_t passed;
    sigemptyset(&passed);
    struct pollfd pipe_end = {.fd = fd, .events = POLLIN};
    int status = 0;
    pid_t ended;
    for (int wait_ms = PATIENCE_MS; (ended = waitpid(child, &status, WNOHANG)) == 0;) {
        if (poll(&pipe_end, 1, wait_ms) > 0 && !drain(fd, &result->output, limit)) {
            pipe_end.fd = -1;
            wait_ms = 1;
        } else {
            wait_ms = MIN_OF(wait_ms + 1, PATIENCE_MS);
        }
        pass_on_signals(child, &passed);
    }
    if (ended < 0)
        return false;
    drain(fd, &result->output, limit);
    keep_last(&result->output, limit);
    result->signalled = WIFSIGNALED(status);
    result->status = result->signalled ? WTERMSIG(status) : WEXITSTATUS(status);
    return true;
}

/* Returns 0 or an errno. */
static int run_supervised(const struct program *program, const int ends[2],
                          struct program_result *result)
{
    struct supervision *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        memory_exhausted();
    struct arena arena = {0};
    pid_t supervisor =
        supervisor_start(program, environment_with(program->variables, &arena), ends[1], shared);
    int cause = errno;
    close(ends[1]);
    if (supervisor > 0)
        cause =
            watch(supervisor, ends[0], program->output_limit, result) ? shared->start_error : errno;
    /* If the supervisor itself was killed, so was the program. */
    if (!result->signalled) {
        result->signalled = WIFSIGNALED(shared->wait_status);
        result->status =
            result->signalled ? WTERMSIG(shared->wait_status) : WEXITSTATUS(shared->wait_status);
    }
    result->timed_out = shared->timed_out;
    if (result->signalled && !result->timed_out)
        memcpy(result->crashed_in, shared->crashed_in, sizeof result->crashed_in);
    arena_release(&arena);
    munmap(shared, sizeof *shared);
    return cause;
}

static int run_plain(const struct program *program, const int ends[2],
                     struct program_result *result)
{
    pid_t child;
    int cause = spawn(&child, program, ends[1]);
    close(ends[1]);
    return cause || watch(child, ends[0], program->output_limit, result) ? cause : errno;
}

bool process_run(const struct program *program, struct program_result *result, struct error *err)
{
    *result = (struct program_result){0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set_errno(err, "cannot run it");
    errno = (program->is_supervised ? run_supervised : run_plain)(program, ends, result);
    bool ok = errno == 0 || error_set_errno(err, "cannot run it");
    close(ends[0]);
    return ok;
}
