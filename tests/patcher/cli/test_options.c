#include "patcher/cli/options.h"

#include "tests/support/world_kit.h"

/* The usage error, or NULL. */
static const char *parse(struct arena *arena, struct options *options, const char *line)
{
    struct strings words = words_of(arena, arena_printf(arena, "wheelfix %s", line));
    int count = (int)words.count;
    LIST_PUSH(arena, &words, NULL);
    struct error err;
    bool ok = options_parse(options, count, (char **)words.items, arena, &err);
    return ok ? NULL : arena_string(arena, err.message);
}

static void only_the_first_word_can_be_the_command(void **state)
{
    static const struct {
        const char *line;
        enum command command;
        const char *targets;
    } cases[] = {
        {"a b", COMMAND_REPAIR, "a b"},
        {"--json check a -q b", COMMAND_CHECK, "a b"},
        {"undo check", COMMAND_UNDO, "check"},
        {"a check", COMMAND_REPAIR, "a check"},
        {"-w check a", COMMAND_REPAIR, "a"},
        {"-- check --odd", COMMAND_REPAIR, "check --odd"},
        {"check --python python3", COMMAND_CHECK, ""},
        {"check --force --help -w x", COMMAND_CHECK, ""},
    };
    EACH_CASE (c, cases) {
        struct options options;
        assert_text(parse(*state, &options, c->line), NULL);
        assert_int_equal(options.request.command, c->command);
        assert_text(strings_join(*state, &options.request.targets, " "), c->targets);
    }
}

static void values_reach_their_fields(void **state)
{
    struct options options;
    assert_text(parse(*state, &options,
                      "-nvj3 --wheel-dir=out --with it's --python-version 3.13t --exclude libx* "
                      "--ignore shadowed:a/* --alias a.so=b.so --add-path *.so=x/lib --drop-path= "
                      "--path-tag runpath --color never --build-tag 1a --force a.whl"),
                NULL);
    const struct settings *settings = &options.request.settings;
    assert_true(options.request.dry_run && settings->force && !options.request.strict
                && !options.json);
    assert_int_equal(options.verbosity, VERBOSITY_FULL);
    assert_int_equal(options.jobs, 3);
    assert_int_equal(options.colour, COLOUR_NEVER);
    assert_int_equal(settings->path_tag, PATH_TAG_RUNPATH);
    assert_int_equal(settings->ignored.items[0].code, CODE_SHADOWED);
    const char *const cases[][2] = {
        {options.request.wheel_dir, "out"},
        {options.request.build_tag, "1a"},
        {settings->python_folders.items[0], "python3.13t"},
        {settings->excluded.items[0], "libx*"},
        {settings->ignored.items[0].files, "a/*"},
        {settings->aliases.items[0].left, "a.so"},
        {settings->added_paths.items[0].right, "x/lib"},
        {settings->dropped_paths.items[0], ""},
        {strings_join(*state, &options.retyped, " "),
         "-w out --with it's --python-version 3.13t --exclude libx* --ignore shadowed:a/* --alias "
         "a.so=b.so --add-path *.so=x/lib --drop-path  --path-tag runpath --build-tag 1a a.whl"},
    };
    EACH_CASE (c, cases)
        assert_text((*c)[0], (*c)[1]);
}

static void bad_usage_names_the_option_and_what_it_takes(void **state)
{
    static const char *const cases[][2] = {
        {"repair", "name a wheel"},
        {"--timeout 5 a", "--timeout needs --import"},
        {"-x a", "unknown option -x"},
        {"--dry a", "unknown option --dry; did you mean --dry-run?"},
        {"a --zebra=1", "unknown option --zebra"},
        {"a -w", "--wheel-dir takes DIR"},
        {"--json=yes a", "--json takes no value"},
        {"--tree a", "--tree is for `wheelfix check`, not for `repair`"},
        {"check -w out a", "--wheel-dir is for `wheelfix repair`, not for `check`"},
        {"undo --with b a", "--with is for `wheelfix repair` and `check`, not for `undo`"},
        {"--wheel-dir= a", "expected a folder"},
        {"-j0 a", "--jobs 0: expected a number"},
        {"-j4294967297 a", "expected a number"},
        {"-j2x a", "expected a number"},
        {"--python-version 3.11.2 a", "such as 3.11"},
        {"--ignore shadowd a", "did you mean shadowed?"},
        {"--alias a.so a", "expected NAME=TARGET"},
        {"--alias ../a.so=b.so a", "NAME must be a file name"},
        {"--alias a.so=x/a.so a", "not that of TARGET"},
        {"--add-path *=/opt a", "named from site-packages"},
        {"--add-path *=a:b a", "cannot hold ':'"},
        {"--path-tag both a", "expected auto, rpath or runpath"},
        {"--build-tag a1 a", "expected a digit"},
    };
    EACH_CASE (c, cases) {
        struct options options;
        const char *message = or_null(parse(*state, &options, (*c)[0]));
        if (!strstr(message, (*c)[1]))
            fail_msg("wheelfix %s: %s", (*c)[0], message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(only_the_first_word_can_be_the_command),
        SANDBOX_TEST(values_reach_their_fields),
        SANDBOX_TEST(bad_usage_names_the_option_and_what_it_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
