#include "patcher/diagnosis/symbol_gap.h"

#include <stdio.h>

#include "tests/support/elf_kit.h"
#include "tests/support/scene_kit.h"

enum offer { NOTHING, OTHER_VERSION, SAME_VERSION, NO_FILE };

static void respell(struct sample *sample, const char *old, const char *new)
{
    char *place = memmem(sample->bytes.data, sample->bytes.size, old, strlen(old) + 1);
    assert_non_null(place);
    assert_int_equal(strlen(old), strlen(new));
    memcpy(place, new, strlen(new) + 1);
}

/* Every sample imports `imported`. `offer` says whether this one exports it too. */
static struct object *library(struct arena *arena, const char *path, enum offer offer)
{
    struct sample sample;
    sample_make(&sample, (struct sample_shape){.exports = 50});
    if (offer != NOTHING)
        respell(&sample, "export_7", "imported");
    if (offer == SAME_VERSION)
        respell(&sample, "SAMPLE_1", "NEEDED_1");
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(sample.bytes.data, sample.bytes.size, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    sample_release(&sample);
    if (offer == NO_FILE)
        assert_int_equal(remove(path), 0);

    struct object *object = ARENA_NEW(arena, struct object);
    object->binary = ARENA_NEW(arena, struct binary);
    object->binary->path = path;
    return object;
}

static void a_gap_is_what_only_the_other_copy_exports(void **state)
{
    static const struct {
        enum offer winner, other, bystander;
        bool musl;
        const char *gap;
    } cases[] = {
        {NOTHING, SAME_VERSION, NOTHING, false, "imported"},
        {SAME_VERSION, SAME_VERSION, NOTHING, false, NULL},
        {NOTHING, NOTHING, NOTHING, false, NULL},
        {NOTHING, SAME_VERSION, SAME_VERSION, false, NULL},
        {NOTHING, SAME_VERSION, NO_FILE, false, "imported"},
        {OTHER_VERSION, SAME_VERSION, NOTHING, false, "imported"},
        {OTHER_VERSION, SAME_VERSION, NOTHING, true, NULL},
        {NOTHING, OTHER_VERSION, NOTHING, false, NULL},
        {NOTHING, OTHER_VERSION, NOTHING, true, "imported"},
        {NO_FILE, SAME_VERSION, NOTHING, false, NULL},
        {NOTHING, NO_FILE, NOTHING, false, NULL},
    };
    EACH_CASE (test, cases) {
        struct process process = {.musl = test->musl};
        struct loaded bystander = {.object = library(*state, "bystander", test->bystander)};
        LIST_PUSH(*state, &process.loaded, &bystander);
        assert_text(symbol_gap_find(&process, library(*state, "requester", NOTHING),
                                    library(*state, "winner", test->winner),
                                    library(*state, "other", test->other), *state),
                    test->gap);
    }
}

static void a_file_is_read_once_however_many_pairs_it_is_in(void **state)
{
    const struct process process = {0};
    struct object *requester = library(*state, "requester", NOTHING);
    struct object *old = library(*state, "old", NOTHING);
    struct object *new = library(*state, "new", SAME_VERSION);
    assert_null(symbol_gap_find(&process, requester, new, old, *state));

    assert_int_equal(remove("requester") | remove("old") | remove("new"), 0);

    assert_text(symbol_gap_find(&process, requester, old, new, *state), "imported");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_gap_is_what_only_the_other_copy_exports),
        SANDBOX_TEST(a_file_is_read_once_however_many_pairs_it_is_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
