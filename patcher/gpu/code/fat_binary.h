/* NVIDIA's fat binaries. A section is a run of containers, and a container a run of entries. Each
 * starts with a little-endian header, never compressed, that gives its own size and that of what
 * follows. Only the headers are read. */
#ifndef WHEELFIX_GPU_CODE_FAT_BINARY_H
#define WHEELFIX_GPU_CODE_FAT_BINARY_H

#include "patcher/gpu/code/reader.h"

#define FAT_BINARY_MAGIC "\x50\xed\x55\xba"

/* How many bytes of each header are read, and what a container's offset is a multiple of. */
enum { FAT_CONTAINER_HEADER = 16, FAT_ENTRY_HEADER = 48, FAT_ALIGNMENT = 8 };

/* Each takes a header, and gives the size of all that it heads, itself included. That is 0 if the
 * header is not valid, or if the size would be more than `room`. */
uint64_t fat_container_size(const uint8_t *header, uint64_t room);
uint64_t fat_entry_size(const uint8_t *header, uint64_t room);

bool fat_binaries_read(struct gpu_reader *reader);

#endif
