#include "patcher/world/host.h"

#include <gnu/libc-version.h>
#include <stdlib.h>

#include "patcher/base/text.h"
#include "tests/support/world_kit.h"

/* A disk with one libc.so.6, which lies in /usr/lib, and maybe musl's loader. */
struct small_disk {
    struct disk disk;
    const char *libc_text;
    bool has_musl;
};

static enum disk_entry inspect(const struct disk *disk, const char *path)
{
    bool has_musl = ((const struct small_disk *)disk)->has_musl;
    return has_musl && text_starts(path, "/lib/ld-musl-") ? DISK_FILE : DISK_NOTHING;
}

static bool read_bytes(const struct disk *disk, const char *path, size_t limit, struct buffer *out)
{
    (void)limit;
    const char *text = ((const struct small_disk *)disk)->libc_text;
    if (!text || !text_equal(path, "/usr/lib/libc.so.6"))
        return false;
    buffer_append(out, "\177ELF\0\0", 6);
    buffer_append_string(out, text);
    return true;
}

static void the_c_library_is_the_disks_and_not_the_programs(void **state)
{
    (void)state;
    static const struct {
        const char *libc_text;
        bool has_musl;
        unsigned glibc_minor;
    } cases[] = {
        {"GNU C Library (GNU libc) stable release version 2.17, by Roland McGrath", false, 17},
        {"GNU C Library (Ubuntu GLIBC 2.31-0ubuntu9) stable release version 2.31.\n", true, 31},
        {"GNU C Library (GNU libc) development release version 2.41.9000.\n", false, 41},
        {"a stand-in that runs glibc's programs on musl", true, 0},
        {NULL, true, 0},
        {NULL, false, 0},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct small_disk disk = {
            {.inspect = inspect, .read_bytes = read_bytes}, cases[i].libc_text, cases[i].has_musl};
        struct arena arena = {0};
        struct host host;
        host_read(&host, &disk.disk, &arena);
        assert_int_equal(host.glibc_minor, cases[i].glibc_minor);
        assert_int_equal(host.has_musl, cases[i].has_musl);
        arena_release(&arena);
    }
}

static void this_machines_glibc_agrees(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct host host;
    host_read(&host, &REAL_DISK, &arena);
    assert_int_equal(host.glibc_minor, strtoul(gnu_get_libc_version() + strlen("2."), NULL, 10));
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_c_library_is_the_disks_and_not_the_programs),
        cmocka_unit_test(this_machines_glibc_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
