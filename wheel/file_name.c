#include "wheel/file_name.h"

#include "patcher/base/text.h"
#include "wheel/ascii.h"

/* Whether `text` is not empty and holds only letters, digits and the characters of `others`. */
static bool is_word(const char *text, const char *others)
{
    for (const char *at = text; *at; at++)
        if (!ascii_is_alnum(*at) && !strchr(others, *at))
            return false;
    return *text != '\0';
}

static bool is_distribution(const char *text)
{
    return is_word(text, "._") && ascii_is_alnum(text[0]) && ascii_is_alnum(text[strlen(text) - 1]);
}

static bool is_version(const char *text)
{
    return is_word(text, "._+!") && ascii_is_digit(text[ascii_lower(text[0]) == 'v']);
}

static bool split_tag(struct strings *tags, const char *text, struct arena *arena)
{
    *tags = strings_split(arena, text, '.');
    LIST_EACH (tag, tags)
        if (!is_word(*tag, "_"))
            return false;
    return true;
}

bool wheel_name_is_build_tag(const char *text)
{
    return ascii_is_digit(text[0]) && is_word(text, "._");
}

bool wheel_name_parse(struct wheel_name *name, const char *file_name, struct arena *arena)
{
    if (!text_ends(file_name, ".whl"))
        return false;
    const char *stem = arena_substring(arena, file_name, strlen(file_name) - strlen(".whl"));
    struct strings parts = strings_split(arena, stem, '-');
    if (parts.count != 5 && parts.count != 6)
        return false;

    const char **tag = parts.items + parts.count - 3;
    struct wheel_name parsed = {.distribution = parts.items[0],
                                .version = parts.items[1],
                                .build = parts.count == 6 ? parts.items[2] : NULL};
    bool valid = is_distribution(parsed.distribution) && is_version(parsed.version)
              && (!parsed.build || wheel_name_is_build_tag(parsed.build))
              && split_tag(&parsed.pythons, tag[0], arena) && split_tag(&parsed.abis, tag[1], arena)
              && split_tag(&parsed.platforms, tag[2], arena);
    if (valid)
        *name = parsed;
    return valid;
}

char *wheel_name_format(const struct wheel_name *name, struct arena *arena)
{
    return arena_printf(
        arena, "%s-%s%s%s-%s-%s-%s.whl", name->distribution, name->version, name->build ? "-" : "",
        name->build ? name->build : "", strings_join(arena, &name->pythons, "."),
        strings_join(arena, &name->abis, "."), strings_join(arena, &name->platforms, "."));
}

char *distribution_name_normalize(struct arena *arena, const char *name)
{
    char *normal = arena_alloc(arena, strlen(name) + 1, 1);
    size_t length = 0;
    for (; *name; name++) {
        if (!strchr("-_.", *name))
            normal[length++] = (char)ascii_lower(*name);
        else if (length == 0 || normal[length - 1] != '-')
            normal[length++] = '-';
    }
    return normal;
}
