#include "patcher/bundle/owners.h"

#include "patcher/base/map.h"
#include "patcher/base/path.h"
#include "patcher/base/process.h"
#include "patcher/base/text.h"

#define DPKG_LISTS "/var/lib/dpkg/info"
#define DPKG_STATUS "/var/lib/dpkg/status"
#define APK_DATABASE "/lib/apk/db/installed"

enum { DATABASE_LIMIT = 64 << 20, ANSWER_LIMIT = 4096 };

struct finder {
    const struct disk *disk;
    struct arena *arena;
    struct owned_files *files;
    struct map by_path;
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

/* Where /lib is a link to /usr/lib, packages may list a file under either. */
static const char *without_usr(const char *path)
{
    return text_starts(path, "/usr/") ? path + strlen("/usr") : path;
}

static void claim(struct finder *self, const char *path, const char *type, const char *package,
                  const char *version)
{
    struct owned_file *file = map_get(&self->by_path, without_usr(path));
    if (file && text_equal(self->disk->resolve(self->disk, path, self->arena), file->path))
        *file = (struct owned_file){file->path, type, arena_string(self->arena, package),
                                    version ? arena_string(self->arena, version) : NULL};
}

static void ask_dpkg(struct finder *self)
{
    struct strings lists = self->disk->list(self->disk, DPKG_LISTS, self->arena);
    LIST_EACH (list, &lists) {
        if (!text_ends(*list, ".list"))
            continue;
        size_t length = MIN_OF(strcspn(*list, ":"), strlen(*list) - strlen(".list"));
        const char *package = arena_substring(self->arena, *list, length);
        for (char *rest = read_lines(self, path_join(self->arena, DPKG_LISTS, *list)); rest;)
            claim(self, next_line(&rest), "deb", package, NULL);
    }
    const char *package = NULL;
    for (char *rest = read_lines(self, DPKG_STATUS); rest;) {
        const char *line = next_line(&rest);
        package = text_starts(line, "Package: ") ? text_after(line, "Package: ") : package;
        const char *version = text_after(line, "Version: ");
        for (size_t i = 0; version && package && i < self->files->count; i++)
            if (text_equal(self->files->items[i].package, package))
                self->files->items[i].version = arena_string(self->arena, version);
    }
}

/* P names a package, V its version, F one of its folders and R a file in that. */
static void ask_apk(struct finder *self)
{
    const char *package = "";
    const char *version = NULL;
    const char *folder = "";
    struct buffer path = {0};
    for (char *rest = read_lines(self, APK_DATABASE); rest;) {
        const char *line = next_line(&rest);
        package = text_starts(line, "P:") ? line + 2 : package;
        version = text_starts(line, "V:") ? line + 2 : version;
        folder = text_starts(line, "F:") ? line + 2 : folder;
        if (text_starts(line, "R:")) {
            buffer_truncate(&path, 0);
            buffer_printf(&path, "/%s/%s", folder, line + 2);
            claim(self, buffer_text(&path), "apk", package, version);
        }
    }
    buffer_release(&path);
}

/* False if there is no rpm to ask. */
static bool ask_rpm(struct finder *self, const char *path)
{
    const char *const arguments[] = {
        "rpm", "--query", "--queryformat", "%{NAME}\t%{VERSION}-%{RELEASE}\t", "--file",
        path,  NULL};
    struct program_result result = {0};
    struct error ignored;
    bool ran = process_run(&(struct program){.arguments = arguments,
                                             .capture_errors = true,
                                             .output_limit = ANSWER_LIMIT},
                           &result, &ignored);
    /* Its warnings come first, each on a line. */
    const char *answer = buffer_text(&result.output);
    answer = strrchr(answer, '\n') ? strrchr(answer, '\n') + 1 : answer;
    struct strings fields = strings_split(self->arena, answer, '\t');
    if (ran && !result.status && fields.count > 2)
        claim(self, path, "rpm", fields.items[0], fields.items[1]);
    buffer_release(&result.output);
    return ran;
}

void owners_find(struct owned_files *files, const struct disk *disk, struct arena *arena)
{
    struct finder self = {.disk = disk, .arena = arena, .files = files};
    LIST_EACH (file, files)
        map_put(arena, &self.by_path, without_usr(file->path), file);
    ask_dpkg(&self);
    ask_apk(&self);
    LIST_EACH (file, files)
        if (!file->package && !ask_rpm(&self, file->path))
            break;
    buffer_release(&self.text);
}

const char *owners_system_id(const struct disk *disk, struct arena *arena)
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
