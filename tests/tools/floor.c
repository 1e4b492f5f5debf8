/* usage: floor WHEEL OUTPUT JOBS
 *
 * The least that any checked rewrite has to do, for the benchmark to compare with: every member is
 * inflated once for its CRC and SHA-256, the largest first, while the archive's bytes are written
 * to OUTPUT and flushed. It uses wheelfix's inflater, and does no ELF or RECORD work. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/digest.h"
#include "patcher/base/file.h"
#include "wheel/zip/archive.h"
#include "wheel/zip/inflater.h"
#include "wheel/zip/sink.h"

enum { PIECE_SIZE = 256 << 10 };

struct floor_run {
    int input, output;
    uint64_t file_size;
    struct archive archive;
};

static int largest_first(const void *left, const void *right)
{
    uint64_t a = ((const struct entry *)left)->stream.size;
    uint64_t b = ((const struct entry *)right)->stream.size;
    return (a < b) - (a > b);
}

static bool read_member(const struct entry *entry, struct error *err)
{
    const struct decoder *decoder = decoder_fastest();
    struct inflater *inflater = inflater_open(&entry->stream, decoder);
    uint8_t piece[PIECE_SIZE];
    struct hasher hasher;
    hasher_start(&hasher);
    uint32_t crc = 0;
    bool ok = true;
    for (uint64_t left = entry->stream.size; ok && left;) {
        size_t length = (size_t)MIN_OF(left, PIECE_SIZE);
        ok = inflater_read(inflater, piece, length, err);
        crc = decoder->crc(crc, piece, length);
        hasher_feed(&hasher, piece, length);
        left -= length;
    }
    hasher_finish(&hasher);
    inflater_close(inflater);
    return (ok && entry_check_crc(entry, crc, err)) || error_prefix(err, "%s", entry->name);
}

/* The copy starts second, so that the disk works while the largest member is read. */
static bool run_task(void *context, size_t index, struct error *err)
{
    const struct floor_run *run = context;
    if (index == 1)
        return sink_copy_file(run->input, run->output, run->file_size, &(struct workers){0}, err);
    return read_member(&run->archive.entries[index ? index - 1 : 0], err);
}

static bool run_floor(struct floor_run *run, const char *wheel, const char *output, unsigned jobs,
                      struct error *err)
{
    struct stat status;
    run->input = file_open_regular(wheel, &status, err);
    if (run->input < 0)
        return false;
    run->file_size = (uint64_t)status.st_size;
    if (!archive_read(&run->archive, run->input, run->file_size, err))
        return error_prefix(err, "%s", wheel);
    if (run->archive.count == 0)
        return error_set(err, "%s: no members", wheel);
    run->output = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (run->output < 0)
        return error_set_errno(err, "%s", output);
    qsort(run->archive.entries, run->archive.count, sizeof(struct entry), largest_first);
    return workers_run(&(struct workers){.jobs = jobs}, run->archive.count + 1, run_task, run, err)
        && (fsync(run->output) == 0 || error_set_errno(err, "%s", output));
}

int main(int argc, char **argv)
{
    unsigned jobs = argc == 4 ? (unsigned)strtoul(argv[3], NULL, 10) : 0;
    if (jobs == 0) {
        fputs("usage: floor WHEEL OUTPUT JOBS\n", stderr);
        return 2;
    }
    struct floor_run run = {0};
    struct error err;
    bool ok = run_floor(&run, argv[1], argv[2], jobs, &err);
    if (!ok)
        fprintf(stderr, "floor: %s\n", err.message);
    archive_release(&run.archive);
    return ok ? 0 : 2;
}
