/* object_edit_verify must reject a good patch once it has been spoiled. */
#include "tests/support/elf_kit.h"

static const struct object_edit edit = {
    .set_path = true, .tag = PATH_TAG_RPATH, .path = "$ORIGIN/new/path", .clear_execstack = true};

struct trial {
    struct sample before, after;
    struct patch patch;
};

static void trial_start(struct trial *trial, struct sample_shape shape)
{
    struct error err;
    bool fragile;
    trial->patch = (struct patch){0};
    sample_make(&trial->before, shape);
    sample_make(&trial->after, shape);
    assert_true(
        object_edit_make_patch(&trial->before.source, &edit, &trial->patch, &fragile, &err));
    assert_true(object_edit_verify(&trial->before.source, &edit, &trial->patch, &err));
    sample_apply(&trial->after, &trial->patch);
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
    bool passes = object_edit_verify(&trial->before.source, &edit, &spoiled, &err);
    patch_release(&spoiled);
    return passes;
}

static void assert_guarded(struct trial *trial, const char *what, uint64_t offset, uint64_t size)
{
    for (uint64_t i = 0; i < size; i++)
        if (passes_spoiled(trial, offset + i))
            fail_msg("byte %u of %s can change unnoticed", (unsigned)i, what);
}

static void every_byte_of_every_section_is_guarded(void **state)
{
    (void)state;
    static const char *const names[] = {
        ".interp",        ".note.gnu.build-id", ".gnu.hash", ".dynsym", ".dynstr", ".gnu.version",
        ".gnu.version_d", ".gnu.version_r",     ".text",     ".data",   ".symtab", ".shstrtab"};
    struct sample_shape shape = {.program = true, .stack = STACK_UNSTATED, .bss_size = 8};
    EACH_ENCODING(shape)
    {
        struct trial trial;
        trial_start(&trial, shape);
        for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
            uint64_t offset;
            uint64_t size;
            assert_true(object_find_section(&trial.after.source, names[i], &offset, &size));
            assert_guarded(&trial, names[i], offset, size);
        }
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
    struct object_edit other = {set_path, tag, path, clear_execstack};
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
        cmocka_unit_test(the_headers_and_dynamic_entries_are_guarded),
        cmocka_unit_test(code_is_guarded_without_section_headers),
        cmocka_unit_test(a_patch_for_another_edit_is_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
