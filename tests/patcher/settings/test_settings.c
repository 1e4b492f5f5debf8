#include "patcher/settings/settings.h"

#include "tests/support/world_kit.h"

static void ignoring_drops_a_code_for_all_files_or_some(void **state)
{
    static const struct {
        struct ignored_code ignored;
        const char *files, *kept; /* NULL if the finding goes */
    } cases[] = {
        {{.code = CODE_SHADOWED, .files = NULL}, "a/x.so b/y.so", "a/x.so b/y.so"},
        {{.code = CODE_OFF_PATH, .files = NULL}, "a/x.so b/y.so", NULL},
        {{.code = CODE_OFF_PATH, .files = NULL}, "", NULL},
        {{.code = CODE_OFF_PATH, .files = "a/*"}, "a/deep/x.so b/y.so", "b/y.so"},
        {{.code = CODE_OFF_PATH, .files = "y.so"}, "a/x.so b/y.so", "a/x.so"},
        {{.code = CODE_OFF_PATH, .files = "*.so"}, "a/x.so b/y.so", NULL},
        {{.code = CODE_OFF_PATH, .files = "*"}, "", ""},
    };
    EACH_CASE (c, cases) {
        struct settings settings = {0};
        LIST_PUSH(*state, &settings.ignored, c->ignored);
        struct findings findings = {0};
        struct finding finding = {.kind = FINDING_OFF_PATH_INSTALLED};
        struct strings names = words_of(*state, c->files);
        finding_add_names(&finding, &names, *state);
        assert_int_equal(settings_admit(&settings, &findings, finding, *state), c->kept != NULL);
        assert_text(findings.count ? subjects_of(*state, findings.items[0]) : NULL, c->kept);
    }
}

static void only_wheels_and_site_folders_outside_usr_need_no_force(void **state)
{
    (void)state;
    static const struct {
        const char *root;
        enum target_type type;
        bool needs_force;
    } cases[] = {
        {NULL, TARGET_WHEEL, false},
        {"/srv/venv/lib/python3.11/site-packages", TARGET_SITE, false},
        {"/usr/local/lib/python3.11/dist-packages", TARGET_SITE, false},
        {"/usr2/site-packages", TARGET_SITE, false},
        {"/usr/lib/python3/dist-packages", TARGET_SITE, true},
        {"/usr/locale/site-packages", TARGET_SITE, true},
        {"/srv/app", TARGET_FOLDER, true},
        {"/srv/app", TARGET_FILE, true},
    };
    EACH_CASE (c, cases)
        assert_int_equal(target_needs_force(&(struct target){.type = c->type, .root = c->root}),
                         c->needs_force);
}

static void a_wheel_may_change_in_site_packages_and_its_scripts(void **state)
{
    static const struct paper_file files[] = {{.name = "pkg/liba.so"},
                                              {.name = "tool", .scheme = SCHEME_SCRIPTS},
                                              {.name = "share/libb.so", .scheme = SCHEME_DATA},
                                              {0}};
    struct wheel wheel = paper_wheel(*state, "pkg-1-py3-none-linux_x86_64.whl", "");
    struct model *model = &paper_world(*state, wheel, files)->model;
    const struct file **placed = model->world->files.items;
    assert_true(model_may_change(model, placed[0]));
    assert_true(model_may_change(model, placed[1]));
    assert_false(model_may_change(model, placed[2]));
    id_map_put(*state, &model->refusals, ID(placed[0]), "the editor refused it");
    assert_false(model_may_change(model, placed[0]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(ignoring_drops_a_code_for_all_files_or_some),
        SANDBOX_TEST(only_wheels_and_site_folders_outside_usr_need_no_force),
        SANDBOX_TEST(a_wheel_may_change_in_site_packages_and_its_scripts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
