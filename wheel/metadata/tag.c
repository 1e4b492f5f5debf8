#include "wheel/metadata/tag.h"

#include "patcher/base/memory.h"
#include "patcher/base/text.h"

static bool read_number(const char **at, unsigned *number)
{
    const char *start = *at;
    for (*number = 0; text_is_digit(**at) && *number <= TAG_NUMBER_LIMIT; ++*at)
        *number = *number * 10 + (unsigned)(**at - '0');
    return *at > start && *number <= TAG_NUMBER_LIMIT;
}

bool python_tag_parse(const char *tag, struct python_tag *out)
{
    struct python_tag parsed = {0};
    *out = parsed;
    size_t letters = strspn(tag, "abcdefghijklmnopqrstuvwxyz");
    if (letters == 0 || letters >= sizeof parsed.implementation || !text_is_digit(tag[letters]))
        return false;
    memcpy(parsed.implementation, tag, letters);
    parsed.major = (unsigned)(tag[letters] - '0');
    const char *at = tag + letters + 1;
    parsed.has_minor = *at != '\0';
    at += *at == '_';
    if (parsed.has_minor && (!read_number(&at, &parsed.minor) || *at))
        return false;
    *out = parsed;
    return true;
}

bool platform_tag_parse(const char *tag, struct platform_tag *out)
{
    static const struct {
        const char *prefix;
        bool numbered; /* MAJOR_MINOR_ follows */
        struct platform_tag meaning;
    } forms[] = {
        {"linux_", false, {PLATFORM_LINUX, 0, 0, NULL}},
        {"manylinux1_", false, {PLATFORM_MANYLINUX, 2, 5, NULL}},
        {"manylinux2010_", false, {PLATFORM_MANYLINUX, 2, 12, NULL}},
        {"manylinux2014_", false, {PLATFORM_MANYLINUX, 2, 17, NULL}},
        {"manylinux_", true, {PLATFORM_MANYLINUX, 0, 0, NULL}},
        {"musllinux_", true, {PLATFORM_MUSLLINUX, 0, 0, NULL}},
    };
    *out = (struct platform_tag){.kind = text_equal(tag, "any") ? PLATFORM_ANY : PLATFORM_OTHER};
    for (size_t i = 0; i < ARRAY_COUNT(forms); i++) {
        struct platform_tag parsed = forms[i].meaning;
        const char *at = text_after(tag, forms[i].prefix);
        if (!at
            || (forms[i].numbered
                && !(read_number(&at, &parsed.major) && *at++ == '_'
                     && read_number(&at, &parsed.minor) && *at++ == '_')))
            continue;
        parsed.machine = at;
        if (*at)
            *out = parsed;
    }
    return out->kind != PLATFORM_OTHER;
}
