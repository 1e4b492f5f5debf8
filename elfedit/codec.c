#include "elfedit/codec.h"

#include <assert.h>
#include <pthread.h>

#include "patcher/base/memory.h"

/* clang-format off */
#define EHDR_FIELDS(F) F(e_type) F(e_machine) F(e_version) F(e_entry) F(e_phoff) F(e_shoff) \
    F(e_flags) F(e_ehsize) F(e_phentsize) F(e_phnum) F(e_shentsize) F(e_shnum) F(e_shstrndx)
#define PHDR_FIELDS(F) F(p_type) F(p_flags) F(p_offset) F(p_vaddr) F(p_paddr) F(p_filesz) \
    F(p_memsz) F(p_align)
#define SHDR_FIELDS(F) F(sh_name) F(sh_type) F(sh_flags) F(sh_addr) F(sh_offset) F(sh_size) \
    F(sh_link) F(sh_info) F(sh_addralign) F(sh_entsize)
#define DYN_FIELDS(F) F(d_tag) F(d_un.d_val)
#define SYM_FIELDS(F) F(st_name) F(st_info) F(st_other) F(st_shndx) F(st_value) F(st_size)

#define COPY_FIELD(field) to->field = (__typeof__(to->field))from->field;
#define DEFINE_COPY(name, To, From, FIELDS) \
    static void name(void *to_item, const void *from_item) \
    { \
        __typeof__(To) *to = to_item; \
        const __typeof__(From) *from = from_item; \
        FIELDS(COPY_FIELD) \
    }
#define DEFINE_COPIES(Name, FIELDS) \
    DEFINE_COPY(widen_##Name, Elf64_##Name, Elf32_##Name, FIELDS) \
    DEFINE_COPY(narrow_##Name, Elf32_##Name, Elf64_##Name, FIELDS)

DEFINE_COPIES(Ehdr, EHDR_FIELDS)
DEFINE_COPIES(Phdr, PHDR_FIELDS)
DEFINE_COPIES(Shdr, SHDR_FIELDS)
DEFINE_COPIES(Dyn, DYN_FIELDS)
DEFINE_COPIES(Sym, SYM_FIELDS)
/* clang-format on */

static void widen_Addr(void *to, const void *from)
{
    *(Elf64_Addr *)to = *(const Elf32_Addr *)from;
}

static void narrow_Addr(void *to, const void *from)
{
    *(Elf32_Addr *)to = (Elf32_Addr)(*(const Elf64_Addr *)from);
}

struct shape {
    size_t narrow_size, wide_size;
    void (*widen)(void *to, const void *from); /* NULL where the classes agree */
    void (*narrow)(void *to, const void *from);
    /* libelf converts version records and notes only as whole chains, so one record goes as
     * this many half words followed by words. */
    bool chained;
    size_t halves;
};

#define BY_CLASS(Name)                                                                             \
    .narrow_size = sizeof(Elf32_##Name), .wide_size = sizeof(Elf64_##Name), .widen = widen_##Name, \
    .narrow = narrow_##Name
#define ALIKE(Name) .narrow_size = sizeof(Elf32_##Name), .wide_size = sizeof(Elf64_##Name)

static const struct shape shapes[ELF_T_NUM] = {
    [ELF_T_EHDR] = {BY_CLASS(Ehdr)},
    [ELF_T_PHDR] = {BY_CLASS(Phdr)},
    [ELF_T_SHDR] = {BY_CLASS(Shdr)},
    [ELF_T_DYN] = {BY_CLASS(Dyn)},
    [ELF_T_SYM] = {BY_CLASS(Sym)},
    [ELF_T_ADDR] = {BY_CLASS(Addr)},
    [ELF_T_HALF] = {ALIKE(Half)},
    [ELF_T_WORD] = {ALIKE(Word)},
    [ELF_T_XWORD] = {ALIKE(Xword)},
    [ELF_T_NHDR] = {ALIKE(Nhdr), .chained = true},
    [ELF_T_VDEF] = {ALIKE(Verdef), .chained = true, .halves = 4},
    [ELF_T_VDAUX] = {ALIKE(Verdaux), .chained = true},
    [ELF_T_VNEED] = {ALIKE(Verneed), .chained = true, .halves = 2},
    [ELF_T_VNAUX] = {ALIKE(Vernaux), .chained = true},
};

union narrow_item {
    Elf32_Ehdr header;
    Elf32_Phdr segment;
    Elf32_Shdr section;
    Elf32_Dyn entry;
    Elf32_Sym symbol;
    Elf32_Addr address;
};

union wide_item {
    Elf64_Ehdr header;
    Elf64_Shdr section;
    uint8_t bytes[sizeof(Elf64_Ehdr)];
};

static void start_libelf(void)
{
    (void)elf_version(EV_CURRENT);
}

enum direction { TO_MEMORY, TO_FILE };

static void translate_run(struct codec codec, enum direction direction, Elf_Type type, void *data,
                          size_t size)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_libelf);
    if (size == 0)
        return;
    Elf_Data from = {.d_buf = data, .d_type = type, .d_size = size, .d_version = EV_CURRENT};
    Elf_Data to = from;
    unsigned order = codec.big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    const Elf_Data *done = direction == TO_MEMORY
                             ? (codec.wide ? elf64_xlatetom : elf32_xlatetom)(&to, &from, order)
                             : (codec.wide ? elf64_xlatetof : elf32_xlatetof)(&to, &from, order);
    assert(done);
    (void)done;
}

static void translate_record(struct codec codec, enum direction direction, Elf_Type type,
                             uint8_t *record)
{
    size_t first_word = shapes[type].halves * sizeof(Elf32_Half);
    if (type == ELF_T_VNAUX) {
        /* The one record whose half words follow a word. */
        translate_run(codec, direction, ELF_T_WORD, record, sizeof(Elf32_Word));
        translate_run(codec, direction, ELF_T_HALF, record + offsetof(Elf32_Vernaux, vna_flags),
                      2 * sizeof(Elf32_Half));
        first_word = offsetof(Elf32_Vernaux, vna_name);
    } else {
        translate_run(codec, direction, ELF_T_HALF, record, first_word);
    }
    translate_run(codec, direction, ELF_T_WORD, record + first_word,
                  shapes[type].wide_size - first_word);
}

static void translate(struct codec codec, enum direction direction, Elf_Type type, void *items,
                      size_t count)
{
    size_t size = codec_size(codec, type);
    if (!shapes[type].chained) {
        translate_run(codec, direction, type, items, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++)
        translate_record(codec, direction, type, (uint8_t *)items + i * size);
}

size_t codec_size(struct codec codec, Elf_Type type)
{
    assert(shapes[type].wide_size);
    return codec.wide ? shapes[type].wide_size : shapes[type].narrow_size;
}

void codec_decode(struct codec codec, Elf_Type type, const uint8_t *bytes, void *items,
                  size_t count)
{
    const struct shape *shape = &shapes[type];
    if (count == 0)
        return;
    if (codec.wide || !shape->widen) {
        memcpy(items, bytes, count * shape->wide_size);
        translate(codec, TO_MEMORY, type, items, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        union narrow_item item;
        memcpy(&item, bytes + i * shape->narrow_size, shape->narrow_size);
        translate(codec, TO_MEMORY, type, &item, 1);
        shape->widen((uint8_t *)items + i * shape->wide_size, &item);
        if (type == ELF_T_EHDR)
            memcpy((uint8_t *)items + i * shape->wide_size, &item, EI_NIDENT);
    }
}

void codec_encode(struct codec codec, Elf_Type type, const void *items, size_t count,
                  struct buffer *out)
{
    const struct shape *shape = &shapes[type];
    for (size_t i = 0; i < count; i++) {
        const uint8_t *from = (const uint8_t *)items + i * shape->wide_size;
        union {
            union narrow_item narrow;
            union wide_item wide;
        } item;
        /* This carries e_ident over as well, which no narrowing touches. */
        memcpy(&item, from, shape->wide_size);
        if (!codec.wide && shape->narrow)
            shape->narrow(&item, from);
        translate(codec, TO_FILE, type, &item, 1);
        buffer_append(out, &item, codec_size(codec, type));
    }
}
