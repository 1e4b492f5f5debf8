/* From a draft to a patch. Later writes win, so old bytes are copied first and headers go last. */
#include "elfedit/draft.h"

#include <assert.h>
#include <stdlib.h>

#include "elfedit/symbol_table.h"

/* Real files have a handful: section symbols, `_DYNAMIC` and `__abi_tag`. */
enum { MOVED_SYMBOL_LIMIT = 1024 };

/* The tail is held in memory. TensorFlow's, the largest seen, is a tenth of this. */
enum { TAIL_LIMIT = 512 << 20 };

struct writer {
    const struct draft *draft;
    struct patch *patch;
    uint64_t old_size;
    bool overran; /* something that a damaged file describes lay past the end of the new one */
};

static size_t length_in_old_file(const struct writer *writer, uint64_t offset, uint64_t length)
{
    return offset < writer->old_size ? (size_t)MIN_OF(length, writer->old_size - offset) : 0;
}

static uint8_t *tail_at(const struct writer *writer, uint64_t offset, uint64_t length)
{
    assert(range_fits(offset - writer->old_size, length, writer->patch->tail.size));
    (void)length;
    return writer->patch->tail.data + (offset - writer->old_size);
}

static void put(struct writer *writer, uint64_t offset, const void *data, size_t length)
{
    if (length && !range_fits(offset, length, writer->draft->size)) {
        writer->overran = true;
        return;
    }
    size_t first = length_in_old_file(writer, offset, length);
    patch_overwrite(writer->patch, offset, data, first);
    if (first < length)
        memcpy(tail_at(writer, offset + first, length - first), (const uint8_t *)data + first,
               length - first);
}

static void put_zeros(struct writer *writer, uint64_t offset, size_t length)
{
    void *zeros = memory_alloc(length, 1);
    put(writer, offset, zeros, length);
    free(zeros);
}

static void put_items(struct writer *writer, uint64_t offset, Elf_Type type, const void *items,
                      size_t count)
{
    struct buffer bytes = {0};
    codec_encode(writer->draft->old->codec, type, items, count, &bytes);
    put(writer, offset, bytes.data, bytes.size);
    buffer_release(&bytes);
}

/* Writes the items that differ from the first `old_count` old ones. */
static void put_changes(struct writer *writer, uint64_t offset, Elf_Type type, const void *items,
                        size_t count, const void *old_items, size_t old_count)
{
    size_t file_size = codec_size(writer->draft->old->codec, type);
    size_t size = codec_size((struct codec){.wide = true}, type);
    const uint8_t *now = items;
    const uint8_t *before = old_items;
    for (size_t start = 0, end = 0; start < count; start = ++end) {
        while (end < count
               && (end >= old_count || memcmp(now + end * size, before + end * size, size) != 0))
            end++;
        if (end > start)
            put_items(writer, offset + start * file_size, type, now + start * size, end - start);
    }
}

/* A large table is read straight into the tail, so it is held once. */
static bool put_copy(struct writer *writer, struct copy copy, struct error *err)
{
    struct image *old = writer->draft->old;
    size_t first = length_in_old_file(writer, copy.to, copy.size);
    if (first) {
        struct slice bytes;
        if (!image_view(old, copy.from, first, &bytes, err))
            return false;
        put(writer, copy.to, bytes.data, bytes.size);
    }
    size_t rest = (size_t)copy.size - first;
    return rest == 0
        || source_read(old->source, copy.from + first, tail_at(writer, copy.to + first, rest), rest,
                       err);
}

static uint64_t offset_in_copy(struct copy copy, uint64_t old_offset)
{
    return ranges_overlap(copy.from, copy.size, old_offset, 1) ? copy.to + (old_offset - copy.from)
                                                               : old_offset;
}

static void put_strings(struct writer *writer)
{
    const struct draft *draft = writer->draft;
    uint64_t old_table = draft->old->strings_offset;
    LIST_EACH (erasure, &draft->path_string.erasures) {
        put_zeros(writer, draft->strings_offset + erasure->index, (size_t)erasure->size);
        if (draft->strings_offset == old_table || erasure->repeated)
            continue;
        put_zeros(writer, old_table + erasure->index, (size_t)erasure->size);
        if (range_fits(old_table - draft->moved_load.from, draft->old->strings_size,
                       draft->moved_load.size))
            put_zeros(writer, offset_in_copy(draft->moved_load, old_table) + erasure->index,
                      (size_t)erasure->size);
    }
    if (draft->path)
        put(writer, draft->strings_offset + draft->path_string.index, draft->path,
            strlen(draft->path) + 1);
    LIST_EACH (name, &draft->new_names)
        put(writer, draft->strings_offset + name->index, name->text, strlen(name->text) + 1);
}

static void put_rewrites(struct writer *writer)
{
    const struct draft *draft = writer->draft;
    LIST_EACH (rewrite, &draft->rewrites) {
        uint64_t offset = offset_in_copy(draft->moved_load, rewrite->old_offset);
        LIST_EACH (copy, &draft->copies)
            if (ranges_overlap(copy->from, copy->size, rewrite->old_offset, 1))
                offset = offset_in_copy(*copy, rewrite->old_offset);
        put_items(writer, offset, rewrite->type, rewrite->items, rewrite->count);
    }
}

struct symbol_mover {
    struct writer *writer;
    uint64_t table; /* its offset in the new file */
    size_t moved;
};

static void move_symbol(void *context, uint64_t index, const GElf_Sym *symbol)
{
    struct symbol_mover *mover = context;
    const struct draft *draft = mover->writer->draft;
    if (symbol->st_shndx >= MIN_OF(draft->sections.count, (size_t)SHN_LORESERVE))
        return;
    const GElf_Shdr *before = &draft->old_sections.items[symbol->st_shndx];
    uint64_t distance = draft->sections.items[symbol->st_shndx].sh_addr - before->sh_addr;
    /* Symbols such as `__ehdr_start` name the first section without lying in it. */
    if (distance == 0 || !ranges_overlap(symbol->st_value, 1, before->sh_addr, before->sh_size)
        || ++mover->moved > MOVED_SYMBOL_LIMIT)
        return;
    GElf_Sym moved = *symbol;
    moved.st_value += distance;
    put_items(mover->writer, mover->table + index * codec_size(draft->old->codec, ELF_T_SYM),
              ELF_T_SYM, &moved, 1);
}

static bool any_address_changed(const struct draft *draft)
{
    for (size_t i = 0; i < draft->sections.count; i++)
        if (draft->sections.items[i].sh_addr != draft->old_sections.items[i].sh_addr)
            return true;
    return false;
}

static bool put_symbols_of(struct writer *writer, uint32_t type, struct error *err)
{
    const struct draft *draft = writer->draft;
    for (size_t i = 0; i < draft->sections.count; i++) {
        const GElf_Shdr *before = &draft->old_sections.items[i];
        if (before->sh_type != type)
            continue;
        struct symbol_table table = {before->sh_offset,
                                     before->sh_size / codec_size(draft->old->codec, ELF_T_SYM)};
        struct symbol_mover mover = {writer, draft->sections.items[i].sh_offset, 0};
        return symbol_table_scan(draft->old, table, move_symbol, &mover, err)
            && (mover.moved <= MOVED_SYMBOL_LIMIT
                || error_set(err, "too many symbols lie in the sections that must move"));
    }
    return true;
}

static void put_dynamic(struct writer *writer)
{
    const struct draft *draft = writer->draft;
    const struct dynamic_entries *before = &draft->old->dynamic;
    const struct dynamic_entries *now = &draft->dynamic;
    size_t size = codec_size(draft->old->codec, ELF_T_DYN);
    bool moved = draft->dynamic_offset != draft->old->dynamic_offset;
    put_changes(writer, draft->dynamic_offset, ELF_T_DYN, now->items, now->count, before->items,
                moved ? 0 : before->count);
    size_t slots = moved ? draft->dynamic_slots : MAX_OF(before->count, now->count + 1);
    if (now->count != before->count)
        put_zeros(writer, draft->dynamic_offset + now->count * size, (slots - now->count) * size);
}

static void put_headers(struct writer *writer)
{
    const struct draft *draft = writer->draft;
    const struct image *old = draft->old;
    bool moved = draft->header.e_phoff != old->header.e_phoff;
    put_changes(writer, 0, ELF_T_EHDR, &draft->header, 1, &old->header, 1);
    put_changes(writer, draft->header.e_phoff, ELF_T_PHDR, draft->segments.items,
                draft->segments.count, old->segments.items, moved ? 0 : old->segments.count);
    put_changes(writer, draft->header.e_shoff, ELF_T_SHDR, draft->sections.items,
                draft->sections.count, draft->old_sections.items,
                draft->header.e_shoff == old->header.e_shoff ? draft->old_sections.count : 0);
}

/* The old copy of a moved `.dynstr` may lie under slid notes, which must not be erased with it. */
static bool put_copies(struct writer *writer, bool of_strings, struct error *err)
{
    const struct draft *draft = writer->draft;
    LIST_EACH (copy, &draft->copies)
        if ((copy->to == draft->strings_offset) == of_strings && !put_copy(writer, *copy, err))
            return false;
    return true;
}

bool draft_write(const struct draft *draft, struct patch *patch, struct error *err)
{
    struct writer writer = {draft, patch, draft->old->source->size, false};
    if (draft->size - writer.old_size > TAIL_LIMIT)
        return error_set(err, "the tables that must move take more than %d MiB", TAIL_LIMIT >> 20);
    if (draft->size > writer.old_size)
        buffer_extend(&patch->tail, (size_t)(draft->size - writer.old_size));
    if (!put_copy(&writer, draft->moved_load, err) || !put_copies(&writer, true, err))
        return false;
    put_strings(&writer);
    if (!put_copies(&writer, false, err))
        return false;
    if (any_address_changed(draft)
        && !(put_symbols_of(&writer, SHT_DYNSYM, err) && put_symbols_of(&writer, SHT_SYMTAB, err)))
        return false;
    put_rewrites(&writer);
    put_dynamic(&writer);
    put_headers(&writer);
    return !writer.overran || error_set(err, "its tables overlap or lie outside their segments");
}
