#include "patcher/world/wheel_tags.h"

#include <stdlib.h>

#include "patcher/base/text.h"
#include "wheel/metadata/tag.h"

struct platform platform_of_tags(const struct strings *tags)
{
    struct platform platform = {0};
    bool any_glibc = false;
    LIST_EACH (tag, tags) {
        if (!platform.architecture)
            platform.architecture = architecture_of_platform_tag(*tag);
        struct platform_tag parts;
        platform_tag_parse(*tag, &parts);
        platform.musl |= parts.kind == PLATFORM_MUSLLINUX;
        unsigned minor = parts.kind == PLATFORM_MANYLINUX ? parts.minor : 0;
        any_glibc |= minor != 0;
        if (minor && (!platform.glibc_minor || minor < platform.glibc_minor))
            platform.glibc_minor = minor;
    }
    platform.musl &= !any_glibc;
    return platform;
}

struct platform wheel_platform(const struct wheel *wheel)
{
    return platform_of_tags(&wheel->name.platforms);
}

static bool has_abi(const struct wheel *wheel, const char *prefix, const char *suffix)
{
    LIST_EACH (abi, &wheel->name.abis)
        if (text_starts(*abi, prefix) && text_ends(*abi, suffix))
            return true;
    return false;
}

static void add_range(struct strings *folders, const struct wheel *wheel, unsigned first,
                      const char *suffix, struct arena *arena)
{
    for (unsigned minor = first; minor <= MAX_OF(first, (unsigned)NEWEST_PYTHON); minor++)
        if (metadata_allows_python(&wheel->metadata, minor))
            strings_add_once(arena, folders, arena_printf(arena, "python3.%u%s", minor, suffix));
}

static void add_open_tag(struct strings *folders, const struct wheel *wheel, unsigned minor,
                         struct arena *arena)
{
    add_range(folders, wheel, MAX_OF(minor, (unsigned)OLDEST_PYTHON), "", arena);
    if (has_abi(wheel, "none", "") || has_abi(wheel, "abi3t", ""))
        add_range(folders, wheel, MAX_OF(minor, (unsigned)FIRST_FREE_THREADED_PYTHON), "t", arena);
}

static void add_exact_tag(struct strings *folders, const struct wheel *wheel,
                          const struct python_tag *tag, struct arena *arena)
{
    bool is_pypy = text_equal(tag->implementation, "pp");
    const char *folder =
        arena_printf(arena, "%s%u.%u", is_pypy ? "pypy" : "python", tag->major, tag->minor);
    bool is_free_threaded = has_abi(wheel, "cp", "t") || has_abi(wheel, "cp", "td");
    if (!is_free_threaded)
        strings_add_once(arena, folders, folder);
    if (is_free_threaded
        || (!is_pypy && has_abi(wheel, "none", "") && tag->minor >= FIRST_FREE_THREADED_PYTHON))
        strings_add_once(arena, folders, arena_printf(arena, "%st", folder));
}

bool wheel_is_for_debug_build(const struct wheel *wheel)
{
    LIST_EACH (abi, &wheel->name.abis)
        if (text_starts(*abi, "cp") && strchr(*abi, 'd'))
            return true;
    return false;
}

struct strings wheel_python_folders(const struct wheel *wheel, const struct strings *chosen,
                                    struct arena *arena)
{
    struct strings folders = {0};
    LIST_EACH (item, &wheel->name.pythons) {
        struct python_tag tag;
        if (!python_tag_parse(*item, &tag) || text_equal(*item, "py2"))
            continue;
        bool is_open =
            text_equal(tag.implementation, "py") || has_abi(wheel, "abi3", "") || !tag.has_minor;
        if (!is_open)
            add_exact_tag(&folders, wheel, &tag, arena);
        else if (chosen->count)
            return *chosen;
        else
            add_open_tag(&folders, wheel, tag.minor, arena);
    }
    if (folders.count == 0)
        LIST_PUSH(arena, &folders, arena_printf(arena, "python3.%d", NEWEST_PYTHON));
    return folders;
}

bool wheels_can_coexist(const struct wheel *a, const struct wheel *b, struct arena *arena)
{
    struct platform first = wheel_platform(a);
    struct platform second = wheel_platform(b);
    if (text_equal(distribution_name_normalize(arena, a->name.distribution),
                   distribution_name_normalize(arena, b->name.distribution)))
        return false;
    if (first.architecture && second.architecture
        && (first.architecture != second.architecture || (first.musl && second.glibc_minor)
            || (second.musl && first.glibc_minor)))
        return false;
    if (has_abi(a, "none", "") || has_abi(b, "none", ""))
        return true;

    struct strings none = {0};
    struct strings ours = wheel_python_folders(a, &none, arena);
    struct strings theirs = wheel_python_folders(b, &none, arena);
    LIST_EACH (folder, &ours)
        if (strings_contain(&theirs, *folder))
            return true;
    return false;
}

struct marker_environment python_marker_environment(const char *python_folder,
                                                    const struct known_architecture *architecture,
                                                    struct arena *arena)
{
    struct marker_environment environment = {.machine = architecture ? architecture->name : NULL};
    if (!python_folder)
        return environment;
    environment.implementation = text_starts(python_folder, "pypy") ? "pypy" : "cpython";
    const char *version = python_folder + strcspn(python_folder, "0123456789");
    if (strchr(version, '.'))
        environment.python_version =
            arena_substring(arena, version, strspn(version, "0123456789."));
    return environment;
}
