#include "tests/support/elf_kit.h"

#include <stdio.h>

#include "elfedit/notes.h"
#include "elfedit/symbol_table.h"

enum { DATA_DISTANCE = 0x10000, FIRST_EXPORT = 3, VERSION_OWN = 2, VERSION_OTHER = 3 };

struct maker {
    struct sample_shape shape;
    struct codec codec;
    uint16_t machine;
    struct arena arena;
    struct buffer *out;
    struct buffer strings, names;
    struct segments segments;
    struct sections sections;
    struct dynamic_entries dynamic;
    struct {
        LIST_OF(GElf_Sym);
    } symbols;
    uint64_t distance; /* from an offset to its address */
    size_t strings_section;
};

static uint32_t add_string(struct buffer *table, const char *text)
{
    uint32_t index = (uint32_t)table->size;
    buffer_append(table, text, strlen(text) + 1);
    return index;
}

static void put(struct maker *maker, Elf_Type type, const void *items, size_t count)
{
    codec_encode(maker->codec, type, items, count, maker->out);
}

static void add_entry(struct maker *maker, int64_t tag, uint64_t value)
{
    LIST_PUSH(&maker->arena, &maker->dynamic, (GElf_Dyn){tag, {value}});
}

static GElf_Shdr *latest(struct maker *maker)
{
    return &maker->sections.items[maker->sections.count - 1];
}

/* What is put from here to the next `begin` belongs to the section. `tag` may be DT_NULL. */
static GElf_Shdr *begin(struct maker *maker, const char *name, uint32_t type, uint64_t flags,
                        int64_t tag)
{
    buffer_extend(maker->out, (size_t)align_up(maker->out->size, 8) - maker->out->size);
    GElf_Shdr section = {.sh_name = add_string(&maker->names, name),
                         .sh_type = type,
                         .sh_flags = flags,
                         .sh_addr = flags ? maker->out->size + maker->distance : 0,
                         .sh_offset = maker->out->size,
                         .sh_addralign = type == SHT_STRTAB ? 1 : 4};
    if (type == SHT_DYNSYM || type == SHT_DYNAMIC || type == SHT_SYMTAB)
        section.sh_addralign = 8;
    LIST_PUSH(&maker->arena, &maker->sections, section);
    if (tag != DT_NULL)
        add_entry(maker, tag, section.sh_addr);
    return latest(maker);
}

/* `segment_type` may be PT_NULL. */
static void end(struct maker *maker, uint32_t segment_type)
{
    GElf_Shdr *section = latest(maker);
    section->sh_size = maker->out->size - section->sh_offset;
    if (segment_type != PT_NULL)
        LIST_PUSH(&maker->arena, &maker->segments,
                  (GElf_Phdr){segment_type, segment_type == PT_DYNAMIC ? PF_R | PF_W : PF_R,
                              section->sh_offset, section->sh_addr, section->sh_addr,
                              section->sh_size, section->sh_size, section->sh_addralign});
}

static void put_note(struct maker *maker, const char *name, const char *owner, uint32_t type,
                     const char *text)
{
    size_t size = strlen(text) + 1;
    begin(maker, name, SHT_NOTE, SHF_ALLOC, DT_NULL);
    put(maker, ELF_T_NHDR, &(GElf_Nhdr){4, (uint32_t)size, type}, 1);
    buffer_append(maker->out, owner, 4);
    memcpy(buffer_extend(maker->out, (size_t)align_up(size, 4)), text, size);
    end(maker, PT_NOTE);
}

static void put_data(struct maker *maker, const char *name, uint64_t flags, const char *text,
                     uint32_t segment_type)
{
    begin(maker, name, SHT_PROGBITS, flags, DT_NULL);
    add_string(maker->out, text);
    end(maker, segment_type);
}

static void add_symbol(struct maker *maker, uint32_t name, unsigned binding, bool defined)
{
    LIST_PUSH(&maker->arena, &maker->symbols,
              (GElf_Sym){.st_name = name,
                         .st_info = (uint8_t)GELF_ST_INFO(binding, STT_FUNC),
                         .st_shndx = defined ? SHN_ABS : SHN_UNDEF,
                         .st_value = defined ? maker->symbols.count : 0});
}

static void add_path(struct maker *maker, int64_t tag, const char *path, bool first)
{
    struct buffer *strings = &maker->strings;
    if (first && maker->shape.shared_prefix) {
        add_symbol(maker, (uint32_t)strings->size, STB_GLOBAL, true);
        buffer_append_string(strings, maker->shape.shared_prefix);
    }
    add_entry(maker, tag, add_string(strings, path));
    if (first && maker->shape.shared_suffix)
        add_symbol(maker, (uint32_t)(strings->size - 1 - maker->shape.shared_suffix), STB_GLOBAL,
                   true);
}

static void collect_names(struct maker *maker)
{
    const struct sample_shape *shape = &maker->shape;
    add_string(&maker->strings, "");
    add_entry(maker, DT_NEEDED, add_string(&maker->strings, "libneeded.so.2"));
    add_entry(maker, DT_SONAME, add_string(&maker->strings, "libsample.so.1"));
    LIST_PUSH(&maker->arena, &maker->symbols, (GElf_Sym){0});
    add_symbol(maker, add_string(&maker->strings, "imported"), STB_GLOBAL, false);
    add_symbol(maker, add_string(&maker->strings, "optional"), STB_WEAK, false);
    for (size_t i = 0; i < MAX_OF(shape->exports, (size_t)1); i++) {
        char name[32];
        snprintf(name, sizeof name, "export_%zu", i);
        add_symbol(maker, add_string(&maker->strings, name), STB_GLOBAL, true);
    }
    if (shape->rpath)
        add_path(maker, DT_RPATH, shape->rpath, true);
    if (shape->runpath)
        add_path(maker, DT_RUNPATH, shape->runpath, !shape->rpath);
}

static void put_sysv_hash(struct maker *maker)
{
    Elf_Type type = symbol_table_hash_type(maker->codec, maker->machine);
    size_t count = maker->symbols.count;
    begin(maker, ".hash", SHT_HASH, SHF_ALLOC, DT_HASH);
    /* One bucket, whose chain runs from the last symbol to the first. */
    const uint64_t start[] = {1, count, count - 1, 0};
    for (size_t i = 0; i < 3 + count; i++) {
        uint64_t wide = i < ARRAY_COUNT(start) ? start[i] : i - ARRAY_COUNT(start);
        uint32_t word = (uint32_t)wide;
        put(maker, type, type == ELF_T_WORD ? (void *)&word : (void *)&wide, 1);
    }
    end(maker, PT_NULL);
}

static void put_gnu_hash(struct maker *maker)
{
    begin(maker, ".gnu.hash", SHT_GNU_HASH, SHF_ALLOC, DT_GNU_HASH);
    put(maker, ELF_T_WORD, (uint32_t[]){1, FIRST_EXPORT, 1, 0}, 4);
    put(maker, ELF_T_ADDR, &(uint64_t){UINT64_MAX}, 1);
    put(maker, ELF_T_WORD, &(uint32_t){FIRST_EXPORT}, 1);
    for (size_t i = FIRST_EXPORT; i < maker->symbols.count; i++) {
        const char *name = buffer_text(&maker->strings) + maker->symbols.items[i].st_name;
        uint32_t link = ((uint32_t)elf_gnu_hash(name) & ~1U) | (i + 1 == maker->symbols.count);
        put(maker, ELF_T_WORD, &link, 1);
    }
    end(maker, PT_NULL);
}

static void put_versions(struct maker *maker, uint32_t own, uint32_t other)
{
    begin(maker, ".gnu.version", SHT_GNU_versym, SHF_ALLOC, DT_VERSYM);
    const uint16_t imports[FIRST_EXPORT] = {VER_NDX_LOCAL, VERSION_OTHER, VER_NDX_GLOBAL};
    put(maker, ELF_T_HALF, imports, FIRST_EXPORT);
    for (size_t i = FIRST_EXPORT; i < maker->symbols.count; i++)
        put(maker, ELF_T_HALF, &(uint16_t){VERSION_OWN}, 1);
    end(maker, PT_NULL);

    uint32_t needed = (uint32_t)dynamic_find(&maker->dynamic, DT_NEEDED)->d_un.d_val;
    uint32_t soname = (uint32_t)dynamic_find(&maker->dynamic, DT_SONAME)->d_un.d_val;
    begin(maker, ".gnu.version_d", SHT_GNU_verdef, SHF_ALLOC, DT_VERDEF);
    put(maker, ELF_T_VDEF, &(GElf_Verdef){1, VER_FLG_BASE, 1, 1, 0, 20, 28}, 1);
    put(maker, ELF_T_VDAUX, &(GElf_Verdaux){soname, 0}, 1);
    put(maker, ELF_T_VDEF, &(GElf_Verdef){1, 0, VERSION_OWN, 1, 0, 20, 0}, 1);
    put(maker, ELF_T_VDAUX, &(GElf_Verdaux){own, 0}, 1);
    end(maker, PT_NULL);
    begin(maker, ".gnu.version_r", SHT_GNU_verneed, SHF_ALLOC, DT_VERNEED)->sh_link =
        (uint32_t)maker->strings_section;
    put(maker, ELF_T_VNEED, &(GElf_Verneed){1, 1, needed, 16, 0}, 1);
    put(maker, ELF_T_VNAUX, &(GElf_Vernaux){0, VER_FLG_WEAK, VERSION_OTHER, other, 0}, 1);
    end(maker, PT_NULL);
}

static void put_tables(struct maker *maker)
{
    uint32_t own = add_string(&maker->strings, "SAMPLE_1");
    uint32_t other = add_string(&maker->strings, "NEEDED_1");
    (maker->shape.sysv_hash ? put_sysv_hash : put_gnu_hash)(maker);
    maker->strings_section = maker->sections.count + 1;
    begin(maker, ".dynsym", SHT_DYNSYM, SHF_ALLOC, DT_SYMTAB)->sh_link =
        (uint32_t)maker->strings_section;
    put(maker, ELF_T_SYM, maker->symbols.items, maker->symbols.count);
    end(maker, PT_NULL);
    begin(maker, ".dynstr", SHT_STRTAB, SHF_ALLOC, DT_STRTAB);
    buffer_append(maker->out, maker->strings.data, maker->strings.size);
    end(maker, PT_NULL);
    add_entry(maker, DT_STRSZ, maker->strings.size);
    put_versions(maker, own, other);
}

static void add_load(struct maker *maker, uint64_t start, uint32_t flags, uint64_t bss_size)
{
    uint64_t size = maker->out->size - start;
    LIST_PUSH(&maker->arena, &maker->segments,
              (GElf_Phdr){PT_LOAD, flags, start, start + maker->distance, start + maker->distance,
                          size, size + bss_size, DATA_DISTANCE});
}

static void put_read_only(struct maker *maker)
{
    const struct sample_shape *shape = &maker->shape;
    if (shape->program)
        put_data(maker, ".interp", SHF_ALLOC, SAMPLE_INTERPRETER, PT_INTERP);
    if (shape->spare_note)
        put_note(maker, ".note.spare", "ABC", 1, "dispensable");
    put_note(maker, ".note.gnu.build-id", "GNU", NT_GNU_BUILD_ID, "the build's identity");
    if (shape->dlopen_note)
        put_note(maker, ".note.dlopen", "FDO", NOTE_FDO_DLOPEN, SAMPLE_DLOPEN_NOTE);
    if (shape->blocked)
        put_data(maker, ".blocker", SHF_ALLOC, "data that cannot move", PT_NULL);
    if (shape->code_first)
        put_data(maker, ".init", SHF_ALLOC | SHF_EXECINSTR, "code that cannot move", PT_NULL);
    put_tables(maker);
    put_data(maker, ".text", SHF_ALLOC | SHF_EXECINSTR, "the code of the sample", PT_NULL);
    add_load(maker, 0, PF_R | PF_X, 0);
}

static void put_writable(struct maker *maker)
{
    maker->distance += align_up(maker->out->size, DATA_DISTANCE) + DATA_DISTANCE;
    GElf_Shdr *dynamic = begin(maker, ".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, DT_NULL);
    uint64_t start = dynamic->sh_offset;
    GElf_Sym symbols[] = {
        {0}, {.st_shndx = (uint16_t)(maker->sections.count - 1), .st_value = dynamic->sh_addr}};
    dynamic->sh_link = (uint32_t)maker->strings_section;
    for (size_t i = 0; i <= maker->shape.spare_slots; i++)
        add_entry(maker, DT_NULL, 0);
    put(maker, ELF_T_DYN, maker->dynamic.items, maker->dynamic.count);
    end(maker, PT_DYNAMIC);
    put_data(maker, ".data", SHF_ALLOC | SHF_WRITE, "the data of the sample", PT_NULL);
    add_load(maker, start, PF_R | PF_W, maker->shape.bss_size);
    if (maker->shape.headerless)
        return;
    begin(maker, ".symtab", SHT_SYMTAB, 0, DT_NULL);
    put(maker, ELF_T_SYM, symbols, ARRAY_COUNT(symbols));
    end(maker, PT_NULL);
    begin(maker, ".shstrtab", SHT_STRTAB, 0, DT_NULL);
    buffer_append(maker->out, maker->names.data, maker->names.size);
    end(maker, PT_NULL);
    buffer_extend(maker->out, (size_t)align_up(maker->out->size, 8) - maker->out->size);
}

static void put_headers(struct maker *maker)
{
    struct codec codec = maker->codec;
    GElf_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                                    codec.wide ? ELFCLASS64 : ELFCLASS32,
                                    codec.big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT},
                        .e_type = maker->shape.program ? ET_EXEC : ET_DYN,
                        .e_machine = maker->machine,
                        .e_version = EV_CURRENT,
                        .e_phoff = codec_size(codec, ELF_T_EHDR),
                        .e_ehsize = (uint16_t)codec_size(codec, ELF_T_EHDR),
                        .e_phentsize = (uint16_t)codec_size(codec, ELF_T_PHDR),
                        .e_phnum = (uint16_t)maker->segments.count};
    if (!maker->shape.headerless) {
        header.e_shoff = maker->out->size;
        header.e_shentsize = (uint16_t)codec_size(codec, ELF_T_SHDR);
        header.e_shnum = (uint16_t)maker->sections.count;
        header.e_shstrndx = (uint16_t)(maker->sections.count - 1);
        put(maker, ELF_T_SHDR, maker->sections.items, maker->sections.count);
    }
    struct buffer start = {0};
    codec_encode(codec, ELF_T_EHDR, &header, 1, &start);
    codec_encode(codec, ELF_T_PHDR, maker->segments.items, maker->segments.count, &start);
    memcpy(maker->out->data, start.data, start.size);
    buffer_release(&start);
}

void sample_make(struct sample *sample, struct sample_shape shape)
{
    static const uint16_t machines[2][2] = {{EM_X86_64, EM_S390}, {EM_386, EM_PPC}};
    *sample = (struct sample){0};
    struct maker maker = {.shape = shape,
                          .codec = {!shape.narrow, shape.big_endian},
                          .machine = machines[shape.narrow][shape.big_endian],
                          .out = &sample->bytes,
                          .distance = shape.program ? 0x400000 : 0};
    size_t segments = 4 + 2 * (size_t)shape.program + shape.spare_note + shape.dlopen_note
                    + (shape.stack != STACK_UNSTATED);
    uint64_t start = codec_size(maker.codec, ELF_T_EHDR);
    uint64_t size = segments * codec_size(maker.codec, ELF_T_PHDR);
    buffer_extend(maker.out, (size_t)(start + size));
    if (shape.program)
        LIST_PUSH(&maker.arena, &maker.segments,
                  (GElf_Phdr){PT_PHDR, PF_R, start, start + maker.distance, start + maker.distance,
                              size, size, 4});
    add_string(&maker.names, "");
    LIST_PUSH(&maker.arena, &maker.sections, (GElf_Shdr){0});
    collect_names(&maker);
    put_read_only(&maker);
    put_writable(&maker);
    if (shape.stack != STACK_UNSTATED)
        LIST_PUSH(
            &maker.arena, &maker.segments,
            (GElf_Phdr){.p_type = PT_GNU_STACK,
                        .p_flags = PF_R | PF_W | (shape.stack == STACK_EXECUTABLE ? PF_X : 0)});
    put_headers(&maker);
    source_open_slice(&sample->source, buffer_slice(&sample->bytes));
    buffer_release(&maker.strings);
    buffer_release(&maker.names);
    arena_release(&maker.arena);
}

void sample_apply(struct sample *sample, const struct patch *patch)
{
    patch_apply_to_chunk(patch, 0, sample->bytes.data, sample->bytes.size);
    buffer_append(&sample->bytes, patch->tail.data, patch->tail.size);
    source_open_slice(&sample->source, buffer_slice(&sample->bytes));
}

bool sample_edit(struct sample *sample, struct object_edit edit)
{
    struct patch patch = {0};
    struct error err;
    bool fragile;
    if (!object_edit_make_patch(&sample->source, &edit, &patch, &fragile, &err)
        || !object_edit_verify(&sample->source, &edit, &patch, &err))
        fail_msg("%s", err.message);
    sample_apply(sample, &patch);
    patch_release(&patch);
    return fragile;
}

bool sample_contains(const struct sample *sample, const char *text)
{
    return memmem(sample->bytes.data, sample->bytes.size, text, strlen(text)) != NULL;
}

void sample_set_entry(struct sample *sample, int64_t tag, uint64_t value)
{
    struct image image;
    struct error err;
    struct buffer bytes = {0};
    assert_true(image_open(&image, &sample->source, &err));
    const GElf_Dyn *entry = dynamic_find(&image.dynamic, tag);
    assert_non_null(entry);
    codec_encode(image.codec, ELF_T_DYN, &(GElf_Dyn){tag, {value}}, 1, &bytes);
    memcpy(sample->bytes.data + image.dynamic_offset
               + (size_t)(entry - image.dynamic.items) * bytes.size,
           bytes.data, bytes.size);
    buffer_release(&bytes);
    image_release(&image);
}

uint64_t sample_section(struct sample *sample, const char *name)
{
    uint64_t offset = 0;
    uint64_t size = 0;
    assert_true(object_find_section(&sample->source, name, &offset, &size));
    return offset;
}

void sample_release(struct sample *sample)
{
    buffer_release(&sample->bytes);
}

static bool read_metered(void *state, uint64_t offset, void *out, size_t length, struct error *err)
{
    struct metered_source *metered = state;
    metered->reads++;
    metered->bytes += length;
    if (metered->failing_read && metered->reads >= metered->failing_read)
        return error_set(err, "the medium failed");
    return source_read(metered->inner, offset, out, length, err);
}

void metered_source_open(struct metered_source *metered, struct source *inner, size_t failing_read)
{
    *metered = (struct metered_source){.source = {inner->size, read_metered, NULL, metered, false},
                                       .inner = inner,
                                       .failing_read = failing_read};
}
