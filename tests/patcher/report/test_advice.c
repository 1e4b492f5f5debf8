#include "patcher/advice/advice.h"

#include <unistd.h>

#include "patcher/advice/places.h"
#include "tests/support/world_kit.h"

static void only_what_needs_quotes_gets_them(void **state)
{
    static const char *const cases[][2] = {
        {"dist/a-1.0+cpu_x.whl", "dist/a-1.0+cpu_x.whl"},
        {"nvidia-cudnn-cu12==9.*", "'nvidia-cudnn-cu12==9.*'"},
        {"", "''"},
        {"~", "'~'"},
        {"it's", "'it'\\''s'"},
        {"tab\tb'\\", "$'tab\\x09b\\'\\\\'"},
    };
    EACH_CASE (c, cases)
        assert_text(shell_quote(*state, (*c)[0]), (*c)[1]);
}

static void run_script(void)
{
    execl("/bin/bash", "bash", "script", (char *)NULL);
}

static void a_shell_reads_back_any_quoted_word(void **state)
{
    static const char alphabet[] = "ab '\"\\$`*?[]{}()<>|&;#~!=\n\t\xff";
    struct strings quoted = {0};
    struct strings words = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char *word = arena_alloc(*state, 8, 1);
        for (size_t n = seeded_below(&seed, 8); n--;)
            word[n] = alphabet[seeded_below(&seed, sizeof alphabet - 1)];
        LIST_PUSH(*state, &words, word);
        LIST_PUSH(*state, &quoted, shell_quote(*state, word));
    }
    sandbox_write("script",
                  arena_printf(*state, "printf %%s/ %s >out", strings_join(*state, &quoted, " ")));
    assert_int_equal(sandbox_fork(run_script), 0);
    assert_text(sandbox_read(*state, "out"),
                arena_printf(*state, "%s/", strings_join(*state, &words, "/")));
}

static void places_and_commands_are_in_the_users_terms(void **state)
{
    static const struct paper_file files[] = {{.name = "pkg/lib/liba.so"},
                                              {.name = "libb.so"},
                                              {.name = "lib/libc.so", .scheme = SCHEME_DATA},
                                              {0}};
    struct wheel wheel = paper_wheel(*state, "pkg-1-py3-none-linux_x86_64.whl", "");

    const struct world *world = paper_world(*state, wheel, files)->model.world;
    assert_text(places_describe(world, &world->files, *state), "liba.so in pkg/lib (pkg); "
                                                               "libb.so in site-packages (pkg); "
                                                               "libc.so in PREFIX/lib (pkg)");
    struct finding finding = {
        .world = world,
        .fix = {.kind = FIX_DROP_ENTRY, .file = world->files.items[0], .entry = "/a*"}};
    struct findings findings = {0};
    findings_add(&findings, &finding, *state);
    struct strings arguments = strings_split(*state, "my wheels/pkg.whl", ':');
    struct wording wording = {0};
    advice_give(&(struct adviser){.findings = &findings, .arguments = &arguments, .arena = *state},
                &finding, &wording);
    assert_text(commands_line(wording.fix, &wording.commands, *state),
                "wheelfix --drop-path '/a\\*' 'my wheels/pkg.whl'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(only_what_needs_quotes_gets_them),
        SANDBOX_TEST(a_shell_reads_back_any_quoted_word),
        SANDBOX_TEST(places_and_commands_are_in_the_users_terms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
