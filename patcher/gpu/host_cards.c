#include "patcher/gpu/host_cards.h"

#include <stdlib.h>

#include "patcher/base/process.h"
#include "patcher/base/text.h"
#include "patcher/gpu/driver.h"

#define WSL_NVIDIA_SMI "/usr/lib/wsl/lib/nvidia-smi"
#define AMD_NODES "/sys/class/kfd/kfd/topology/nodes"

enum { LARGEST_TEXT = 64 << 10, LONGEST_QUOTE = 120 };

/* The name comes last, since it may hold a comma. */
#define QUERY "--query-gpu=index,uuid,compute_cap,driver_version,name"
enum { FIELD_INDEX, FIELD_UUID, FIELD_CAPABILITY, FIELD_DRIVER, FIELD_NAME, FIELD_COUNT };

static bool split_fields(const char *line, const char **fields, struct arena *arena)
{
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        line += strspn(line, " ");
        size_t length = strcspn(line, i == FIELD_NAME ? "\r" : ",");
        fields[i] = arena_substring(arena, line, length);
        if (i != FIELD_NAME && !line[length])
            return false;
        line += length + (i != FIELD_NAME);
    }
    return true;
}

/* CUDA numbers the cards by speed unless told otherwise, so a number may then mean any of them. */
static bool may_be_visible(const char **fields, const char *visible, const char *order,
                           struct arena *arena)
{
    struct strings choices = strings_split(arena, visible, ',');
    LIST_EACH (item, &choices) {
        const char *choice = *item + strspn(*item, " ");
        if (text_starts(choice, "GPU-")) {
            if (text_starts(fields[FIELD_UUID], choice))
                return true;
        } else if (!text_is_digit(*choice)) {
            /* Any other word ends the list. */
            return text_starts(choice, "MIG-");
        } else if (!text_equal(order, "PCI_BUS_ID") || text_equal(choice, fields[FIELD_INDEX])) {
            return true;
        }
    }
    return !visible;
}

struct nvidia_answer nvidia_cards_parse(const char *output, const char *visible, const char *order,
                                        struct arena *arena)
{
    struct nvidia_answer answer = {0};
    const char *first = NULL;
    bool has_card = false;
    struct strings lines = strings_split(arena, output, '\n');
    LIST_EACH (line, &lines) {
        const char *fields[FIELD_COUNT];
        struct gpu_card card;
        first = first || !**line ? first : *line;
        if (!split_fields(*line, fields, arena))
            continue;
        if (driver_branch_of(fields[FIELD_DRIVER]))
            answer.driver_version = fields[FIELD_DRIVER];
        if (!gpu_card_parse(&card, fields[FIELD_CAPABILITY], arena) || card.vendor != GPU_NVIDIA)
            continue;
        has_card = true;
        card.model = fields[FIELD_NAME];
        if (may_be_visible(fields, visible, order, arena))
            gpu_cards_add(&answer.cards, card, arena);
    }
    if (!has_card)
        answer.trouble = first ? arena_printf(arena, "nvidia-smi said: %.*s", LONGEST_QUOTE, first)
                               : "nvidia-smi printed nothing";
    return answer;
}

struct nvidia_answer nvidia_cards_ask(const struct disk *disk, struct arena *arena)
{
    /* WSL keeps it in a folder that only a login shell has on its PATH. */
    bool is_wsl = disk->inspect(disk, WSL_NVIDIA_SMI) == DISK_FILE;
    const char *arguments[] = {is_wsl ? WSL_NVIDIA_SMI : "nvidia-smi", QUERY,
                               "--format=csv,noheader", NULL};
    struct program program = {.arguments = arguments,
                              .capture_errors = true,
                              .output_limit = LARGEST_TEXT,
                              .is_supervised = true,
                              .timeout = NVIDIA_SMI_SECONDS};
    struct program_result result;
    struct error err;
    struct nvidia_answer answer = {0};
    if (!process_run(&program, &result, &err))
        answer.trouble = arena_printf(arena, "nvidia-smi: %s", err.message);
    else if (result.timed_out)
        answer.trouble =
            arena_printf(arena, "nvidia-smi gave no answer in %d seconds", NVIDIA_SMI_SECONDS);
    else
        answer = nvidia_cards_parse(buffer_text(&result.output), getenv("CUDA_VISIBLE_DEVICES"),
                                    getenv("CUDA_DEVICE_ORDER"), arena);
    buffer_release(&result.output);
    return answer;
}

/* Each line of a node's properties is a name and a number. 0 if the name is absent. */
static unsigned long property(const struct strings *lines, const char *name)
{
    LIST_EACH (line, lines) {
        const char *rest = text_after(*line, name);
        if (rest && *rest == ' ')
            return strtoul(rest, NULL, 10);
    }
    return 0;
}

/* From "10.3.0" to 100300, as the kernel writes it. 0 if it is malformed. */
static unsigned long overridden_version(const char *text, struct arena *arena)
{
    struct strings parts = strings_split(arena, text, '.');
    unsigned long version = 0;
    LIST_EACH (part, &parts) {
        size_t digits = strspn(*part, "0123456789");
        if (parts.count != 3 || digits < 1 || digits > 2 || (*part)[digits])
            return 0;
        version = version * 100 + strtoul(*part, NULL, 10);
    }
    return version;
}

struct gpu_cards amd_cards_read(const struct disk *disk, const char *override, struct arena *arena)
{
    struct gpu_cards cards = {0};
    /* A container sees every card in /sys, and has a device only for those that it was granted. */
    if (disk->inspect(disk, "/dev/kfd") != DISK_FILE)
        return cards;
    unsigned long forced = overridden_version(override, arena);
    struct strings nodes = disk->list(disk, AMD_NODES, arena);
    LIST_EACH (node, &nodes) {
        struct buffer text = {0};
        disk->read_bytes(disk, arena_printf(arena, AMD_NODES "/%s/properties", *node), LARGEST_TEXT,
                         &text);
        struct strings lines = strings_split(arena, buffer_text(&text), '\n');
        buffer_release(&text);
        unsigned long version = property(&lines, "gfx_target_version"); /* 0 for a processor */
        const char *device =
            arena_printf(arena, "/dev/dri/renderD%lu", property(&lines, "drm_render_minor"));
        if (!version || disk->inspect(disk, device) != DISK_FILE)
            continue;
        version = forced ? forced : version;
        const char *name = arena_printf(arena, "gfx%lu%lx%lx", version / 10000, version / 100 % 100,
                                        version % 100);
        gpu_cards_add(&cards, (struct gpu_card){.vendor = GPU_AMD, .architecture = name}, arena);
    }
    return cards;
}
