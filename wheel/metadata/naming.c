#include "wheel/metadata/naming.h"

#include <jansson.h>

#include "patcher/base/text.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/tag.h"
#include "wheel/metadata/wheel_file.h"

/* The characters that start a copy's mark, such as ` (1)`, ` copy` or `[1]`. */
#define MARKS " (["

static bool is_number(const char *text)
{
    return text[strspn(text, "0123456789")] == '\0';
}

/* The only key of variant.json's `variants`, or NULL. */
static const char *declared_label(struct slice text, struct arena *arena)
{
    size_t start = ascii_bom_size(text);
    json_t *root =
        text.size ? json_loadb((const char *)text.data + start, text.size - start, 0, NULL) : NULL;
    json_t *variants = json_object_get(root, "variants");
    const char *key =
        json_object_size(variants) == 1 ? json_object_iter_key(json_object_iter(variants)) : "";
    const char *label = wheel_name_is_variant_label(key) ? arena_string(arena, key) : NULL;
    json_decref(root);
    return label;
}

/* The grammar lets a copy's mark pass as part of the last platform, and `-1` as a variant label. A
 * stray dash turns the platform itself into a label. No installer could use such a name. */
static bool parse_unmarked(struct wheel_name *name, const char *file_name, const char *label,
                           struct arena *arena)
{
    struct wheel_name parsed;
    struct platform_tag last;
    if (!wheel_name_parse(&parsed, file_name, arena))
        return false;
    if (!parsed.variant && strpbrk(parsed.platforms.items[parsed.platforms.count - 1], MARKS))
        return false;
    if (parsed.variant && !text_equal(parsed.variant, label)
        && (is_number(parsed.variant) || platform_tag_parse(parsed.variant, &last)))
        return false;
    *name = parsed;
    return true;
}

/* Cuts off the extension in any letter case, and a mark that starts with one of MARKS. */
static char *stem_without_marks(const char *file_name, struct arena *arena)
{
    char *stem = arena_string(arena, file_name);
    stem[strcspn(stem, MARKS)] = '\0';
    for (char *dot = strchr(stem, '.'); dot; dot = strchr(dot + 1, '.')) {
        bool extension =
            ascii_equal_any_case((struct slice){(uint8_t *)dot, strnlen(dot, 4)}, ".whl");
        if (extension && (dot[4] == '\0' || dot[4] == '.')) {
            *dot = '\0';
            break;
        }
    }
    return stem;
}

static bool recover(struct wheel_name *name, const char *file_name, const char *label,
                    struct arena *arena)
{
    char *stem = stem_without_marks(file_name, arena);
    char *dash = strrchr(stem, '-');
    if (dash && is_number(dash + 1))
        *dash = '\0';
    bool shouted = !strpbrk(stem, "abcdefghijklmnopqrstuvwxyz");
    for (char *at = stem; shouted && *at; at++)
        *at = (char)ascii_lower(*at);
    char *escape = strcasestr(stem, "%2B"); /* the plus of a local version, as a URL has it */
    if (escape) {
        *escape = '+';
        memmove(escape + 1, escape + 3, strlen(escape + 3) + 1);
    }
    return parse_unmarked(name, arena_printf(arena, "%s.whl", stem), label, arena);
}

static bool starts_version(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits && text[digits] == '.';
}

/* NAME-VERSION.dist-info, where old tools left dashes in either part. */
static void split_folder_name(struct wheel_name *name, const char *dist_info, struct arena *arena)
{
    char *stem = arena_substring(arena, dist_info, strlen(dist_info) - strlen(".dist-info"));
    name->distribution = stem;
    name->version = NULL;
    for (char *dash = strchr(stem, '-'); dash; dash = strchr(dash + 1, '-')) {
        bool divides = !name->version && (starts_version(dash + 1) || !strchr(dash + 1, '-'));
        *dash = divides ? '\0' : '_';
        if (divides)
            name->version = dash + 1;
    }
}

bool wheel_name_choose(struct wheel_name *name, const char *file_name,
                       const struct name_evidence *evidence, struct arena *arena, struct error *err)
{
    const char *dist_info = evidence->dist_info;
    const char *label = declared_label(evidence->variant_text, arena);
    struct wheel_name inside = {0};
    split_folder_name(&inside, dist_info, arena);
    struct wheel_name made = {0};
    bool is_valid = parse_unmarked(&made, file_name, label, arena);
    bool has_tags = is_valid || recover(&made, file_name, label, arena);
    if (!is_valid && !made.variant)
        made.variant = label;
    /* Installers refuse a file that is named after another project. */
    if (has_tags
        && text_equal(distribution_name_normalize(arena, made.distribution),
                      distribution_name_normalize(arena, inside.distribution))) {
        *name = made;
        return true;
    }
    if (!has_tags && !wheel_file_read_tags(evidence->wheel_text, &made, arena))
        return error_set(err, "neither the file name nor %s/WHEEL gives the wheel's tags",
                         dist_info);
    made.distribution = inside.distribution;
    made.version = inside.version;
    made.variant = made.variant ? made.variant : label;
    return (made.version && wheel_name_parse(name, wheel_name_format(&made, arena), arena))
        || error_set(err, "%s is not named NAME-VERSION.dist-info", dist_info);
}
