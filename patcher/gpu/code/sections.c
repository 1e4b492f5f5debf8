#include "patcher/gpu/code/sections.h"

#include "elfedit/facts.h"
#include "patcher/gpu/code/fat_binary.h"
#include "patcher/gpu/code/offload_bundle.h"

static const struct {
    const char *name;
    enum gpu_vendor vendor;
    bool (*read)(struct gpu_reader *reader);
    bool is_relocatable;
} SECTIONS[] = {
    {".nv_fatbin", GPU_NVIDIA, fat_binaries_read, false},
    {"__nv_relfatbin", GPU_NVIDIA, fat_binaries_read, true},
    {".hip_fatbin", GPU_AMD, offload_bundles_read, false},
};

const struct gpu_code *gpu_code_read(struct source *source, struct arena *arena)
{
    struct gpu_code code = {0};
    struct gpu_reader reader = {.source = source, .code = &code, .arena = arena};
    for (size_t i = 0; i < ARRAY_COUNT(SECTIONS); i++) {
        reader.is_relocatable = SECTIONS[i].is_relocatable;
        /* Relocatable code that was never linked is not loaded. */
        if ((reader.is_relocatable && !code.vendors)
            || !object_find_section(source, SECTIONS[i].name, &reader.start, &reader.size))
            continue;
        code.vendors |= SECTIONS[i].vendor;
        if (!code.trouble)
            SECTIONS[i].read(&reader);
    }
    if (!code.vendors)
        return NULL;
    code.uses_runtime =
        object_find_section(source, ".nvFatBinSegment", &reader.start, &reader.size);
    return memcpy(ARENA_NEW(arena, struct gpu_code), &code, sizeof code);
}
