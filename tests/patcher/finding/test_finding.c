#include "patcher/finding/finding.h"

#include "tests/support/world_kit.h"

#define FINDING(...) (&(struct finding){__VA_ARGS__})

static void add(struct arena *arena, struct findings *findings, struct finding finding,
                const char *files)
{
    struct strings names = words_of(arena, files);
    finding_add_names(&finding, &names, arena);
    findings_add(findings, &finding, arena);
}

static void codes_are_distinct_kebab_case_words(void **state)
{
    struct strings seen = {0};
    for (enum finding_code code = 0; code < CODE_COUNT; code++) {
        const char *word = finding_code_word(code);
        assert_int_equal(strspn(word, "abcdefghijklmnopqrstuvwxyz-"), strlen(word));
        assert_true(strings_add_once(*state, &seen, word));
    }
}

static void files_merge_under_the_most_severe_details(void **state)
{
    struct findings findings = {0};
    struct finding warning = {.library = "liba.so", .reason = "mild", .severity = SEVERITY_WARNING};
    struct finding error = {.library = "liba.so", .reason = "grave", .severity = SEVERITY_ERROR};
    add(*state, &findings, warning, "a b");
    add(*state, &findings, error, "b c");
    add(*state, &findings, warning, "d");
    assert_int_equal(findings.count, 1);
    assert_ptr_equal(findings_find(&findings, &warning), findings.items[0]);
    assert_text(findings.items[0]->reason, "grave");
    assert_int_equal(findings.items[0]->severity, SEVERITY_ERROR);
    assert_text(subjects_of(*state, findings.items[0]), "a b c d");
}

static void what_differs_stays_apart(void **state)
{
    static const struct target other;
    const struct finding *cases[] = {
        FINDING(.library = "liba.so"),
        FINDING(.library = "libb.so"),
        FINDING(.library = "liba.so", .severity = SEVERITY_WARNING),
        FINDING(.library = "liba.so", .kind = FINDING_SHADOWED_SYMBOL),
        FINDING(.library = "liba.so", .target = &other),
        FINDING(.library = "liba.so", .fixed = true),
        FINDING(.reason = "one"),
        FINDING(.reason = "another"),
    };
    struct findings findings = {0};
    EACH_CASE (c, cases) {
        assert_null(findings_find(&findings, *c));
        add(*state, &findings, **c, "file");
    }
    assert_int_equal(findings.count, ARRAY_COUNT(cases));
}

static void sorting_goes_by_severity_then_code_then_arrival(void **state)
{
    const struct finding *cases[] = {
        FINDING(.library = "5", .severity = SEVERITY_NOTE, .kind = FINDING_OFF_PATH_INSTALLED),
        FINDING(.library = "2", .severity = SEVERITY_ERROR, .kind = FINDING_SHADOWED_SYMBOL),
        FINDING(.library = "4", .severity = SEVERITY_WARNING, .kind = FINDING_OFF_PATH_INSTALLED),
        FINDING(.library = "3", .severity = SEVERITY_ERROR, .kind = FINDING_SHADOWED_SYMBOL),
        FINDING(.library = "1", .severity = SEVERITY_ERROR, .kind = FINDING_OFF_PATH_INSTALLED),
    };
    struct findings findings = {0};
    EACH_CASE (c, cases)
        add(*state, &findings, **c, "file");
    findings_sort(&findings, *state);
    assert_int_equal(findings.count, ARRAY_COUNT(cases));
    for (size_t i = 0; i < findings.count; i++)
        assert_text(findings.items[i]->library, arena_printf(*state, "%zu", i + 1));
    assert_ptr_equal(findings_find(&findings, cases[0]), findings.items[4]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(codes_are_distinct_kebab_case_words),
        SANDBOX_TEST(files_merge_under_the_most_severe_details),
        SANDBOX_TEST(what_differs_stays_apart),
        SANDBOX_TEST(sorting_goes_by_severity_then_code_then_arrival),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
