#include "tests/support/gpu_kit.h"

#include <elf.h>
#include <stdlib.h>

#include "patcher/base/text.h"
#include "patcher/gpu/fit.h"
#include "tests/support/fuzz_require.h"

struct slice file_with_section(struct arena *arena, const char *name, struct slice content)
{
    struct start {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[32];
    } start = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                               __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ELFDATA2MSB : ELFDATA2LSB,
                               EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct start, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 3,
                   .e_shstrndx = 1},
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct start, names),
                        .sh_size = sizeof start.names},
        .sections[2] = {.sh_name = 1,
                        .sh_type = SHT_PROGBITS,
                        .sh_offset = SECTION_OFFSET,
                        .sh_size = content.size}};
    memcpy(start.names + 1, name, strlen(name) + 1);
    uint8_t *bytes = arena_alloc(arena, SECTION_OFFSET + content.size, 1);
    memcpy(bytes, &start, sizeof start);
    if (content.size)
        memcpy(bytes + SECTION_OFFSET, content.data, content.size);
    return (struct slice){bytes, SECTION_OFFSET + content.size};
}

static void put(uint8_t *at, uint64_t number, size_t length)
{
    for (size_t i = 0; i < length; i++)
        at[i] = (uint8_t)(number >> 8 * i);
}

void append_fat_binary(struct buffer *out, const char *targets, size_t payload)
{
    enum { HEADER = 64 };
    size_t start = out->size;
    put(buffer_extend(out, 16), 0x00100001ba55ed50, 8);
    for (const char *word = targets; *word; word += strspn(word, " ")) {
        bool is_ptx = text_starts(word, "compute_");
        char *suffix;
        uint8_t *entry = buffer_extend(out, HEADER + payload);
        put(entry, is_ptx ? 1 : 2, 2);
        put(entry + 4, HEADER, 4);
        put(entry + 8, payload, 8);
        put(entry + 24, is_ptx ? GPU_VERSION(8, 4) : GPU_VERSION(1, 7), 4);
        put(entry + 28, strtoul(word + strcspn(word, "_") + 1, &suffix, 10), 4);
        put(entry + 40, *suffix == 'a' ? 0x100000 : *suffix == 'f' ? 0x200000 : 0, 8);
        word += strcspn(word, " ");
    }
    put(out->data + start + 8, out->size - start - 16, 8);
}

void feed_in_pieces(struct header_cache *cache, struct slice file, size_t piece)
{
    for (size_t at = 0; at < file.size; at += piece)
        header_cache_feed(cache, at, (struct slice){file.data + at, MIN_OF(piece, file.size - at)});
}

static void require_same(const struct gpu_code *a, const struct gpu_code *b)
{
    REQUIRE(text_equal(a->trouble, b->trouble) && a->targets.count == b->targets.count
            && a->containers.count == b->containers.count);
    for (size_t i = 0; i < a->targets.count; i++)
        REQUIRE(text_equal(a->targets.items[i].name, b->targets.items[i].name));
    for (size_t i = 0; i < a->containers.count; i++)
        REQUIRE(a->containers.items[i].targets == b->containers.items[i].targets);
}

static void require_sound(const struct gpu_code *code, struct arena *arena)
{
    static struct arena lasting;
    static const struct gpu_table *table;
    table = table ? table : gpu_table_load(&lasting);
    REQUIRE(code->targets.count <= GPU_TARGET_LIMIT);
    LIST_EACH (container, &code->containers)
        REQUIRE(container->targets && container->targets >> (code->targets.count - 1) <= 1);

    static const char *const cards[] = {"sm_87", "sm_103", "gfx90a:xnack+", "gfx1101"};
    for (size_t i = 0; i < ARRAY_COUNT(cards); i++) {
        struct gpu_card card;
        REQUIRE(gpu_card_parse(&card, cards[i], arena));
        enum gpu_fit fit = gpu_code_fit(table, code, &card, 535);
        REQUIRE(fit <= gpu_code_fit(table, code, &card, 999));
        REQUIRE(!code->trouble || !(code->vendors & card.vendor) || fit == FIT_UNKNOWN);
    }
}

void exercise_section(const char *name, struct slice content)
{
    struct arena arena = {0};
    struct slice file = file_with_section(&arena, name, content);
    struct source source;
    source_open_slice(&source, file);
    struct header_cache cache = {0};
    feed_in_pieces(&cache, file, 13 + content.size % 300);
    const struct gpu_code *direct = gpu_code_read(&source, &arena);
    const struct gpu_code *cached = header_cache_read_code(&cache, &source, &arena);
    REQUIRE(content.size ? direct && cached : !direct && !cached);
    if (direct && cached) {
        require_same(direct, cached);
        require_sound(direct, &arena);
    }
    header_cache_release(&cache);
    arena_release(&arena);
}
