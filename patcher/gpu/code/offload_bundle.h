/* AMD's offload bundles, as clang writes them. Each starts on a page of its own, with a directory
 * that names a target for each of its entries. A compressed bundle has the directory inside the
 * compressed data, and only that much of it is unpacked. */
#ifndef WHEELFIX_GPU_CODE_OFFLOAD_BUNDLE_H
#define WHEELFIX_GPU_CODE_OFFLOAD_BUNDLE_H

#include "patcher/gpu/code/reader.h"

enum {
    BUNDLE_ALIGNMENT = 4096,
    BUNDLE_HEADER = 32,
    BUNDLE_DIRECTORY_LIMIT = 8 << 10,
    BUNDLE_PACKED_LIMIT = 136 << 10, /* the directory lies in zstd's first block, of 128 KiB */
};

/* Takes BUNDLE_HEADER bytes. How many from there on the reader will want; 0 if it is no bundle. */
size_t offload_bundle_head_size(const uint8_t *header);

bool offload_bundles_read(struct gpu_reader *reader);

#endif
