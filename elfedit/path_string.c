/* Linkers store a name that ends another only once: the symbol "lib" may be the last three bytes
 * of the path "$ORIGIN/lib", and the path may be the end of something longer. So an old path is
 * ours only up to the first index that something else holds, and not at all if an earlier
 * string runs into it. The same holds for a library's name that is a path and is replaced. */
#include "elfedit/path_string.h"

#include "elfedit/symbol_table.h"
#include "elfedit/versions.h"
#include "patcher/base/text.h"

/* The loader obeys two at most. Any before the last few are dropped without being erased. */
enum { OLD_PATH_LIMIT = 8 };

enum { PADDING_LIMIT = 64 * 1024 };

struct old_path {
    uint64_t index;
    const char *text;
    uint64_t use_before, use_after; /* the nearest indexes that other names hold */
};

struct survey {
    struct old_path *paths;
    size_t count;
    bool is_of_names; /* the paths are names of libraries, and not search paths */
    uint64_t last_use;
};

static void note_use(struct survey *survey, uint64_t index)
{
    survey->last_use = MAX_OF(survey->last_use, index);
    for (size_t i = 0; i < survey->count; i++) {
        struct old_path *path = &survey->paths[i];
        if (index <= path->index)
            path->use_before = MAX_OF(path->use_before, index);
        else
            path->use_after = MIN_OF(path->use_after, index);
    }
}

/* What names a library that is replaced gets the new name, and so has no use for the old. */
static void note_library(struct survey *survey, uint64_t index)
{
    for (size_t i = 0; survey->is_of_names && i < survey->count; i++)
        if (survey->paths[i].index == index)
            return;
    note_use(survey, index);
}

static void note_symbol(void *context, uint64_t index, const GElf_Sym *symbol)
{
    (void)index;
    note_use(context, symbol->st_name);
}

static bool find_old_paths(struct survey *survey, struct image *image, struct error *err)
{
    for (size_t i = image->dynamic.count; i-- > 0 && survey->count < OLD_PATH_LIMIT;) {
        const GElf_Dyn *entry = &image->dynamic.items[i];
        if (!tag_is_path(entry->d_tag))
            continue;
        const char *text = image_string(image, entry->d_un.d_val, err);
        if (!text)
            return error_prefix(err, "cannot read the search path");
        survey->paths[survey->count++] = (struct old_path){
            entry->d_un.d_val, arena_string(&image->arena, text), 0, image->strings_size};
    }
    return true;
}

static bool find_other_uses(struct survey *survey, struct image *image, struct error *err)
{
    struct symbol_table symbols;
    struct versions versions = {0};
    if (!symbol_table_locate(image, &symbols, err)
        || !symbol_table_scan(image, symbols, note_symbol, survey, err)
        || !versions_read(image, &versions, err))
        return false;
    LIST_EACH (version, &versions) {
        note_use(survey, version->name_index);
        note_library(survey, version->file_index);
    }
    LIST_EACH (entry, &image->dynamic)
        if (tag_names_a_library(entry->d_tag) || entry->d_tag == DT_SONAME)
            note_library(survey, entry->d_un.d_val);
        else if (tag_holds_string(entry->d_tag)
                 && (survey->is_of_names || !tag_is_path(entry->d_tag)))
            note_use(survey, entry->d_un.d_val);

    /* Where some names are out of sight, any byte may be in use. */
    if (symbols.count == 0 || dynamic_find(&image->dynamic, DT_GNU_LIBLIST))
        for (size_t i = 0; i < survey->count; i++)
            survey->paths[i].use_before = survey->paths[i].index;
    return survey->last_use < image->strings_size
        || error_set(err, "a name lies outside the string table");
}

/* How many bytes from the start of `path` are free to change. That takes in its terminator and
 * the zeros that an earlier, shorter edit left behind it. */
static bool measure_room(struct image *image, const struct old_path *path, uint64_t *room,
                         struct error *err)
{
    const char *before = image_string(image, path->use_before, err);
    if (!before)
        return false;
    *room = 0;
    if (path->use_before + strlen(before) >= path->index)
        return true;

    uint64_t limit = path->use_after - path->index;
    *room = MIN_OF((uint64_t)strlen(path->text), limit);
    struct slice rest;
    if (!image_view(image, image->strings_offset + path->index + *room,
                    (size_t)MIN_OF(limit - *room, (uint64_t)PADDING_LIMIT), &rest, err))
        return false;
    for (size_t i = 0; i < rest.size && rest.data[i] == 0; i++)
        ++*room;
    return true;
}

static const struct old_path *find_equal(const struct survey *survey, const char *path)
{
    for (size_t i = 0; path && i < survey->count; i++)
        if (strcmp(survey->paths[i].text, path) == 0)
            return &survey->paths[i];
    return NULL;
}

static bool choose_place(struct path_string *place, struct image *image,
                         const struct survey *survey, const char *path, struct error *err)
{
    uint64_t size = path ? strlen(path) + 1 : 0;
    bool fits = place->is_there || !path;
    if (!fits)
        place->index = image->strings_size;
    for (size_t i = 0; i < survey->count; i++) {
        const struct old_path *old = &survey->paths[i];
        uint64_t room;
        if (!measure_room(image, old, &room, err))
            return false;
        struct erasure erasure = {old->index, MIN_OF(room, (uint64_t)strlen(old->text)),
                                  path && strstr(path, old->text)};
        if (erasure.size)
            LIST_PUSH(&image->arena, &place->erasures, erasure);
        /* A path that ends the table can simply run on. */
        if (!fits && (size <= room || old->index + room == image->strings_size)) {
            place->index = size <= room ? old->index : MIN_OF(place->index, old->index);
            fits = size <= room;
        }
    }
    if (!fits)
        place->table_size = place->index + size;
    return place->table_size <= UINT32_MAX || error_set(err, "the string table is too large");
}

bool path_string_place(struct path_string *place, struct image *image, const char *path,
                       struct error *err)
{
    struct old_path paths[OLD_PATH_LIMIT];
    struct survey survey = {.paths = paths};
    *place = (struct path_string){.table_size = image->strings_size};
    if (!find_old_paths(&survey, image, err))
        return false;
    const struct old_path *kept = find_equal(&survey, path);
    if (kept) {
        place->index = kept->index;
        place->is_there = true;
        note_use(&survey, kept->index);
    }
    if ((kept && survey.count == 1) || (!path && survey.count == 0))
        return true;
    return find_other_uses(&survey, image, err) && choose_place(place, image, &survey, path, err);
}

/* The index of the name that the entry gives up, if that name is a path; or else 0. */
static uint64_t retired_path(struct image *image, const struct object_edit *edit,
                             const GElf_Dyn *entry)
{
    struct error ignored;
    bool is_soname = entry->d_tag == DT_SONAME && edit->soname;
    const char *name = is_soname || tag_names_a_library(entry->d_tag)
                         ? image_string(image, entry->d_un.d_val, &ignored)
                         : NULL;
    if (!name || !strchr(name, '/'))
        return 0;
    const struct needed_change *change = object_edit_find_change(edit, name);
    bool stays =
        is_soname ? text_equal(edit->soname, name) : !change || text_equal(change->new_name, name);
    return stays ? 0 : entry->d_un.d_val;
}

bool path_string_erase_names(struct path_string *place, struct image *image,
                             const struct object_edit *edit, struct error *err)
{
    struct survey survey = {.is_of_names = true};
    survey.paths = arena_alloc(&image->arena, image->dynamic.count, sizeof *survey.paths);
    LIST_EACH (entry, &image->dynamic) {
        uint64_t index = retired_path(image, edit, entry);
        const char *text = index ? image_string(image, index, err) : NULL;
        if (text)
            survey.paths[survey.count++] =
                (struct old_path){index, arena_string(&image->arena, text), 0, image->strings_size};
    }
    if (survey.count && !find_other_uses(&survey, image, err))
        return false;
    for (size_t i = 0; i < survey.count; i++) {
        const struct old_path *old = &survey.paths[i];
        uint64_t room;
        if (!measure_room(image, old, &room, err))
            return false;
        struct erasure erasure = {old->index, MIN_OF(room, (uint64_t)strlen(old->text)), false};
        if (erasure.size)
            LIST_PUSH(&image->arena, &place->erasures, erasure);
    }
    return true;
}
