/* What the tests of patcher/base/ share: cmocka, a folder to work in, and seeded numbers. */
#ifndef WHEELFIX_TESTS_BASE_KIT_H
#define WHEELFIX_TESTS_BASE_KIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "patcher/base/arena.h"

/* A test that runs inside a new, empty folder, with a `struct arena *` as its state. */
#define SANDBOX_TEST(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

int sandbox_enter(void **state);
int sandbox_leave(void **state);

/* Creates the file and the folders above it. */
void sandbox_write(const char *path, const char *text);

const char *sandbox_read(struct arena *arena, const char *path);

/* The names in `folder`, sorted and joined by spaces. */
const char *sandbox_names(struct arena *arena, const char *folder);

/* Runs `body` in a child process with fatal signals at their defaults. Returns the wait status. */
int sandbox_fork(void (*body)(void));

/* The next number of the sequence, below `bound`. The same on every machine. */
size_t seeded_below(uint64_t *seed, size_t bound);

void seeded_fill(uint64_t *seed, uint8_t *bytes, size_t length);

#endif
