/* Random edits, one after another, of random files. Besides object_edit_verify, each result is read
 * by libelf's own file interface, which shares no parsing with elfedit. */
#include <stdio.h>

#include "elfedit/symbols.h"
#include "patcher/base/text.h"
#include "tests/support/elf_kit.h"

enum { FILES = 1500, EDITS = 6 };

struct expectation {
    const char *rpath, *runpath;
    enum stack_request stack;
    const char *soname, *needed; /* the second is NULL once it has been removed */
};

static bool one_in(uint64_t *seed, size_t count)
{
    return seeded_below(seed, count) == 0;
}

static const char *random_path(uint64_t *seed, struct arena *arena, size_t shortest)
{
    size_t length = shortest + seeded_below(seed, one_in(seed, 3) ? 400 : 24);
    char *path = arena_alloc(arena, length + 1, 1);
    for (size_t i = 0; i < length; i++)
        path[i] = "ABCDEFGH/:"[seeded_below(seed, 10)];
    return path;
}

static struct sample_shape random_shape(uint64_t *seed, struct arena *arena)
{
    struct sample_shape shape = {0};
    bool *const flags[] = {&shape.narrow,    &shape.big_endian, &shape.program,
                           &shape.sysv_hash, &shape.spare_note, &shape.dlopen_note};
    for (size_t i = 0; i < ARRAY_COUNT(flags); i++)
        *flags[i] = one_in(seed, 2);
    shape.headerless = one_in(seed, 4);
    shape.blocked = one_in(seed, 4);
    shape.code_first = one_in(seed, 4);
    shape.stack = (enum stack_request)seeded_below(seed, 3);
    shape.rpath = one_in(seed, 2) ? random_path(seed, arena, 4) : NULL;
    shape.runpath = one_in(seed, 2) ? random_path(seed, arena, 4) : NULL;
    shape.shared_suffix = one_in(seed, 3) ? 1 + seeded_below(seed, 4) : 0;
    shape.shared_prefix = one_in(seed, 6) ? "prefix_" : NULL;
    shape.exports = one_in(seed, 2) ? 1 : 1 + seeded_below(seed, 80);
    shape.spare_slots = seeded_below(seed, 2);
    shape.bss_size = one_in(seed, 3) ? 0 : seeded_below(seed, 200000);
    return shape;
}

static struct object_edit random_edit(uint64_t *seed, struct arena *arena,
                                      struct expectation *expected)
{
    struct object_edit edit = {0};
    edit.set_path = !one_in(seed, 8);
    edit.tag = one_in(seed, 6) ? PATH_TAG_NONE : (enum path_tag)(1 + seeded_below(seed, 2));
    edit.path = one_in(seed, 6) && expected->rpath ? expected->rpath : random_path(seed, arena, 0);
    edit.clear_execstack = one_in(seed, 4);
    if (edit.set_path) {
        expected->rpath = edit.tag == PATH_TAG_RPATH ? edit.path : NULL;
        expected->runpath = edit.tag == PATH_TAG_RUNPATH ? edit.path : NULL;
    }
    if (edit.clear_execstack)
        expected->stack = STACK_NOT_EXECUTABLE;
    if (one_in(seed, 5))
        expected->soname = edit.soname = random_path(seed, arena, 1);
    if (expected->needed && one_in(seed, 3)) {
        struct needed_change *change = ARENA_NEW(arena, struct needed_change);
        change->old_name = expected->needed;
        expected->needed = change->new_name = one_in(seed, 4) ? NULL : random_path(seed, arena, 1);
        edit.needed_changes = change;
        edit.needed_change_count = 1;
    }
    return edit;
}

static void assert_segments(Elf *elf, const struct expectation *expected)
{
    size_t count = 0;
    uint64_t highest = 0;
    enum stack_request stack = STACK_UNSTATED;
    assert_int_equal(elf_getphdrnum(elf, &count), 0);
    for (int i = 0; i < (int)count; i++) {
        GElf_Phdr segment;
        assert_non_null(gelf_getphdr(elf, i, &segment));
        if (segment.p_type == PT_GNU_STACK)
            stack = segment.p_flags & PF_X ? STACK_EXECUTABLE : STACK_NOT_EXECUTABLE;
        if (segment.p_type != PT_LOAD)
            continue;
        assert_true(segment.p_vaddr >= highest);
        assert_int_equal(segment.p_vaddr % segment.p_align, segment.p_offset % segment.p_align);
        highest = align_up(segment.p_vaddr + segment.p_memsz, 4096);
    }
    assert_int_equal(stack, expected->stack);
}

static const char *entry_text(Elf *elf, Elf_Scn *section, size_t strings, int64_t tag)
{
    const char *text = NULL;
    GElf_Dyn entry = {.d_tag = DT_NEEDED};
    for (int i = 0; entry.d_tag != DT_NULL; i++) {
        assert_non_null(gelf_getdyn(elf_getdata(section, NULL), i, &entry));
        if (entry.d_tag == tag)
            text = elf_strptr(elf, strings, entry.d_un.d_val);
    }
    return text;
}

static void assert_entries(Elf *elf, Elf_Scn *section, size_t strings,
                           const struct expectation *expected)
{
    assert_true(text_equal(entry_text(elf, section, strings, DT_RPATH), expected->rpath));
    assert_true(text_equal(entry_text(elf, section, strings, DT_RUNPATH), expected->runpath));
    assert_true(text_equal(entry_text(elf, section, strings, DT_SONAME), expected->soname));
    assert_true(text_equal(entry_text(elf, section, strings, DT_NEEDED), expected->needed));
}

static void assert_version_file(Elf *elf, Elf_Scn *section, const char *expected)
{
    GElf_Verneed need;
    GElf_Shdr header;
    assert_non_null(gelf_getverneed(elf_getdata(section, NULL), 0, &need));
    assert_non_null(gelf_getshdr(section, &header));
    assert_true(text_equal(elf_strptr(elf, header.sh_link, need.vn_file), expected));
}

/* Returns the names of the dynamic symbols, joined. */
static const char *judge(struct sample *sample, const struct expectation *expected,
                         struct arena *arena)
{
    struct strings names = {0};
    Elf *elf = elf_memory((char *)sample->bytes.data, sample->bytes.size);
    assert_non_null(elf);
    assert_segments(elf, expected);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        assert_non_null(gelf_getshdr(section, &header));
        if (header.sh_type == SHT_DYNAMIC)
            assert_entries(elf, section, header.sh_link, expected);
        if (header.sh_type == SHT_GNU_verneed)
            assert_version_file(elf, section, expected->needed);
        for (int i = 0;
             header.sh_type == SHT_DYNSYM && gelf_getsym(elf_getdata(section, NULL), i, &symbol);
             i++)
            LIST_PUSH(arena, &names, elf_strptr(elf, header.sh_link, symbol.st_name));
    }
    const char *joined = strings_join(arena, &names, " ");
    elf_end(elf);
    return joined;
}

static void edit_one_file(uint64_t seed)
{
    struct arena arena = {0};
    struct sample sample;
    struct sample_shape shape = random_shape(&seed, &arena);
    struct expectation expected = {shape.rpath, shape.runpath, shape.stack, "libsample.so.1",
                                   "libneeded.so.2"};
    sample_make(&sample, shape);
    const char *appended = one_in(&seed, 5) ? random_path(&seed, &arena, 1) : "";
    buffer_append_string(&sample.bytes, appended);
    source_open_slice(&sample.source, buffer_slice(&sample.bytes));
    const char *names = judge(&sample, &expected, &arena);
    for (int i = 0; i < EDITS; i++) {
        struct object_edit edit = random_edit(&seed, &arena, &expected);
        sample_edit(&sample, edit);
        assert_string_equal(judge(&sample, &expected, &arena), names);
        assert_true(symbols_export(&sample.source, "export_0"));
        assert_true(sample_contains(&sample, "the code of the sample"));
        assert_string_equal(sample.bytes.data + sample.bytes.size - strlen(appended), appended);

        struct patch again = {0};
        struct error err;
        bool fragile;
        assert_true(object_edit_make_patch(&sample.source, &edit, &again, &fragile, &err));
        assert_int_equal(again.count + again.tail.size, 0);
        /* Padding after the tail stands for a tool that has rewritten the file since. */
        if (!*appended && one_in(&seed, 5))
            sample_apply(&sample, &(struct patch){.tail = {(uint8_t[40]){0}, 40, 40}});
    }
    sample_release(&sample);
    arena_release(&arena);
}

static void any_sequence_of_edits_does_just_what_it_says(void **state)
{
    uint64_t *seed = *state;
    for (*seed = 1; *seed <= FILES; ++*seed)
        edit_one_file(*seed);
}

int main(void)
{
    uint64_t seed = 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(any_sequence_of_edits_does_just_what_it_says, &seed),
    };
    (void)elf_version(EV_CURRENT);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (failures)
        fprintf(stderr, "the failing seed is %u\n", (unsigned)seed);
    return failures;
}
