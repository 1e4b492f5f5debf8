/* An assertion for fuzzers, which holds whatever NDEBUG says and names the line that failed. */
#ifndef WHEELFIX_TESTS_FUZZ_REQUIRE_H
#define WHEELFIX_TESTS_FUZZ_REQUIRE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), abort()))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
