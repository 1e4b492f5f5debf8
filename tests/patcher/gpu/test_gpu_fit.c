#include "patcher/gpu/driver.h"
#include "patcher/gpu/fit.h"
#include "tests/support/gpu_kit.h"
#include "tests/support/world_kit.h"

static struct gpu_card card_of(struct arena *arena, const char *name)
{
    struct gpu_card card;
    assert_true(gpu_card_parse(&card, name, arena));
    return card;
}

static void cards_and_drivers_are_read_as_people_write_them(void **state)
{
    static const char *const cards[][2] = {
        {"sm_86", "sm_86"},     {"8.6", "sm_86"},
        {"12.0", "sm_120"},     {"SM_90a", "sm_90"},
        {"9.0a", "sm_90"},      {"gfx90a", "gfx90a"},
        {"GFX1100", "gfx1100"}, {"gfx942:sramecc+:xnack-", "gfx942:sramecc+:xnack-"}};
    EACH_CASE (c, cards)
        assert_text(card_of(*state, (*c)[0]).architecture, (*c)[1]);
    struct strings others =
        words_of(*state, "86 8 8. 8.66 .6 sm_ sm_8 sm_086 sm_1000 sm_86b 8.6+PTX gfx gfx9 gfx90a: "
                         "gfx90a:xnack gfx11-generic H100 sm_99999999999999999999");
    LIST_EACH (other, &others)
        assert_false(gpu_card_parse(&(struct gpu_card){0}, *other, *state));

    assert_int_equal(driver_branch_of("535"), 535);
    assert_int_equal(driver_branch_of("535.104.05"), 535);
    others = words_of(*state, "12.4 53 535. 535.x r535 0535 53500");
    LIST_EACH (other, &others)
        assert_int_equal(driver_branch_of(*other), 0);
}

/* Containers have a `|` between them. The PTX is that of CUDA 12.4, whose driver is 550. */
static void what_runs_on_nvidia_cards(void **state)
{
    static const struct {
        const char *containers, *card;
        unsigned branch;
        enum gpu_fit fit;
    } cases[] = {
        {"sm_80", "8.9", 0, FIT_RUNS},
        {"sm_86", "8.0", 0, FIT_NONE},
        {"sm_80", "9.0", 0, FIT_NONE},
        {"sm_90a", "9.0", 0, FIT_RUNS},
        {"sm_120a compute_120a", "12.1", 0, FIT_NONE},
        {"sm_100f", "10.3", 0, FIT_RUNS},
        {"compute_100f", "10.3", 0, FIT_RUNS},
        {"compute_103f", "10.0", 0, FIT_NONE},
        {"compute_100f", "12.0", 0, FIT_NONE},
        {"compute_90", "8.9", 0, FIT_NONE},
        {"compute_80", "15.0", 0, FIT_RUNS},
        {"sm_150", "15.2", 700, FIT_RUNS},
        {"sm_80", "gfx942", 0, FIT_NONE},
        /* Jetson */
        {"sm_80", "8.7", 540, FIT_NONE},
        {"sm_80", "8.7", 595, FIT_RUNS},
        {"sm_87", "8.9", 0, FIT_NONE},
        {"compute_80", "8.7", 540, FIT_RUNS},
        {"sm_101", "11.0", 0, FIT_RUNS},
        {"sm_100", "10.1", 0, FIT_NONE},
        {"sm_101", "10.3", 0, FIT_NONE},
        /* PTX and the driver */
        {"compute_80", "8.0", 545, FIT_NEEDS_DRIVER},
        {"compute_80", "8.0", 546, FIT_NEEDS_DRIVER},
        {"compute_80", "8.0", 550, FIT_RUNS},
        {"compute_80", "8.0", 390, FIT_NEEDS_DRIVER},
        {"sm_80 compute_80", "8.6", 525, FIT_RUNS},
        {"sm_80 compute_80", "9.0", 525, FIT_NEEDS_DRIVER},
        /* Several containers */
        {"sm_80|sm_80 compute_80", "9.0", 0, FIT_RUNS},
        {"sm_80 sm_90|sm_80 sm_90|sm_90a", "8.0", 0, FIT_RUNS},
        {"sm_80|sm_80|sm_90a", "9.0", 0, FIT_NONE},
        {"sm_80|sm_1", "9.0", 0, FIT_UNKNOWN},
        {"sm_90 sm_1", "9.0", 0, FIT_RUNS},
    };
    const struct gpu_table *table = gpu_table_load(*state);
    EACH_CASE (c, cases) {
        struct buffer content = {0};
        struct strings containers = strings_split(*state, c->containers, '|');
        LIST_EACH (container, &containers)
            append_fat_binary(&content, *container, 8);
        struct source source;
        source_open_slice(&source, file_with_section(*state, ".nv_fatbin", buffer_slice(&content)));
        buffer_release(&content);
        struct gpu_card card = card_of(*state, c->card);
        if (gpu_code_fit(table, gpu_code_read(&source, *state), &card, c->branch) != c->fit)
            fail_msg("%s on %s with driver %u", c->containers, c->card, c->branch);
    }
}

static void what_runs_on_amd_cards(void **state)
{
    static const struct {
        struct gpu_target target;
        const char *card;
        enum gpu_fit fit;
    } cases[] = {
        {{.name = "gfx1030"}, "gfx1030", FIT_RUNS},
        {{.name = "gfx1030"}, "gfx1031", FIT_NONE},
        {{.name = "gfx90a:xnack-"}, "gfx90a", FIT_RUNS},
        {{.name = "gfx90a"}, "gfx90a:xnack+", FIT_RUNS},
        {{.name = "gfx90a:xnack-"}, "gfx90a:sramecc+:xnack-", FIT_RUNS},
        {{.name = "gfx90a:xnack-"}, "gfx90a:sramecc-:xnack+", FIT_NONE},
        {{.name = "gfx10-3-generic"}, "gfx1036", FIT_RUNS},
        {{.name = "gfx10-3-generic"}, "gfx1010", FIT_NONE},
        {{.name = "gfx9-generic:xnack-"}, "gfx906", FIT_RUNS},
        {{.name = "gfx9-generic"}, "gfx90a", FIT_NONE},
        {{.name = "gfx11-generic"}, "gfx1159", FIT_UNKNOWN},
        {{.name = "gfx13-generic"}, "gfx1300", FIT_UNKNOWN},
        {{.name = "gfx13-generic"}, "gfx1100", FIT_NONE},
        {{.name = "amdgcnspirv"}, "gfx1300", FIT_RUNS},
        {{.name = "amdgcnspirv"}, "sm_80", FIT_NONE},
    };
    const struct gpu_table *table = gpu_table_load(*state);
    EACH_CASE (c, cases) {
        struct gpu_target target = c->target;
        target.form = GPU_FORM_AMD;
        struct gpu_card card = card_of(*state, c->card);
        if (gpu_target_fit(table, &target, &card, 0) != c->fit)
            fail_msg("%s on %s", target.name, c->card);
    }
}

static void a_driver_runs_its_major_and_those_before(void **state)
{
    static const struct {
        unsigned branch, major;
        bool runs;
    } cases[] = {{450, 11, true},  {440, 11, false}, {520, 12, false}, {525, 12, true},
                 {576, 13, false}, {580, 13, true},  {580, 11, true},  {595, 14, false},
                 {900, 14, true},  {0, 13, true},    {390, 9, true},   {390, 10, false}};
    const struct gpu_table *table = gpu_table_load(*state);
    EACH_CASE (c, cases)
        assert_int_equal(driver_runs_cuda(table, c->branch, c->major), c->runs);
    assert_int_equal(driver_oldest_for_cuda(table, 12), 525);
    assert_int_equal(driver_oldest_for_cuda(table, 99), 0);
}

static void the_table_is_in_order(void **state)
{
    const struct gpu_table *table = gpu_table_load(*state);
    for (const struct driver_row *row = table->drivers.items + 1;
         row < table->drivers.items + table->drivers.count; row++)
        assert_true(row[-1].branch < row->branch && row[-1].cuda_major <= row->cuda_major
                    && row[-1].ptx <= row->ptx);
    for (const struct card_row *row = table->cards.items + 1;
         row < table->cards.items + table->cards.count; row++)
        assert_true(row[-1].is_jetson == row->is_jetson ? row[-1].capability < row->capability
                                                        : row->is_jetson);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(cards_and_drivers_are_read_as_people_write_them),
        SANDBOX_TEST(what_runs_on_nvidia_cards),
        SANDBOX_TEST(what_runs_on_amd_cards),
        SANDBOX_TEST(a_driver_runs_its_major_and_those_before),
        SANDBOX_TEST(the_table_is_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
