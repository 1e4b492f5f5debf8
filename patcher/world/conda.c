#include "patcher/world/conda.h"

#include <jansson.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/world/site_names.h"
#include "wheel/limits.h"

bool target_is_in_conda(const struct target *target, struct arena *arena)
{
    return target->prefix && folder_exists(path_join(arena, target->prefix, "conda-meta"));
}

/* Each change leaves a line such as "# cmd: /opt/bin/mamba install numpy". */
static const char *last_program(const char *history, struct arena *arena)
{
    static const char mark[] = "# cmd: ";
    const char *program = "conda";
    for (const char *at = history; (at = strstr(at, mark));) {
        at += strlen(mark);
        const char *name = path_name(arena_substring(arena, at, strcspn(at, " \n")));
        program = text_equal(name, "mamba") || text_equal(name, "micromamba") ? name : "conda";
    }
    return program;
}

/* From NAME-VERSION-BUILD.json. NULL for any other name. */
static struct conda_package *package_named_by(const char *record, struct arena *arena)
{
    struct strings parts = strings_split(arena, record, '-');
    if (parts.count < 3 || !text_ends(record, ".json"))
        return NULL;
    struct conda_package *package = ARENA_NEW(arena, struct conda_package);
    const char *last = parts.items[--parts.count];
    package->build = arena_substring(arena, last, strlen(last) - strlen(".json"));
    package->version = parts.items[--parts.count];
    package->name = strings_join(arena, &parts, "-");
    return package;
}

static void note_metadata(struct conda_prefix *conda, const struct conda_package *package,
                          const char *record, struct arena *arena)
{
    static const char mark[] = "site-packages/";
    for (const char *at = record; (at = strstr(at, mark));) {
        at += strlen(mark);
        size_t length = strcspn(at, "/\"");
        const char *name =
            memmem(at, length, "-info", strlen("-info")) ? arena_substring(arena, at, length) : "";
        if (is_metadata_name(name))
            map_put(arena, &conda->packages, name, package);
    }
}

void conda_prefix_read(struct conda_prefix *conda, const char *prefix, struct arena *arena)
{
    *conda = (struct conda_prefix){.program = "conda"};
    const char *folder = path_join(arena, prefix, "conda-meta");
    struct strings names = folder_list(arena, folder);
    struct buffer text = {0};
    LIST_EACH (name, &names) {
        struct error ignored;
        buffer_truncate(&text, 0);
        if (!file_read_all(path_join(arena, folder, *name), METADATA_SIZE_LIMIT, &text, &ignored))
            continue;
        const struct conda_package *package = package_named_by(*name, arena);
        if (package)
            note_metadata(conda, package, buffer_text(&text), arena);
        else if (text_equal(*name, "history"))
            conda->program = last_program(buffer_text(&text), arena);
    }
    buffer_release(&text);
}

const struct conda_package *conda_package_of(const struct conda_prefix *conda,
                                             const struct distribution *distribution)
{
    if (!distribution->info)
        return NULL;
    return map_get(&conda->packages, path_name(distribution->info));
}

static void note_libraries(struct strings *names, const char *record, struct arena *arena)
{
    static const char mark[] = "site-packages/";
    struct map seen = {0};
    for (const char *at = record; (at = strstr(at, mark));) {
        at += strlen(mark);
        size_t length = strcspn(at, "\"");
        const char *name = length > 3 && !memcmp(at + length - 3, ".so", 3)
                             ? arena_substring(arena, at, length)
                             : NULL;
        if (name && map_add(arena, &seen, name))
            LIST_PUSH(arena, names, name);
    }
}

struct strings conda_libraries_of(const struct distribution *distribution, struct arena *arena)
{
    struct strings libraries = {0};
    if (!target_is_in_conda(distribution->target, arena))
        return libraries;
    const char *folder = path_join(arena, distribution->target->prefix, "conda-meta");
    struct strings records = folder_list(arena, folder);
    LIST_EACH (record, &records) {
        const struct conda_package *package = package_named_by(*record, arena);
        struct buffer text = {0};
        struct error ignored;
        if (package && text_equal(package->version, distribution->metadata.version)
            && text_equal(distribution_name_normalize(arena, package->name),
                          distribution->metadata.name)
            && file_read_all(path_join(arena, folder, *record), METADATA_SIZE_LIMIT, &text,
                             &ignored))
            note_libraries(&libraries, buffer_text(&text), arena);
        buffer_release(&text);
    }
    return libraries;
}

/* Most of a record is hashes, so only the array under this key is parsed. */
static json_t *array_named(const struct buffer *text, const char *key)
{
    const char *at = strstr(buffer_text(text), key);
    return at ? json_loads(at + strlen(key), JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

/* False if its Python metadata is gone. */
static bool read_record(struct conda_record *record, const struct buffer *text, const char *prefix,
                        struct arena *arena)
{
    json_t *files = array_named(text, "\"files\":");
    bool is_current = true;
    for (size_t i = 0; is_current && i < json_array_size(files); i++) {
        const char *name = json_string_value(json_array_get(files, i));
        if (name && library_name_is_likely(path_name(name)))
            LIST_PUSH(arena, &record->libraries, arena_string(arena, name));
        else if (name && (text_ends(name, "-info/METADATA") || text_ends(name, "-info/PKG-INFO")))
            is_current = file_exists(path_join(arena, prefix, name));
    }
    json_decref(files);
    json_t *depends = array_named(text, "\"depends\":");
    for (size_t i = 0; i < json_array_size(depends); i++)
        if (json_is_string(json_array_get(depends, i)))
            LIST_PUSH(arena, &record->depends,
                      arena_string(arena, json_string_value(json_array_get(depends, i))));
    json_decref(depends);
    return is_current;
}

struct conda_records conda_records_read(const char *prefix, struct arena *arena)
{
    struct conda_records records = {0};
    const char *folder = path_join(arena, prefix, "conda-meta");
    struct strings names = folder_list(arena, folder);
    struct buffer text = {0};
    LIST_EACH (name, &names) {
        struct conda_record record = {.package = package_named_by(*name, arena)};
        struct error ignored;
        buffer_truncate(&text, 0);
        if (record.package
            && file_read_all(path_join(arena, folder, *name), METADATA_SIZE_LIMIT, &text, &ignored)
            && strstr(buffer_text(&text), ".so") && read_record(&record, &text, prefix, arena))
            LIST_PUSH(arena, &records, record);
    }
    buffer_release(&text);
    return records;
}
