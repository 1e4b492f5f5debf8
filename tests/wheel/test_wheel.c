/* Opening, scanning and rewriting, with libzip's own file interface as the writer and the judge. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>
#include <zip.h>

#include "patcher/base/file.h"
#include "patcher/base/text.h"
#include "tests/support/base_kit.h"
#include "tests/support/deflate_samples.h"
#include "wheel/metadata/record.h"
#include "wheel/rewrite.h"

#define INPUT "a-1-py3-none-any.whl"
#define INFO "a-1.dist-info/"
#define WHEEL_TEXT "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
#define MAGIC "\177ELF"

enum { LIBRARY = 1, LIBRARY_SIZE = 2000000 };

/* Writes fail once this many bytes are written. */
static atomic_llong disk_room = INT64_MAX;

ssize_t __real_pwrite64(int fd, const void *data, size_t length, off_t offset);
ssize_t __wrap_pwrite64(int fd, const void *data, size_t length, off_t offset);
ssize_t __wrap_pwrite64(int fd, const void *data, size_t length, off_t offset)
{
    if (atomic_fetch_sub(&disk_room, (long long)length) >= (long long)length)
        return __real_pwrite64(fd, data, length, offset);
    errno = ENOSPC;
    return -1;
}

static void add(zip_t *zip, const char *name, struct slice content, struct buffer *record)
{
    zip_source_t *source = zip_source_buffer(zip, content.data, content.size, 0);
    assert_true(zip_file_add(zip, name, source, 0) >= 0);
    struct digest digest = digest_of(content);
    if (record)
        record_append_row(record, name, &digest, content.size, "\n");
}

/* Returns the library's content. `extra_row` goes into RECORD, which lacks `unlisted.py`'s then. */
static struct slice write_input(struct arena *arena, const char *extra_row)
{
    uint64_t seed = 1;
    struct buffer sample = {0};
    sample_content(&seed, LIBRARY_SIZE, &sample);
    memcpy(sample.data, MAGIC, 4);
    struct slice library = {memcpy(arena_alloc(arena, sample.size, 1), sample.data, sample.size),
                            sample.size};
    buffer_release(&sample);

    struct buffer record = {0};
    zip_t *zip = zip_open(INPUT, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    add(zip, "a/", slice_of_string(""), NULL);
    add(zip, "a/library", library, &record);
    add(zip, "a/unlisted.py", slice_of_string("\177EL"), extra_row ? NULL : &record);
    add(zip, "a-1.data/scripts/tool", slice_of_string(MAGIC), &record);
    add(zip, "a-1.data/headers/a/b.h", slice_of_string(""), &record);
    add(zip, INFO "WHEEL", slice_of_string(WHEEL_TEXT), &record);
    add(zip, INFO "METADATA", slice_of_string("Name: A\nVersion: 1\n"), &record);
    add(zip, INFO "RECORD.jws", slice_of_string("{}"), NULL);
    buffer_printf(&record, "%s" INFO "RECORD,,\n", extra_row ? extra_row : "");
    add(zip, INFO "RECORD", buffer_slice(&record), NULL);
    assert_int_equal(zip_close(zip), 0);
    buffer_release(&record);
    return library;
}

static bool note_visit(void *context, size_t index, struct source *source, struct error *err)
{
    char head[4];
    *(atomic_uint *)context |= 1U << index;
    return source_read(source, 0, head, sizeof head, err) && memcmp(head, MAGIC, 4) == 0;
}

/* Returns the visited members, as bits. */
static unsigned open_and_scan(struct wheel *wheel, const char *path)
{
    atomic_uint visited = 0;
    struct error err;
    if (!wheel_open(wheel, path, &err)
        || !wheel_scan(wheel, MAGIC, note_visit, &visited, &(struct workers){.jobs = 3}, &err))
        fail_msg("%s", err.message);
    return visited;
}

static struct slice read_member(const char *path, const char *name, struct arena *arena)
{
    zip_t *zip = zip_open(path, ZIP_RDONLY | ZIP_CHECKCONS, NULL);
    zip_stat_t status;
    assert_int_equal(zip_stat(zip, name, 0, &status), 0);
    uint8_t *content = arena_alloc(arena, status.size + 1, 1);
    zip_file_t *file = zip_fopen(zip, name, 0);
    assert_int_equal(zip_fread(file, content, status.size), status.size);
    assert_int_equal(zip_fread(file, content + status.size, 1), 0); /* this checks the CRC */
    zip_fclose(file);
    zip_discard(zip);
    return (struct slice){content, status.size};
}

static void a_sound_wheel_is_described_and_copied_byte_for_byte(void **state)
{
    write_input(*state, NULL);
    struct wheel wheel;
    assert_int_equal(open_and_scan(&wheel, INPUT), 1 << LIBRARY | 1 << 3);
    assert_string_equal(wheel.dist_info, "a-1.dist-info");
    assert_string_equal(wheel.metadata.name, "a");
    assert_int_equal(wheel.purelib, PURELIB_TRUE);
    assert_true(wheel.members[0].is_folder && wheel.members[LIBRARY].size == LIBRARY_SIZE);
    assert_true(wheel.members[LIBRARY].scheme == SCHEME_ROOT
                && wheel.members[3].scheme == SCHEME_SCRIPTS
                && wheel.members[4].scheme == SCHEME_OTHER);
    assert_string_equal(wheel.members[3].installed_name, "tool");
    assert_string_equal(strings_join(*state, &wheel.signatures, " "), INFO "RECORD.jws");
    assert_false(wheel_rewrite_changes_bytes(&wheel, &(struct wheel_changes){0}));

    struct error err;
    struct buffer before = {0};
    struct buffer after = {0};
    assert_true(
        wheel_rewrite(&wheel, &(struct wheel_changes){0}, "copy", &(struct workers){0}, &err)
        && file_read_all(INPUT, SIZE_MAX, &before, &err)
        && file_read_all("copy", SIZE_MAX, &after, &err));
    assert_int_equal(before.size, after.size);
    assert_memory_equal(before.data, after.data, after.size);
    buffer_release(&before);
    buffer_release(&after);
    wheel_release(&wheel);
}

static void stale_rows_and_gone_files_are_listed(void **state)
{
    write_input(*state, "a/gone.so,,\na/,,\nb/,,\n" INFO "RECORD.p7s,,\na/gone.so,,\n");
    struct wheel wheel;
    open_and_scan(&wheel, INPUT);
    assert_string_equal(strings_join(*state, &wheel.stale_rows, " "), "a/unlisted.py a/gone.so");
    assert_string_equal(strings_join(*state, &wheel.gone_files, " "), "a/gone.so");
    assert_false(wheel.needs_repacking);
    assert_true(wheel_rewrite_changes_bytes(&wheel, &(struct wheel_changes){0}));
    wheel_release(&wheel);
}

struct progress {
    uint64_t total;
    atomic_ullong done;
};

static void begin(void *listener, const char *stage, const char *subject, uint64_t total)
{
    (void)subject;
    ((struct progress *)listener)->total = text_equal(stage, "writing") ? total : 0;
}

static void advance(void *listener, uint64_t amount)
{
    ((struct progress *)listener)->done += amount;
}

static struct wheel_changes every_change(struct patch *patch, struct arena *arena)
{
    struct wheel_changes changes = {.make_platlib = true, .build_tag = "2"};
    patch_overwrite(patch, 1000000, "patched", 7);
    buffer_append_string(&patch->tail, "tail");
    LIST_PUSH(arena, &changes.patches, (struct member_patch){LIBRARY, patch});
    LIST_PUSH(arena, &changes.additions,
              (struct new_member){"a/new", .content = slice_of_string("added")});
    return changes;
}

static void a_rewrite_over_the_input_makes_every_change_and_settles(void **state)
{
    struct slice library = write_input(*state, "a/gone.so,,\n");
    struct wheel wheel;
    open_and_scan(&wheel, INPUT);
    struct patch patch = {0};
    struct wheel_changes changes = every_change(&patch, *state);
    struct progress progress = {0};
    struct error err;
    assert_true(wheel_rewrite(&wheel, &changes, INPUT,
                              &(struct workers){2, begin, advance, &progress}, &err));
    assert_true(progress.total > LIBRARY_SIZE && progress.done == progress.total);
    wheel_release(&wheel);
    patch_release(&patch);

    struct slice patched = read_member(INPUT, "a/library", *state);
    memcpy((uint8_t *)library.data + 1000000, "patched", 7);
    assert_int_equal(memcmp(patched.data, library.data, LIBRARY_SIZE), 0);
    assert_string_equal(patched.data + LIBRARY_SIZE, "tail");
    assert_string_equal(read_member(INPUT, "a/new", *state).data, "added");
    assert_string_equal(
        read_member(INPUT, INFO "WHEEL", *state).data,
        "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\nBuild: 2\n");

    open_and_scan(&wheel, INPUT);
    assert_true(wheel.member_count == 9 && wheel.signatures.count == 0);
    assert_string_equal(wheel.members[5].name, "a/new");
    assert_false(wheel_rewrite_changes_bytes(
        &wheel, &(struct wheel_changes){.make_platlib = true, .build_tag = "2"}));
    wheel_release(&wheel);
}

static void a_failed_rewrite_names_the_cause_and_leaves_nothing(void **state)
{
    write_input(*state, NULL);
    struct wheel wheel;
    open_and_scan(&wheel, INPUT);
    struct patch patch = {0};
    struct wheel_changes changes = every_change(&patch, *state);
    struct error err;
    for (unsigned jobs = 1; jobs <= 2; jobs++) {
        disk_room = 300000 * (jobs - 1);
        assert_false(wheel_rewrite(&wheel, &changes, "out", &(struct workers){.jobs = jobs}, &err));
        assert_string_equal(err.message, "out: cannot write: No space left on device");
    }
    disk_room = INT64_MAX;

    changes.additions.items[0].name = "a/library";
    assert_false(wheel_rewrite(&wheel, &changes, "out", &(struct workers){0}, &err));
    assert_string_equal(err.message, "out: cannot add a/library: File already exists");
    changes.additions.count = 0;

    struct stat scanned;
    assert_int_equal(stat(INPUT, &scanned), 0);
    assert_int_equal(utimensat(AT_FDCWD, INPUT, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_false(wheel_rewrite(&wheel, &changes, "out", &(struct workers){0}, &err));
    assert_string_equal(err.message, INPUT ": the file changed while it was being read");

    int fd = open(INPUT, O_WRONLY);
    assert_true(file_write_at(fd, 100000, "damage after the scan", 21, &err));
    assert_int_equal(futimens(fd, (struct timespec[]){scanned.st_atim, scanned.st_mtim}), 0);
    close(fd);
    assert_false(wheel_rewrite(&wheel, &changes, "out", &(struct workers){0}, &err));
    assert_true(text_starts(err.message, INPUT ": a/library: "));

    assert_string_equal(sandbox_names(*state, "."), INPUT);
    wheel_release(&wheel);
    patch_release(&patch);
}

static size_t open_descriptors(struct arena *arena)
{
    return folder_list(arena, "/proc/self/fd").count;
}

static void the_file_is_open_only_while_it_is_read(void **state)
{
    write_input(*state, NULL);
    size_t before = open_descriptors(*state);
    struct wheel wheel;
    open_and_scan(&wheel, INPUT);
    assert_int_equal(open_descriptors(*state), before);

    struct error err;
    struct source source;
    struct buffer text = {0};
    assert_true(wheel_open_member(&wheel, LIBRARY, &source, &err));
    assert_true(wheel_read_member(&wheel, 2, 3, &text, &err)
                && wheel_read_member(&wheel, 5, SIZE_MAX, &text, &err));
    assert_false(wheel_read_member(&wheel, 2, 2, &text, &err));
    assert_string_equal(err.message, INPUT ": a/unlisted.py: past the limit of 2 bytes");
    assert_string_equal(buffer_text(&text), "\177EL" WHEEL_TEXT);
    assert_true(source_read(&source, LIBRARY_SIZE - 1, &(char){0}, 1, &err));
    source_close(&source);
    assert_int_equal(open_descriptors(*state), before);

    write_input(*state, "a/gone.so,,\n");
    assert_false(wheel_open_member(&wheel, LIBRARY, &source, &err));
    assert_string_equal(err.message, INPUT ": the file changed while it was being read");
    assert_int_equal(open_descriptors(*state), before);
    buffer_release(&text);
    wheel_release(&wheel);
}

static void a_replaced_wheel_passes_on_its_mode_and_stays_readable(void **state)
{
    static const mode_t modes[] = {0600, 0444, 0775};
    for (size_t i = 0; i < ARRAY_COUNT(modes); i++) {
        unlink(INPUT);
        write_input(*state, NULL);
        assert_int_equal(chmod(INPUT, modes[i]), 0);
        size_t before = open_descriptors(*state);
        struct wheel wheel;
        open_and_scan(&wheel, INPUT);
        struct error err;
        struct stat status;
        struct buffer text = {0};
        assert_true(wheel_rewrite(&wheel, &(struct wheel_changes){.make_platlib = true}, INPUT,
                                  &(struct workers){0}, &err));
        assert_int_equal(stat(INPUT, &status), 0);
        assert_int_equal(status.st_mode & 07777, modes[i]);
        assert_true(wheel_read_member(&wheel, 5, SIZE_MAX, &text, &err));
        assert_string_equal(buffer_text(&text), WHEEL_TEXT);
        assert_int_equal(open_descriptors(*state), before);
        buffer_release(&text);
        wheel_release(&wheel);
    }
}

/* Each name, with its mode if it is one of those that new members get. */
static const char *listing(const char *path, struct arena *arena)
{
    zip_t *zip = zip_open(path, ZIP_RDONLY | ZIP_CHECKCONS, NULL);
    struct strings names = {0};
    for (zip_uint64_t i = 0; i < (zip_uint64_t)zip_get_num_entries(zip, 0); i++) {
        uint32_t attributes;
        assert_int_equal(zip_file_get_external_attributes(zip, i, 0, NULL, &attributes), 0);
        unsigned mode = attributes >> 16 & 0777;
        LIST_PUSH(arena, &names,
                  arena_printf(arena, "%s%s", zip_get_name(zip, i, 0),
                               mode == 0755   ? ":755"
                               : mode == 0644 ? ":644"
                                              : ""));
    }
    zip_discard(zip);
    return strings_join(arena, &names, " ");
}

static void files_are_added_and_removed_and_the_metadata_follows(void **state)
{
    write_input(*state, NULL);
    sandbox_write("lib", "a library");
    sandbox_write("empty", "");
    struct wheel wheel;
    open_and_scan(&wheel, INPUT);
    struct patch patch = {0};
    patch_overwrite(&patch, 0, "A", 1);
    buffer_append_string(&patch.tail, "!");
    struct wheel_name name;
    assert_true(wheel_name_parse(&name, "a-1-py2.py3-none-x.y.whl", *state));
    struct new_member additions[] = {
        {INFO "sboms/a.json", slice_of_string("{}"), .mode = 0644},
        {"a/library", .path = "lib", .patch = &patch},
        {"a/empty", .path = "empty", .mode = 0644},
    };
    struct wheel_changes changes = {.additions = {additions, ARRAY_COUNT(additions), 0},
                                    .removals = {(size_t[]){LIBRARY, 3}, 2, 0},
                                    .new_name = &name,
                                    .new_requirements = strings_split(*state, "b>=1 c", ' ')};
    struct progress progress = {0};
    struct error err;
    assert_true(wheel_rewrite(&wheel, &changes, "out",
                              &(struct workers){2, begin, advance, &progress}, &err));
    assert_int_equal(progress.done, progress.total);
    assert_string_equal(listing("out", *state),
                        "a/ a/unlisted.py a-1.data/headers/a/b.h a/library:755 a/empty:644 " INFO
                        "WHEEL " INFO "METADATA " INFO "sboms/a.json:644 " INFO "RECORD");
    assert_string_equal(read_member("out", "a/library", *state).data, "A library!");
    assert_string_equal(read_member("out", INFO "WHEEL", *state).data,
                        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py2-none-x\n"
                        "Tag: py2-none-y\nTag: py3-none-x\nTag: py3-none-y\n");
    assert_string_equal(read_member("out", INFO "METADATA", *state).data,
                        "Name: A\nVersion: 1\nRequires-Dist: b>=1\nRequires-Dist: c\n");

    additions[1].path = "absent";
    assert_false(wheel_rewrite(&wheel, &changes, "never", &(struct workers){0}, &err));
    assert_non_null(strstr(err.message, "absent: "));
    assert_string_equal(sandbox_names(*state, "."), INPUT " empty lib out");
    wheel_release(&wheel);
    patch_release(&patch);

    open_and_scan(&wheel, "out"); /* which checks RECORD */
    assert_false(wheel_rewrite_changes_bytes(&wheel, &(struct wheel_changes){.new_name = &name}));
    assert_true(
        wheel_rewrite_changes_bytes(&wheel, &(struct wheel_changes){.removals = changes.removals}));
    assert_true(wheel_rewrite_changes_bytes(
        &wheel, &(struct wheel_changes){.new_requirements = changes.new_requirements}));
    wheel_release(&wheel);
}

/* The headers and the directory lie in the first and the last bytes. */
static void a_changed_byte_of_framing_never_crashes_the_reader(void **state)
{
    write_input(*state, NULL);
    struct buffer sound = {0};
    struct error err;
    assert_true(file_read_all(INPUT, SIZE_MAX, &sound, &err));
    int fd = open(INPUT, O_WRONLY);
    unsigned refused = 0;
    for (size_t i = 0; i < 1500; i++) {
        size_t at = i < 80 ? i : sound.size - (i - 79);
        uint8_t damaged = sound.data[at] ^ (i % 2 ? 0xff : 0x01);
        struct wheel wheel;
        assert_true(file_write_at(fd, at, &damaged, 1, &err));
        if (!wheel_open(&wheel, INPUT, &err)) {
            assert_true(text_starts(err.message, INPUT ": "));
            refused++;
        }
        wheel_release(&wheel);
        assert_true(file_write_at(fd, at, sound.data + at, 1, &err));
    }
    assert_in_range(refused, 700, 1400);
    close(fd);
    buffer_release(&sound);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_sound_wheel_is_described_and_copied_byte_for_byte),
        SANDBOX_TEST(stale_rows_and_gone_files_are_listed),
        SANDBOX_TEST(a_rewrite_over_the_input_makes_every_change_and_settles),
        SANDBOX_TEST(a_failed_rewrite_names_the_cause_and_leaves_nothing),
        SANDBOX_TEST(the_file_is_open_only_while_it_is_read),
        SANDBOX_TEST(a_replaced_wheel_passes_on_its_mode_and_stays_readable),
        SANDBOX_TEST(files_are_added_and_removed_and_the_metadata_follows),
        SANDBOX_TEST(a_changed_byte_of_framing_never_crashes_the_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
