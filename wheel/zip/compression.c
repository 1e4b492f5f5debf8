/* The chunks of all files form one queue. A hash must see its bytes in order, so the threads on one
 * file take turns to read and hash their chunks. That is quick, and they then compress side by
 * side. A file is open only from its first chunk's turn to its last one's. */
#include "wheel/zip/compression.h"

#include <stdlib.h>

#include "patcher/base/list.h"
#include "wheel/zip/chunk.h"
#include "wheel/zip/decoder.h"

struct file {
    struct compressed_file result; /* first, so that a pointer to it is one to the file */
    const struct patch *patch;
    size_t first_chunk, end_chunk;
    /* For the thread whose turn it is. */
    struct input input;
    bool is_open;
    struct hasher hasher;
    /* Under the lock. */
    size_t turn, unfinished;
};

struct chunk {
    struct file *file;
    struct stream packed;
};

/* What one thread works with. */
struct worker {
    struct chunk_compressor *compressor;
    uint8_t *content;
};

struct compression {
    struct spool *spool;
    const struct workers *workers;
    int level;
    struct arena arena;
    struct {
        LIST_OF(struct file *);
    } files;
    struct {
        LIST_OF(struct chunk);
    } chunks;
    struct worker awaiting; /* of the thread that calls compression_await */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t started, running;
    size_t failed_at; /* SIZE_MAX while nothing has failed; only the chunks before it go on */
    struct error err;
};

struct compression *compression_open(struct spool *spool, const struct workers *workers)
{
    struct compression *compression = memory_alloc(1, sizeof *compression);
    *compression =
        (struct compression){spool, workers, USUAL_COMPRESSION_LEVEL, .failed_at = SIZE_MAX};
    pthread_mutex_init(&compression->lock, NULL);
    pthread_cond_init(&compression->changed, NULL);
    return compression;
}

void compression_set_level(struct compression *compression, int level)
{
    compression->level = level;
}

static bool patch_fits(const struct patch *patch, uint64_t size)
{
    const struct overwrite *last = patch->count ? &patch->overwrites[patch->count - 1] : NULL;
    return !last || range_fits(last->offset, last->bytes.size, size);
}

const struct compressed_file *compression_add(struct compression *compression, const char *path,
                                              const struct patch *patch, struct error *err)
{
    static const struct patch no_patch;
    struct file *file = ARENA_NEW(&compression->arena, struct file);
    LIST_PUSH(&compression->arena, &compression->files, file);
    file->patch = patch ? patch : &no_patch;
    if (!input_open(&file->input, path, err))
        return NULL;
    input_end(&file->input);
    uint64_t size = (uint64_t)file->input.status.st_size;
    if (!patch_fits(file->patch, size)) {
        error_format(err, "%s: the file is shorter than when its edit was planned", path);
        return NULL;
    }
    size += file->patch->tail.size;
    file->result = (struct compressed_file){.stream = {.deflated = true, .size = size},
                                            .digest = digest_of(slice_of_string(""))};
    file->first_chunk = file->turn = compression->chunks.count;
    for (uint64_t at = 0; at < size; at += COMPRESSION_CHUNK_SIZE)
        LIST_PUSH(&compression->arena, &compression->chunks, (struct chunk){.file = file});
    file->end_chunk = compression->chunks.count;
    file->unfinished = file->end_chunk - file->first_chunk;
    hasher_start(&file->hasher);
    return &file->result;
}

static bool read_original(void *input, uint64_t offset, void *out, size_t length, struct error *err)
{
    return input_read(input, offset, out, length, err);
}

static bool read_and_hash(struct file *file, uint64_t offset, uint8_t *content, size_t length,
                          struct error *err)
{
    if (!file->is_open && !input_begin(&file->input, err))
        return false;
    file->is_open = true;
    struct source original = {(uint64_t)file->input.status.st_size, read_original,
                              .state = &file->input};
    struct source patched;
    patch_open_source(&patched, &original, file->patch);
    bool ok = source_read(&patched, offset, content, length, err);
    source_close(&patched);
    if (!ok)
        return error_prefix(err, "%s", file->input.path);
    file->result.crc = decoder_fastest()->crc(file->result.crc, content, length);
    hasher_feed(&file->hasher, content, length);
    if (offset + length < file->result.stream.size)
        return true;
    file->result.digest = hasher_finish(&file->hasher);
    ok = input_check_unchanged(&file->input, err);
    input_end(&file->input);
    return ok;
}

static void pass_turn(struct compression *compression, struct file *file)
{
    pthread_mutex_lock(&compression->lock);
    file->turn++;
    pthread_cond_broadcast(&compression->changed);
    pthread_mutex_unlock(&compression->lock);
}

/* Called in the chunk's turn, without the lock. */
static bool compress_chunk(struct compression *compression, struct worker *worker, size_t index,
                           struct error *err)
{
    struct chunk *chunk = &compression->chunks.items[index];
    struct file *file = chunk->file;
    uint64_t offset = (uint64_t)(index - file->first_chunk) * COMPRESSION_CHUNK_SIZE;
    size_t length = (size_t)MIN_OF(file->result.stream.size - offset, COMPRESSION_CHUNK_SIZE);
    if (!worker->compressor)
        *worker = (struct worker){chunk_compressor_open(COMPRESSION_CHUNK_SIZE, compression->level),
                                  memory_resize(NULL, COMPRESSION_CHUNK_SIZE, 1)};
    if (!read_and_hash(file, offset, worker->content, length, err))
        return false;
    pass_turn(compression, file);

    struct slice packed;
    if (!chunk_compress(worker->compressor, (struct slice){worker->content, length},
                        index + 1 == file->end_chunk, &packed, err))
        return error_prefix(err, "%s", file->input.path);
    workers_advance(compression->workers, length);
    return spool_append(compression->spool, packed, &chunk->packed, err);
}

/* Called with the lock. False if there was no chunk to start. */
static bool take_chunk(struct compression *compression, struct worker *worker)
{
    if (compression->started >= MIN_OF(compression->chunks.count, compression->failed_at))
        return false;
    size_t index = compression->started++;
    struct file *file = compression->chunks.items[index].file;
    compression->running++;
    while (file->turn != index && index < compression->failed_at)
        pthread_cond_wait(&compression->changed, &compression->lock);
    if (index < compression->failed_at) {
        pthread_mutex_unlock(&compression->lock);
        struct error err;
        bool ok = compress_chunk(compression, worker, index, &err);
        pthread_mutex_lock(&compression->lock);
        file->unfinished -= ok;
        if (!ok && index < compression->failed_at) {
            compression->failed_at = index;
            compression->err = err;
        }
    }
    compression->running--;
    pthread_cond_broadcast(&compression->changed);
    return true;
}

static void worker_release(struct worker *worker)
{
    chunk_compressor_close(worker->compressor);
    free(worker->content);
    *worker = (struct worker){0};
}

void compression_help(struct compression *compression)
{
    struct worker worker = {0};
    pthread_mutex_lock(&compression->lock);
    while (take_chunk(compression, &worker)) {
    }
    pthread_mutex_unlock(&compression->lock);
    worker_release(&worker);
}

bool compression_await(struct compression *compression, const struct compressed_file *file,
                       struct error *err)
{
    struct file *wanted = (struct file *)file;
    pthread_mutex_lock(&compression->lock);
    while (wanted->unfinished) {
        if (take_chunk(compression, &compression->awaiting))
            continue;
        if (!compression->running)
            break;
        pthread_cond_wait(&compression->changed, &compression->lock);
    }
    bool ok = wanted->unfinished == 0;
    if (!ok)
        *err = compression->err;
    pthread_mutex_unlock(&compression->lock);

    for (size_t i = wanted->first_chunk; ok && i < wanted->end_chunk; i++) {
        struct stream *packed = &compression->chunks.items[i].packed;
        stream_append_range(&wanted->result.stream, packed, 0, packed->packed_size);
        stream_release(packed);
    }
    return ok;
}

void compression_cancel(struct compression *compression)
{
    pthread_mutex_lock(&compression->lock);
    compression->failed_at = 0;
    error_format(&compression->err, "cancelled");
    pthread_cond_broadcast(&compression->changed);
    pthread_mutex_unlock(&compression->lock);
}

void compression_close(struct compression *compression)
{
    LIST_EACH (chunk, &compression->chunks)
        stream_release(&chunk->packed);
    LIST_EACH (file, &compression->files) {
        stream_release(&(*file)->result.stream);
        input_release(&(*file)->input);
    }
    worker_release(&compression->awaiting);
    pthread_cond_destroy(&compression->changed);
    pthread_mutex_destroy(&compression->lock);
    arena_release(&compression->arena);
    free(compression);
}
