/* A repair in place goes through these steps, and the journal is saved before each one.
 *
 *   1. The new folders are made, and the new versions written beside the old files. The journal
 *      names those folders, so that what a killed run leaves in them can be found.
 *   2. The new versions are renamed into place: added files first, so that no search path leads to
 *      a file that is not there yet. The journal has their hashes and the bytes they overwrite.
 *   3. The RECORDs are replaced. The journal has the rows that differ.
 *
 * All of that is pending until a last save settles it. An entry says what may have happened, not
 * what has: taking it back starts from the hash of the file, so the moment at which a run stopped
 * does not matter. */
#include "patcher/apply/in_place.h"

#include <errno.h>
#include <stdlib.h>

#include "patcher/apply/attributes.h"
#include "patcher/apply/installed_record.h"
#include "patcher/apply/journalled_folder.h"
#include "patcher/apply/replacement.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "wheel/record.h"

enum {
    BATCH_SIZE = 64, /* each staged file holds two descriptors */
    NEW_FILE_MODE = 0755,
};

/* A link goes before a regular file, which may be its target and must still be as it was seen. */
enum turn { TURN_NEW_FILE, TURN_LINK, TURN_REGULAR };

struct write {
    const struct file_change *change;
    enum turn turn;
    const char *record; /* NULL where there is none on disk */
    struct original original;
    struct staged_file staged;
    uint64_t size;
    struct digest digest;
};

struct repair {
    struct journalled_folder folder;
    const struct workers *workers;
    struct write *writes;
    size_t count;
    struct write *batch;
    struct strings records;
};

static bool check_place(struct journalled_folder *folder, const char *path, struct error *err)
{
    if (!journalled_folder_reaches(folder, path))
        return error_set(err, "%s: lies outside %s, and may be shared; repair it where it is", path,
                         folder->reach);
    return journalled_folder_check_writable(folder, path, err);
}

static bool check_absent(const char *path, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        return error_set(err, "%s: cannot be added, since the name is taken", path);
    return errno == ENOENT || error_set_errno(err, "%s", path);
}

static const char *record_of(struct journalled_folder *folder, const struct file_change *change)
{
    if (!change->record || !file_exists(change->record))
        return NULL;
    return journalled_folder_absolute(folder, change->record);
}

static bool check_change(struct journalled_folder *folder, const struct file_change *change,
                         struct error *err)
{
    const char *record = record_of(folder, change);
    return check_place(folder, change->path, err)
        && (change->patch ? original_expect(change->path, &change->seen, err)
                          : check_absent(change->path, err))
        && (!record || (check_place(folder, record, err) && original_expect(record, NULL, err)));
}

static bool check_changes(struct journalled_folder *folder, const struct file_changes *changes,
                          struct error *err)
{
    struct map paths = {0};
    LIST_EACH (change, changes) {
        if (map_get(&paths, change->path))
            return error_set(err, "%s: would be written twice", change->path);
        map_put(&folder->arena, &paths, change->path, change);
        if (!check_change(folder, change, err))
            return false;
    }
    return journalled_folder_check_writable(folder, folder->journal_path, err);
}

bool in_place_check(const char *root, const struct file_changes *changes, struct error *err)
{
    struct journalled_folder folder = {0};
    bool ok = changes->count == 0
           || (journalled_folder_open(&folder, root, err) && check_changes(&folder, changes, err));
    journalled_folder_release(&folder);
    return ok;
}

static enum turn turn_of(const struct file_change *change)
{
    struct stat status;
    if (!change->patch)
        return TURN_NEW_FILE;
    return lstat(change->path, &status) == 0 && S_ISLNK(status.st_mode) ? TURN_LINK : TURN_REGULAR;
}

static int compare_writes(const void *left, const void *right)
{
    const struct write *a = left;
    const struct write *b = right;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return strcmp(a->change->path, b->change->path);
}

static void order_writes(struct repair *repair, const struct file_changes *changes)
{
    struct arena *arena = &repair->folder.arena;
    uint64_t total = 0;
    repair->writes = arena_alloc(arena, changes->count, sizeof *repair->writes);
    LIST_EACH (change, changes) {
        uint64_t kept = change->patch ? (uint64_t)change->seen.st_size : 0;
        const char *record = record_of(&repair->folder, change);
        repair->writes[repair->count++] = (struct write){
            .change = change,
            .turn = turn_of(change),
            .record = record,
            .size = kept + (change->patch ? change->patch->tail.size : change->content.size)};
        if (record)
            strings_add_once(arena, &repair->records, record);
        total += kept;
    }
    qsort(repair->writes, repair->count, sizeof *repair->writes, compare_writes);
    strings_sort(&repair->records);
    workers_begin(repair->workers, "writing", repair->folder.root, total);
}

/* The result is good until the next entry is added. */
static struct journal_entry *add_entry(struct repair *repair, enum journal_kind kind,
                                       const char *path)
{
    struct journalled_folder *folder = &repair->folder;
    struct journal_entry entry = {.kind = kind, .path = journalled_folder_relative(folder, path)};
    LIST_PUSH(&folder->arena, &folder->journal, entry);
    return &folder->journal.items[folder->journal.count - 1];
}

static bool prepare_folders(struct repair *repair, struct error *err)
{
    struct arena *arena = &repair->folder.arena;
    struct strings used = {0};
    struct strings missing = {0};
    for (size_t i = 0; i < repair->count; i++)
        strings_add_once(arena, &used, path_folder(arena, repair->writes[i].change->path));
    LIST_EACH (record, &repair->records)
        strings_add_once(arena, &used, path_folder(arena, *record));
    LIST_EACH (path, &used) {
        add_entry(repair, JOURNAL_STAGING, *path);
        for (const char *up = *path; !folder_exists(up); up = path_folder(arena, up))
            strings_add_once(arena, &missing, up);
    }
    strings_sort(&missing); /* parents first */
    LIST_EACH (path, &missing)
        add_entry(repair, JOURNAL_NEW_FOLDER, *path);

    bool ok = journalled_folder_save(&repair->folder, err);
    LIST_EACH (path, &missing)
        ok = ok && journalled_folder_create(&repair->folder, *path, err);
    return ok;
}

static bool stage_new_file(struct write *write, struct error *err)
{
    const struct file_change *change = write->change;
    if (!staged_file_open(&write->staged, change->path, err))
        return false;
    struct arena scratch = {0};
    struct stat folder;
    bool ok = file_write_at(write->staged.fd, 0, change->content.data, change->content.size, err)
           && (stat(path_folder(&scratch, change->path), &folder) == 0
               || error_set_errno(err, "cannot open its folder"))
           && attributes_inherit(write->staged.fd, &folder, NEW_FILE_MODE, err);
    arena_release(&scratch);
    return ok || error_prefix(err, "%s", change->path);
}

/* Copying and hashing are two tasks, so that one large file keeps two processors busy. */
static bool copy_or_hash(void *context, size_t index, struct error *err)
{
    const struct repair *repair = context;
    struct write *write = &repair->batch[index / 2];
    const struct file_change *change = write->change;
    bool copies = index % 2 == 0;
    if (change->patch) {
        struct revision revision = {&write->original, (uint64_t)change->seen.st_size,
                                    change->patch};
        return copies ? revision_stage(&revision, NULL, repair->workers, &write->staged, err)
                      : revision_digest(&revision, &write->digest, err);
    }
    if (copies)
        return stage_new_file(write, err);
    write->digest = digest_of(change->content);
    return true;
}

static bool keep_old_bytes(struct journal_entry *entry, const struct write *write,
                           struct arena *arena, struct error *err)
{
    const struct patch *patch = write->change->patch;
    entry->old_size = (uint64_t)write->original.status.st_size;
    for (size_t i = 0; i < patch->count; i++) {
        const struct overwrite *overwrite = &patch->overwrites[i];
        size_t length = overwrite->bytes.size;
        uint8_t *old = arena_alloc(arena, length, 1);
        if (!file_read_at(write->original.fd, overwrite->offset, old, length, err))
            return error_prefix(err, "%s", write->change->path);
        LIST_PUSH(arena, &entry->ranges, (struct old_range){overwrite->offset, {old, length}});
    }
    return original_describe(&write->original, &entry->former, arena, err);
}

static bool journal_write(struct repair *repair, const struct write *write, struct error *err)
{
    const struct file_change *change = write->change;
    struct journal_entry *entry =
        add_entry(repair, change->patch ? JOURNAL_EDIT : JOURNAL_NEW_FILE, change->path);
    entry->size = write->size;
    entry->digest = write->digest;
    if (write->record)
        entry->record = journalled_folder_relative(&repair->folder, write->record);
    return !change->patch || keep_old_bytes(entry, write, &repair->folder.arena, err);
}

static bool commit_write(struct write *write, struct error *err)
{
    if (write->change->patch)
        return original_replace(&write->original, &write->staged, err);
    return check_absent(write->change->path, err) && staged_file_commit(&write->staged, err);
}

static bool write_batch(struct repair *repair, struct write *batch, size_t count, struct error *err)
{
    struct write *end = batch + count;
    bool ok = true;
    repair->batch = batch;
    for (struct write *write = batch; ok && write < end; write++)
        ok = !write->change->patch
          || original_open(&write->original, write->change->path, &write->change->seen, err);
    ok = ok && workers_run(repair->workers, 2 * count, copy_or_hash, repair, err);
    for (struct write *write = batch; ok && write < end; write++)
        ok = journal_write(repair, write, err);
    ok = ok && journalled_folder_save(&repair->folder, err);
    for (struct write *write = batch; ok && write < end; write++)
        ok = commit_write(write, err);
    for (struct write *write = batch; write < end; write++) {
        staged_file_release(&write->staged);
        original_close(&write->original);
    }
    return ok;
}

static bool write_files(struct repair *repair, struct error *err)
{
    for (size_t done = 0; done < repair->count; done += BATCH_SIZE)
        if (!write_batch(repair, repair->writes + done,
                         MIN_OF(repair->count - done, (size_t)BATCH_SIZE), err))
            return false;
    return true;
}

static struct recorded_files files_of_record(struct repair *repair, const char *record)
{
    struct recorded_files files = {0};
    for (const struct write *write = repair->writes; write < repair->writes + repair->count;
         write++) {
        if (!text_equal(write->record, record))
            continue;
        const char *path = write->change->path;
        struct recorded_file file = {.path = path,
                                     .relative = journalled_folder_relative(&repair->folder, path),
                                     .size = write->size,
                                     .digest = write->digest,
                                     .is_new = !write->change->patch};
        LIST_PUSH(&repair->folder.arena, &files, file);
    }
    return files;
}

static bool replace_record(struct repair *repair, const struct original *original,
                           struct slice text, struct error *err)
{
    struct arena *arena = &repair->folder.arena;
    struct recorded_files files = files_of_record(repair, original->path);
    struct patch whole = {0};
    struct staged_file staged = {0};
    struct row_changes rows =
        installed_record_update(original->path, text, &files, &whole.tail, arena);
    bool ok = true;
    if (rows.count) {
        struct journal_entry *entry = add_entry(repair, JOURNAL_RECORD, original->path);
        struct revision revision = {original, 0, &whole};
        entry->digest = digest_of(text);
        entry->rows = rows;
        ok = original_describe(original, &entry->former, arena, err)
          && revision_stage(&revision, NULL, repair->workers, &staged, err)
          && journalled_folder_save(&repair->folder, err)
          && original_replace(original, &staged, err);
    }
    staged_file_release(&staged);
    patch_release(&whole);
    return ok;
}

static bool write_records(struct repair *repair, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < repair->records.count; i++) {
        const char *path = repair->records.items[i];
        struct original original = {0};
        struct buffer text = {0};
        ok = original_open(&original, path, NULL, err)
          && file_read_all(path, METADATA_SIZE_LIMIT, &text, err)
          && replace_record(repair, &original, buffer_slice(&text), err);
        buffer_release(&text);
        original_close(&original);
    }
    return ok;
}

static bool settle(struct repair *repair, struct error *err)
{
    struct journal *journal = &repair->folder.journal;
    size_t first = journal->settled;
    for (size_t i = first; i < journal->count; i++)
        if (journal->items[i].kind != JOURNAL_STAGING)
            journal->items[journal->settled++] = journal->items[i];
    journal->count = journal->settled;
    if (journalled_folder_save(&repair->folder, err))
        return true;
    /* The failed save may have reached the disk, and then the repair would not be taken back. */
    struct error ignored;
    journal->settled = first;
    journalled_folder_save(&repair->folder, &ignored);
    return false;
}

static bool take_back(const struct repair *repair, struct error *err)
{
    struct error ignored;
    if (!in_place_recover(repair->folder.root, repair->workers, &ignored))
        error_format(err, "%s; every file is whole, and the next run takes back what was changed",
                     err->message);
    return false;
}

static bool carry_out(struct repair *repair, const struct file_changes *changes, struct error *err)
{
    order_writes(repair, changes);
    return (prepare_folders(repair, err) && write_files(repair, err) && write_records(repair, err)
            && settle(repair, err))
        || take_back(repair, err);
}

bool in_place_apply(const char *root, const struct file_changes *changes,
                    const struct workers *workers, struct error *err)
{
    if (changes->count == 0)
        return true;
    struct repair repair = {.workers = workers};
    /* Settling this run must not settle one that was cut short. */
    bool ok = in_place_recover(root, workers, err)
           && journalled_folder_open(&repair.folder, root, err)
           && check_changes(&repair.folder, changes, err) && carry_out(&repair, changes, err);
    journalled_folder_release(&repair.folder);
    return ok;
}
