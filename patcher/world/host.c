#include "patcher/world/host.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "patcher/base/text.h"

enum { CACHE_LIMIT = 64 << 20, LIBC_LIMIT = 64 << 20, SMALL_FILE_LIMIT = 1 << 16 };
enum { FIRST_GLIBC_WITH_LEVELS = 33, LAST_GLIBC_WITH_PLATFORM_FOLDERS = 36 };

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
static char *read_into_arena(const struct disk *disk, const char *path, size_t limit, size_t *size,
                             struct arena *arena)
{
    struct buffer bytes = {0};

    char *copy = disk->read_bytes(disk, path, limit, &bytes)
                   ? arena_substring(arena, buffer_text(&bytes), bytes.size)
                   : NULL;
    *size = bytes.size;
    buffer_release(&bytes);
    return copy;
}

static uint64_t read_optional_static_tls(void)
{
    static const char name[] = "glibc.rtld.optional_static_tls=";
    const char *tunables = getenv("GLIBC_TUNABLES");
    const char *setting = tunables ? strstr(tunables, name) : NULL;
    return setting ? MIN_OF(strtoull(setting + strlen(name), NULL, 0), (uint64_t)INT32_MAX)
                   : DEFAULT_OPTIONAL_STATIC_TLS;
}

/* 0 unless the file is glibc. The version is in the text that it prints when run as a program. Its
 * symbol versions would not do, since some releases add none. */
static unsigned glibc_minor_in(const struct disk *disk, const char *path)
{
    static const char words[] = " release version 2.";
    struct buffer bytes = {0};
    const char *found = disk->read_bytes(disk, path, LIBC_LIMIT, &bytes)
                          ? memmem(buffer_text(&bytes), bytes.size, words, strlen(words))
                          : NULL;
    unsigned minor = found ? (unsigned)strtoul(found + strlen(words), NULL, 10) : 0;
    buffer_release(&bytes);
    return minor;
}

/* The C library that wheelfix itself was linked against need not be this machine's. */
static unsigned read_glibc_minor(const struct host *host, struct arena *arena)
{
    const struct known_architecture *known = host->architecture;
    if (!known)
        return 0;
    const char *cached =
        ld_cache_find(&host->cache, "libc.so.6", known->cache_flags, &(struct strings){0});
    unsigned minor = cached ? glibc_minor_in(host->disk, cached) : 0;
    struct strings folders = host_default_folders(host, &known->elf, false, arena);
    for (size_t i = 0; i < folders.count && !minor; i++)
        minor = glibc_minor_in(host->disk, arena_printf(arena, "%s/libc.so.6", folders.items[i]));
    return minor;
}

void host_read(struct host *host, const struct disk *disk, struct arena *arena)
{
    const char *library_path = getenv("LD_LIBRARY_PATH");
    *host = (struct host){.disk = disk,
                          .processor_level = processor_level(),
                          .optional_static_tls = read_optional_static_tls(),
                          .architecture = architecture_of_host(),
                          .library_path = library_path && *library_path ? library_path : NULL};
    host->user_is_root = geteuid() == 0;
    size_t size;
    host->os_release = read_into_arena(disk, "/etc/os-release", SMALL_FILE_LIMIT, &size, arena);
    const char *cache = read_into_arena(disk, "/etc/ld.so.cache", CACHE_LIMIT, &size, arena);
    if (cache)
        ld_cache_parse(&host->cache, (struct slice){(const uint8_t *)cache, size}, arena);
    host->glibc_minor = read_glibc_minor(host, arena);
    host->has_musl = host->architecture
                  && disk->inspect(disk, host_loader_path(&host->architecture->elf, true, arena))
                         == DISK_FILE;
    host->platform = read_platform(host->glibc_minor);
    list_capability_folders(host, arena);
}

/* The loader's build settings are not recorded anywhere, but the C library lies where they say. */
const char *host_lib_token(const struct host *host, const struct architecture *architecture,
                           struct arena *arena)
{
    const struct known_architecture *known = architecture_find(architecture);
    const char *candidates[] = {known ? arena_printf(arena, "lib/%s", known->multiarch) : "lib",
                                architecture->bits == 64 ? "lib64" : "lib32"};
    for (size_t i = 0; i < ARRAY_COUNT(candidates); i++)
        if (host->disk->inspect(host->disk, arena_printf(arena, "/%s/libc.so.6", candidates[i]))
            == DISK_FILE)
            return candidates[i];
    return "lib";
}

static struct strings musl_default_folders(const struct host *host,
                                           const struct architecture *architecture,
                                           struct arena *arena)
{
    const struct known_architecture *known = architecture_find(architecture);
    size_t size;
    char *text = known
                   ? read_into_arena(host->disk,
                                     arena_printf(arena, "/etc/ld-musl-%s.path", known->musl_name),
                                     SMALL_FILE_LIMIT, &size, arena)
                   : NULL;
    for (char *newline = text; newline && (newline = strchr(newline, '\n'));)
        *newline = ':';
    return strings_split(arena, text ? text : "/lib:/usr/local/lib:/usr/lib", ':');
}

struct strings host_default_folders(const struct host *host,
                                    const struct architecture *architecture, bool musl,
                                    struct arena *arena)
{
    if (host->default_path)
        return strings_split(arena, host->default_path, ':');
    if (musl)
        return musl_default_folders(host, architecture, arena);
    const char *lib = host_lib_token(host, architecture, arena);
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
