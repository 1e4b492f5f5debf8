#include "patcher/base/processors.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

enum { TABLE_LIMIT = 16 << 20, MOST_PROCESSORS = 8192 };

/* The fields of a line of mountinfo: from its start, and back from its end. */
enum {
    MOUNT_ROOT = 3,
    MOUNT_POINT = 4,
    TYPE_FROM_END = 3,
    OPTIONS_FROM_END = 1,
    MOUNT_FIELDS = 10
};

/* "" if it cannot be read: a quota that we cannot see only costs time. */
static const char *read_text(struct arena *arena, const char *folder, const char *name)
{
    struct buffer bytes = {0};
    struct error ignored;
    bool ok = file_read_all(path_join(arena, folder, name), TABLE_LIMIT, &bytes, &ignored);
    const char *text = arena_string(arena, ok ? buffer_text(&bytes) : "");
    buffer_release(&bytes);
    return text;
}

/* "No limit" is spelled `max` in v2 and `-1` in v1; neither parses as a positive number. */
static unsigned quota_of_group(struct arena *arena, const char *folder, bool unified)
{
    char *rest;
    long long quota =
        strtoll(read_text(arena, folder, unified ? "cpu.max" : "cpu.cfs_quota_us"), &rest, 10);
    long long period =
        strtoll(unified ? rest : read_text(arena, folder, "cpu.cfs_period_us"), NULL, 10);
    if (quota <= 0 || period <= 0)
        return UINT_MAX;
    return (unsigned)MIN_OF((quota - 1) / period + 1, (long long)UINT_MAX);
}

static bool names_cpu(struct arena *arena, const char *controllers)
{
    struct strings names = strings_split(arena, controllers, ',');
    return strings_contain(&names, "cpu");
}

/* Lines read `ID:CONTROLLERS:PATH`, and v2's has no controllers. */
static const char *own_group(struct arena *arena, const char *proc_folder, bool unified)
{
    struct strings lines = strings_split(arena, read_text(arena, proc_folder, "cgroup"), '\n');
    LIST_EACH (line, &lines) {
        struct strings fields = strings_split(arena, *line, ':');
        if (fields.count >= 3
            && (unified ? !fields.items[1][0] : names_cpu(arena, fields.items[1])))
            return strchr(strchr(*line, ':') + 1, ':') + 1;
    }
    return NULL;
}

/* mountinfo writes a space, a tab, a newline and a backslash as `\ooo`. */
static const char *unescape(struct arena *arena, const char *field)
{
    char *plain = arena_alloc(arena, strlen(field) + 1, 1);
    for (char *end = plain; *field; end++) {
        bool escaped = field[0] == '\\' && strspn(field + 1, "01234567") >= 3;
        *end = escaped ? (char)strtol(arena_substring(arena, field + 1, 3), NULL, 8) : *field;
        field += escaped ? 4 : 1;
    }
    return plain;
}

static unsigned quota_of_mount(struct arena *arena, const char *proc_folder, const char *line)
{
    struct strings fields = strings_split(arena, line, ' ');
    if (fields.count < MOUNT_FIELDS)
        return UINT_MAX;
    const char *const *end = fields.items + fields.count;
    bool unified = text_equal(end[-TYPE_FROM_END], "cgroup2");
    if (!unified
        && !(text_equal(end[-TYPE_FROM_END], "cgroup") && names_cpu(arena, end[-OPTIONS_FROM_END])))
        return UINT_MAX;

    /* A container mounts only its own part of the hierarchy, which `root` names. */
    const char *root = unescape(arena, fields.items[MOUNT_ROOT]);
    const char *group = own_group(arena, proc_folder, unified);
    const char *below = group ? path_inside(root, group) : NULL;
    if (!below || path_inside("..", below))
        return UINT_MAX;

    const char *folder = unescape(arena, fields.items[MOUNT_POINT]);
    unsigned least = quota_of_group(arena, folder, unified);
    struct strings steps = strings_split(arena, *below ? below : NULL, '/');
    LIST_EACH (step, &steps) {
        folder = path_join(arena, folder, *step);
        unsigned quota = quota_of_group(arena, folder, unified);
        least = MIN_OF(least, quota);
    }
    return least;
}

unsigned processors_quota(const char *proc_folder)
{
    struct arena arena = {0};
    struct strings mounts =
        strings_split(&arena, read_text(&arena, proc_folder, "mountinfo"), '\n');
    unsigned least = UINT_MAX;
    LIST_EACH (mount, &mounts) {
        unsigned quota = quota_of_mount(&arena, proc_folder, *mount);
        least = MIN_OF(least, quota);
    }
    arena_release(&arena);
    return least;
}

static unsigned affinity_count(void)
{
    cpu_set_t mask[MOST_PROCESSORS / CPU_SETSIZE];
    long count = sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask)
                                                              : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

unsigned processors_available(void)
{
    unsigned allowed = affinity_count();
    unsigned quota = processors_quota("/proc/self");
    return MIN_OF(allowed, quota);
}
