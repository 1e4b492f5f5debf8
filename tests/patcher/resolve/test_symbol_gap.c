#include "patcher/resolve/symbol_gap.h"

#include <stdio.h>

#include "tests/support/elf_kit.h"
#include "tests/support/world_kit.h"

enum offer { NOTHING, OTHER_VERSION, SAME_VERSION, NO_FILE };

static void respell(struct sample *sample, const char *old, const char *new)
{
    char *place = memmem(sample->bytes.data, sample->bytes.size, old, strlen(old) + 1);
    assert_non_null(place);
    assert_int_equal(strlen(old), strlen(new));
    memcpy(place, new, strlen(new) + 1);
}

/* Every sample imports `export_7`. `offer` says whether this one exports it too. */
static const struct file *library(struct arena *arena, const char *path, enum offer offer)
{
    struct sample sample;
    sample_make(&sample, (struct sample_shape){.exports = 50});
    if (offer == NOTHING)
        respell(&sample, "export_7", "withheld");
    respell(&sample, "imported", "export_7");
    if (offer == SAME_VERSION)
        respell(&sample, "SAMPLE_1", "NEEDED_1");
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(sample.bytes.data, sample.bytes.size, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    sample_release(&sample);
    if (offer == NO_FILE)
        assert_int_equal(remove(path), 0);

    struct file *made = file_invent(FILE_HOST, path, &(struct architecture){0}, arena);
    made->disk_path = path;
    made->status.st_ino = (uintptr_t)made;
    return made;
}

static void a_gap_is_what_only_the_other_copy_exports(void **state)
{
    static const struct {
        enum offer winner, other, bystander;
        bool musl;
        const char *gap;
    } cases[] = {
        {NOTHING, SAME_VERSION, NOTHING, false, "export_7"},
        {SAME_VERSION, SAME_VERSION, NOTHING, false, NULL},
        {NOTHING, NOTHING, NOTHING, false, NULL},
        {NOTHING, SAME_VERSION, SAME_VERSION, false, NULL},
        {NOTHING, SAME_VERSION, NO_FILE, false, "export_7"},
        {OTHER_VERSION, SAME_VERSION, NOTHING, false, "export_7"},
        {OTHER_VERSION, SAME_VERSION, NOTHING, true, NULL},
        {NOTHING, OTHER_VERSION, NOTHING, false, NULL},
        {NOTHING, OTHER_VERSION, NOTHING, true, "export_7"},
        {NO_FILE, SAME_VERSION, NOTHING, false, NULL},
        {NOTHING, NO_FILE, NOTHING, false, NULL},
    };
    EACH_CASE (test, cases) {
        struct model model = {.arena = *state, .symbols.arena = *state};
        struct load load = {.process = &(struct process){.musl = test->musl}};
        struct loaded bystander = {.file = library(*state, "bystander", test->bystander)};
        LIST_PUSH(*state, &load.loaded, &bystander);
        assert_text(symbol_gap_find(&model, &load, library(*state, "requester", NOTHING),
                                    library(*state, "winner", test->winner),
                                    library(*state, "other", test->other)),
                    test->gap);
        model_release(&model);
    }
}

static void a_file_is_read_once_however_many_pairs_it_is_in(void **state)
{
    struct model model = {.arena = *state, .symbols.arena = *state};
    const struct load load = {.process = &(struct process){0}};
    const struct file *requester = library(*state, "requester", NOTHING);
    const struct file *old = library(*state, "old", NOTHING);
    const struct file *new = library(*state, "new", SAME_VERSION);
    assert_null(symbol_gap_find(&model, &load, requester, new, old));

    assert_int_equal(remove("requester") | remove("old") | remove("new"), 0);

    assert_text(symbol_gap_find(&model, &load, requester, old, new), "export_7");
    model_release(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_gap_is_what_only_the_other_copy_exports),
        SANDBOX_TEST(a_file_is_read_once_however_many_pairs_it_is_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
