#include "patcher/apply/installed_record.h"

#include <errno.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/record.h"
#include "wheel/metadata/record_sanity.h"

bool installed_record_is_absent(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool installed_record_check(const char *path, struct slice text, struct error *err)
{
    const char *fault = record_fault(text);
    return !fault
        || error_set(err, "%s: cannot be understood: %s; install its distribution again", path,
                     fault);
}

bool installed_record_read(const char *path, struct buffer *text, struct error *err)
{
    return file_read_all(path, METADATA_SIZE_LIMIT, text, err)
        && installed_record_check(path, buffer_slice(text), err);
}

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
    return (struct slice){(const uint8_t *)ascii_copy(arena, bytes), bytes.size};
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
    struct arena *arena; /* for the changes */
    struct arena scratch;
};

/* A row may reach its file through a link, such as a venv's lib64. */
static const struct recorded_file *file_of_row(struct update *update, const struct record_row *row)
{
    if (!map_get(&update->names, path_name(row->path)))
        return NULL;
    struct arena *arena = &update->scratch;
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

static void cut_row(struct update *update, const struct record_row *row,
                    const struct recorded_file *file)
{
    struct slice old = ascii_between(update->rewriter.text, row->start, row->end);
    rewriter_replace(&update->rewriter, row->start, row->end, (struct slice){0});
    LIST_PUSH(update->arena, &update->changes,
              (struct row_change){.file = file->relative,
                                  .old = slice_keep(update->arena, old),
                                  .offset = row->start});
}

static void update_row(struct update *update, const struct record_row *row)
{
    const struct recorded_file *file = file_of_row(update, row);
    if (!file)
        return;
    if (file->is_removed) {
        cut_row(update, row, file);
        return;
    }
    struct slice old = row_body(update->rewriter.text, row);
    struct slice written = make_row(update->arena, row->path, file);
    if (slices_are_equal(old, written))
        return;
    rewriter_replace(&update->rewriter, row->start, row->start + old.size, written);
    LIST_PUSH(update->arena, &update->changes,
              (struct row_change){.file = file->relative,
                                  .written = written,
                                  .old = slice_keep(update->arena, old)});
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
        struct slice written = make_row(
            update->arena, path_relative(&update->scratch, update->site, file->path), file);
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
        map_put(&update->scratch, &update->names, path_name(file->path), file);
        map_put(&update->scratch, &update->by_path, file->path, file);
    }
    LIST_EACH (row, record) {
        const struct recorded_file *file = file_of_row(update, row);
        if (file)
            map_put(&update->scratch, &update->listed, file->path, file);
    }
}

struct row_changes installed_record_update(const char *site, struct slice text,
                                           const struct recorded_files *files,
                                           struct slice *updated, struct arena *arena)
{
    struct buffer out = {0};
    struct update update = {
        .site = site, .files = files, .rewriter = {.text = text, .out = &out}, .arena = arena};
    struct record record = {0};
    record_parse(&record, text, &update.scratch);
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
    *updated = slice_keep(arena, buffer_slice(&out));
    buffer_release(&out);
    arena_release(&update.scratch);
    return update.changes;
}

/* The changes that wrote one text, in their order. */
struct waiting_change {
    const struct row_change *change;
    struct waiting_change *next;
};

static struct map index_changes(const struct row_changes *changes, struct arena *arena)
{
    struct map by_text = {0};
    for (size_t i = changes->count; i > 0; i--) {
        const char *key = ascii_copy(arena, changes->items[i - 1].written);
        struct waiting_change *waiting = ARENA_NEW(arena, struct waiting_change);
        *waiting = (struct waiting_change){&changes->items[i - 1], map_get(&by_text, key)};
        map_put(arena, &by_text, key, waiting);
    }
    return by_text;
}

/* Each change is used once, so that two rows for one file each get their own old text back. */
static const struct row_change *take_change(struct map *by_text, struct slice body,
                                            struct arena *arena)
{
    const char *key = ascii_copy(arena, body);
    const struct waiting_change *waiting = map_get(by_text, key);
    if (!waiting || !body.size || !slices_are_equal(waiting->change->written, body))
        return NULL;
    map_put(arena, by_text, key, waiting->next);
    return waiting->change;
}

bool installed_record_revert(struct buffer *text, const struct row_changes *changes,
                             const struct map *staying)
{
    struct arena scratch = {0};
    struct record record = {0};
    struct buffer reverted = {0};
    struct rewriter rewriter = {.text = buffer_slice(text), .out = &reverted};
    struct map by_text = index_changes(changes, &scratch);
    record_parse(&record, rewriter.text, &scratch);
    LIST_EACH (row, &record) {
        struct slice body = row_body(rewriter.text, row);
        const struct row_change *change = take_change(&by_text, body, &scratch);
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

/* The exact place, unless an added row has stayed and moved what follows it. */
static size_t place_of_cut_row(const struct rewriter *rewriter, const struct row_change *cut)
{
    struct slice text = rewriter->text;
    if (!ascii_is_newline(cut->old.data[cut->old.size - 1]))
        return text.size;
    uint64_t ahead = cut->offset - MIN_OF(cut->offset, (uint64_t)rewriter->out->size);
    size_t at = rewriter->copied + (size_t)MIN_OF(ahead, (uint64_t)(text.size - rewriter->copied));
    bool starts_a_line = at <= ascii_bom_size(text) || ascii_is_newline(text.data[at - 1]);
    return starts_a_line ? at : ascii_next_line(text, at);
}

bool installed_record_put_back(struct buffer *text, const struct row_changes *changes)
{
    struct buffer whole = {0};
    struct rewriter rewriter = {.text = buffer_slice(text), .out = &whole};
    LIST_EACH (change, changes) {
        if (change->written.size)
            continue;
        size_t at = place_of_cut_row(&rewriter, change);
        rewriter_replace(&rewriter, at, at, change->old);
    }
    rewriter_finish(&rewriter);
    bool changed = whole.size != text->size;
    buffer_release(text);
    *text = whole;
    return changed;
}

static void list_rows(const char *site, const char *path, struct site_listing *listing,
                      struct arena *arena)
{
    struct arena scratch = {0};
    struct buffer text = {0};
    struct record record = {0};
    struct error err;
    if (installed_record_read(path, &text, &err))
        record_parse(&record, buffer_slice(&text), &scratch);
    else if (!installed_record_is_absent(path))
        listing->failure = arena_string(arena, err.message);
    LIST_EACH (row, &record)
        map_put(arena, &listing->paths, path_fold(arena, path_join(&scratch, site, row->path)),
                path);
    buffer_release(&text);
    arena_release(&scratch);
}

struct site_listing installed_record_list_site(const char *site, struct arena *arena)
{
    struct site_listing listing = {0};
    struct strings names = folder_list(arena, site);
    LIST_EACH (name, &names)
        if (text_ends(*name, ".dist-info"))
            list_rows(site, arena_printf(arena, "%s/%s/RECORD", site, *name), &listing, arena);
    return listing;
}
