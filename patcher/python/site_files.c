#include "patcher/python/site_files.h"

#include <jansson.h>
#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/python/source.h"
#include "patcher/python/tokens.h"
#include "wheel/metadata/ascii.h"

static const char SPACES[] = " \t\f\v";

static struct slice without_mark(struct slice text)
{
    return ascii_between(text, ascii_bom_size(text), text.size);
}

static char *trimmed_end(struct arena *arena, const char *text, size_t length)
{
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    return arena_substring(arena, text, length);
}

/* The lines that are not blank, without the spaces at their ends. */
static struct strings lines_of(struct slice text, struct arena *arena)
{
    struct strings lines = {0};
    text = without_mark(text);
    for (size_t start = 0, end = 0; start < text.size; start = end + 1) {
        end = ascii_line_end(text, start);
        const char *line = trimmed_end(arena, (const char *)text.data + start, end - start);
        if (*line)
            LIST_PUSH(arena, &lines, line);
    }
    return lines;
}

void pth_file_parse(struct pth_file *pth, struct slice text, const char *site_folder,
                    struct arena *arena)
{
    *pth = (struct pth_file){0};
    struct strings lines = lines_of(text, arena);
    LIST_EACH (line, &lines) {
        if (text_starts(*line, "import ") || text_starts(*line, "import\t")) {
            struct python_source code;
            python_source_read(&code, slice_of_string(*line), &(struct loading_calls){0}, arena);
            LIST_EACH (step, &code)
                if (step->kind == STEP_IMPORT && !step->is_prefix && step->level == 0)
                    LIST_PUSH(arena, &pth->imports, step->module);
        } else if (**line != '#') {
            LIST_PUSH(arena, &pth->folders, path_fold(arena, path_join(arena, site_folder, *line)));
        }
    }
}

void start_file_parse(struct pth_file *start, struct slice text, struct arena *arena)
{
    *start = (struct pth_file){0};
    struct strings lines = lines_of(text, arena);
    LIST_EACH (line, &lines) {
        const char *module = *line + strspn(*line, SPACES);
        if (*module != '#' && strchr(module, ':'))
            LIST_PUSH(arena, &start->imports, trimmed_end(arena, module, strcspn(module, ":")));
    }
}

/* The byte that two hexadecimal digits stand for, or 0. */
static char hex_byte(const char *text)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    if (!text[0] || !text[1] || !strchr(hex, text[0]) || !strchr(hex, text[1]))
        return 0;
    return (char)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
}

/* Undoes the escapes that repr() puts in a path. */
static char *string_value(const struct token *string, struct arena *arena)
{
    char *value = arena_substring(arena, string->text, string->length);
    char *out = value;
    for (const char *at = value; *at;) {
        const char *raw = text_after(at, "\\udc");
        const char *point = text_after(at, "\\x");
        if (raw && hex_byte(raw)) {
            *out++ = hex_byte(raw);
            at = raw + 2;
        } else if (point && hex_byte(point)) {
            uint8_t byte = (uint8_t)hex_byte(point);
            if (byte >= 0x80)
                *out++ = (char)(0xc0 | byte >> 6);
            *out++ = (char)(byte >= 0x80 ? byte & 0xbf : byte);
            at = point + 2;
        } else if (at[0] == '\\' && at[1]) {
            *out++ = at[1] == 't' ? '\t' : at[1] == 'n' ? '\n' : at[1];
            at += 2;
        } else {
            *out++ = *at++;
        }
    }
    *out = '\0';
    return value;
}

/* setuptools maps packages to folders. scikit-build-core maps every module to its file, and of
 * those the top-level ones are kept. */
static void read_dictionary(struct editable_finder *finder, struct tokens items, bool of_files,
                            struct arena *arena)
{
    for (const struct token *key = items.start; items.end - key >= 3; key++) {
        if (key->kind != TOKEN_STRING || !token_is(key + 1, ":") || key[2].kind != TOKEN_STRING)
            continue;
        const char *name = string_value(key, arena);
        char *path = string_value(key + 2, arena);
        if (of_files && strchr(name, '.'))
            continue;
        if (of_files && text_starts(path_name(path), "__init__."))
            path = path_folder(arena, path);
        else if (of_files)
            path[strlen(path) - strlen(strchrnul(path_name(path), '.'))] = '\0';
        LIST_PUSH(arena, finder, (struct editable_package){name, path});
    }
}

/* meson-python's build folder is the argument that follows the set of top-level modules. */
static bool read_install_call(struct editable_finder *finder, struct tokens arguments,
                              struct arena *arena)
{
    const struct token *open = tokens_find(arguments, "{");
    if (open == arguments.end)
        return false;
    struct tokens items = tokens_inside(open, arguments.end);
    if (arguments.end - items.end > 2 && items.end[2].kind == TOKEN_STRING)
        finder->build_folder = string_value(items.end + 2, arena);
    else
        read_dictionary(finder, items, true, arena);
    return true;
}

bool editable_finder_parse(struct editable_finder *finder, struct slice text, struct arena *arena)
{
    *finder = (struct editable_finder){0};
    struct arena scratch = {0};
    struct tokenizer tokenizer;
    tokenizer_start(&tokenizer, text, &scratch);
    bool found = false;
    for (struct tokens line; !found && tokenizer_next(&tokenizer, &line);) {
        static const char *const makers[] = {"install", "MesonpyMetaFinder", NULL};
        const struct token *open = tokens_find(line, "{");
        const struct token *call = tokens_find(line, "(");
        if (token_is(line.start, "MAPPING") && open < line.end) {
            read_dictionary(finder, tokens_inside(open, line.end), false, arena);
            found = true;
        } else if (call < line.end && call > line.start && !token_is(line.start, "def")
                   && token_is_any(call - 1, makers)) {
            found = read_install_call(finder, tokens_inside(call, line.end), arena);
        }
    }
    arena_release(&scratch);
    return found;
}

static const char *path_of_url(const char *url, struct arena *arena)
{
    const char *path = text_after(url, "file://localhost");
    if (!path && !(path = text_after(url, "file://")))
        path = text_after(url, "file:");
    if (!path || *path != '/')
        return NULL;
    char *decoded = arena_string(arena, path);
    char *out = decoded;
    for (; *path; path++) {
        char escaped = *path == '%' ? hex_byte(path + 1) : 0;
        *out++ = escaped ? escaped : *path;
        path += escaped ? 2 : 0;
    }
    *out = '\0';
    return decoded;
}

bool direct_url_parse(struct direct_url *url, struct slice text, struct arena *arena)
{
    *url = (struct direct_url){0};
    text = without_mark(text);
    json_t *root = text.size ? json_loadb((const char *)text.data, text.size, 0, NULL) : NULL;
    json_t *folder_info = json_object_get(root, "dir_info");
    const char *address = json_string_value(json_object_get(root, "url"));
    const char *subfolder = json_string_value(json_object_get(root, "subdirectory"));
    url->address = address ? arena_string(arena, address) : NULL;
    url->is_archive = json_object_get(root, "archive_info") != NULL;
    url->editable = json_is_true(json_object_get(folder_info, "editable"));
    const char *path = address ? path_of_url(address, arena) : NULL;
    const char *folder = folder_info ? path : NULL;
    url->archive = url->is_archive ? path : NULL;
    if (folder)
        url->folder = path_fold(arena, subfolder ? path_join(arena, folder, subfolder) : folder);
    bool ok = json_is_object(root);
    json_decref(root);
    return ok;
}

static char *lowered(char *text)
{
    for (char *at = text; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    return text;
}

static const char *major_and_minor(const char *version, struct arena *arena)
{
    size_t major = strspn(version, "0123456789");
    size_t minor = major && version[major] == '.' ? strspn(version + major + 1, "0123456789") : 0;
    return minor ? arena_substring(arena, version, major + 1 + minor) : NULL;
}

void pyvenv_parse(struct pyvenv *venv, struct slice text, struct arena *arena)
{
    *venv = (struct pyvenv){.include_system_site_packages = true};
    struct strings lines = lines_of(text, arena);
    LIST_EACH (line, &lines) {
        const char *start = *line + strspn(*line, SPACES);
        const char *sign = strchr(start, '=');
        if (!sign)
            continue;
        const char *key = lowered(trimmed_end(arena, start, (size_t)(sign - start)));
        char *value = arena_string(arena, sign + 1 + strspn(sign + 1, SPACES));
        if (text_equal(key, "home") && *value && !venv->home)
            venv->home = value;
        else if ((text_equal(key, "version") || text_equal(key, "version_info")) && !venv->version)
            venv->version = major_and_minor(value, arena);
        else if (text_equal(key, "include-system-site-packages"))
            venv->include_system_site_packages = text_equal(lowered(value), "true");
    }
}
