#include "patcher/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tests/support/base_kit.h"

/* The linker sends these calls here: see test_file.wrap. */
ssize_t real_pread(int fd, void *out, size_t length, off_t at) __asm__("__real_pread64");
ssize_t real_pwrite(int fd, const void *data, size_t length, off_t at) __asm__("__real_pwrite64");
long real_syscall(long number, ...) __asm__("__real_syscall");
ssize_t halting_pread(int fd, void *out, size_t length, off_t at) __asm__("__wrap_pread64");
ssize_t halting_pwrite(int fd, const void *data, size_t length,
                       off_t at) __asm__("__wrap_pwrite64");
long rationed_copy(long number, ...) __asm__("__wrap_syscall");

static size_t kernel_ration; /* the bytes that copy_file_range will copy before it refuses */

/* Every other call is interrupted, and the rest do half of what was asked. */
static bool interrupted(void)
{
    static unsigned calls;
    errno = EINTR;
    return calls++ % 2 == 0;
}

ssize_t halting_pread(int fd, void *out, size_t length, off_t at)
{
    return interrupted() ? -1 : real_pread(fd, out, (length + 1) / 2, at);
}

ssize_t halting_pwrite(int fd, const void *data, size_t length, off_t at)
{
    return interrupted() ? -1 : real_pwrite(fd, data, (length + 1) / 2, at);
}

long rationed_copy(long number, ...)
{
    va_list arguments;
    va_start(arguments, number);
    int from = va_arg(arguments, int);
    int64_t *in = va_arg(arguments, int64_t *);
    int to = va_arg(arguments, int);
    int64_t *out = va_arg(arguments, int64_t *);
    size_t length = va_arg(arguments, size_t);
    va_end(arguments);
    length = MIN_OF(length, kernel_ration);
    kernel_ration -= length;
    errno = EXDEV;
    return length ? real_syscall(number, from, in, to, out, length, 0U) : -1;
}

static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(fd >= 0);
    return fd;
}

static void only_regular_files_open(void **state)
{
    (void)state;
    struct stat status;
    struct error err;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(file_open_regular("pipe", &status, &err), -1);
    assert_string_equal(err.message, "pipe: not a regular file");
    assert_int_equal(file_open_regular("absent", &status, &err), -1);
    assert_string_equal(err.message, "absent: No such file or directory");
}

static void short_and_interrupted_calls_are_completed(void **state)
{
    struct error err;
    char got[7] = "";
    int fd = create("file");
    assert_true(file_write_at(fd, 0, "0123456789", 10, &err));
    assert_true(file_write_at(fd, 8, "abcde", 5, &err));
    assert_string_equal(sandbox_read(*state, "file"), "01234567abcde");
    assert_true(file_read_at(fd, 5, got, 6, &err));
    assert_string_equal(got, "567abc");
    assert_false(file_read_at(fd, 8, got, 6, &err));
    assert_string_equal(err.message, "the file is cut short");
    close(fd);
    assert_false(file_read_at(fd, 0, got, 1, &err));
    assert_string_equal(err.message, "cannot read: Bad file descriptor");
    assert_false(file_write_at(fd, 0, got, 1, &err));
    assert_string_equal(err.message, "cannot write: Bad file descriptor");
}

static void a_copy_is_whole_wherever_the_kernel_gives_up(void **state)
{
    enum { SIZE = 2500000, SKIPPED = 11, GAP = 5 };
    static const size_t rations[] = {0, 70001, SIZE_MAX};
    uint8_t *bytes = arena_alloc(*state, SIZE, 1);
    uint8_t *copy = arena_alloc(*state, SIZE, 1);
    uint64_t seed = 4;
    seeded_fill(&seed, bytes, SIZE);
    struct error err;
    int from = create("from");
    assert_true(file_write_at(from, SKIPPED, bytes, SIZE, &err));
    for (size_t i = 0; i < ARRAY_COUNT(rations); i++) {
        int to = create("to");
        kernel_ration = rations[i];
        assert_true(file_copy_range(from, SKIPPED, to, GAP, SIZE, &err));
        assert_int_equal(lseek(to, 0, SEEK_END), GAP + SIZE);
        assert_true(file_read_at(to, GAP, copy, SIZE, &err));
        assert_memory_equal(copy, bytes, SIZE);
        assert_false(file_copy_range(from, SIZE, to, 0, SKIPPED + 1, &err));
        assert_string_equal(err.message, "the file is cut short");
        close(to);
    }
    close(from);
}

static void reading_all_appends_up_to_the_limit(void **state)
{
    (void)state;
    struct buffer out = {0};
    struct error err;
    sandbox_write("file", "12345");
    buffer_append_string(&out, "before ");
    assert_true(file_read_all("file", 5, &out, &err));
    assert_string_equal(buffer_text(&out), "before 12345");
    assert_false(file_read_all("file", 4, &out, &err));
    assert_string_equal(err.message, "file: larger than the limit of 4 bytes");
    buffer_truncate(&out, 0);
    assert_true(file_read_all("/proc/self/comm", 100, &out, &err));
    assert_true(out.size > 0);
    buffer_release(&out);
}

static void folders_are_created_listed_and_flushed(void **state)
{
    struct error err;
    assert_true(folder_create("a//b/../c/", &err));
    assert_true(folder_create("a/c", &err));
    sandbox_write("a/.hidden", "");
    sandbox_write("a/Z", "");
    assert_string_equal(sandbox_names(*state, "a"), ".hidden Z b c");
    assert_string_equal(sandbox_names(*state, "absent"), "");
    assert_false(folder_create("a/Z/d", &err));
    assert_string_equal(err.message, "a/Z: cannot create the folder: File exists");
    assert_true(folder_flush("a", &err));
    assert_false(folder_flush("a/Z", &err));
    assert_string_equal(err.message, "a/Z: cannot flush: Not a directory");
}

static void a_folder_with_no_name_cannot_be_created(void **state)
{
    (void)state;
    struct error err;
    assert_false(folder_create("", &err));
    assert_string_equal(err.message, "cannot create a folder with an empty name");
}

static void questions_follow_links(void **state)
{
    (void)state;
    sandbox_write("folder/file", "same");
    sandbox_write("twin", "same");
    assert_int_equal(symlink("folder", "link"), 0);
    assert_int_equal(symlink("absent", "dangling"), 0);
    assert_int_equal(link("folder/file", "hard"), 0);
    assert_true(folder_exists("link") && file_exists("link/file"));
    assert_false(folder_exists("twin") || file_exists("link") || file_exists("dangling"));
    assert_true(file_is_same("link/file", "hard"));
    assert_false(file_is_same("twin", "hard") || file_is_same("absent", "absent"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(only_regular_files_open),
        SANDBOX_TEST(short_and_interrupted_calls_are_completed),
        SANDBOX_TEST(a_copy_is_whole_wherever_the_kernel_gives_up),
        SANDBOX_TEST(reading_all_appends_up_to_the_limit),
        SANDBOX_TEST(folders_are_created_listed_and_flushed),
        SANDBOX_TEST(a_folder_with_no_name_cannot_be_created),
        SANDBOX_TEST(questions_follow_links),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
