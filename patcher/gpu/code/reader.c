#include "patcher/gpu/code/reader.h"

bool gpu_reader_fail(struct gpu_reader *reader, const char *trouble)
{
    reader->code->trouble = reader->code->trouble ? reader->code->trouble : trouble;
    return false;
}

bool gpu_reader_damaged(struct gpu_reader *reader)
{
    return gpu_reader_fail(reader, "a container is damaged");
}

static bool past_limit(struct gpu_reader *reader, int limit, const char *things)
{
    return gpu_reader_fail(
        reader, arena_printf(reader->arena, "it has more than the limit of %d %s", limit, things));
}

bool gpu_reader_read(struct gpu_reader *reader, uint64_t offset, void *out, size_t length)
{
    struct error err;
    if (!range_fits(offset, length, reader->size))
        return gpu_reader_damaged(reader);
    return source_read(reader->source, reader->start + offset, out, length, &err)
        || gpu_reader_fail(reader, arena_string(reader->arena, err.message));
}

bool gpu_reader_count_header(struct gpu_reader *reader)
{
    return ++reader->header_count <= GPU_HEADER_LIMIT
        || past_limit(reader, GPU_HEADER_LIMIT, "headers");
}

static bool are_equal(const struct gpu_target *a, const struct gpu_target *b)
{
    return a->version == b->version && strcmp(a->name, b->name) == 0;
}

bool gpu_reader_add_target(struct gpu_reader *reader, const struct gpu_target *target)
{
    struct gpu_code *code = reader->code;
    size_t index = 0;
    while (index < code->targets.count && !are_equal(&code->targets.items[index], target))
        index++;
    if (index >= GPU_TARGET_LIMIT)
        return past_limit(reader, GPU_TARGET_LIMIT, "architectures");
    if (index == code->targets.count)
        LIST_PUSH(reader->arena, &code->targets, *target);
    reader->targets |= (uint64_t)1 << index;
    return true;
}

bool gpu_reader_end_container(struct gpu_reader *reader)
{
    if (++reader->container_count > GPU_CONTAINER_LIMIT)
        return past_limit(reader, GPU_CONTAINER_LIMIT, "containers");
    if (reader->targets)
        LIST_PUSH(reader->arena, &reader->code->containers,
                  (struct gpu_container){reader->targets, reader->is_relocatable});
    reader->targets = 0;
    return true;
}
