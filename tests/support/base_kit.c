#include "tests/support/base_kit.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"

enum { CHILD_SECONDS = 60 };

struct sandbox {
    struct arena arena; /* first, so that the state is also a pointer to it */
    const char *home;
    char *folder;
};

int sandbox_enter(void **state)
{
    struct sandbox *box = memory_alloc(1, sizeof *box);
    const char *parent = getenv("TMPDIR");
    *state = box;
    box->home = path_resolve(&box->arena, ".");
    box->folder = path_join(&box->arena, parent ? parent : "/tmp", "wheelfix-base-XXXXXX");
    return mkdtemp(box->folder) ? chdir(box->folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int sandbox_leave(void **state)
{
    struct sandbox *box = *state;
    int failed = chdir(box->home) || nftw(box->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_release(&box->arena);
    free(box);
    return failed;
}

void sandbox_write(const char *path, const char *text)
{
    struct arena scratch = {0};
    struct error err;
    assert_true(folder_create(path_folder(&scratch, path), &err));
    arena_release(&scratch);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

const char *sandbox_read(struct arena *arena, const char *path)
{
    struct buffer bytes = {0};
    struct error err;
    assert_true(file_read_all(path, SIZE_MAX, &bytes, &err));
    const char *text = arena_string(arena, buffer_text(&bytes));
    buffer_release(&bytes);
    return text;
}

const char *sandbox_names(struct arena *arena, const char *folder)
{
    struct strings names = folder_list(arena, folder);
    return strings_join(arena, &names, " ");
}

int sandbox_fork(void (*body)(void))
{
    static const int inherited[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGSEGV};
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        for (size_t i = 0; i < ARRAY_COUNT(inherited); i++)
            signal(inherited[i], SIG_DFL);
        alarm(CHILD_SECONDS);
        body();
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

/* Knuth's 64-bit congruential generator, whose high bits are the good ones. */
size_t seeded_below(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % bound;
}

void seeded_fill(uint64_t *seed, uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = (uint8_t)seeded_below(seed, 256);
}
