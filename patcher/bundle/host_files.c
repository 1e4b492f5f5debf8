#include "patcher/bundle/host_files.h"

#include <limits.h>

#include "patcher/base/path.h"
#include "patcher/catalog/built_in_paths.h"

enum { CHUNK_SIZE = 256 << 10, MOST_PATHS = 4 };

static void take_string(const char *text, const struct built_in_path *row, struct strings *paths,
                        struct arena *arena)
{
    if (!strings_match(&row->paths, text) || strchr(text, ' '))
        return;
    struct strings parts = strings_split(arena, text, ':');
    LIST_EACH (part, &parts)
        if (paths->count < MOST_PATHS && strings_match(&row->paths, *part))
            strings_add_once(arena, paths, *part);
}

/* Chunks overlap by the length of a path, so that each lies whole in one of them. */
static struct strings paths_in(const struct file *file, const struct built_in_path *row,
                               struct arena *arena)
{
    struct strings paths = {0};
    struct source source = {0};
    struct buffer chunk = {0};
    struct error ignored;
    uint64_t start = 0;
    uint64_t size = 0;
    if (file_open(file, &source, &ignored)
        && !object_find_section(&source, ".rodata", &start, &size))
        size = source.size;
    for (uint64_t at = 0; at < size; at += CHUNK_SIZE) {
        size_t length = (size_t)MIN_OF(size - at, (uint64_t)CHUNK_SIZE + PATH_MAX);
        buffer_truncate(&chunk, 0);
        if (!source_read(&source, start + at, buffer_extend(&chunk, length), length, &ignored))
            break;
        const char *text = buffer_text(&chunk);
        for (size_t i = at ? strlen(text) + 1 : 0; i < MIN_OF(length, (size_t)CHUNK_SIZE + 1);
             i += strlen(text + i) + 1)
            if (text[i] == '/')
                take_string(text + i, row, &paths, arena);
    }
    buffer_release(&chunk);
    source_close(&source);
    return paths;
}

static bool is_named(const struct copy *copy, const char *pattern)
{
    return catalog_pattern_matches(pattern, file_soname(copy->found));
}

static bool has_copy(const struct bundler *self, const char *pattern)
{
    LIST_EACH (copy, &self->copies)
        if (is_named(*copy, pattern))
            return true;
    return false;
}

static bool is_given(const struct bundler *self, const struct strings *paths)
{
    struct arena *arena = self->model->arena;
    LIST_EACH (request, &self->settings->bundling.added_files) {
        const char *source = path_resolve(arena, request->left);
        LIST_EACH (path, paths) {
            const char *real = path_resolve(arena, *path);
            if (source && real && (path_inside(source, real) || path_inside(real, source)))
                return true;
        }
    }
    return false;
}

static bool is_within_any(const struct strings *folders, const char *path)
{
    LIST_EACH (folder, folders)
        if (path_inside(path, *folder) || path_inside(*folder, path))
            return true;
    return false;
}

/* Those that this machine has are the ones to add. */
static struct strings paths_of(const struct file *file, const struct built_in_path *row,
                               struct arena *arena)
{
    struct strings named = paths_in(file, row, arena);
    struct strings present = {0};
    LIST_EACH (way, &row->paths) {
        const char *path =
            **way == '.'
                ? path_resolve(arena, path_join(arena, path_folder(arena, file->disk_path), *way))
                : NULL;
        if (path && !is_within_any(&present, path))
            LIST_PUSH(arena, &present, path);
    }
    LIST_EACH (path, &named)
        if (path_resolve(arena, *path))
            strings_add_once(arena, &present, *path);
    return present.count ? present : named;
}

static void report(struct bundler *self, const struct copy *copy, const struct built_in_path *row)
{
    struct arena *arena = self->model->arena;
    struct strings paths = paths_of(copy->file, row, arena);
    if (paths.count)
        bundler_report(self, copy->file,
                       (struct finding){.kind = is_given(self, &paths) ? FINDING_BUILT_IN_PATH_GIVEN
                                                                       : FINDING_BUILT_IN_PATH,
                                        .library = file_soname(copy->found),
                                        .path = strings_join(arena, &paths, ", "),
                                        .contents = row->contents,
                                        .setting = row->setting});
}

void host_files_report(struct bundler *bundler)
{
    struct built_in_paths rows = built_in_paths_load(bundler->model->arena);
    LIST_EACH (copy, &bundler->copies)
        LIST_EACH (row, &rows)
            if (is_named(*copy, row->library)
                && (!row->companion || has_copy(bundler, row->companion)))
                report(bundler, *copy, row);
}
