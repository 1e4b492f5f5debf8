/* Linked into every cmocka program, so that WHEELFIX_CASE=NAME runs only that test. The name may
 * hold `*` and `?`. */
#include <stdlib.h>

#include "tests/support/base_kit.h"

__attribute__((constructor)) static void choose_cases(void)
{
    const char *pattern = getenv("WHEELFIX_CASE");
    if (pattern && *pattern)
        cmocka_set_test_filter(pattern);
}
