#include "patcher/loader/host.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/text.h"

enum { CACHE_LIMIT = 64 << 20, MUSL_PATH_LIMIT = 1 << 16 };
enum { FIRST_GLIBC_WITH_LEVELS = 33, LAST_GLIBC_WITH_PLATFORM_FOLDERS = 36 };

static unsigned read_glibc_minor(void)
{
#ifdef _CS_GNU_LIBC_VERSION
    char version[64] = "";
    confstr(_CS_GNU_LIBC_VERSION, version, sizeof version);
    const char *minor = text_after(version, "glibc 2.");
    if (minor)
        return (unsigned)strtoul(minor, NULL, 10);
#endif
    return 0;
}

/* The level of the x86-64 psABI that the processor reaches; 0 on other machines. */
static unsigned processor_level(void)
{
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
    if (!(HAS("sse4.2") && HAS("popcnt") && HAS("ssse3")))
        return 1;
    if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("fma")))
        return 2;
    return HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") && HAS("avx512vl") ? 4 : 3;
#else
    return 0;
#endif
}

static const char *read_platform(unsigned glibc_minor)
{
#ifdef __x86_64__
    if (glibc_minor >= 26 && __builtin_cpu_is("intel") && processor_level() >= 3)
        return "haswell";
#else
    (void)glibc_minor;
#endif
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands the pointer over as a number */
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    return platform ? platform : "";
}

static void list_capability_folders(struct host *host, struct arena *arena)
{
    struct strings *folders = &host->capability_folders;
    if (host->glibc_minor >= FIRST_GLIBC_WITH_LEVELS)
        for (unsigned level = processor_level(); level >= 2; level--)
            LIST_PUSH(arena, folders, arena_printf(arena, "glibc-hwcaps/x86-64-v%u", level));
    if (host->glibc_minor > LAST_GLIBC_WITH_PLATFORM_FOLDERS)
        return;

    /* The older scheme tries every subset of these, counting down in binary. */
    const char *parts[] = {"tls", host->platform, "x86_64"};
    unsigned count = processor_level() ? 3 : 2;
    for (unsigned subset = (1U << count) - 1; subset; subset--) {
        struct strings chosen = {0};
        for (unsigned i = 0; i < count; i++)
            if (subset >> (count - 1 - i) & 1)
                LIST_PUSH(arena, &chosen, parts[i]);
        strings_add_once(arena, folders, strings_join(arena, &chosen, "/"));
    }
}

/* NULL if it cannot be read. */
static char *read_into_arena(const char *path, size_t limit, size_t *size, struct arena *arena)
{
    struct buffer bytes = {0};
    struct error ignored;
    char *copy = file_read_all(path, limit, &bytes, &ignored)
                   ? arena_substring(arena, buffer_text(&bytes), bytes.size)
                   : NULL;
    *size = bytes.size;
    buffer_release(&bytes);
    return copy;
}

void host_read(struct host *host, struct arena *arena)
{
    const char *library_path = getenv("LD_LIBRARY_PATH");
    *host = (struct host){.architecture = architecture_of_host(),
                          .glibc_minor = read_glibc_minor(),
                          .library_path = library_path && *library_path ? library_path : NULL};
    host->platform = read_platform(host->glibc_minor);
    list_capability_folders(host, arena);
    size_t size;
    const char *cache = read_into_arena("/etc/ld.so.cache", CACHE_LIMIT, &size, arena);
    if (cache)
        ld_cache_parse(&host->cache, (struct slice){(const uint8_t *)cache, size}, arena);
}

/* The loader's build settings are not recorded anywhere, but the C library lies where they say. */
const char *host_lib_token(const struct architecture *architecture, struct arena *arena)
{
    const struct known_architecture *known = architecture_find(architecture);
    const char *candidates[] = {known ? arena_printf(arena, "lib/%s", known->multiarch) : "lib",
                                architecture->bits == 64 ? "lib64" : "lib32"};
    for (size_t i = 0; i < ARRAY_COUNT(candidates); i++)
        if (file_exists(arena_printf(arena, "/%s/libc.so.6", candidates[i])))
            return candidates[i];
    return "lib";
}

static struct strings musl_default_folders(const struct architecture *architecture,
                                           struct arena *arena)
{
    const struct known_architecture *known = architecture_find(architecture);
    size_t size;
    char *text = known
                   ? read_into_arena(arena_printf(arena, "/etc/ld-musl-%s.path", known->musl_name),
                                     MUSL_PATH_LIMIT, &size, arena)
                   : NULL;
    for (char *newline = text; newline && (newline = strchr(newline, '\n'));)
        *newline = ':';
    return strings_split(arena, text ? text : "/lib:/usr/local/lib:/usr/lib", ':');
}

struct strings host_default_folders(const struct architecture *architecture, bool musl,
                                    struct arena *arena)
{
    if (musl)
        return musl_default_folders(architecture, arena);
    const char *lib = host_lib_token(architecture, arena);
    const char *generic =
        text_starts(lib, "lib64") || text_equal(lib, "lib") ? "" : ":/lib:/usr/lib";
    return strings_split(arena, arena_printf(arena, "/%s:/usr/%s%s", lib, lib, generic), ':');
}

const char *host_loader_path(const struct architecture *architecture, bool musl,
                             struct arena *arena)
{
    const struct known_architecture *known = architecture_find(architecture);
    if (!known)
        return NULL;
    return musl ? arena_printf(arena, "/lib/ld-musl-%s.so.1", known->musl_name)
                : known->glibc_loader;
}
