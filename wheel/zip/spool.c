#include "wheel/zip/spool.h"

#include <pthread.h>
#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/staged_file.h"

struct spool {
    pthread_mutex_t lock;
    const char *path;
    size_t budget;
    struct arena memory;
    struct staged_file file; /* never committed */
    uint64_t file_size;
};

struct spool *spool_open(const char *path, size_t budget)
{
    struct spool *spool = memory_alloc(1, sizeof *spool);
    *spool = (struct spool){.path = path, .budget = budget};
    pthread_mutex_init(&spool->lock, NULL);
    return spool;
}

static bool keep(struct spool *spool, struct slice bytes, struct extent *kept, struct error *err)
{
    if (bytes.size <= spool->budget) {
        spool->budget -= bytes.size;
        kept->data = memcpy(arena_alloc(&spool->memory, bytes.size, 1), bytes.data, bytes.size);
        return true;
    }
    if (!spool->file.temporary && !staged_file_open(&spool->file, spool->path, err))
        return false;
    kept->fd = spool->file.fd;
    kept->offset = spool->file_size;
    spool->file_size += bytes.size;
    return file_write_at(kept->fd, kept->offset, bytes.data, bytes.size, err)
        || error_prefix(err, "%s", spool->path);
}

bool spool_append(struct spool *spool, struct slice bytes, struct stream *stream, struct error *err)
{
    struct extent kept = {.size = bytes.size};
    pthread_mutex_lock(&spool->lock);
    bool ok = bytes.size == 0 || keep(spool, bytes, &kept, err);
    pthread_mutex_unlock(&spool->lock);
    if (ok)
        stream_append(stream, kept);
    return ok;
}

void spool_close(struct spool *spool)
{
    staged_file_release(&spool->file);
    arena_release(&spool->memory);
    pthread_mutex_destroy(&spool->lock);
    free(spool);
}
