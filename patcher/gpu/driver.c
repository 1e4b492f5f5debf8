#include "patcher/gpu/driver.h"

#include <jansson.h>
#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/embedded.h"

#define DIGITS "0123456789"

enum { LARGEST_TEXT = 4096 };

unsigned driver_branch_of(const char *version)
{
    size_t digits = strspn(version, DIGITS);
    const char *rest = version + digits;
    while (rest[0] == '.' && text_is_digit(rest[1]))
        rest += 1 + strspn(rest + 1, DIGITS);
    return (digits == 3 || digits == 4) && *version != '0' && !*rest
             ? (unsigned)strtoul(version, NULL, 10)
             : 0;
}

/* The first word of the first line that is a version with a dot in it, or NULL. */
static const char *version_in(const char *text, struct arena *arena)
{
    struct strings words =
        strings_split(arena, arena_substring(arena, text, strcspn(text, "\n")), ' ');
    LIST_EACH (word, &words) {
        const char *bare = arena_substring(arena, *word, strlen(*word) - text_ends(*word, "."));
        if (strchr(bare, '.') && driver_branch_of(bare))
            return bare;
    }
    return NULL;
}

static const char *module_version(const struct disk *disk, struct arena *arena)
{
    struct buffer text = {0};
    const char *version = disk->read_bytes(disk, "/proc/driver/nvidia/version", LARGEST_TEXT, &text)
                            ? version_in(buffer_text(&text), arena)
                            : NULL;
    buffer_release(&text);
    return version;
}

static const char *version_in_name(const struct file *library, const struct disk *disk,
                                   struct arena *arena)
{
    const char *real = disk->resolve(disk, library->path, arena);
    const char *version = real ? library_name_version(path_name(real)) : NULL;
    return version && driver_branch_of(version) ? version : NULL;
}

/* Some container runtimes mount the library as libcuda.so.1 itself. */
static const char *version_in_bytes(struct source *source, struct arena *arena)
{
    const char *pattern = "Version [1-9]*. Copyright*NVIDIA*";
    struct strings found = {0};
    embedded_find_strings(source, &(struct strings){&pattern, 1, 1}, &found, arena);
    return found.count ? version_in(found.items[0], arena) : NULL;
}

/* The note holds JSON, in which "driver" lists the branches of the modules that are accepted. */
static void read_compat_note(struct nvidia_driver *driver, struct source *source)
{
    uint64_t offset;
    uint64_t size;
    char note[LARGEST_TEXT];
    struct error ignored;
    driver->is_compat = object_find_section(source, ".note.cuda.fwd_compatibility", &offset, &size);
    if (!driver->is_compat || !driver->refuses_module)
        return;
    size_t length = (size_t)MIN_OF(size, sizeof note);
    const char *start =
        source_read(source, offset, note, length, &ignored) ? memmem(note, length, "{\"", 2) : NULL;
    json_t *root =
        start ? json_loadb(start, length - (size_t)(start - note), JSON_DISABLE_EOF_CHECK, NULL)
              : NULL;
    const json_t *branches = json_object_get(root, "driver");
    driver->refuses_module = json_array_size(branches) > 0;
    for (size_t i = 0; i < json_array_size(branches); i++)
        if (json_integer_value(json_array_get(branches, i))
            == driver_branch_of(driver->module_version))
            driver->refuses_module = false;
    json_decref(root);
}

struct nvidia_driver driver_identify(const struct file *library, const struct disk *disk,
                                     struct arena *arena)
{
    struct nvidia_driver driver = {.version = version_in_name(library, disk, arena),
                                   .library = library,
                                   .module_version = module_version(disk, arena)};
    struct source source = {0};
    struct error ignored;
    bool is_open = file_open(library, &source, &ignored);
    if (!driver.version && is_open)
        driver.version = version_in_bytes(&source, arena);
    driver.branch = driver.version ? driver_branch_of(driver.version) : 0;
    driver.refuses_module = driver.version && driver.module_version
                         && !text_equal(driver.version, driver.module_version);
    if (is_open)
        read_compat_note(&driver, &source);
    source_close(&source);
    return driver;
}
