/* The library is one writable segment at address 0, so offsets and addresses agree. It has section
 * headers and a second symbol only because linkers refuse a dependency without them. */
#include "elfedit/forwarder.h"

#include "elfedit/image.h"
#include "elfedit/symbol_table.h"
#include "elfedit/versions.h"

enum { SEGMENT_COUNT = 3, SYMBOL_COUNT = 2 };

/* The last two are present only with versions. */
enum part { NONE, SYMBOLS, STRINGS, HASH, DYNAMIC, NAMES, VERSION_NUMBERS, DEFINITIONS, PARTS };

struct builder {
    const struct forwarder *forwarder;
    struct codec codec;
    struct buffer contents[PARTS];
    GElf_Shdr sections[PARTS];
    uint16_t section_count;
    uint32_t soname, needed, rpath; /* indexes into the strings */
    struct buffer *out;
};

static uint32_t add_string(struct buffer *table, const char *text)
{
    uint32_t index = (uint32_t)table->size;
    buffer_append(table, text, strlen(text) + 1);
    return index;
}

static void add_items(struct builder *builder, enum part part, Elf_Type type, const void *items,
                      size_t count)
{
    codec_encode(builder->codec, type, items, count, &builder->contents[part]);
}

static void describe(struct builder *builder, enum part part, const char *name, GElf_Shdr section)
{
    section.sh_name = add_string(&builder->contents[NAMES], name);
    builder->sections[part] = section;
}

static void describe_table(struct builder *builder, enum part part, const char *name, uint32_t type,
                           enum part link, uint64_t entry_size)
{
    describe(builder, part, name,
             (GElf_Shdr){.sh_type = type,
                         .sh_flags = part == DYNAMIC ? SHF_ALLOC | SHF_WRITE : SHF_ALLOC,
                         .sh_link = link,
                         .sh_addralign = codec_size(builder->codec, ELF_T_ADDR),
                         .sh_entsize = entry_size});
}

static void make_symbols(struct builder *builder)
{
    GElf_Sym symbols[SYMBOL_COUNT] = {
        [1] = {.st_name = add_string(&builder->contents[STRINGS], "wheelfix_forwarder"),
               .st_info = GELF_ST_INFO(STB_WEAK, STT_NOTYPE)}};
    add_items(builder, SYMBOLS, ELF_T_SYM, symbols, SYMBOL_COUNT);
    describe_table(builder, SYMBOLS, ".dynsym", SHT_DYNSYM, STRINGS,
                   codec_size(builder->codec, ELF_T_SYM));
    builder->sections[SYMBOLS].sh_info = 1;
}

/* One bucket that leads to the one import. musl crashes without any hash table. */
static void make_hash(struct builder *builder)
{
    static const uint32_t words[3 + SYMBOL_COUNT] = {1, SYMBOL_COUNT, 1};
    static const uint64_t wide_words[3 + SYMBOL_COUNT] = {1, SYMBOL_COUNT, 1};
    Elf_Type type =
        symbol_table_hash_type(builder->codec, builder->forwarder->architecture.machine);
    add_items(builder, HASH, type, type == ELF_T_WORD ? (const void *)words : wide_words,
              ARRAY_COUNT(words));
    describe_table(builder, HASH, ".hash", SHT_HASH, SYMBOLS, codec_size(builder->codec, type));
}

/* glibc ends the search for a versioned symbol at the library that the version was asked of,
 * unless that library has no buckets: then it passes on to the real one. The empty Bloom filter
 * keeps musl from dividing by their number. */
static void make_bucketless_hash(struct builder *builder)
{
    static const uint32_t header[] = {0, SYMBOL_COUNT, 1, 0};
    static const uint64_t bloom = 0;
    add_items(builder, HASH, ELF_T_WORD, header, ARRAY_COUNT(header));
    add_items(builder, HASH, ELF_T_ADDR, &bloom, 1);
    describe_table(builder, HASH, ".gnu.hash", SHT_GNU_HASH, SYMBOLS,
                   builder->codec.wide ? 0 : sizeof *header);
}

static void make_versions(struct builder *builder)
{
    const struct forwarder *forwarder = builder->forwarder;
    size_t count = forwarder->versions.count + 1;
    for (size_t i = 0; i < count; i++) {
        const char *name = i ? forwarder->versions.items[i - 1] : forwarder->soname;
        GElf_Verdaux aux = {.vda_name = i ? add_string(&builder->contents[STRINGS], name)
                                          : builder->soname};
        GElf_Verdef definition = {.vd_version = VER_DEF_CURRENT,
                                  .vd_flags = i ? 0 : VER_FLG_BASE,
                                  .vd_ndx = (uint16_t)(i + 1),
                                  .vd_cnt = 1,
                                  .vd_hash = (uint32_t)elf_hash(name),
                                  .vd_aux = sizeof definition,
                                  .vd_next = i + 1 < count ? sizeof definition + sizeof aux : 0};
        add_items(builder, DEFINITIONS, ELF_T_VDEF, &definition, 1);
        add_items(builder, DEFINITIONS, ELF_T_VDAUX, &aux, 1);
    }
    describe_table(builder, DEFINITIONS, ".gnu.version_d", SHT_GNU_verdef, STRINGS, 0);
    builder->sections[DEFINITIONS].sh_info = (uint32_t)count;

    /* glibc crashes on definitions that come without this table. */
    static const uint16_t numbers[SYMBOL_COUNT] = {VER_NDX_LOCAL, VER_NDX_GLOBAL};
    add_items(builder, VERSION_NUMBERS, ELF_T_HALF, numbers, SYMBOL_COUNT);
    describe_table(builder, VERSION_NUMBERS, ".gnu.version", SHT_GNU_versym, SYMBOLS,
                   sizeof *numbers);
}

static void pad(struct buffer *out, uint64_t alignment)
{
    buffer_extend(out, (size_t)align_up(out->size, alignment) - out->size);
}

static void emit(struct builder *builder, enum part part)
{
    GElf_Shdr *section = &builder->sections[part];
    if (part >= builder->section_count)
        return;
    pad(builder->out, section->sh_addralign);
    section->sh_offset = builder->out->size;
    section->sh_addr = section->sh_flags & SHF_ALLOC ? section->sh_offset : 0;
    section->sh_size = builder->contents[part].size;
    buffer_append(builder->out, builder->contents[part].data, builder->contents[part].size);
}

static void add_entry(struct builder *builder, int64_t tag, uint64_t value)
{
    add_items(builder, DYNAMIC, ELF_T_DYN, &(GElf_Dyn){tag, {value}}, 1);
}

static void make_dynamic(struct builder *builder)
{
    const GElf_Shdr *sections = builder->sections;
    bool versioned = builder->section_count == PARTS;
    add_entry(builder, DT_NEEDED, builder->needed);
    add_entry(builder, DT_SONAME, builder->soname);
    if (builder->forwarder->rpath)
        add_entry(builder, DT_RPATH, builder->rpath);
    add_entry(builder, versioned ? DT_GNU_HASH : DT_HASH, sections[HASH].sh_addr);
    add_entry(builder, DT_STRTAB, sections[STRINGS].sh_addr);
    add_entry(builder, DT_STRSZ, sections[STRINGS].sh_size);
    add_entry(builder, DT_SYMTAB, sections[SYMBOLS].sh_addr);
    add_entry(builder, DT_SYMENT, sections[SYMBOLS].sh_entsize);
    if (versioned) {
        add_entry(builder, DT_VERSYM, sections[VERSION_NUMBERS].sh_addr);
        add_entry(builder, DT_VERDEF, sections[DEFINITIONS].sh_addr);
        add_entry(builder, DT_VERDEFNUM, sections[DEFINITIONS].sh_info);
    }
    add_entry(builder, DT_NULL, 0);
    describe_table(builder, DYNAMIC, ".dynamic", SHT_DYNAMIC, STRINGS,
                   codec_size(builder->codec, ELF_T_DYN));
}

static void fill_in_headers(const struct builder *builder, uint64_t sections_offset)
{
    const struct architecture *architecture = &builder->forwarder->architecture;
    const GElf_Shdr *dynamic = &builder->sections[DYNAMIC];
    struct codec codec = builder->codec;
    uint64_t end = dynamic->sh_offset + dynamic->sh_size;
    GElf_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, codec.wide ? ELFCLASS64 : ELFCLASS32,
                    codec.big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT, architecture->os_abi},
        .e_type = ET_DYN,
        .e_machine = architecture->machine,
        .e_version = EV_CURRENT,
        .e_phoff = codec_size(codec, ELF_T_EHDR),
        .e_shoff = sections_offset,
        .e_flags = architecture->flags,
        .e_ehsize = (uint16_t)codec_size(codec, ELF_T_EHDR),
        .e_phentsize = (uint16_t)codec_size(codec, ELF_T_PHDR),
        .e_phnum = SEGMENT_COUNT,
        .e_shentsize = (uint16_t)codec_size(codec, ELF_T_SHDR),
        .e_shnum = builder->section_count,
        .e_shstrndx = NAMES,
    };
    GElf_Phdr segments[SEGMENT_COUNT] = {
        {PT_LOAD, PF_R | PF_W, 0, 0, 0, end, end, machine_page_size(architecture->machine)},
        {PT_DYNAMIC, PF_R | PF_W, dynamic->sh_offset, dynamic->sh_addr, dynamic->sh_addr,
         dynamic->sh_size, dynamic->sh_size, dynamic->sh_addralign},
        {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W, .p_align = 16},
    };
    struct buffer bytes = {0};
    codec_encode(codec, ELF_T_EHDR, &header, 1, &bytes);
    codec_encode(codec, ELF_T_PHDR, segments, SEGMENT_COUNT, &bytes);
    memcpy(builder->out->data, bytes.data, bytes.size);
    buffer_release(&bytes);
}

static void make_tables(struct builder *builder)
{
    const struct forwarder *forwarder = builder->forwarder;
    struct buffer *strings = &builder->contents[STRINGS];
    add_string(&builder->contents[NAMES], "");
    describe(builder, NAMES, ".shstrtab", (GElf_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1});
    describe(builder, STRINGS, ".dynstr",
             (GElf_Shdr){.sh_type = SHT_STRTAB, .sh_flags = SHF_ALLOC, .sh_addralign = 1});
    add_string(strings, "");
    builder->soname = add_string(strings, forwarder->soname);
    builder->needed = add_string(strings, forwarder->needed);
    make_symbols(builder);
    if (forwarder->versions.count) {
        make_bucketless_hash(builder);
        make_versions(builder);
    } else {
        make_hash(builder);
    }
    if (forwarder->rpath)
        builder->rpath = add_string(strings, forwarder->rpath);
}

static void assemble(struct builder *builder)
{
    struct codec codec = builder->codec;
    buffer_extend(builder->out,
                  codec_size(codec, ELF_T_EHDR) + SEGMENT_COUNT * codec_size(codec, ELF_T_PHDR));
    emit(builder, SYMBOLS);
    emit(builder, STRINGS);
    emit(builder, HASH);
    emit(builder, VERSION_NUMBERS);
    emit(builder, DEFINITIONS);
    make_dynamic(builder);
    emit(builder, DYNAMIC);
    emit(builder, NAMES);
    pad(builder->out, 8);
    fill_in_headers(builder, builder->out->size);
    codec_encode(codec, ELF_T_SHDR, builder->sections, builder->section_count, builder->out);
}

bool forwarder_generate(const struct forwarder *forwarder, struct buffer *out, struct error *err)
{
    const struct architecture *architecture = &forwarder->architecture;
    if (architecture->bits != 32 && architecture->bits != 64)
        return error_set(err, "cannot make a %u-bit library", architecture->bits);
    if (!*forwarder->soname || !*forwarder->needed)
        return error_set(err, "a forwarding library needs two names");
    if (strcmp(forwarder->soname, forwarder->needed) == 0)
        return error_set(err, "%s cannot forward to itself", forwarder->soname);
    if (forwarder->versions.count >= VERSION_NUMBER_MASK)
        return error_set(err, "%s defines too many versions", forwarder->needed);

    struct builder builder = {
        .forwarder = forwarder,
        .codec = {architecture->bits == 64, architecture->big_endian},
        .section_count = forwarder->versions.count ? PARTS : VERSION_NUMBERS,
        .out = out,
    };
    make_tables(&builder);
    assemble(&builder);
    for (size_t i = 0; i < PARTS; i++)
        buffer_release(&builder.contents[i]);
    return true;
}
