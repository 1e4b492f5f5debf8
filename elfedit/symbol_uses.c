#include "elfedit/symbol_uses.h"

#include "elfedit/image.h"

enum { BATCH = 512, MOST_WORDS = 3 };

/* Older system headers lack these. */
enum { MACHINE_RISCV = 243, MACHINE_LOONGARCH = 258 };

/* Relocation types, from each machine's ABI. */
struct machine_types {
    uint16_t machine;
    uint16_t jump_slot;
    uint16_t static_tls[2]; /* named TPOFF or TPREL */
};

static const struct machine_types machines[] = {
    {EM_X86_64, 7, {18, 23}}, {EM_386, 7, {14, 37}},        {EM_AARCH64, 1026, {1030}},
    {EM_ARM, 22, {19}},       {EM_PPC64, 21, {73}},         {EM_PPC, 21, {73}},
    {EM_S390, 11, {56}},      {MACHINE_RISCV, 5, {10, 11}}, {MACHINE_LOONGARCH, 5, {10, 11}},
};

struct tally {
    struct image *image;
    const struct machine_types *types;
    uint8_t *uses;
    size_t count;
};

struct relocations {
    int64_t tag;
    size_t words;           /* in each one: an address, its type and symbol, and maybe an addend */
    uint64_t size, skipped; /* the first `skipped` are relative, and name no symbol */
};

static void note_use(const struct tally *tally, uint64_t info, bool in_jump_table)
{
    bool wide = tally->image->codec.wide;
    uint64_t index = wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
    uint64_t type = wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
    if (type == 0 || index >= tally->count)
        return;
    if (type == tally->types->static_tls[0] || type == tally->types->static_tls[1])
        tally->uses[index] |= SYMBOL_USED_AS_STATIC_TLS | (index ? SYMBOL_USED_AT_LOAD : 0);
    else if (index)
        tally->uses[index] |= in_jump_table && type == tally->types->jump_slot
                                ? SYMBOL_USED_LAZILY
                                : SYMBOL_USED_AT_LOAD;
}

static bool scan(const struct tally *tally, struct relocations table, struct error *err)
{
    struct image *image = tally->image;
    uint64_t offset;
    if (table.size == 0 || !dynamic_find(&image->dynamic, table.tag))
        return true;
    if (!image_locate_table(image, table.tag, &offset, err))
        return false;
    size_t size = table.words * codec_size(image->codec, ELF_T_ADDR);
    uint64_t count = table.size / size;
    for (uint64_t done = table.skipped; done < count; done += BATCH) {
        uint64_t words[BATCH * MOST_WORDS];
        size_t step = (size_t)MIN_OF(count - done, (uint64_t)BATCH);
        if (!image_read(image, ELF_T_ADDR, offset + done * size, words, step * table.words, err))
            return false;
        for (size_t i = 0; i < step; i++)
            note_use(tally, words[i * table.words + 1], table.tag == DT_JMPREL);
    }
    return true;
}

/* Some linkers count the jump slots into the size of the table before them. */
static uint64_t size_without_jump_slots(const struct dynamic_entries *dynamic, int64_t tag,
                                        int64_t size_tag)
{
    uint64_t size = dynamic_value(dynamic, size_tag);
    uint64_t distance = dynamic_value(dynamic, DT_JMPREL) - dynamic_value(dynamic, tag);
    return distance + dynamic_value(dynamic, DT_PLTRELSZ) == size ? MIN_OF(distance, size) : size;
}

/* A relocation names an exported variable by its symbol, even in the file that defines it. */
static bool note_own_variables(const struct tally *tally, struct error *err)
{
    struct image *image = tally->image;
    for (size_t i = 1; i < tally->count; i++) {
        uint64_t table;
        GElf_Sym entry;
        if (!(tally->uses[i] & SYMBOL_USED_AS_STATIC_TLS))
            continue;
        if (!image_locate_table(image, DT_SYMTAB, &table, err)
            || !image_read(image, ELF_T_SYM, table + i * codec_size(image->codec, ELF_T_SYM),
                           &entry, 1, err))
            return false;
        if (entry.st_shndx != SHN_UNDEF)
            tally->uses[0] |= SYMBOL_USED_AS_STATIC_TLS;
    }
    return true;
}

static bool read_uses(struct tally *tally, struct error *err)
{
    const struct dynamic_entries *dynamic = &tally->image->dynamic;
    for (size_t i = 0; i < ARRAY_COUNT(machines); i++)
        if (machines[i].machine == tally->image->header.e_machine)
            tally->types = &machines[i];
    if (!tally->types)
        return error_set(err, "those of its machine are not known");
    const struct relocations tables[] = {
        {DT_REL, 2, size_without_jump_slots(dynamic, DT_REL, DT_RELSZ),
         dynamic_value(dynamic, DT_RELCOUNT)},
        {DT_RELA, 3, size_without_jump_slots(dynamic, DT_RELA, DT_RELASZ),
         dynamic_value(dynamic, DT_RELACOUNT)},
        {DT_JMPREL, dynamic_value(dynamic, DT_PLTREL) == DT_REL ? 2 : 3,
         dynamic_value(dynamic, DT_PLTRELSZ), 0},
    };
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++)
        if (!scan(tally, tables[i], err))
            return false;
    return note_own_variables(tally, err);
}

bool symbol_uses_read(struct source *source, uint8_t *uses, size_t count, struct error *err)
{
    struct image image;
    struct tally tally = {.image = &image, .count = count};
    tally.uses = uses;
    bool ok = image_open(&image, source, err)
           && (image.kind == OBJECT_OTHER || read_uses(&tally, err)
               || error_prefix(err, "cannot read the relocations"));
    return image_finish(&image, ok, err);
}
