#include "patcher/base/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LINE_SIZE = PATH_MAX + 128, NOT_STARTED = 127, LAST_SECONDS = 5 };

/* `gate` reads as ended once the supervisor is ready. */
static _Noreturn void become_program(const struct program *program, char **environment, int output,
                                     int gate, struct supervision *shared)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A crash that we ask for leaves no core file in the user's folder. */
    if (program->locates_crash)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(output, STDOUT_FILENO);
    if (program->capture_errors)
        dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    char byte;
    while (read(gate, &byte, 1) > 0)
        ;
    /* What wheelfix blocks, ignores or catches for its own sake is not handed down. */
    static const int changed[] = {SIGXFSZ, SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < sizeof changed / sizeof *changed; i++)
        signal(changed[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvpe(program->arguments[0], (char **)program->arguments, environment);
    shared->start_error = errno;
    _exit(NOT_STARTED);
}

static FILE *open_about(pid_t process, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
    return fopen(path, "re");
}

/* What follows the last `mark` in the first line of such a file, or "". */
static const char *read_after(pid_t process, const char *name, char mark, char line[LINE_SIZE])
{
    FILE *file = open_about(process, name);
    const char *found = file && fgets(line, LINE_SIZE, file) ? strrchr(line, mark) : NULL;
    if (file)
        fclose(file);
    return found ? found + 1 : "";
}

static void name_mapping(pid_t process, unsigned long long address, char name[PATH_MAX])
{
    char line[LINE_SIZE];
    FILE *maps = open_about(process, "maps");
    while (maps && fgets(line, sizeof line, maps)) {
        char *rest;
        unsigned long long start = strtoull(line, &rest, 16);
        const char *path = strchr(line, '/');
        if (path && start <= address && address < strtoull(rest + 1, NULL, 16))
            snprintf(name, PATH_MAX, "%.*s", (int)strcspn(path, "\n"), path);
    }
    if (maps)
        fclose(maps);
}

/* The program is stopped before it gets the signal, which it may well handle. A bad access names
 * the data, so there the instruction is taken from the last field of /proc/PID/syscall. */
static void locate_fault(pid_t child, int number, struct supervision *shared)
{
    siginfo_t about;
    char line[LINE_SIZE];
    bool is_fault = number == SIGILL || number == SIGFPE || number == SIGBUS || number == SIGSEGV;
    if (!is_fault || ptrace(PTRACE_GETSIGINFO, child, NULL, &about) != 0 || about.si_code <= 0)
        return;
    shared->crashed_in[0] = '\0';
    name_mapping(child,
                 number == SIGSEGV ? strtoull(read_after(child, "syscall", ' ', line), NULL, 16)
                                   : (uintptr_t)about.si_addr,
                 shared->crashed_in);
}

/* Deals with each child that has changed. Returns whether the program has ended. */
static bool reap(pid_t child, struct supervision *shared)
{
    int status;
    for (pid_t changed; (changed = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (changed != child)
            continue;
        if (!WIFSTOPPED(status)) {
            shared->wait_status = status;
            return true;
        }
        int number = WSTOPSIG(status);
        bool is_event = status >> 16 != 0;
        if (!is_event)
            locate_fault(child, number, shared);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): ptrace takes the signal as a pointer */
        ptrace(is_event && number != SIGTRAP ? PTRACE_LISTEN : PTRACE_CONT, child, NULL,
               (void *)(intptr_t)(is_event ? 0 : number));
    }
    return false;
}

/* A process that has left the group comes back to the supervisor when its parent dies. */
static void end_descendants(pid_t child)
{
    kill(-child, SIGKILL);
    /* A process that is stuck in the kernel, as in a driver, may never die. */
    for (time_t end = time(NULL) + LAST_SECONDS;
         waitpid(-1, NULL, WNOHANG) >= 0 && time(NULL) < end;) {
        DIR *processes = opendir("/proc");
        if (!processes)
            return;
        for (const struct dirent *entry; (entry = readdir(processes));) {
            char line[LINE_SIZE];
            pid_t other = (pid_t)strtol(entry->d_name, NULL, 10);
            const char *fields = other > 0 ? read_after(other, "stat", ')', line) : "";
            if (strlen(fields) > strlen(" S ")
                && strtol(fields + strlen(" S "), NULL, 10) == getpid())
                kill(other, SIGKILL);
        }
        closedir(processes);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static void remove_scratch(const char *folder)
{
    DIR *files = folder ? opendir(folder) : NULL;
    if (!files)
        return;
    for (const struct dirent *entry; (entry = readdir(files));)
        unlinkat(dirfd(files), entry->d_name, 0);
    closedir(files);
    rmdir(folder);
}

static _Noreturn void supervise(const struct program *program, char **environment, int output,
                                struct supervision *shared, pid_t parent)
{
    /* The name keeps it out of a `pkill wheelfix`, which is when it is needed most. */
    prctl(PR_SET_NAME, "supervisor");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setsid();
    int gate[2];
    pid_t child = getppid() == parent && pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        shared->start_error = errno;
        _exit(0);
    }
    if (child == 0) {
        close(gate[1]);
        become_program(program, environment, output, gate[0], shared);
    }
    setpgid(child, child);
    if (program->locates_crash)
        ptrace(PTRACE_SEIZE, child, NULL, NULL);
    close(gate[1]);
    close(output);
    alarm(program->timeout);

    static const int awaited[] = {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++)
        sigaddset(&signals, awaited[i]);
    int number;
    while ((number = sigwaitinfo(&signals, NULL)) < 0
           || (number == SIGCHLD && !reap(child, shared)))
        ;
    shared->timed_out = number == SIGALRM;
    if (number != SIGCHLD)
        shared->wait_status = SIGKILL;
    if (number != SIGCHLD || program->leaves_nothing)
        end_descendants(child);
    if (getppid() != parent)
        remove_scratch(program->scratch);
    _exit(0);
}

pid_t supervisor_start(const struct program *program, char **environment, int output,
                       struct supervision *shared)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pid_t parent = getpid();
    pid_t supervisor = fork();
    if (supervisor == 0)
        supervise(program, environment, output, shared, parent);
    int cause = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return supervisor;
}
