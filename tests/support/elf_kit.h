/* Small ELF files made in memory, for the tests of elfedit/. They have every table that the
 * loader reads, and no code that runs.
 *
 * Each is libsample.so.1. It needs libneeded.so.2, imports `imported` (version NEEDED_1) and the
 * weak `optional` from it, and exports export_0, export_1, ... under version SAMPLE_1. */
#ifndef WHEELFIX_TESTS_ELF_KIT_H
#define WHEELFIX_TESTS_ELF_KIT_H

#include "elfedit/edit.h"
#include "elfedit/facts.h"
#include "elfedit/image.h"
#include "tests/support/base_kit.h"

#define SAMPLE_INTERPRETER "/lib/ld-sample.so.1"
#define SAMPLE_DLOPEN_NOTE "[{\"soname\":[\"libplugin.so\"]}]"

/* A zeroed shape is a 64-bit little-endian library with section headers and no search path. */
struct sample_shape {
    bool narrow, big_endian;
    bool program;
    bool headerless;
    bool sysv_hash;
    bool spare_note, dlopen_note; /* there is always a build ID */
    bool blocked;                 /* data follows the notes, so the program headers cannot grow */
    bool code_first;              /* the same, with code */
    enum stack_request stack;
    const char *rpath, *runpath;
    /* An export whose name is stored in the first path, this many bytes from its end. */
    size_t shared_suffix;
    /* An export whose name is this text followed by the first path, which is stored in it. */
    const char *shared_prefix;
    size_t exports, spare_slots;
    uint64_t bss_size;
};

struct sample {
    struct buffer bytes;
    struct source source; /* reads `bytes` */
};

void sample_make(struct sample *sample, struct sample_shape shape);

/* Replaces the bytes by the patched ones. */
void sample_apply(struct sample *sample, const struct patch *patch);

/* Makes the patch, verifies it and applies it, or fails the test. Returns whether it is fragile. */
bool sample_edit(struct sample *sample, struct object_edit edit);

bool sample_contains(const struct sample *sample, const char *text);

/* Overwrites the value of the dynamic entry with this tag. */
void sample_set_entry(struct sample *sample, int64_t tag, uint64_t value);

/* The file offset of a section, which must exist. */
uint64_t sample_section(struct sample *sample, const char *name);

void sample_release(struct sample *sample);

/* Runs the statement that follows for each class and byte order, set in `shape`. */
#define EACH_ENCODING(shape)                                                                       \
    for (unsigned encoding = 0;                                                                    \
         (shape).narrow = encoding & 1, (shape).big_endian = encoding & 2, encoding < 4;           \
         encoding++)

/* Counts the reads of `inner`, and fails each one from number `failing_read` on, unless that is 0.
 */
struct metered_source {
    struct source source, *inner;
    size_t reads, bytes, failing_read;
};

void metered_source_open(struct metered_source *metered, struct source *inner, size_t failing_read);

#endif
