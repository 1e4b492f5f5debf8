#include "patcher/cli/spelling.h"

#include "tests/support/world_kit.h"

static void the_nearest_word_is_guessed_if_it_is_near(void **state)
{
    static const char *const cases[][2] = {
        {"chekc", "check"},
        {"chck", "check"},
        {"undoo", "undo"},
        {"unda", "undo"},
        {"dry", "dry-run"},
        {"dryrnu", "dry-run"},
        {"python-verison", "python-version"},
        {"pythn", "python"},
        {"unit", NULL},
        {"dist", NULL},
        {"", NULL},
        {"a-word-that-is-longer-than-any-option-could-ever-be", NULL},
    };
    struct strings known = words_of(*state, "check undo dry-run python python-version");
    EACH_CASE (c, cases) {
        struct guess guess = {.typed = (*c)[0]};
        LIST_EACH (word, &known)
            guess_offer(&guess, *word);
        assert_text(guess.best, (*c)[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(the_nearest_word_is_guessed_if_it_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
