#include "patcher/bundle/packages.h"

#include <jansson.h>

#include "patcher/base/map.h"
#include "patcher/base/path.h"
#include "patcher/base/process.h"
#include "patcher/base/text.h"

#define DPKG_LISTS "/var/lib/dpkg/info"
#define DPKG_STATUS "/var/lib/dpkg/status"
#define APK_DATABASE "/lib/apk/db/installed"

enum { DATABASE_LIMIT = 64 << 20, ANSWER_LIMIT = 1 << 16, MOST_CONDA_TEXTS = 1000 };

struct finder {
    const struct disk *disk;
    struct arena *arena;
    const struct origins *origins;
    struct map by_path, packages;
    struct buffer text;
};

/* The first line of the file, or NULL. Each line is ended in place by next_line. */
static char *read_lines(struct finder *self, const char *path)
{
    buffer_truncate(&self->text, 0);
    return self->disk->read_bytes(self->disk, path, DATABASE_LIMIT, &self->text)
             ? (char *)self->text.data
             : NULL;
}

static const char *next_line(char **rest)
{
    return strsep(rest, "\n");
}

static const char *kept(struct finder *self, const char *text)
{
    return text && *text ? arena_string(self->arena, text) : NULL;
}

/* Where /lib is a link to /usr/lib, packages may list a file under either. */
static const char *without_usr(const char *path)
{
    return text_starts(path, "/usr/") ? path + strlen("/usr") : path;
}

/* The package, if the path is one that is sought and has no other. Else NULL. */
static struct package *claim(struct finder *self, const char *path, const char *type,
                             const char *name)
{
    struct origin *origin = map_get(&self->by_path, without_usr(path));
    if (!origin || origin->package
        || !text_equal(self->disk->resolve(self->disk, path, self->arena), origin->path))
        return NULL;
    struct package *package =
        map_ensure(self->arena, &self->packages, arena_printf(self->arena, "%s %s", type, name),
                   sizeof *package);
    if (!package->type)
        *package = (struct package){.type = type, .name = arena_string(self->arena, name)};
    origin->package = package;
    return package;
}

static void ask_dpkg(struct finder *self)
{
    struct arena *arena = self->arena;
    struct map claimed = {0};
    struct strings lists = self->disk->list(self->disk, DPKG_LISTS, arena);
    LIST_EACH (list, &lists) {
        if (!text_ends(*list, ".list"))
            continue;
        const char *name = arena_substring(
            arena, *list, MIN_OF(strcspn(*list, ":"), strlen(*list) - strlen(".list")));
        for (char *rest = read_lines(self, path_join(arena, DPKG_LISTS, *list)); rest;) {
            struct package *package = claim(self, next_line(&rest), "deb", name);
            if (package && !map_get(&claimed, name)) {
                map_put(arena, &claimed, name, package);
                LIST_PUSH(arena, &package->licence_texts,
                          arena_printf(arena, "/usr/share/doc/%s/copyright", name));
            }
        }
    }
    struct package *package = NULL;
    for (char *rest = claimed.count ? read_lines(self, DPKG_STATUS) : NULL; rest;) {
        const char *line = next_line(&rest);
        if (text_starts(line, "Package: "))
            package = map_get(&claimed, text_after(line, "Package: "));
        else if (package && text_starts(line, "Version: "))
            package->version = kept(self, text_after(line, "Version: "));
    }
}

/* P names a package, V its version, L its licence, F one of its folders and R a file in that. */
static void ask_apk(struct finder *self)
{
    const char *name = "", *folder = "", *version = NULL, *licence = NULL;
    struct buffer path = {0};
    for (char *rest = read_lines(self, APK_DATABASE); rest;) {
        const char *line = next_line(&rest);
        name = text_starts(line, "P:") ? line + 2 : name;
        version = text_starts(line, "V:") ? line + 2 : version;
        licence = text_starts(line, "L:") ? line + 2 : *line ? licence : NULL;
        folder = text_starts(line, "F:") ? line + 2 : folder;
        if (!text_starts(line, "R:"))
            continue;
        buffer_truncate(&path, 0);
        buffer_printf(&path, "/%s/%s", folder, line + 2);
        struct package *package = claim(self, buffer_text(&path), "apk", name);
        if (package) {
            package->version = kept(self, version);
            package->licence = kept(self, licence);
        }
    }
    buffer_release(&path);
}

/* The texts stay in conda's cache of packages, which may have been cleaned. */
static struct strings conda_texts(struct finder *self, const char *unpacked)
{
    struct strings paths = {0};
    struct strings texts = {0};
    if (unpacked)
        LIST_PUSH(self->arena, &paths, path_join(self->arena, unpacked, "info/licenses"));
    for (size_t i = 0; i < MIN_OF(paths.count, (size_t)MOST_CONDA_TEXTS); i++) {
        struct strings names = self->disk->list(self->disk, paths.items[i], self->arena);
        LIST_EACH (name, &names)
            LIST_PUSH(self->arena, &paths, path_join(self->arena, paths.items[i], *name));
        if (self->disk->inspect(self->disk, paths.items[i]) == DISK_FILE)
            LIST_PUSH(self->arena, &texts, paths.items[i]);
    }
    return texts;
}

static const char *field_of(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

static void read_conda_record(struct finder *self, const char *prefix, const char *text)
{
    json_t *record = json_loads(text, 0, NULL);
    const json_t *files = json_object_get(record, "files");
    const char *name = field_of(record, "name");
    const char *unpacked = field_of(record, "extracted_package_dir");
    unpacked = unpacked ? unpacked : field_of(json_object_get(record, "link"), "source");
    for (size_t i = 0; name && i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        struct package *package =
            file ? claim(self, path_join(self->arena, prefix, file), "conda", name) : NULL;
        if (package && !package->version) {
            package->version = kept(self, field_of(record, "version"));
            package->licence = kept(self, field_of(record, "license"));
            package->licence_texts = conda_texts(self, unpacked);
        }
    }
    json_decref(record);
}

static bool mentions_any(const struct finder *self, const char *text)
{
    LIST_EACH (origin, self->origins)
        if (!(*origin)->package && strstr(text, path_name((*origin)->path)))
            return true;
    return false;
}

static void ask_conda(struct finder *self)
{
    struct arena *arena = self->arena;
    struct map asked = {0};
    LIST_EACH (origin, self->origins) {
        for (const char *prefix = path_folder(arena, (*origin)->path);
             map_add(arena, &asked, prefix); prefix = path_folder(arena, prefix)) {
            const char *folder = path_join(arena, prefix, "conda-meta");
            struct strings records = self->disk->list(self->disk, folder, arena);
            LIST_EACH (record, &records) {
                const char *text = text_ends(*record, ".json")
                                     ? read_lines(self, path_join(arena, folder, *record))
                                     : NULL;
                if (text && mentions_any(self, text))
                    read_conda_record(self, prefix, text);
            }
        }
    }
}

/* The lines that it prints, warnings included; none if it fails. False if there is no rpm. */
static bool run_rpm(struct finder *self, const char *const *arguments, struct strings *lines)
{
    struct program_result result = {0};
    struct error ignored;
    bool ran = process_run(&(struct program){.arguments = arguments,
                                             .capture_errors = true,
                                             .output_limit = ANSWER_LIMIT},
                           &result, &ignored);
    *lines = strings_split(self->arena, ran && !result.status ? buffer_text(&result.output) : NULL,
                           '\n');
    buffer_release(&result.output);
    return ran;
}

static bool is_named_as_licence(const char *path)
{
    const char *name = path_name(path);
    return strcasestr(name, "licen") || strcasestr(name, "copying")
        || strcasestr(name, "copyright");
}

/* Older packages list their licences among their documents. */
static struct strings rpm_texts(struct finder *self, const char *path)
{
    static const char *const options[] = {"-qL", "-qd"};
    struct strings texts = {0};
    for (size_t i = 0; i < ARRAY_COUNT(options) && texts.count == 0; i++) {
        struct strings lines;
        run_rpm(self, (const char *const[]){"rpm", options[i], "--file", path, NULL}, &lines);
        LIST_EACH (line, &lines)
            if (**line == '/' && (i == 0 || is_named_as_licence(*line)))
                LIST_PUSH(self->arena, &texts, *line);
    }
    return texts;
}

static bool ask_rpm(struct finder *self, const char *path)
{
    const char *const arguments[] = {
        "rpm", "--query", "--queryformat", "%{NAME}\t%{VERSION}-%{RELEASE}\t%{LICENSE}\t", "--file",
        path,  NULL};
    struct strings lines;
    bool ran = run_rpm(self, arguments, &lines);
    struct strings fields =
        strings_split(self->arena, lines.count ? lines.items[lines.count - 1] : NULL, '\t');
    struct package *package = fields.count > 2 ? claim(self, path, "rpm", fields.items[0]) : NULL;
    if (package && !package->version) {
        package->version = fields.items[1];
        package->licence = kept(self, fields.items[2]);
        package->licence_texts = rpm_texts(self, path);
    }
    return ran;
}

void packages_find(const struct origins *origins, const struct disk *disk, struct arena *arena)
{
    struct finder self = {.disk = disk, .arena = arena, .origins = origins};
    LIST_EACH (origin, origins)
        map_put(arena, &self.by_path, without_usr((*origin)->path), *origin);
    ask_conda(&self);
    ask_dpkg(&self);
    ask_apk(&self);
    LIST_EACH (origin, origins)
        if (!(*origin)->package && !ask_rpm(&self, (*origin)->path))
            break;
    buffer_release(&self.text);
}

const char *packages_system_id(const struct disk *disk, struct arena *arena)
{
    struct finder self = {.disk = disk};
    const char *id = "linux";
    for (char *rest = read_lines(&self, "/etc/os-release"); rest;) {
        const char *value = text_after(next_line(&rest), "ID=");
        if (value) {
            value += strspn(value, "\"'");
            id = arena_substring(arena, value, strcspn(value, "\"'\r"));
        }
    }
    buffer_release(&self.text);
    return id;
}
