#include "patcher/gpu/code/fat_binary.h"

#include <stdio.h>

enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8 };
enum { FLAG_SUFFIX_A = 0x100000, FLAG_SUFFIX_F = 0x200000 };
enum { KNOWN_VERSION = 1, LOWEST_CAPABILITY = 10, HIGHEST_CAPABILITY = 999 };

static uint64_t checked_size(uint64_t header, uint64_t least, uint64_t rest, uint64_t room)
{
    return header >= least && range_fits(header, rest, room) ? header + rest : 0;
}

static bool is_container(const uint8_t *header)
{
    return memcmp(header, FAT_BINARY_MAGIC, 4) == 0
        && little_endian(header + 4, 2) == KNOWN_VERSION;
}

uint64_t fat_container_size(const uint8_t *header, uint64_t room)
{
    return is_container(header) ? checked_size(little_endian(header + 6, 2), FAT_CONTAINER_HEADER,
                                               little_endian(header + 8, 8), room)
                                : 0;
}

uint64_t fat_entry_size(const uint8_t *header, uint64_t room)
{
    return checked_size(little_endian(header + 4, 4), FAT_ENTRY_HEADER,
                        little_endian(header + 8, 8), room);
}

static bool add_entry(struct gpu_reader *reader, const uint8_t *header)
{
    uint64_t kind = little_endian(header, 2);
    uint64_t capability = little_endian(header + 28, 4);
    uint64_t flags = little_endian(header + 40, 8);
    if (kind == KIND_PTX && !reader->code->ptx_major)
        reader->code->ptx_major = (unsigned)little_endian(header + 26, 2);
    /* This is the input of a linker, and the driver does not run it. */
    if (kind == KIND_LTO)
        return true;
    if ((kind != KIND_PTX && kind != KIND_CUBIN) || capability < LOWEST_CAPABILITY
        || capability > HIGHEST_CAPABILITY)
        return gpu_reader_add_target(reader, &(struct gpu_target){.form = GPU_FORM_UNKNOWN});

    const char *suffix = flags & FLAG_SUFFIX_A ? "a" : flags & FLAG_SUFFIX_F ? "f" : "";
    struct gpu_target target = {.form = kind == KIND_PTX ? GPU_FORM_PTX : GPU_FORM_CUBIN,
                                .capability = (unsigned)capability,
                                .suffix = *suffix,
                                .version = (unsigned)little_endian(header + 24, 4)};
    (void)snprintf(target.name, sizeof target.name, "%s_%u%s", kind == KIND_PTX ? "compute" : "sm",
                   target.capability, suffix);
    return gpu_reader_add_target(reader, &target);
}

static bool read_entries(struct gpu_reader *reader, uint64_t at, uint64_t end)
{
    while (at < end) {
        uint8_t header[FAT_ENTRY_HEADER] = {0};
        if (!gpu_reader_count_header(reader) || !gpu_reader_read(reader, at, header, sizeof header))
            return false;
        uint64_t size = fat_entry_size(header, end - at);
        if (!size)
            return gpu_reader_damaged(reader);
        if (!add_entry(reader, header))
            return false;
        at += size;
    }
    return gpu_reader_end_container(reader);
}

bool fat_binaries_read(struct gpu_reader *reader)
{
    for (uint64_t at = 0; at < reader->size;) {
        uint8_t header[FAT_CONTAINER_HEADER] = {0};
        size_t length = (size_t)MIN_OF(reader->size - at, sizeof header);
        if (!gpu_reader_count_header(reader) || !gpu_reader_read(reader, at, header, length))
            return false;
        size_t padding = FAT_ALIGNMENT - at % FAT_ALIGNMENT;
        if (little_endian(header, padding) == 0) {
            at += padding;
            continue;
        }
        if (!is_container(header))
            return gpu_reader_fail(reader, "a container is of an unknown kind");
        uint64_t size = fat_container_size(header, reader->size - at);
        if (!size)
            return gpu_reader_damaged(reader);
        if (!read_entries(reader, at + little_endian(header + 6, 2), at + size))
            return false;
        at += size;
    }
    return reader->container_count || gpu_reader_damaged(reader);
}
