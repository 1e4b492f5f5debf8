#include <stdio.h>

#include "patcher/gpu/driver.h"
#include "patcher/gpu/host_cards.h"
#include "tests/support/gpu_kit.h"
#include "tests/support/world_kit.h"

/* A disk on which /proc, /sys and /dev are folders of the sandbox. */

static enum disk_entry inspect(const struct disk *disk, const char *path)
{
    return REAL_DISK.inspect(disk, path + 1);
}

static const char *resolve(const struct disk *disk, const char *path, struct arena *arena)
{
    return REAL_DISK.resolve(disk, path, arena);
}

static struct strings list(const struct disk *disk, const char *folder, struct arena *arena)
{
    return REAL_DISK.list(disk, folder + 1, arena);
}

static bool read_bytes(const struct disk *disk, const char *path, size_t limit, struct buffer *out)
{
    return REAL_DISK.read_bytes(disk, path + 1, limit, out);
}

static const struct disk SANDBOX = {
    .inspect = inspect, .resolve = resolve, .list = list, .read_bytes = read_bytes};

static const struct file *write_library(struct arena *arena, const char *name, const char *section,
                                        const char *text)
{
    struct slice bytes =
        file_with_section(arena, section, (struct slice){(const uint8_t *)text, strlen(text) + 1});
    FILE *stream = fopen(name, "w");
    assert_non_null(stream);
    assert_int_equal(fwrite(bytes.data, 1, bytes.size, stream), bytes.size);
    assert_int_equal(fclose(stream), 0);
    struct file *file = file_invent(FILE_HOST, name, NULL, arena);
    file->disk_path = name;
    return file;
}

#define CLOSED(version) "NVRM version: NVIDIA UNIX x86_64 Kernel Module  " version "  Tue Oct  8\n"
#define OPEN(version)                                                                              \
    "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  " version "  Release Build\n"        \
    "GCC version:  gcc version 12.3.0\n"
#define COMPAT ".note.cuda.fwd_compatibility", "\x13{ NVIDIA{\"format\":1,\"driver\":[535,550,575]}"

static void the_library_is_held_against_the_kernel_module(void **state)
{
    static const struct {
        const char *name, *section, *text, *module;
        const char *version;
        bool refuses_module;
    } cases[] = {
        {"libcuda.so.550.127.05", ".data", "", CLOSED("550.127.05"), "550.127.05", false},
        {"libcuda.so.550.144.03", ".data", "", CLOSED("550.127.05"), "550.144.03", true},
        {"libcuda.so.580.82.07", ".data", "", OPEN("580.82.07"), "580.82.07", false},
        {"libcuda.so.580.82.07", ".data", "", "", "580.82.07", false},
        {"libcuda.so.575.57.08", COMPAT, CLOSED("535.104.05"), "575.57.08", false},
        {"libcuda.so.575.57.08", COMPAT, CLOSED("545.29.06"), "575.57.08", true},
        {"libcuda.so.575.57.08", COMPAT, OPEN("580.82.07"), "575.57.08", true},
        {"libcuda.so.575.57.08", ".note.cuda.fwd_compatibility", "{\"", OPEN("535.1"), "575.57.08",
         false},
        {"libcuda.so.1", ".rodata", "  Version 570.86.15. Copyright (C) 2025 NVIDIA Corporation.\n",
         OPEN("580.82.07"), "570.86.15", true},
        {"libcuda.so.1.1", ".rodata", "Version 1", OPEN("580.82.07"), NULL, false},
    };
    EACH_CASE (c, cases) {
        sandbox_write("proc/driver/nvidia/version", c->module);
        struct nvidia_driver driver =
            driver_identify(write_library(*state, c->name, c->section, c->text), &SANDBOX, *state);
        assert_text(driver.version, c->version);
        assert_int_equal(driver.refuses_module, c->refuses_module);
    }
}

static void only_visible_cards_count(void **state)
{
    static const char output[] = "0, GPU-aa11, 6.1, 550.127.05, Quadro P400, rev. 2\r\n"
                                 "WARNING: infoROM is corrupted at gpu 0000:00:04.0\n"
                                 "1, GPU-bb22, 8.9, 550.127.05, NVIDIA L4\n"
                                 "2, GPU-cc33, 8.9, 550.127.05, NVIDIA L4\n";
    static const char both[] = "Quadro P400, rev. 2 (sm_61), NVIDIA L4 (sm_89)";
    static const char *const cases[][3] = {
        {NULL, NULL, both},
        {"", NULL, ""},
        {"-1", NULL, ""},
        {"0", NULL, both},
        {"MIG-dd44", NULL, both},
        {"2", "PCI_BUS_ID", "NVIDIA L4 (sm_89)"},
        {"1,-1,0", "PCI_BUS_ID", "NVIDIA L4 (sm_89)"},
        {"GPU-bb", NULL, "NVIDIA L4 (sm_89)"},
    };
    EACH_CASE (c, cases) {
        struct nvidia_answer answer = nvidia_cards_parse(output, (*c)[0], (*c)[1], *state);
        assert_text(gpu_cards_describe(&answer.cards, *state), (*c)[2]);
        assert_text(answer.driver_version, "550.127.05");
        assert_null(answer.trouble);
    }
}

static void any_other_answer_is_trouble(void **state)
{
    static const char *const cases[][2] = {
        {"", "nvidia-smi printed nothing"},
        {"\nNo devices were found\n", "nvidia-smi said: No devices were found"},
        {"0, [N/A], [N/A], 540.4.0, Orin", "nvidia-smi said: 0, [N/A], [N/A], 540.4.0, Orin"},
    };
    EACH_CASE (c, cases) {
        struct nvidia_answer answer = nvidia_cards_parse((*c)[0], NULL, NULL, *state);
        assert_int_equal(answer.cards.count, 0);
        assert_text(answer.trouble, (*c)[1]);
    }
}

static const char *amd_cards(struct arena *arena, const char *override)
{
    struct gpu_cards cards = amd_cards_read(&SANDBOX, override, arena);
    return gpu_cards_describe(&cards, arena);
}

static void amd_cards_need_their_devices(void **state)
{
    static const unsigned versions[] = {0, 90012, 110001, 90402};
    for (unsigned i = 0; i < ARRAY_COUNT(versions); i++)
        sandbox_write(arena_printf(*state, "sys/class/kfd/kfd/topology/nodes/%u/properties", i),
                      arena_printf(*state,
                                   "simd_count 8\ngfx_target_version %u\ndrm_render_minor %u\n",
                                   versions[i], 127 + i));
    sandbox_write("dev/dri/renderD128", "");
    sandbox_write("dev/dri/renderD129", "");
    assert_text(amd_cards(*state, NULL), "");

    sandbox_write("dev/kfd", "");
    assert_text(amd_cards(*state, NULL), "gfx90c, gfx1101");
    assert_text(amd_cards(*state, "10.3.0"), "gfx1030");
    assert_text(amd_cards(*state, "9.0.10"), "gfx90a");
    assert_text(amd_cards(*state, "10.3"), "gfx90c, gfx1101");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(the_library_is_held_against_the_kernel_module),
        SANDBOX_TEST(only_visible_cards_count),
        SANDBOX_TEST(any_other_answer_is_trouble),
        SANDBOX_TEST(amd_cards_need_their_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
