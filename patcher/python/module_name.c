#include "patcher/python/module_name.h"

#include <stdlib.h>

#include "patcher/base/buffer.h"
#include "patcher/base/text.h"

/* The minor versions of CPython 3 in which the names changed. */
enum { NAMES_PLATFORM = 5, DROPS_M_FLAG = 8, NAMES_MUSL = 11, EXTENDS_ABI3 = 15 };

static const char *machine_named(const char *name)
{
    static const char *const spellings[][2] = {
        {"i386", "i686"},           {"x86", "i686"},        {"arm", "armv7l"},
        {"powerpc64le", "ppc64le"}, {"powerpc64", "ppc64"}, {"ppc_64", "ppc64le"},
        {"win_amd64", "x86_64"},    {"win32", "i686"},      {"win_arm64", "aarch64"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(spellings); i++)
        if (text_equal(name, spellings[i][0]))
            return spellings[i][1];
    return name;
}

/* `rest` is empty, or is a hyphen and a platform. */
static bool parse_platform(struct module_name *name, const char *rest, struct arena *arena)
{
    if (*rest != '-' || !rest[1])
        return !*rest;
    const char *platform = rest + 1;
    const char *kernel = strstr(platform, "-linux");
    if (name->system == MODULE_WINDOWS) {
        name->machine = text_starts(platform, "win") ? machine_named(platform) : NULL;
    } else if (kernel && !strstr(kernel, "android")) {
        name->system = strstr(kernel, "-musl") ? MODULE_LINUX_MUSL : MODULE_LINUX_GNU;
        name->machine =
            machine_named(arena_substring(arena, platform, (size_t)(kernel - platform)));
    } else {
        name->system = strstr(platform, "darwin") ? MODULE_MACOS : MODULE_OTHER_SYSTEM;
    }
    return true;
}

/* Takes "311" from `*rest`, and gives "python3.11" for the implementation "python". */
static const char *take_version(const char **rest, const char *implementation, struct arena *arena)
{
    size_t digits = strspn(*rest, "0123456789");
    if (digits < 1 || digits > 3)
        return NULL;
    const char *version = *rest;
    *rest += digits;
    return arena_printf(arena, "%s%c%s%.*s", implementation, *version, digits > 1 ? "." : "",
                        (int)digits - 1, version + 1);
}

static unsigned long minor_of(const char *python_folder)
{
    const char *dot = strchr(python_folder, '.');
    return dot ? strtoul(dot + 1, NULL, 10) : 0;
}

static bool parse_cpython(struct module_name *name, const char *rest, struct arena *arena)
{
    const char *folder = take_version(&rest, "python", arena);
    if (!folder || !strchr(folder, '.'))
        return false;
    size_t flags = strspn(rest, "tdmu");
    if (memchr(rest, 'm', flags) && minor_of(folder) >= DROPS_M_FLAG)
        return false;
    name->debug = memchr(rest, 'd', flags) != NULL;
    name->python_folder = memchr(rest, 't', flags) ? arena_printf(arena, "%st", folder) : folder;
    return parse_platform(name, rest + flags, arena);
}

/* pypy39-pp73-x86_64-linux-gnu, and the older pypy3-71-x86_64-linux-gnu. */
static bool parse_pypy(struct module_name *name, const char *rest, struct arena *arena)
{
    name->python_folder = take_version(&rest, "pypy", arena);
    return name->python_folder && *rest == '-'
        && parse_platform(name, rest + 1 + strcspn(rest + 1, "-"), arena);
}

/* graalpy242-311-native-x86_64-linux */
static bool parse_graalpy(struct module_name *name, const char *rest, struct arena *arena)
{
    rest = text_after(rest + strcspn(rest, "-"), "-");
    name->python_folder = rest ? take_version(&rest, "graalpy", arena) : NULL;
    return name->python_folder && (rest = text_after(rest, "-native"))
        && parse_platform(name, rest, arena);
}

static bool parse_tag(struct module_name *name, const char *tag, struct arena *arena)
{
    bool windows = name->system == MODULE_WINDOWS;
    const char *rest = text_after(tag, windows ? "cp" : "cpython-");
    if (rest)
        return parse_cpython(name, rest, arena);
    if ((rest = text_after(tag, "pypy")))
        return parse_pypy(name, rest, arena);
    if ((rest = text_after(tag, "graalpy")))
        return parse_graalpy(name, rest, arena);
    if (windows || !(rest = text_after(tag, "abi3")))
        return false;
    name->is_abi3 = true;
    name->is_abi3t = *rest == 't';
    return parse_platform(name, rest + name->is_abi3t, arena);
}

bool module_name_parse(struct module_name *name, const char *file_name, struct arena *arena)
{
    *name = (struct module_name){0};
    const char *first = strchr(file_name, '.');
    const char *last = strrchr(file_name, '.');
    if (!first || first == file_name || !(text_equal(last, ".so") || text_equal(last, ".pyd")))
        return false;
    if (text_equal(last, ".pyd"))
        name->system = MODULE_WINDOWS;
    if (first != last
        && (strchr(first + 1, '.') != last
            || !parse_tag(name, arena_substring(arena, first + 1, (size_t)(last - first - 1)),
                          arena)))
        return false;
    size_t length = (size_t)(first - file_name);
    if (name->system == MODULE_WINDOWS && length > 2 && text_starts(first - 2, "_d.")) {
        name->debug = true;
        length -= 2;
    }
    name->stem = arena_substring(arena, file_name, length);
    return true;
}

/* A byte that is not UTF-8 becomes a lone surrogate, as in Python's file names. */
static size_t decode_utf8(const char *text, uint32_t *points)
{
    size_t count = 0;
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        size_t more = *at >= 0xf0 ? 3 : *at >= 0xe0 ? 2 : *at >= 0xc0;
        uint32_t point = *at & (more ? 0x3fU >> more : 0x7fU);
        size_t got = 0;
        while (got < more && (at[got + 1] & 0xc0) == 0x80)
            point = point << 6 | (at[++got] & 0x3fU);
        bool valid = more ? got == more : *at < 0x80;
        points[count++] = valid ? point : 0xdc00U + *at;
        at += valid ? more + 1 : 1;
    }
    return count;
}

/* The parameters of Punycode, RFC 3492. */
enum {
    BASE = 36,
    T_MIN = 1,
    T_MAX = 26,
    SKEW = 38,
    DAMP = 700,
    FIRST_BIAS = 72,
    FIRST_POINT = 128
};

static void append_number(struct buffer *out, uint64_t number, uint64_t bias)
{
    static const char digits[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    for (uint64_t k = BASE;; k += BASE) {
        uint64_t threshold = k <= bias ? T_MIN : MIN_OF(k - bias, T_MAX);
        if (number < threshold)
            break;
        buffer_append(out, &digits[threshold + (number - threshold) % (BASE - threshold)], 1);
        number = (number - threshold) / (BASE - threshold);
    }
    buffer_append(out, &digits[number], 1);
}

static uint64_t next_bias(uint64_t delta, size_t written, bool is_first)
{
    delta /= is_first ? DAMP : 2;
    delta += delta / written;
    uint64_t k = 0;
    for (; delta > (BASE - T_MIN) * T_MAX / 2; k += BASE)
        delta /= BASE - T_MIN;
    return k + (BASE - T_MIN + 1) * delta / (delta + SKEW);
}

/* `out` holds the ASCII characters. Appends the others in Punycode. */
static void append_punycode(struct buffer *out, const uint32_t *points, size_t count)
{
    size_t ascii = out->size;
    if (ascii)
        buffer_append_string(out, "-");
    uint64_t delta = 0, bias = FIRST_BIAS;
    uint32_t point = FIRST_POINT;
    for (size_t written = ascii; written < count; delta++, point++) {
        uint32_t least = UINT32_MAX;
        for (size_t i = 0; i < count; i++)
            if (points[i] >= point)
                least = MIN_OF(least, points[i]);
        delta += (uint64_t)(least - point) * (written + 1);
        point = least;
        for (size_t i = 0; i < count; i++) {
            delta += points[i] < point;
            if (points[i] != point)
                continue;
            append_number(out, delta, bias);
            bias = next_bias(delta, written + 1, written == ascii);
            delta = 0;
            written++;
        }
    }
}

struct strings module_hooks(const char *stem, const char *parent_folder_name, struct arena *arena)
{
    bool is_package = text_equal(stem, "__init__") && parent_folder_name;
    const char *name = is_package ? parent_folder_name : stem;
    /* CPython cuts a hook's name at 200 characters, so more than a file name holds cannot matter.
     */
    name = arena_substring(arena, name, strnlen(name, 1024));
    uint32_t *points = arena_alloc(arena, strlen(name) + 1, sizeof *points);
    size_t count = decode_utf8(name, points);
    struct buffer encoded = {0};
    for (size_t i = 0; i < count; i++)
        if (points[i] < FIRST_POINT)
            *buffer_extend(&encoded, 1) = (uint8_t)points[i];
    const char *mark = encoded.size < count ? "U" : "";
    if (*mark)
        append_punycode(&encoded, points, count);
    for (size_t i = 0; i < encoded.size; i++)
        if (encoded.data[i] == '-')
            encoded.data[i] = '_';

    struct strings hooks = {0};
    const char *text = buffer_text(&encoded);
    LIST_PUSH(arena, &hooks, arena_printf(arena, "PyInit%s_%.200s", mark, text));
    LIST_PUSH(arena, &hooks, arena_printf(arena, "PyModExport%s_%.200s", mark, text));
    LIST_PUSH(arena, &hooks, arena_printf(arena, "_cffi_pypyinit_%s", name));
    buffer_release(&encoded);
    return hooks;
}

static bool suits_python(const struct module_name *name, const char *python_folder)
{
    bool is_cpython = text_starts(python_folder, "python");
    unsigned long minor = minor_of(python_folder);
    bool names_system = name->system != MODULE_ANY_SYSTEM;
    if (name->python_folder)
        return (text_equal(name->python_folder, python_folder)
                || (text_equal(name->python_folder, "pypy3")
                    && text_starts(python_folder, "pypy3")))
            && (names_system || minor < NAMES_PLATFORM);
    if (!name->is_abi3)
        return !text_starts(python_folder, "pypy");
    return is_cpython && (name->is_abi3t || minor < EXTENDS_ABI3 || !text_ends(python_folder, "t"))
        && (minor >= EXTENDS_ABI3 || !(name->is_abi3t || names_system));
}

bool module_name_is_picked(const struct module_name *name, const char *python_folder,
                           const char *machine, bool musl)
{
    if (name->debug || (python_folder && !suits_python(name, python_folder))
        || (machine && name->machine && !text_equal(machine, name->machine)))
        return false;
    if (name->system == MODULE_LINUX_GNU && musl) {
        const char *folder = name->python_folder;
        return folder && (!text_starts(folder, "python") || minor_of(folder) < NAMES_MUSL);
    }
    return name->system == MODULE_ANY_SYSTEM
        || name->system == (musl ? MODULE_LINUX_MUSL : MODULE_LINUX_GNU);
}

unsigned module_name_rank(const struct module_name *name)
{
    if (name->python_folder || !name->is_abi3)
        return name->python_folder ? 5 : 0;
    return (name->is_abi3t ? 1U : 3U) + (name->system != MODULE_ANY_SYSTEM);
}

bool python_takes_export_hook(const char *python_folder)
{
    return minor_of(python_folder) >= EXTENDS_ABI3;
}
