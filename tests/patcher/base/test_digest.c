#include "patcher/base/digest.h"

#include <stdio.h>

#include "tests/support/base_kit.h"

/* The values are those that sha256sum prints. */
#define OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define OF_A_MILLION_AS "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"

static void assert_digest(struct digest digest, const char *expected)
{
    char text[sizeof digest.bytes * 2 + 1];
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        snprintf(text + i * 2, 3, "%02x", digest.bytes[i]);
    assert_string_equal(text, expected);
}

static void whole_inputs_give_the_known_values(void **state)
{
    (void)state;
    assert_digest(digest_of((struct slice){0}), OF_NOTHING);
    assert_digest(digest_of(slice_of_string("abc")), OF_ABC);
}

static void the_size_of_the_pieces_does_not_matter(void **state)
{
    (void)state;
    char letters[300];
    memset(letters, 'a', sizeof letters);
    struct hasher hasher;
    hasher_start(&hasher);
    uint64_t seed = 3;
    for (size_t left = 1000000; left;) {
        size_t step = seeded_below(&seed, MIN_OF(left, sizeof letters) + 1);
        hasher_feed(&hasher, letters, step);
        left -= step;
    }
    assert_digest(hasher_finish(&hasher), OF_A_MILLION_AS);
}

static void a_copy_forks_the_hash(void **state)
{
    (void)state;
    struct hasher first;
    hasher_start(&first);
    hasher_feed(&first, "ab", 2);
    struct hasher second = first;
    hasher_feed(&first, "x", 1);
    hasher_feed(&second, "c", 1);
    assert_digest(hasher_finish(&second), OF_ABC);
}

static void equality_sees_the_last_byte(void **state)
{
    (void)state;
    struct digest first = digest_of(slice_of_string("abc"));
    struct digest second = first;
    assert_true(digest_equal(&first, &second));
    second.bytes[sizeof second.bytes - 1] ^= 1;
    assert_false(digest_equal(&first, &second));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_inputs_give_the_known_values),
        cmocka_unit_test(the_size_of_the_pieces_does_not_matter),
        cmocka_unit_test(a_copy_forks_the_hash),
        cmocka_unit_test(equality_sees_the_last_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
