/* Makes each system call that changes the disk go wrong in turn, in each way, for a repair, a
 * recovery and an undo. The repair is the second in its folder, so there is a journal to lose. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/text.h"
#include "tests/support/in_place_scene.h"

enum fault {
    FAULT_NONE,
    FAULT_ONCE,      /* one call fails */
    FAULT_FULL_DISK, /* from one call on, all fail that need space */
    FAULT_FOR_GOOD,  /* from one call on, all fail */
    FAULT_KILL,      /* SIGKILL, half-way through the call if it is a write */
    FAULT_TERMINATE, /* SIGTERM */
    FAULT_KINDS,
};

/* What the replaced functions need. Only one thread runs. */
static struct {
    enum fault fault;
    unsigned step, calls;
    size_t flushes, bytes_written;
    bool traces;
    struct buffer trace;
} disk;

static bool is_due(void)
{
    return disk.fault != FAULT_NONE && disk.calls + 1 == disk.step;
}

static bool goes_wrong(bool needs_space)
{
    bool due = is_due();
    if (disk.fault == FAULT_NONE || ++disk.calls < disk.step)
        return false;
    if (disk.fault == FAULT_KILL || disk.fault == FAULT_TERMINATE) {
        if (due)
            raise(disk.fault == FAULT_KILL ? SIGKILL : SIGTERM);
        return false;
    }
    errno = disk.fault == FAULT_FULL_DISK ? ENOSPC : EIO;
    return disk.fault == FAULT_FULL_DISK ? needs_space : due || disk.fault == FAULT_FOR_GOOD;
}

static void trace(const char *event, const char *path)
{
    const char *name = path_name(path);
    if (disk.traces)
        buffer_printf(&disk.trace, "%s %s; ", event,
                      text_starts(name, STAGED_FILE_PREFIX) ? "temporary" : name);
}

/* The linker sends the calls here: see test_interruption.wrap. */
#define REPLACE(result, name, parameters)                                                          \
    result real_##name parameters __asm__("__real_" #name);                                        \
    result faulty_##name parameters __asm__("__wrap_" #name);                                      \
    result faulty_##name parameters

REPLACE(int, open64, (const char *path, int flags, mode_t mode))
{
    return flags & O_CREAT && goes_wrong(true) ? -1 : real_open64(path, flags, mode);
}

REPLACE(ssize_t, pwrite64, (int fd, const void *data, size_t length, off_t offset))
{
    disk.bytes_written += length;
    if (is_due())
        real_pwrite64(fd, data, length / 2, offset);
    return goes_wrong(true) ? -1 : real_pwrite64(fd, data, length, offset);
}

/* copy_file_range is the only call that is made this way. */
REPLACE(long, syscall,
        (long number, int from, void *in, int to, void *out, size_t length, int flags))
{
    return goes_wrong(true) ? -1 : real_syscall(number, from, in, to, out, length, flags);
}

/* Skips the real flush, which no process can observe. */
REPLACE(int, fsync, (int fd))
{
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (disk.traces && readlink(link, path, sizeof path - 1) > 0)
        trace("flush", path);
    disk.flushes++;
    return goes_wrong(true) ? -1 : 0;
}

REPLACE(int, rename, (const char *from, const char *to))
{
    trace("rename", to);
    return goes_wrong(true) ? -1 : real_rename(from, to);
}

REPLACE(int, mkdir, (const char *path, mode_t mode))
{
    trace("create", path);
    return goes_wrong(true) ? -1 : real_mkdir(path, mode);
}

REPLACE(int, symlink, (const char *target, const char *path))
{
    return goes_wrong(true) ? -1 : real_symlink(target, path);
}

REPLACE(int, unlink, (const char *path))
{
    trace("remove", path);
    return goes_wrong(false) ? -1 : real_unlink(path);
}

REPLACE(int, rmdir, (const char *path))
{
    trace("remove", path);
    return goes_wrong(false) ? -1 : real_rmdir(path);
}

REPLACE(int, fchown, (int fd, uid_t user, gid_t group))
{
    return goes_wrong(false) ? -1 : real_fchown(fd, user, group);
}

REPLACE(int, fchmod, (int fd, mode_t mode))
{
    return goes_wrong(false) ? -1 : real_fchmod(fd, mode);
}

REPLACE(int, futimens, (int fd, const struct timespec *times))
{
    return goes_wrong(false) ? -1 : real_futimens(fd, times);
}

enum ending { ENDED_WELL, ENDED_IN_ERROR, ENDED_BEFORE_THE_FAULT, ENDED_BY_SIGNAL };

typedef bool operation_function(struct scene *scene);

static enum ending run_here(struct scene *scene, operation_function *operation, enum fault fault,
                            unsigned step)
{
    disk.fault = fault;
    disk.step = step;
    disk.calls = 0;
    bool ok = operation(scene);
    disk.fault = FAULT_NONE;
    if (ok)
        return disk.calls < step ? ENDED_BEFORE_THE_FAULT : ENDED_WELL;
    return ENDED_IN_ERROR;
}

static enum ending run_with_fault(struct scene *scene, operation_function *operation,
                                  enum fault fault, unsigned step)
{
    if (fault != FAULT_KILL && fault != FAULT_TERMINATE) {
        enum ending ending = run_here(scene, operation, fault, step);
        if (ending == ENDED_IN_ERROR) {
            scene_assert_says(scene, strerror(fault == FAULT_FULL_DISK ? ENOSPC : EIO));
            scene_assert_says(scene, "/env/");
        }
        return ending;
    }
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGTERM, SIG_DFL);
        staged_file_guard_signals();
        _exit((int)run_here(scene, operation, fault, step));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    scene_forget(scene);
    if (WIFEXITED(status)) {
        assert_int_equal(WEXITSTATUS(status), ENDED_BEFORE_THE_FAULT);
        return ENDED_BEFORE_THE_FAULT;
    }
    assert_int_equal(WTERMSIG(status), fault == FAULT_KILL ? SIGKILL : SIGTERM);
    return ENDED_BY_SIGNAL;
}

static bool recover(struct scene *scene)
{
    return in_place_recover(scene->root, &scene->workers, &scene->err);
}

/* The states that the tree passes through, without times. */
struct history {
    const char *installed, *repaired_once, *repaired_twice;
    const char *installed_with_times;
    unsigned repair_steps;
};

static struct scene install(struct arena *arena)
{
    struct scene scene = scene_install(arena);
    scene_ship(&scene, "pkg/stale/removed.so", "a stale alias");
    scene_ship(&scene, "pkg/replaced.so", "another stale alias");
    assert_int_equal(chmod(SITE "/pkg/stale", 0750), 0);
    return scene;
}

static void plan_every_kind(struct scene *scene)
{
    scene_change_all(scene);
    scene_remove(scene, "pkg/stale/removed.so");
    scene_replace(scene, "pkg/replaced.so", "a fresh alias");
}

static void repair_first(struct scene *scene)
{
    scene_edit(scene, "pkg/plain.so", 6, "LIB", " +");
    scene_add(scene, "pkg/first.so", "the first alias");
    assert_true(scene_apply(scene));
}

/* The journal holds times, so it differs from one tree to the next. */
static const char *state_of(struct arena *arena)
{
    struct strings lines = strings_split(arena, scene_snapshot(arena, ".", false), '\n');
    LIST_EACH (line, &lines)
        if (strstr(*line, JOURNAL " "))
            *line = "a journal";
    return strings_join(arena, &lines, "\n");
}

static struct history record_history(struct arena *arena)
{
    struct scene scene = install(arena);
    struct history history = {.installed = state_of(arena),
                              .installed_with_times = scene_snapshot(arena, ".", true)};
    repair_first(&scene);
    history.repaired_once = state_of(arena);
    plan_every_kind(&scene);
    assert_int_equal(run_here(&scene, scene_apply, FAULT_ONCE, UINT_MAX), ENDED_BEFORE_THE_FAULT);
    history.repair_steps = disk.calls;
    history.repaired_twice = state_of(arena);
    return history;
}

static void assert_every_file_is_whole(const struct scene *scene, const struct history *history)
{
    const char *state = state_of(scene->arena);
    struct strings lines = strings_split(scene->arena, state, '\n');
    LIST_EACH (line, &lines)
        /* A folder that comes back gets its mode in a second step. */
        if (!strstr(*line, STAGED_FILE_PREFIX) && !strstr(*line, "pkg/stale 4")
            && !strstr(history->installed, *line) && !strstr(history->repaired_once, *line)
            && !strstr(history->repaired_twice, *line))
            fail_msg("after step %u there is %s", disk.step, *line);
    /* These reads fail if a file is missing. No edit is without the file that it leads to. */
    bool is_edited = text_starts(scene_read(scene, "pkg/plain.so"), "PLAIN");
    is_edited |= text_starts(scene_read(scene, "pkg/hard.so"), "HARD");
    is_edited |= text_starts(scene_read(scene, "pkg/soft.so"), "SOFT");
    is_edited |= text_ends(scene_read(scene, SCRIPT), "PROGRAM");
    assert_non_null(strstr(scene_read(scene, RECORD), "RECORD,,"));
    assert_true(!is_edited || file_exists(SITE "/pkg/new/deep/alias.so"));
}

/* Brings the scene to where the operation starts. */
typedef void setup_function(struct scene *scene, const struct history *history);

/* What the operation promises after it has ended like this. */
typedef void promise_function(struct scene *scene, const struct history *history, enum fault fault,
                              enum ending ending);

struct trial {
    setup_function *setup;
    operation_function *operation;
    promise_function *assumed;
};

/* Undo must work both straight away and after the recovery that the promises try. */
static enum ending try_step(const struct trial *trial, const struct history *history,
                            enum fault fault, unsigned step, bool checks_promise)
{
    struct arena arena = {0};
    struct scene scene = install(&arena);
    trial->setup(&scene, history);
    enum ending ending = run_with_fault(&scene, trial->operation, fault, step);
    assert_every_file_is_whole(&scene, history);
    if (checks_promise)
        trial->assumed(&scene, history, fault, ending);
    assert_true(scene_undo(&scene));
    assert_int_equal(scene.outcome.skipped.count, 0);
    assert_string_equal(scene_snapshot(&arena, ".", true), history->installed_with_times);
    arena_release(&arena);
    return ending;
}

static void try_every_step(struct arena *arena, struct trial trial)
{
    struct history history = record_history(arena);
    const char *descriptors = sandbox_names(arena, "/proc/self/fd");
    for (enum fault fault = FAULT_ONCE; fault < FAULT_KINDS; fault++) {
        unsigned step = 1;
        for (; try_step(&trial, &history, fault, step, true) != ENDED_BEFORE_THE_FAULT; step++)
            if (fault == FAULT_KILL)
                try_step(&trial, &history, fault, step, false);
        assert_in_range(step, 50, 200);
    }
    assert_string_equal(sandbox_names(arena, "/proc/self/fd"), descriptors);
}

static void plan_second(struct scene *scene, const struct history *history)
{
    (void)history;
    repair_first(scene);
    plan_every_kind(scene);
}

static void repair_promises(struct scene *scene, const struct history *history, enum fault fault,
                            enum ending ending)
{
    const char *left = state_of(scene->arena);
    if (fault != FAULT_KILL && fault != FAULT_FOR_GOOD)
        assert_null(strstr(left, STAGED_FILE_PREFIX));
    if (ending == ENDED_WELL || ending == ENDED_BEFORE_THE_FAULT)
        assert_string_equal(left, history->repaired_twice);
    else if (fault == FAULT_ONCE)
        assert_string_equal(left, history->repaired_once);
    assert_true(recover(scene));
    if (strcmp(state_of(scene->arena), history->repaired_twice) != 0) {
        assert_string_equal(state_of(scene->arena), history->repaired_once);
        plan_every_kind(scene);
        assert_true(scene_apply(scene));
    }
    assert_string_equal(state_of(scene->arena), history->repaired_twice);
}

static void a_repair_can_stop_at_any_step(void **state)
{
    try_every_step(*state, (struct trial){plan_second, scene_apply, repair_promises});
}

static void plan_only(struct scene *scene, const struct history *history)
{
    (void)history;
    plan_every_kind(scene);
}

static void a_first_repair_can_stop_at_any_step(void **state)
{
    struct history history = record_history(*state);
    struct scene scene = install(*state);
    plan_every_kind(&scene);
    assert_true(scene_apply(&scene));
    history.repaired_once = history.installed;
    history.repaired_twice = state_of(*state);
    struct trial trial = {plan_only, scene_apply, repair_promises};
    for (unsigned step = 1;
         try_step(&trial, &history, FAULT_KILL, step, false) != ENDED_BEFORE_THE_FAULT; step++) {
        try_step(&trial, &history, FAULT_KILL, step, true);
        try_step(&trial, &history, FAULT_FULL_DISK, step, true);
    }
}

/* Stops the second repair at its last rename, when it has changed everything. */
static void cut_second_short(struct scene *scene, const struct history *history)
{
    plan_second(scene, history);
    assert_int_equal(run_with_fault(scene, scene_apply, FAULT_FOR_GOOD, history->repair_steps - 1),
                     ENDED_IN_ERROR);
    scene_assert_says(scene, "the next run takes back what was changed");
    assert_non_null(strstr(scene_read(scene, RECORD), "alias.so"));
}

static void recovery_promises(struct scene *scene, const struct history *history, enum fault fault,
                              enum ending ending)
{
    (void)fault;
    if (ending == ENDED_IN_ERROR || ending == ENDED_BY_SIGNAL)
        assert_true(recover(scene));
    assert_string_equal(state_of(scene->arena), history->repaired_once);
}

static void a_recovery_can_stop_at_any_step(void **state)
{
    try_every_step(*state, (struct trial){cut_second_short, recover, recovery_promises});
}

static void repair_twice(struct scene *scene, const struct history *history)
{
    plan_second(scene, history);
    assert_true(scene_apply(scene));
}

static void undo_promises(struct scene *scene, const struct history *history, enum fault fault,
                          enum ending ending)
{
    (void)fault;
    if (ending == ENDED_IN_ERROR || ending == ENDED_BY_SIGNAL) {
        assert_true(recover(scene));
        if (strcmp(state_of(scene->arena), history->repaired_twice) == 0)
            return;
    }
    assert_string_equal(state_of(scene->arena), history->installed);
}

static void an_undo_can_stop_at_any_step(void **state)
{
    try_every_step(*state, (struct trial){repair_twice, scene_undo, undo_promises});
}

static const char *traced(struct scene *scene, operation_function *operation)
{
    disk.traces = true;
    assert_true(operation(scene));
    disk.traces = false;
    const char *events = arena_string(scene->arena, buffer_text(&disk.trace));
    buffer_release(&disk.trace);
    return events;
}

#define STAGE "flush temporary; "
#define COMMIT(name, folder) "flush temporary; rename " name "; flush " folder "; "
#define SAVE COMMIT("journal", ".wheelfix")

/* A kill loses nothing that was written, but a power cut loses whatever was not flushed. */
static void every_change_is_flushed_after_the_journal_that_covers_it(void **state)
{
    struct scene scene = scene_install(*state);
    scene_edit(&scene, "pkg/plain.so", 0, "PLAIN", "");
    scene_add(&scene, "pkg/new/alias.so", "an alias");
    // clang-format off
    assert_string_equal(traced(&scene, scene_apply),
        "create .wheelfix; flush site-packages; " SAVE "create new; flush pkg; "
        STAGE STAGE SAVE COMMIT("alias.so", "new") COMMIT("plain.so", "pkg")
        STAGE COMMIT("RECORD", "pkg-1.dist-info")
        SAVE);
    assert_string_equal(traced(&scene, scene_undo),
        SAVE STAGE COMMIT("plain.so", "pkg") "remove alias.so; remove new; "
        STAGE COMMIT("RECORD", "pkg-1.dist-info")
        "flush pkg-1.dist-info; flush pkg; "
        "remove journal; remove .wheelfix; flush site-packages; ");
    // clang-format on
}

static void a_removal_is_flushed_after_the_journal_that_covers_it(void **state)
{
    struct scene scene = install(*state);
    scene_remove(&scene, "pkg/stale/removed.so");
    // clang-format off
    assert_string_equal(traced(&scene, scene_apply),
        "create .wheelfix; flush site-packages; " SAVE
        SAVE "remove removed.so; flush stale; "
        STAGE COMMIT("RECORD", "pkg-1.dist-info") "remove stale; flush pkg; "
        SAVE);
    assert_string_equal(traced(&scene, scene_undo),
        SAVE "create stale; flush pkg; " STAGE COMMIT("removed.so", "stale")
        STAGE COMMIT("RECORD", "pkg-1.dist-info")
        "flush pkg; flush pkg-1.dist-info; "
        "remove journal; remove .wheelfix; flush site-packages; ");
    // clang-format on
}

struct cost {
    size_t flushes, bytes_written;
};

static struct cost cost_of_repair_and_undo(struct arena *arena, int distributions)
{
    struct scene scene = scene_install(arena);
    for (int i = 0; i < distributions; i++) {
        const char *library = arena_printf(arena, "p%03d/a.so", i);
        scene.record = arena_printf(arena, "p%03d-1.dist-info/RECORD", i);
        scene_ship(&scene, library, "a library");
        scene_edit(&scene, library, 0, "A", " with a tail");
    }
    disk.flushes = disk.bytes_written = 0;
    assert_true(scene_apply(&scene));
    assert_true(scene_undo(&scene));
    assert_int_equal(scene.outcome.records.count, distributions);
    return (struct cost){disk.flushes, disk.bytes_written};
}

static void ten_times_the_distributions_cost_at_most_ten_times_the_writing(void **state)
{
    struct cost few = cost_of_repair_and_undo(*state, 20);
    struct cost many = cost_of_repair_and_undo(*state, 200);
    assert_in_range(many.flushes, few.flushes, 10 * few.flushes);
    assert_in_range(many.bytes_written, few.bytes_written, 10 * few.bytes_written);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_repair_can_stop_at_any_step),
        SANDBOX_TEST(a_first_repair_can_stop_at_any_step),
        SANDBOX_TEST(a_recovery_can_stop_at_any_step),
        SANDBOX_TEST(an_undo_can_stop_at_any_step),
        SANDBOX_TEST(every_change_is_flushed_after_the_journal_that_covers_it),
        SANDBOX_TEST(a_removal_is_flushed_after_the_journal_that_covers_it),
        SANDBOX_TEST(ten_times_the_distributions_cost_at_most_ten_times_the_writing),
    };
    scene_prefer_memory();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
