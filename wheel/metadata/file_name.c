#include "wheel/metadata/file_name.h"

#include "patcher/base/map.h"
#include "patcher/base/text.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/version.h"

/* Any character beyond ASCII passes for a letter. */
static bool is_identifier(const char *text, const char *others)
{
    for (const char *at = text; *at; at++)
        if (!ascii_is_alnum(*at) && (unsigned char)*at < 0x80 && !strchr(others, *at))
            return false;
    return *text != '\0';
}

static bool is_version(const char *text)
{
    return version_is_valid(text)
        || (ascii_is_word(text, "._+!") && text_is_digit(text[ascii_lower(text[0]) == 'v']));
}

static bool split_tag(struct strings *tags, const char *text, struct arena *arena)
{
    char *lower = arena_string(arena, text);
    for (char *at = lower; *at; at++)
        *at = (char)ascii_lower(*at);
    *tags = strings_split(arena, lower, '.');
    return !strings_contain(tags, "");
}

static bool split_tags(struct wheel_name *name, const char *const parts[3], struct arena *arena)
{
    name->tag_spelling = arena_printf(arena, "%s-%s-%s", parts[0], parts[1], parts[2]);
    if (!split_tag(&name->pythons, parts[0], arena) || !split_tag(&name->abis, parts[1], arena)
        || !split_tag(&name->platforms, parts[2], arena))
        return false;
    LIST_EACH (python, &name->pythons)
        if (!is_identifier(*python, "_") || text_is_digit(**python))
            return false;
    return true;
}

bool wheel_name_is_build_tag(const char *text)
{
    return text_is_digit(text[0]) && ascii_is_word(text, "._");
}

bool wheel_name_is_variant_label(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdefghijklmnopqrstuvwxyz_.")];
}

bool wheel_name_parse(struct wheel_name *name, const char *file_name, struct arena *arena)
{
    if (!text_ends(file_name, ".whl") || strchr(file_name, '/'))
        return false;
    const char *stem = arena_substring(arena, file_name, strlen(file_name) - strlen(".whl"));
    struct strings parts = strings_split(arena, stem, '-');
    if (parts.count < 5)
        return false;

    /* A build tag starts with a digit, and a Python tag never does. */
    size_t tag = text_is_digit(parts.items[2][0]) ? 3 : 2;
    if (parts.count != tag + 3 && parts.count != tag + 4)
        return false;
    struct wheel_name parsed = {.distribution = parts.items[0],
                                .version = parts.items[1],
                                .build = tag == 3 ? parts.items[2] : NULL,
                                .variant = parts.count > tag + 3 ? parts.items[tag + 3] : NULL};
    bool valid = is_identifier(parsed.distribution, "._") && is_version(parsed.version)
              && split_tags(&parsed, parts.items + tag, arena)
              && (!parsed.variant || wheel_name_is_variant_label(parsed.variant));
    if (valid)
        *name = parsed;
    return valid;
}

char *wheel_name_format(const struct wheel_name *name, struct arena *arena)
{
    const char *tag = arena_printf(arena, "%s-%s-%s", strings_join(arena, &name->pythons, "."),
                                   strings_join(arena, &name->abis, "."),
                                   strings_join(arena, &name->platforms, "."));
    if (name->tag_spelling && ascii_equal_any_case(slice_of_string(tag), name->tag_spelling))
        tag = name->tag_spelling;
    return arena_printf(arena, "%s-%s%s%s-%s%s%s.whl", name->distribution, name->version,
                        name->build ? "-" : "", name->build ? name->build : "", tag,
                        name->variant ? "-" : "", name->variant ? name->variant : "");
}

struct strings wheel_name_tags(const struct wheel_name *name, struct arena *arena)
{
    struct strings tags = {0};
    struct map seen = {0};
    LIST_EACH (python, &name->pythons) {
        LIST_EACH (abi, &name->abis) {
            LIST_EACH (platform, &name->platforms) {
                const char *tag = arena_printf(arena, "%s-%s-%s", *python, *abi, *platform);
                if (!map_get(&seen, tag))
                    LIST_PUSH(arena, &tags, tag);
                map_put(arena, &seen, tag, tag);
            }
        }
    }
    return tags;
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

char *distribution_name_read(struct arena *arena, const char *text)
{
    bool is_name = ascii_is_word(text, "-_.") && ascii_is_alnum(text[0])
                && ascii_is_alnum(text[strlen(text) - 1]);
    return is_name ? distribution_name_normalize(arena, text) : NULL;
}
