#include "wheel/naming.h"

#include "patcher/base/text.h"
#include "wheel/ascii.h"
#include "wheel/wheel_file.h"

/* Cuts off the extension in any letter case, and a copy's mark such as ` (1)`, ` copy` or `-1`. */
static char *stem_without_marks(const char *file_name, struct arena *arena)
{
    char *stem = arena_string(arena, file_name);
    stem[strcspn(stem, " ([")] = '\0';
    for (char *dot = strchr(stem, '.'); dot; dot = strchr(dot + 1, '.')) {
        bool extension =
            ascii_equal_any_case((struct slice){(uint8_t *)dot, strnlen(dot, 4)}, ".whl");
        if (extension && (dot[4] == '\0' || dot[4] == '.')) {
            *dot = '\0';
            break;
        }
    }
    char *dash = strrchr(stem, '-');
    if (dash && dash[1 + strspn(dash + 1, "0123456789")] == '\0')
        *dash = '\0';
    return stem;
}

static bool recover(struct wheel_name *name, const char *file_name, struct arena *arena)
{
    char *stem = stem_without_marks(file_name, arena);
    bool shouted = !strpbrk(stem, "abcdefghijklmnopqrstuvwxyz");
    for (char *at = stem; shouted && *at; at++)
        *at = (char)ascii_lower(*at);
    char *escape = strstr(stem, "%2B"); /* the plus of a local version, as a URL has it */
    if (escape) {
        *escape = '+';
        memmove(escape + 1, escape + 3, strlen(escape + 3) + 1);
    }
    return wheel_name_parse(name, arena_printf(arena, "%s.whl", stem), arena);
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

bool wheel_name_choose(struct wheel_name *name, const char *file_name, const char *dist_info,
                       struct slice wheel_text, struct arena *arena, struct error *err)
{
    struct wheel_name inside = {0};
    split_folder_name(&inside, dist_info, arena);
    struct wheel_name made = {0};
    bool has_tags = wheel_name_parse(&made, file_name, arena) || recover(&made, file_name, arena);
    /* Installers refuse a file that is named after another project. */
    if (has_tags
        && text_equal(distribution_name_normalize(arena, made.distribution),
                      distribution_name_normalize(arena, inside.distribution))) {
        *name = made;
        return true;
    }
    if (!has_tags && !wheel_file_read_tags(wheel_text, &made, arena))
        return error_set(err, "neither the file name nor %s/WHEEL gives the wheel's tags",
                         dist_info);
    made.distribution = inside.distribution;
    made.version = inside.version;
    return (made.version && wheel_name_parse(name, wheel_name_format(&made, arena), arena))
        || error_set(err, "%s is not named NAME-VERSION.dist-info", dist_info);
}
