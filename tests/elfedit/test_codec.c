#include "elfedit/codec.h"

#include "tests/support/elf_kit.h"

static void assert_encodes(struct codec codec, Elf_Type type, const void *item, const char *bytes,
                           size_t size)
{
    struct buffer out = {0};
    GElf_Ehdr decoded;
    codec_encode(codec, type, item, 1, &out);
    assert_int_equal(out.size, size);
    assert_int_equal(codec_size(codec, type), size);
    assert_memory_equal(out.data, bytes, size);
    codec_decode(codec, type, (const uint8_t *)bytes, &decoded, 1);
    assert_memory_equal(&decoded, item, codec_size((struct codec){.wide = true}, type));
    buffer_release(&out);
}

#define ASSERT_ENCODES(wide, big, type, item, bytes)                                               \
    assert_encodes((struct codec){wide, big}, type, item, bytes, sizeof(bytes) - 1)

static void symbols_change_their_field_order_with_the_class(void **state)
{
    (void)state;
    const GElf_Sym symbol = {1, 2, 3, 4, 5, 6};
    ASSERT_ENCODES(false, false, ELF_T_SYM, &symbol, "\1\0\0\0\5\0\0\0\6\0\0\0\2\3\4\0");
    ASSERT_ENCODES(false, true, ELF_T_SYM, &symbol, "\0\0\0\1\0\0\0\5\0\0\0\6\2\3\0\4");
    ASSERT_ENCODES(true, true, ELF_T_SYM, &symbol,
                   "\0\0\0\1\2\3\0\4\0\0\0\0\0\0\0\5\0\0\0\0\0\0\0\6");
}

/* The links are ones that libelf's own chain walk would follow, or reject. */
static void version_records_convert_one_at_a_time(void **state)
{
    (void)state;
    ASSERT_ENCODES(true, true, ELF_T_VDEF, (&(GElf_Verdef){1, 2, 3, 4, 5, 6, 7}),
                   "\0\1\0\2\0\3\0\4\0\0\0\5\0\0\0\6\0\0\0\7");
    ASSERT_ENCODES(true, true, ELF_T_VDAUX, (&(GElf_Verdaux){1, 2}), "\0\0\0\1\0\0\0\2");
    ASSERT_ENCODES(false, true, ELF_T_VNEED, (&(GElf_Verneed){1, 2, 3, 4, 5}),
                   "\0\1\0\2\0\0\0\3\0\0\0\4\0\0\0\5");
    ASSERT_ENCODES(false, true, ELF_T_VNAUX, (&(GElf_Vernaux){1, 2, 3, 4, 5}),
                   "\0\0\0\1\0\2\0\3\0\0\0\4\0\0\0\5");
    ASSERT_ENCODES(true, true, ELF_T_NHDR, (&(GElf_Nhdr){1, 2, 3}), "\0\0\0\1\0\0\0\2\0\0\0\3");
}

static void any_unaligned_bytes_survive_a_round_trip(void **state)
{
    (void)state;
    static const Elf_Type types[] = {ELF_T_EHDR, ELF_T_PHDR,  ELF_T_SHDR,  ELF_T_DYN,  ELF_T_SYM,
                                     ELF_T_ADDR, ELF_T_XWORD, ELF_T_WORD,  ELF_T_HALF, ELF_T_NHDR,
                                     ELF_T_VDEF, ELF_T_VDAUX, ELF_T_VNEED, ELF_T_VNAUX};
    uint64_t seed = 1;
    for (size_t i = 0; i < 4 * ARRAY_COUNT(types); i++) {
        struct codec codec = {i & 1, i & 2};
        GElf_Ehdr items[3];
        uint8_t bytes[1 + sizeof items];
        struct buffer out = {0};
        seeded_fill(&seed, bytes, sizeof bytes);
        codec_decode(codec, types[i / 4], bytes + 1, items, 3);
        codec_encode(codec, types[i / 4], items, 3, &out);
        assert_int_equal(out.size, 3 * codec_size(codec, types[i / 4]));
        assert_memory_equal(out.data, bytes + 1, out.size);
        buffer_release(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_change_their_field_order_with_the_class),
        cmocka_unit_test(version_records_convert_one_at_a_time),
        cmocka_unit_test(any_unaligned_bytes_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
