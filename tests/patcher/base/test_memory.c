#include "patcher/base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/buffer.h"
#include "patcher/base/staged_file.h"
#include "tests/support/base_kit.h"

/* The linker sends calloc and realloc here: see test_memory.wrap. */
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *block, size_t size) __asm__("__wrap_realloc");

static bool refusing;

void *failing_calloc(size_t count, size_t size)
{
    return refusing ? NULL : real_calloc(count, size);
}

void *failing_realloc(void *block, size_t size)
{
    return refusing ? NULL : real_realloc(block, size);
}

static void blocks_are_zeroed_and_keep_their_bytes(void **state)
{
    (void)state;
    char *block = memory_alloc(2, 3);
    assert_memory_equal(block, "\0\0\0\0\0", 6);
    block[5] = 'x';
    block = memory_resize(block, 1000, 1000);
    assert_memory_equal(block, "\0\0\0\0\0x", 6);
    free(memory_resize(block, 0, 0));
    free(memory_alloc(0, 0));
    char *copy = memory_copy_string("text");
    assert_string_equal(copy, "text");
    free(copy);
}

static void stage_a_file(void)
{
    static struct staged_file file;
    struct error err;
    int log = open("log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    staged_file_guard_signals();
    if (dup2(log, STDERR_FILENO) < 0 || !staged_file_open(&file, "out", &err))
        _exit(1);
}

static void refused_allocation(void)
{
    stage_a_file();
    refusing = true;
    free(memory_alloc(1, 1));
}

static void refused_resize(void)
{
    stage_a_file();
    refusing = true;
    free(memory_resize(NULL, 1, 1));
}

static void overflowing_resize(void)
{
    stage_a_file();
    free(memory_resize(NULL, SIZE_MAX / 2 + 2, 2));
}

static void overflowing_arena(void)
{
    struct arena arena = {0};
    stage_a_file();
    arena_alloc(&arena, 1, SIZE_MAX - 3);
}

static void overflowing_buffer(void)
{
    struct buffer buffer = {0};
    stage_a_file();
    buffer_extend(&buffer, SIZE_MAX);
}

static void running_out_says_so_and_leaves_nothing(void **state)
{
    void (*const bodies[])(void) = {refused_allocation, refused_resize, overflowing_resize,
                                    overflowing_arena, overflowing_buffer};
    for (size_t i = 0; i < ARRAY_COUNT(bodies); i++) {
        assert_int_equal(sandbox_fork(bodies[i]), W_EXITCODE(2, 0));
        assert_string_equal(sandbox_read(*state, "log"), "wheelfix: out of memory\n");
        assert_string_equal(sandbox_names(*state, "."), "log");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_zeroed_and_keep_their_bytes),
        SANDBOX_TEST(running_out_says_so_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
