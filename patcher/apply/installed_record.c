#include "patcher/apply/installed_record.h"

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "wheel/ascii.h"
#include "wheel/record.h"

/* The row without its line ending. */
static struct slice row_body(struct slice text, const struct record_row *row)
{
    struct slice body = {text.data + row->start, row->end - row->start};
    while (body.size && (body.data[body.size - 1] == '\n' || body.data[body.size - 1] == '\r'))
        body.size--;
    return body;
}

static bool slices_are_equal(struct slice a, struct slice b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static struct slice slice_keep(struct arena *arena, struct slice bytes)
{
    return (struct slice){memcpy(arena_alloc(arena, bytes.size + 1, 1), bytes.data, bytes.size),
                          bytes.size};
}

/* Copies `text` to `out` from front to back, with some parts replaced. */
struct rewriter {
    struct slice text;
    size_t copied;
    struct buffer *out;
};

static void rewriter_replace(struct rewriter *rewriter, size_t start, size_t end, struct slice with)
{
    if (start > rewriter->copied)
        buffer_append(rewriter->out, rewriter->text.data + rewriter->copied,
                      start - rewriter->copied);
    buffer_append(rewriter->out, with.data, with.size);
    rewriter->copied = end;
}

static void rewriter_finish(struct rewriter *rewriter)
{
    rewriter_replace(rewriter, rewriter->text.size, rewriter->text.size, (struct slice){0});
}

struct update {
    const char *site; /* what the rows are relative to */
    const struct recorded_files *files;
    struct map names, by_path; /* of the files */
    struct map listed;         /* the paths of those that have a row */
    struct rewriter rewriter;
    struct row_changes changes;
    struct arena *arena;
};

/* A row may reach its file through a link, such as a venv's lib64. */
static const struct recorded_file *file_of_row(struct update *update, const struct record_row *row)
{
    if (!map_get(&update->names, path_name(row->path)))
        return NULL;
    struct arena *arena = update->arena;
    const char *path = path_join(arena, update->site, row->path);
    const char *folder = path_resolve(arena, path_folder(arena, path));
    return folder ? map_get(&update->by_path, path_join(arena, folder, path_name(path))) : NULL;
}

static struct slice make_row(struct arena *arena, const char *path,
                             const struct recorded_file *file)
{
    struct buffer text = {0};
    record_append_row(&text, path, &file->digest, file->size, "");
    struct slice row = slice_keep(arena, buffer_slice(&text));
    buffer_release(&text);
    return row;
}

static void update_row(struct update *update, const struct record_row *row)
{
    const struct recorded_file *file = file_of_row(update, row);
    if (!file)
        return;
    struct slice old = row_body(update->rewriter.text, row);
    struct slice written = make_row(update->arena, row->path, file);
    if (slices_are_equal(old, written))
        return;
    rewriter_replace(&update->rewriter, row->start, row->start + old.size, written);
    LIST_PUSH(update->arena, &update->changes,
              (struct row_change){file->relative, written, slice_keep(update->arena, old)});
}

/* pip ends its rows with CRLF and uv with LF. */
static const char *line_ending_of(struct slice text)
{
    const uint8_t *end = text.size ? memchr(text.data, '\n', text.size) : NULL;
    return end && end > text.data && end[-1] == '\r' ? "\r\n" : "\n";
}

static void add_rows(struct update *update, size_t at)
{
    struct slice ending = slice_of_string(line_ending_of(update->rewriter.text));
    LIST_EACH (file, update->files) {
        if (!file->is_new || map_get(&update->listed, file->path))
            continue;
        struct slice written =
            make_row(update->arena, path_relative(update->arena, update->site, file->path), file);
        rewriter_replace(&update->rewriter, at, at, written);
        rewriter_replace(&update->rewriter, at, at, ending);
        LIST_PUSH(update->arena, &update->changes,
                  (struct row_change){.file = file->relative, .written = written});
    }
}

/* Whether what is appended would become part of this last row: it has no line feed, or may hold
 * a quote that never closes. */
static bool is_open_ended(struct slice text, const struct record_row *last)
{
    return text.data[text.size - 1] != '\n'
        || memchr(text.data + last->start, '"', last->end - last->start);
}

static void index_files(struct update *update, const struct record *record)
{
    LIST_EACH (file, update->files) {
        map_put(update->arena, &update->names, path_name(file->path), file);
        map_put(update->arena, &update->by_path, file->path, file);
    }
    LIST_EACH (row, record) {
        const struct recorded_file *file = file_of_row(update, row);
        if (file)
            map_put(update->arena, &update->listed, file->path, file);
    }
}

struct row_changes installed_record_update(const char *path, struct slice text,
                                           const struct recorded_files *files, struct buffer *out,
                                           struct arena *arena)
{
    struct update update = {.site = path_folder(arena, path_folder(arena, path)),
                            .files = files,
                            .rewriter = {.text = text, .out = out},
                            .arena = arena};
    struct record record = {0};
    record_parse(&record, text, arena);
    index_files(&update, &record);

    size_t before = record.count; /* the number of rows that precede the added ones */
    if (before && is_open_ended(text, &record.items[before - 1]))
        before--;
    for (size_t i = 0; i < before; i++)
        update_row(&update, &record.items[i]);
    size_t end = record.count ? text.size : ascii_bom_size(text);
    add_rows(&update, before < record.count ? record.items[before].start : end);
    if (before < record.count)
        update_row(&update, &record.items[before]);
    rewriter_finish(&update.rewriter);
    return update.changes;
}

/* Each change is used once, so that two rows for one file each get their own old text back. */
static const struct row_change *take_change(const struct row_changes *changes, bool *used,
                                            struct slice body)
{
    for (size_t i = 0; i < changes->count; i++) {
        if (!used[i] && slices_are_equal(changes->items[i].written, body)) {
            used[i] = true;
            return &changes->items[i];
        }
    }
    return NULL;
}

bool installed_record_revert(struct buffer *text, const struct row_changes *changes,
                             const struct map *staying)
{
    struct arena scratch = {0};
    struct record record = {0};
    struct buffer reverted = {0};
    struct rewriter rewriter = {.text = buffer_slice(text), .out = &reverted};
    bool *used = arena_alloc(&scratch, changes->count + 1, sizeof *used);
    record_parse(&record, rewriter.text, &scratch);
    LIST_EACH (row, &record) {
        struct slice body = row_body(rewriter.text, row);
        const struct row_change *change = take_change(changes, used, body);
        if (change && change->old.size)
            rewriter_replace(&rewriter, row->start, row->start + body.size, change->old);
        else if (change && !map_get(staying, change->file))
            rewriter_replace(&rewriter, row->start, row->end, (struct slice){0});
    }
    bool changed = rewriter.copied > 0;
    rewriter_finish(&rewriter);
    buffer_release(text);
    *text = reverted;
    arena_release(&scratch);
    return changed;
}

static void list_rows(const char *site, const char *path, struct map *owned, struct arena *arena)
{
    struct arena scratch = {0};
    struct buffer text = {0};
    struct record record = {0};
    struct error ignored;
    if (file_read_all(path, METADATA_SIZE_LIMIT, &text, &ignored))
        record_parse(&record, buffer_slice(&text), &scratch);
    LIST_EACH (row, &record)
        map_put(arena, owned, path_fold(arena, path_join(&scratch, site, row->path)), path);
    buffer_release(&text);
    arena_release(&scratch);
}

void installed_record_list_owned(const char *site, struct map *owned, struct arena *arena)
{
    struct strings names = folder_list(arena, site);
    LIST_EACH (name, &names)
        if (text_ends(*name, ".dist-info"))
            list_rows(site, arena_printf(arena, "%s/%s/RECORD", site, *name), owned, arena);
}
