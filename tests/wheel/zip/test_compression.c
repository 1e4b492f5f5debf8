#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "tests/support/base_kit.h"
#include "tests/support/deflate_samples.h"
#include "wheel/zip/chunk.h"
#include "wheel/zip/compression.h"

static void assert_zlib_inflates(struct slice packed, struct slice content)
{
    uint8_t *out = memory_alloc(content.size + 1, 1);
    z_stream stream = {.next_in = (uint8_t *)packed.data,
                       .avail_in = (uInt)packed.size,
                       .next_out = out,
                       .avail_out = (uInt)content.size + 1};
    assert_int_equal(inflateInit2(&stream, -MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    assert_true(stream.avail_in == 0 && stream.avail_out == 1);
    assert_int_equal(memcmp(out, content.data, content.size), 0);
    inflateEnd(&stream);
    free(out);
}

/* Enough chunks that they end at every bit of a byte, and in every kind of block. */
static void chunks_of_any_content_join_into_one_stream(void **state)
{
    (void)state;
    enum { CHUNKS = 200, LARGEST = 700000 };
    uint64_t seed = 1;
    struct chunk_compressor *compressor = chunk_compressor_open(LARGEST, USUAL_COMPRESSION_LEVEL);
    struct buffer content = {0};
    struct buffer joined = {0};
    for (unsigned i = 0; i < CHUNKS; i++) {
        size_t start = content.size;
        size_t size = i < 3 ? LARGEST : 1 + seeded_below(&seed, i % 2 ? 100 : 20000);
        if (i % 3 == 0)
            sample_content(&seed, size, &content);
        else if (i % 3 == 1)
            seeded_fill(&seed, buffer_extend(&content, size), size);
        else
            buffer_extend(&content, size);
        struct slice packed;
        struct error err;
        assert_true(chunk_compress(compressor, (struct slice){content.data + start, size},
                                   i == CHUNKS - 1, &packed, &err));
        buffer_append(&joined, packed.data, packed.size);
    }
    assert_zlib_inflates(buffer_slice(&joined), buffer_slice(&content));
    buffer_release(&joined);
    buffer_release(&content);
    chunk_compressor_close(compressor);
}

struct run {
    struct compression *compression;
    const struct compressed_file *file;
};

static bool await_or_help(void *context, size_t thread, struct error *err)
{
    struct run *run = context;
    if (thread == 0)
        return compression_await(run->compression, run->file, err);
    compression_help(run->compression);
    return true;
}

/* Mostly zeros, which are quick to compress. */
static void write_sample(const char *path, size_t size, struct buffer *content)
{
    uint64_t seed = 2;
    while (content->size < size) {
        sample_content(&seed, 30000, content);
        buffer_extend(content, 500000);
    }
    buffer_truncate(content, size);
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(content->data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static void a_patched_file_gives_the_same_bytes_on_any_number_of_threads(void **state)
{
    struct buffer content = {0};
    struct patch patch = {0};
    write_sample("file", 2 * COMPRESSION_CHUNK_SIZE - 2, &content);
    patch_overwrite(&patch, COMPRESSION_CHUNK_SIZE - 3, "across", 6);
    buffer_append_string(&patch.tail, "end");
    memcpy(content.data + COMPRESSION_CHUNK_SIZE - 3, "across", 6);
    buffer_append_string(&content, "end");
    struct digest digest = digest_of(buffer_slice(&content));

    struct slice first = {0};
    for (unsigned jobs = 1; jobs <= 4; jobs += 3) {
        struct error err;
        struct workers workers = {.jobs = jobs};
        struct spool *spool = spool_open("out", (size_t)(jobs - 1) << 20);
        struct run run = {.compression = compression_open(spool, &workers)};
        run.file = compression_add(run.compression, "file", &patch, &err);
        assert_true(workers_run(&workers, jobs, await_or_help, &run, &err));
        assert_int_equal(run.file->crc, crc32(0, content.data, (uInt)content.size));
        assert_true(digest_equal(&run.file->digest, &digest));

        size_t size = (size_t)run.file->stream.packed_size;
        uint8_t *packed = arena_alloc(*state, size, 1);
        assert_true(stream_read_packed(&run.file->stream, 0, packed, size, &err));
        if (jobs == 1)
            first = (struct slice){packed, size};
        assert_true(size == first.size && memcmp(packed, first.data, size) == 0);
        compression_close(run.compression);
        spool_close(spool);
    }
    assert_zlib_inflates(first, buffer_slice(&content));
    patch_release(&patch);
    buffer_release(&content);
}

static void a_file_that_changes_is_refused(void **state)
{
    (void)state;
    sandbox_write("file", "");
    struct patch patch = {0};
    patch_overwrite(&patch, 10, "x", 1);
    for (unsigned jobs = 1; jobs <= 4; jobs++) {
        struct error err;
        struct workers workers = {.jobs = jobs};
        struct spool *spool = spool_open("out", 0);
        struct run run = {.compression = compression_open(spool, &workers)};
        assert_int_equal(truncate("file", 3 * COMPRESSION_CHUNK_SIZE), 0);
        run.file = compression_add(run.compression, "file", &patch, &err);
        assert_int_equal(truncate("file", 10), 0);
        assert_null(compression_add(run.compression, "file", &patch, &err));
        assert_string_equal(err.message,
                            "file: the file is shorter than when its edit was planned");
        assert_false(workers_run(&workers, jobs, await_or_help, &run, &err));
        assert_string_equal(err.message, "file: the file changed while it was being read");
        compression_close(run.compression);
        spool_close(spool);
    }
    patch_release(&patch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_of_any_content_join_into_one_stream),
        SANDBOX_TEST(a_patched_file_gives_the_same_bytes_on_any_number_of_threads),
        SANDBOX_TEST(a_file_that_changes_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
