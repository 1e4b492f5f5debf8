#include "patcher/resolve/embedded.h"

#include <elf.h>

#include "patcher/base/buffer.h"
#include "tests/support/elf_kit.h"
#include "tests/support/world_kit.h"

enum { CHUNK = 256 * 1024, KIND_PTX = 1, KIND_CUBIN = 2 };

/* An ELF file with one section, and `after` behind it. */
static struct source *with_section(struct arena *arena, const char *name, struct slice content,
                                   const char *after)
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
                        .sh_offset = sizeof start,
                        .sh_size = content.size}};
    memcpy(start.names + 1, name, strlen(name) + 1);
    size_t size = sizeof start + content.size + strlen(after) + 1;
    uint8_t *bytes = arena_alloc(arena, size, 1);
    memcpy(bytes, &start, sizeof start);
    if (content.data)
        memcpy(bytes + sizeof start, content.data, content.size);
    memcpy(bytes + sizeof start + content.size, after, strlen(after) + 1);
    struct source *source = ARENA_NEW(arena, struct source);
    source_open_slice(source, (struct slice){bytes, size});
    return source;
}

static const char *find(struct arena *arena, struct source *source, const char *patterns)
{
    struct strings wanted = words_of(arena, patterns);
    struct strings found = {0};
    assert_true(embedded_find_strings(source, &wanted, &found, arena));
    return strings_join(arena, &found, " ");
}

static void only_whole_strings_of_rodata_match(void **state)
{
    static const char text[] = "liba.so.1\0cannot open liba.so.2\0liba.so.1\0liba.so.x\0libb.so!";
    struct slice content = {(const uint8_t *)text, sizeof text};
    const char *patterns = "liba.so.[0-9]* libb.so";
    assert_text(find(*state, with_section(*state, ".rodata", content, "liba.so.3"), patterns),
                "liba.so.1 liba.so.2");
    /* Without the section, the whole file is searched. */
    assert_text(find(*state, with_section(*state, ".data", content, "liba.so.3"), patterns),
                "liba.so.1 liba.so.2 liba.so.3");
}

static void a_string_is_found_once_and_whole_across_a_border(void **state)
{
    static const char name[] = "libcudart.so.12";
    static uint8_t content[2 * CHUNK + sizeof name + 1];
    for (size_t border = CHUNK; border <= 2 * (size_t)CHUNK; border += CHUNK) {
        for (size_t at = border - sizeof name - 1; at <= border + 1; at++) {
            struct arena scratch = {0};
            memset(content, 0, sizeof content);
            memcpy(content + at, name, sizeof name);
            struct slice bytes = {content, sizeof content};
            assert_text(find(*state, with_section(&scratch, ".rodata", bytes, ""), "libcudart.so*"),
                        name);
            arena_release(&scratch);
        }
    }
}

static void a_failed_read_is_reported(void **state)
{
    struct metered_source metered;
    metered_source_open(&metered, with_section(*state, ".rodata", slice_of_string("a"), "a"), 1);
    struct strings wanted = words_of(*state, "a");
    assert_false(embedded_find_strings(&metered.source, &wanted, &(struct strings){0}, *state));
}

static void put(uint8_t *at, uint64_t number, size_t length)
{
    for (size_t i = 0; i < length; i++)
        at[i] = (uint8_t)(number >> 8 * i);
}

/* `kinds` has a `c` for each cubin, a digit for PTX of that major, and a space between containers.
 */
static struct buffer make_fatbin(struct arena *arena, const char *kinds, size_t padding)
{
    enum { HEADER = 64, PAYLOAD = 40 };
    struct buffer out = {0};
    struct strings containers = words_of(arena, kinds);
    LIST_EACH (container, &containers) {
        uint8_t *header = buffer_extend(&out, 16);
        put(header, 0xba55ed50, 4);
        put(header + 6, 16, 2);
        put(header + 8, strlen(*container) * (HEADER + PAYLOAD), 8);
        for (const char *kind = *container; *kind; kind++) {
            uint8_t *entry = buffer_extend(&out, HEADER + PAYLOAD);
            put(entry, *kind == 'c' ? KIND_CUBIN : KIND_PTX, 2);
            put(entry + 4, HEADER, 4);
            put(entry + 8, PAYLOAD, 8);
            put(entry + 26, *kind == 'c' ? 1 : (uint64_t)(*kind - '0'), 2);
        }
        buffer_extend(&out, padding);
    }
    return out;
}

static unsigned major_in(struct source *source)
{
    return embedded_device_code_major(
        source, &(struct stack){.device_section = ".nv_fatbin", .device_magic = 0xba55ed50});
}

static void the_first_ptx_gives_its_major(void **state)
{
    static const struct {
        const char *kinds;
        size_t padding;
        unsigned major;
    } cases[] = {{"7", 0, 7}, {"cc87", 0, 8}, {"cc c9", 0, 9}, {"c c 8", 24, 8}, {"cc c", 8, 0}};
    EACH_CASE (c, cases) {
        struct buffer fatbin = make_fatbin(*state, c->kinds, c->padding);
        struct slice bytes = buffer_slice(&fatbin);
        assert_int_equal(major_in(with_section(*state, ".nv_fatbin", bytes, "")), c->major);
        assert_int_equal(major_in(with_section(*state, ".rodata", bytes, "")), 0);
        buffer_release(&fatbin);
    }
}

static void an_entry_of_no_size_or_too_great_a_size_ends_the_walk(void **state)
{
    static const uint8_t fills[] = {0, 0xff};
    EACH_CASE (fill, fills) {
        struct buffer fatbin = make_fatbin(*state, "c8", 0);
        if (fatbin.data)
            memset(fatbin.data + 16 + 4, *fill, 12); /* both sizes of the first entry */
        assert_int_equal(major_in(with_section(*state, ".nv_fatbin", buffer_slice(&fatbin), "")),
                         0);
        buffer_release(&fatbin);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(only_whole_strings_of_rodata_match),
        SANDBOX_TEST(a_string_is_found_once_and_whole_across_a_border),
        SANDBOX_TEST(a_failed_read_is_reported),
        SANDBOX_TEST(the_first_ptx_gives_its_major),
        SANDBOX_TEST(an_entry_of_no_size_or_too_great_a_size_ends_the_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
