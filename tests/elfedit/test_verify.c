/* object_edit_verify must reject a good patch once it has been spoiled. */
#include "tests/support/elf_kit.h"

static const struct object_edit edit = {
    .set_path = true, .tag = PATH_TAG_RPATH, .path = "$ORIGIN/new/path", .clear_execstack = true};

struct trial {
    struct sample before, after;
    struct patch patch;
    const struct object_edit *edit;
};

static void trial_start_with(struct trial *trial, struct sample_shape shape,
                             const struct object_edit *chosen, const char *appended)
{
    struct error err;
    bool fragile;
    trial->patch = (struct patch){0};
    sample_make(&trial->before, shape);
    sample_make(&trial->after, shape);
    struct patch data = {.tail = {(uint8_t *)appended, strlen(appended), 0}};
    sample_apply(&trial->before, &data);
    sample_apply(&trial->after, &data);
    trial->edit = chosen;
    assert_true(
        object_edit_make_patch(&trial->before.source, chosen, &trial->patch, &fragile, &err));
    assert_true(object_edit_verify(&trial->before.source, chosen, &trial->patch, &err));
    sample_apply(&trial->after, &trial->patch);
}

static void trial_start(struct trial *trial, struct sample_shape shape)
{
    trial_start_with(trial, shape, &edit, "");
}

static void trial_end(struct trial *trial)
{
    patch_release(&trial->patch);
    sample_release(&trial->before);
    sample_release(&trial->after);
}

/* Whether the patch passes with the byte at `offset` of the edited file changed. */
static bool passes_spoiled(struct trial *trial, uint64_t offset)
{
    struct patch spoiled = {0};
    struct error err;
    for (size_t i = 0; i < trial->patch.count; i++) {
        const struct overwrite *overwrite = &trial->patch.overwrites[i];
        patch_overwrite(&spoiled, overwrite->offset, overwrite->bytes.data, overwrite->bytes.size);
    }
    buffer_append(&spoiled.tail, trial->patch.tail.data, trial->patch.tail.size);
    uint8_t byte = trial->after.bytes.data[offset] ^ 0x21;
    if (offset < trial->before.bytes.size)
        patch_overwrite(&spoiled, offset, &byte, 1);
    else
        spoiled.tail.data[offset - trial->before.bytes.size] = byte;
    bool passes = object_edit_verify(&trial->before.source, trial->edit, &spoiled, &err);
    patch_release(&spoiled);
    return passes;
}

static void assert_guarded(struct trial *trial, const char *what, uint64_t offset, uint64_t size)
{
    for (uint64_t i = 0; i < size; i++)
        if (passes_spoiled(trial, offset + i))
            fail_msg("byte %u of %s can change unnoticed", (unsigned)i, what);
}

static void assert_sections_guarded(struct trial *trial)
{
    static const char *const names[] = {
        ".interp",        ".note.gnu.build-id", ".gnu.hash", ".dynsym", ".dynstr", ".gnu.version",
        ".gnu.version_d", ".gnu.version_r",     ".text",     ".data",   ".symtab", ".shstrtab"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        uint64_t offset;
        uint64_t size;
        assert_true(object_find_section(&trial->after.source, names[i], &offset, &size));
        assert_guarded(trial, names[i], offset, size);
    }
}

static void every_byte_of_every_section_is_guarded(void **state)
{
    (void)state;
    struct sample_shape shape = {.program = true, .stack = STACK_UNSTATED, .bss_size = 8};
    EACH_ENCODING(shape)
    {
        struct trial trial;
        trial_start(&trial, shape);
        assert_sections_guarded(&trial);
        trial_end(&trial);
    }
}

static void a_moved_segment_and_appended_data_are_guarded(void **state)
{
    (void)state;
    static const char data[] = "an archive";
    struct trial trial;
    uint64_t offset;
    uint64_t size;
    trial_start_with(&trial,
                     (struct sample_shape){.program = true, .code_first = true, .bss_size = 8},
                     &edit, data);
    assert_sections_guarded(&trial);
    assert_true(object_find_section(&trial.after.source, ".data", &offset, &size));
    assert_true(offset > trial.before.bytes.size);
    assert_guarded(&trial, ".bss", offset + size, 8);
    assert_guarded(&trial, "the data", trial.before.bytes.size - strlen(data), strlen(data));
    assert_guarded(&trial, "its copy", trial.after.bytes.size - strlen(data), strlen(data));
    trial_end(&trial);
}

static void new_names_and_version_numbers_are_guarded(void **state)
{
    (void)state;
    static const char *const new_names[] = {"libother.so", NULL};
    for (size_t i = 0; i < ARRAY_COUNT(new_names); i++) {
        struct trial trial;
        struct error err;
        struct needed_change change = {"libneeded.so.2", new_names[i]};
        struct object_edit renaming = {
            .needed_changes = &change, .needed_change_count = 1, .soname = "libnew.so"};
        trial_start_with(&trial, (struct sample_shape){0}, &renaming, "");
        assert_guarded(&trial, ".gnu.version", sample_section(&trial.after, ".gnu.version"), 8);
        if (change.new_name)
            assert_guarded(&trial, "the need's file",
                           sample_section(&trial.after, ".gnu.version_r")
                               + offsetof(GElf_Verneed, vn_file),
                           4);
        change.new_name = "libthird.so";
        assert_false(object_edit_verify(&trial.before.source, &renaming, &trial.patch, &err));
        change.new_name = new_names[i];
        renaming.soname = NULL;
        assert_false(object_edit_verify(&trial.before.source, &renaming, &trial.patch, &err));
        trial_end(&trial);
    }
}

static void the_headers_and_dynamic_entries_are_guarded(void **state)
{
    (void)state;
    struct trial trial;
    struct image image;
    struct error err;
    trial_start(&trial, (struct sample_shape){.program = true, .bss_size = 8});
    assert_true(image_open(&image, &trial.after.source, &err));
    assert_guarded(&trial, "the ELF header", 0, sizeof(Elf64_Ehdr));
    assert_guarded(&trial, ".dynamic", image.dynamic_offset,
                   image.dynamic.count * sizeof(Elf64_Dyn));
    for (size_t i = 0; i < image.segments.count; i++) {
        uint64_t header = image.header.e_phoff + i * sizeof(Elf64_Phdr);
        assert_guarded(&trial, "p_type", header, sizeof(Elf64_Word));
        assert_guarded(&trial, "p_flags", header + offsetof(Elf64_Phdr, p_flags), 1);
        assert_guarded(&trial, "p_offset and p_vaddr", header + offsetof(Elf64_Phdr, p_offset), 16);
    }
    image_release(&image);
    trial_end(&trial);
}

static void code_is_guarded_without_section_headers(void **state)
{
    (void)state;
    struct trial trial;
    trial_start(&trial, (struct sample_shape){.headerless = true, .exports = 60, .bss_size = 8});
    const uint8_t *code = memmem(trial.after.bytes.data, trial.after.bytes.size, "the code", 8);
    assert_guarded(&trial, "the code", (uint64_t)(code - trial.after.bytes.data), 8);
    trial_end(&trial);
}

static bool passes_as(struct trial *trial, bool set_path, enum path_tag tag, const char *path,
                      bool clear_execstack)
{
    struct error err;
    struct object_edit other = {
        .set_path = set_path, .tag = tag, .path = path, .clear_execstack = clear_execstack};
    return object_edit_verify(&trial->before.source, &other, &trial->patch, &err);
}

static void a_patch_for_another_edit_is_rejected(void **state)
{
    (void)state;
    struct trial trial;
    struct error err;
    trial_start(&trial, (struct sample_shape){.stack = STACK_EXECUTABLE});
    assert_false(passes_as(&trial, true, PATH_TAG_RUNPATH, edit.path, true));
    assert_false(passes_as(&trial, true, PATH_TAG_RPATH, "$ORIGIN/new/pat", true));
    assert_false(passes_as(&trial, true, PATH_TAG_RPATH, edit.path, false));
    assert_false(passes_as(&trial, false, PATH_TAG_RPATH, edit.path, true));
    assert_false(object_edit_verify(&trial.before.source, &edit, &(struct patch){0}, &err));
    assert_string_equal(err.message,
                        "the edited file failed its check: it has the wrong search path");
    trial_end(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_of_every_section_is_guarded),
        cmocka_unit_test(a_moved_segment_and_appended_data_are_guarded),
        cmocka_unit_test(new_names_and_version_numbers_are_guarded),
        cmocka_unit_test(the_headers_and_dynamic_entries_are_guarded),
        cmocka_unit_test(code_is_guarded_without_section_headers),
        cmocka_unit_test(a_patch_for_another_edit_is_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
