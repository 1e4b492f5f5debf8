/* Any bytes as a journal. The input is also tried with a right checksum, or the parser would see
 * little. What parses must print and parse to the same again, and is then undone on a small tree:
 * that may fail, but must change nothing outside the tree's prefix. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/apply/in_place.h"
#include "patcher/apply/journal.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define SITE "env/lib/python3/site-packages"
#define OUT_OF_THE_SANDBOX "../../../../.."

/* fixtures/seeds/journal.py writes journals about these. */
static const struct {
    const char *path, *text;
} files[] = {
    {SITE "/pkg/a.so", "Old Library ++"},
    {SITE "/pkg/new/alias.so", "an alias"},
    {SITE "/pkg-1.dist-info/RECORD", "pkg/a.so,new,14\r\npkg/new/alias.so,added,8\r\n"},
    {"env/bin/tool", "TooL"},
    {"outside/tool", "tool"},
    {"outside/alias.so", "an alias"},
    {"outside/RECORD", "pkg/a.so,new,14\r\n"},
    {"outside/.wheelfix-tmp-1-0", "another run's"},
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void write_file(struct arena *arena, const char *path, struct slice bytes)
{
    struct error err;
    require(folder_create(path_folder(arena, path), &err));
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    require(fd >= 0 && file_write_at(fd, 0, bytes.data, bytes.size, &err));
    close(fd);
}

static void require_text(const char *path, const char *expected)
{
    struct buffer text = {0};
    struct error err;
    require(file_read_all(path, SIZE_MAX, &text, &err) && text_equal(buffer_text(&text), expected));
    buffer_release(&text);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

/* A journal can give a folder a mode that shuts its owner out. */
static void open_up(struct arena *arena, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || chmod(path, 0700) != 0)
        return;
    struct strings names = folder_list(arena, path);
    LIST_EACH (name, &names)
        open_up(arena, path_join(arena, path, *name));
}

static void undo_in(const char *sandbox, struct slice journal, struct arena *arena)
{
    const char *root = path_join(arena, sandbox, SITE);
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        write_file(arena, path_join(arena, sandbox, files[i].path), slice_of_string(files[i].text));
    require(symlink("../../../../outside", path_join(arena, root, "door")) == 0);
    write_file(arena, path_join(arena, root, JOURNAL_FOLDER "/journal"), journal);

    struct workers workers = {0};
    struct undo_outcome outcome;
    struct error err;
    if (in_place_recover(root, &workers, &err)
        && in_place_undo(root, false, &workers, &outcome, arena, &err))
        require(!folder_exists(path_join(arena, root, JOURNAL_FOLDER)));
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        if (text_starts(files[i].path, "outside/"))
            require_text(path_join(arena, sandbox, files[i].path), files[i].text);
    struct strings outside = folder_list(arena, path_join(arena, sandbox, "outside"));
    require(
        text_equal(strings_join(arena, &outside, " "), ".wheelfix-tmp-1-0 RECORD alias.so tool"));
    require(folder_list(arena, sandbox).count == 2);
}

/* If undo's own bounds were broken, such a journal would reach the files of this machine. */
static bool leaves_the_sandbox(const struct journal *journal)
{
    LIST_EACH (entry, journal)
        if (text_starts(entry->path, OUT_OF_THE_SANDBOX) || text_equal(entry->path, "../../../.."))
            return true;
    return false;
}

static void try_undo(struct slice journal, struct arena *arena)
{
    /* Flushes cost nothing there. */
    const char *parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    char *sandbox = path_join(arena, parent, "wheelfix-fuzz-XXXXXX");
    require(mkdtemp(sandbox) != NULL);
    undo_in(sandbox, journal, arena);
    open_up(arena, sandbox);
    require(nftw(sandbox, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
}

static void try_journal(struct slice text)
{
    struct arena arena = {0};
    struct buffer first = {0};
    struct buffer second = {0};
    struct journal journal;
    struct error err;
    if (journal_parse(&journal, text, &arena, &err)) {
        journal_print(&journal, &first);
        require(journal_parse(&journal, buffer_slice(&first), &arena, &err));
        journal_print(&journal, &second);
        require(text_equal(buffer_text(&first), buffer_text(&second)));
        if (!leaves_the_sandbox(&journal))
            try_undo(text, &arena);
    }
    buffer_release(&second);
    buffer_release(&first);
    arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = {data, size};
    struct digest checksum = digest_of(input);
    struct buffer sealed = {0};
    buffer_append(&sealed, data, size);
    buffer_append_string(&sealed, "end ");
    for (size_t i = 0; i < sizeof checksum.bytes; i++)
        buffer_printf(&sealed, "%02x", checksum.bytes[i]);
    buffer_append_string(&sealed, "\n");
    try_journal(input);
    try_journal(buffer_slice(&sealed));
    buffer_release(&sealed);
    return 0;
}
