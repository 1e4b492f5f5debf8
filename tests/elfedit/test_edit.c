#include "elfedit/edit.h"

#include "elfedit/symbols.h"
#include "tests/support/elf_kit.h"

#define LONG_PATH "$ORIGIN/a/path/that/is/longer/than/any/that/a/sample/starts/with"

static struct object_edit runpath(const char *path)
{
    return (struct object_edit){.set_path = true, .tag = PATH_TAG_RUNPATH, .path = path};
}

/* How many bytes the edit appends. */
static size_t growth(struct sample *sample, struct object_edit edit)
{
    size_t before = sample->bytes.size;
    sample_edit(sample, edit);
    return sample->bytes.size - before;
}

static size_t count_segments(struct sample *sample, uint32_t type)
{
    struct image image;
    struct error err;
    size_t count = 0;
    assert_true(image_open(&image, &sample->source, &err));
    LIST_EACH (segment, &image.segments)
        count += segment->p_type == type;
    image_release(&image);
    return count;
}

static GElf_Phdr last_segment(struct sample *sample, uint32_t type)
{
    struct image image;
    struct error err;
    assert_true(image_open(&image, &sample->source, &err));
    GElf_Phdr segment = *segments_find(&image.segments, type);
    image_release(&image);
    return segment;
}

static void a_shorter_path_erases_the_old_and_keeps_its_room(void **state)
{
    (void)state;
    struct sample sample;
    sample_make(&sample,
                (struct sample_shape){.rpath = "/home/builder/secret", .runpath = "/tmp/b"});
    assert_int_equal(growth(&sample, runpath("/x")), 0);
    assert_false(sample_contains(&sample, "secret"));
    assert_false(sample_contains(&sample, "/tmp"));
    assert_int_equal(growth(&sample, runpath("/x/y/z")), 0);
    sample_release(&sample);
}

static void a_longer_path_erases_the_old_from_both_tables(void **state)
{
    (void)state;
    struct sample sample;
    sample_make(&sample, (struct sample_shape){.rpath = "/secret", .exports = 50});
    assert_true(growth(&sample, runpath(LONG_PATH)) > 0);
    assert_false(sample_contains(&sample, "secret"));
    sample_release(&sample);
}

static void a_name_that_ends_the_path_is_spared(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        bool fits;
    } cases[] = {{"", true}, {"/123456", true}, {"/1234567", false}, {LONG_PATH, false}};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct sample sample;
        sample_make(&sample, (struct sample_shape){.rpath = "/secret/lib", .shared_suffix = 3});
        assert_int_equal(growth(&sample, runpath(cases[i].path)) == 0, cases[i].fits);
        assert_true(symbols_export(&sample.source, "lib"));
        assert_false(sample_contains(&sample, "secret"));
        sample_release(&sample);
    }
}

static void a_path_that_ends_a_name_is_not_touched(void **state)
{
    (void)state;
    struct sample sample;
    sample_make(&sample, (struct sample_shape){.rpath = "folder", .shared_prefix = "open_"});
    assert_true(growth(&sample, runpath("x")) > 0);
    assert_true(symbols_export(&sample.source, "open_folder"));
    sample_release(&sample);
}

static void a_path_that_is_also_a_library_name_is_not_touched(void **state)
{
    (void)state;
    struct sample sample;
    sample_make(&sample, (struct sample_shape){.rpath = "unused"});
    sample_set_entry(&sample, DT_RPATH, 1 + strlen("lib"));
    assert_true(growth(&sample, runpath("x")) > 0);
    assert_true(sample_contains(&sample, "libneeded.so.2"));
    sample_release(&sample);
}

static void the_tail_is_writable_only_for_the_dynamic_section(void **state)
{
    (void)state;
    for (size_t spare = 0; spare < 2; spare++) {
        struct sample sample;
        sample_make(&sample, (struct sample_shape){.spare_slots = spare, .bss_size = 1 << 20});
        sample_edit(&sample, runpath(LONG_PATH));
        GElf_Phdr tail = last_segment(&sample, PT_LOAD);
        GElf_Phdr dynamic = last_segment(&sample, PT_DYNAMIC);
        assert_int_equal(tail.p_flags, spare ? PF_R : PF_R | PF_W);
        assert_int_equal(dynamic.p_vaddr >= tail.p_vaddr, !spare);
        Elf64_Sym symbol;
        memcpy(&symbol, sample.bytes.data + sample_section(&sample, ".symtab") + sizeof symbol,
               sizeof symbol);
        assert_int_equal(le64toh(symbol.st_value), dynamic.p_vaddr);
        sample_release(&sample);
    }
}

static void later_edits_add_only_their_bytes(void **state)
{
    (void)state;
    struct sample_shape shape = {.exports = 60, .bss_size = 8};
    EACH_ENCODING(shape)
    {
        for (int headerless = 0; headerless < 2; headerless++) {
            struct sample sample;
            shape.headerless = headerless;
            sample_make(&sample, shape);
            sample_edit(&sample, runpath("/a"));
            assert_int_equal(growth(&sample, runpath("/a:/b")), 3);
            assert_int_equal(growth(&sample, runpath("/c")), 0);
            assert_int_equal(growth(&sample, runpath("/a:/b:/c")), 3);
            assert_int_equal(count_segments(&sample, PT_LOAD), 3);
            sample_release(&sample);
        }
    }
}

static void a_tail_that_no_longer_ends_the_file_gives_up_its_header(void **state)
{
    (void)state;
    struct sample sample;
    sample_make(&sample, (struct sample_shape){.rpath = "/a", .blocked = true, .spare_note = true});
    sample_edit(&sample, runpath("/a:/b"));
    sample_apply(&sample, &(struct patch){.tail = {(uint8_t[100]){0}, 100, 100}});
    assert_false(sample_edit(&sample, runpath(LONG_PATH)));
    assert_int_equal(count_segments(&sample, PT_LOAD), 3);
    sample_release(&sample);
}

static void the_fallbacks_come_in_order(void **state)
{
    (void)state;
    static const struct {
        struct sample_shape shape;
        size_t notes_left;
        bool fragile;
    } cases[] = {
        {{.spare_note = true}, 2, false},
        {{.spare_note = true, .headerless = true, .exports = 60}, 2, false},
        {{.spare_note = true, .headerless = true}, 1, false},
        {{.spare_note = true, .blocked = true, .exports = 60}, 1, false},
        {{.dlopen_note = true, .blocked = true}, 2, true},
        {{.program = true, .blocked = true}, 1, true},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct sample_shape shape = cases[i].shape;
        shape.bss_size = 8;
        EACH_ENCODING(shape)
        {
            struct sample sample;
            sample_make(&sample, shape);
            assert_int_equal(sample_edit(&sample, runpath(LONG_PATH)), cases[i].fragile);
            assert_int_equal(count_segments(&sample, PT_NOTE), cases[i].notes_left);
            if (shape.program) {
                GElf_Phdr table = last_segment(&sample, PT_PHDR);
                assert_int_equal(table.p_vaddr - table.p_offset, 0x400000);
            }
            sample_release(&sample);
        }
    }
}

static void assert_refused(struct sample_shape shape, const char *cause)
{
    struct sample sample;
    struct patch patch = {0};
    struct error err;
    struct object_edit edit = runpath(LONG_PATH);
    bool fragile;
    sample_make(&sample, shape);
    assert_false(object_edit_make_patch(&sample.source, &edit, &patch, &fragile, &err));
    assert_non_null(strstr(err.message, cause));
    patch_release(&patch);
    sample_release(&sample);
}

static void what_cannot_fit_is_refused(void **state)
{
    (void)state;
    assert_refused((struct sample_shape){.program = true, .blocked = true, .bss_size = 1 << 30},
                   "32 MiB of padding");
    assert_refused((struct sample_shape){.narrow = true, .bss_size = UINT32_MAX - 0x28000},
                   "no free address");
    assert_refused((struct sample_shape){.bss_size = UINT64_MAX - 0x28000}, "no free address");
}

static void a_huge_table_goes_to_the_tail_and_little_is_overwritten(void **state)
{
    (void)state;
    struct sample sample;
    struct patch patch = {0};
    struct error err;
    struct object_edit edit = runpath(LONG_PATH);
    bool fragile;
    sample_make(&sample, (struct sample_shape){.exports = 100000});
    assert_true(object_edit_make_patch(&sample.source, &edit, &patch, &fragile, &err));
    size_t overwritten = 0;
    for (size_t i = 0; i < patch.count; i++)
        overwritten += patch.overwrites[i].bytes.size;
    assert_in_range(overwritten, 1, 1024);
    assert_in_range(patch.tail.capacity, 1 << 20, patch.tail.size + 1);
    patch_release(&patch);
    sample_release(&sample);
}

static bool read_then_zeros(void *state, uint64_t offset, void *out, size_t length,
                            struct error *err)
{
    (void)err;
    const struct buffer *start = state;
    memset(out, 0, length);
    if (offset < start->size)
        memcpy(out, start->data + offset, MIN_OF(length, start->size - (size_t)offset));
    return true;
}

static void only_a_64_bit_file_has_a_tail_beyond_4_gib(void **state)
{
    (void)state;
    struct sample_shape shape = {0};
    EACH_ENCODING(shape)
    {
        struct sample sample;
        struct patch patch = {0};
        struct error err;
        struct object_edit edit = runpath(LONG_PATH);
        bool fragile;
        sample_make(&sample, shape);
        struct source huge = {UINT64_C(5) << 30, read_then_zeros, NULL, &sample.bytes, false};
        bool made = object_edit_make_patch(&huge, &edit, &patch, &fragile, &err);
        assert_int_equal(made, !shape.narrow);
        assert_true(!made || object_edit_verify(&huge, &edit, &patch, &err));
        patch_release(&patch);
        sample_release(&sample);
    }
}

static void any_failed_read_fails_the_edit(void **state)
{
    (void)state;
    struct object_edit edit = runpath(LONG_PATH);
    struct sample sample;
    sample_make(&sample, (struct sample_shape){
                             .exports = 500, .rpath = "/a", .blocked = true, .spare_note = true});
    for (size_t failing = 1;; failing++) {
        struct metered_source metered;
        struct patch patch = {0};
        struct error err;
        bool fragile;
        metered_source_open(&metered, &sample.source, failing);
        bool ok = object_edit_make_patch(&metered.source, &edit, &patch, &fragile, &err)
               && object_edit_verify(&metered.source, &edit, &patch, &err);
        patch_release(&patch);
        assert_int_equal(ok, metered.reads < failing);
        if (ok)
            break;
        assert_true(metered.source.broken);
        assert_non_null(strstr(err.message, "the medium failed"));
    }
    sample_release(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shorter_path_erases_the_old_and_keeps_its_room),
        cmocka_unit_test(a_longer_path_erases_the_old_from_both_tables),
        cmocka_unit_test(a_name_that_ends_the_path_is_spared),
        cmocka_unit_test(a_path_that_ends_a_name_is_not_touched),
        cmocka_unit_test(a_path_that_is_also_a_library_name_is_not_touched),
        cmocka_unit_test(the_tail_is_writable_only_for_the_dynamic_section),
        cmocka_unit_test(later_edits_add_only_their_bytes),
        cmocka_unit_test(a_tail_that_no_longer_ends_the_file_gives_up_its_header),
        cmocka_unit_test(the_fallbacks_come_in_order),
        cmocka_unit_test(what_cannot_fit_is_refused),
        cmocka_unit_test(a_huge_table_goes_to_the_tail_and_little_is_overwritten),
        cmocka_unit_test(only_a_64_bit_file_has_a_tail_beyond_4_gib),
        cmocka_unit_test(any_failed_read_fails_the_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
