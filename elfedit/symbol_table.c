#include "elfedit/symbol_table.h"

#include <stdlib.h>

enum { BATCH = 2048 };

Elf_Type symbol_table_hash_type(struct codec codec, uint16_t machine)
{
    return codec.wide && (machine == EM_S390 || machine == EM_ALPHA) ? ELF_T_XWORD : ELF_T_WORD;
}

static bool read_hash_entry(struct image *image, uint64_t table, uint64_t index, uint64_t *value,
                            struct error *err)
{
    Elf_Type type = symbol_table_hash_type(image->codec, image->header.e_machine);
    if (index > image->source->size)
        return error_set(err, "an index lies past the end of the file");
    uint64_t offset = table + index * codec_size(image->codec, type);
    if (type == ELF_T_XWORD)
        return image_read(image, type, offset, value, 1, err);
    uint32_t word = 0;
    bool ok = image_read(image, type, offset, &word, 1, err);
    *value = word;
    return ok;
}

static bool gnu_hash_read(struct image *image, struct symbol_hash *hash, struct error *err)
{
    uint64_t offset;
    uint32_t header[4];
    if (!image_locate_table(image, DT_GNU_HASH, &offset, err)
        || !image_read(image, ELF_T_WORD, offset, header, ARRAY_COUNT(header), err))
        return false;
    uint64_t bloom_size = (uint64_t)header[2] * codec_size(image->codec, ELF_T_ADDR);
    *hash = (struct symbol_hash){.gnu = true,
                                 .bucket_count = header[0],
                                 .first_symbol = header[1],
                                 .bloom_count = header[2],
                                 .bloom_shift = header[3],
                                 .entry_size = sizeof *header,
                                 .bloom = offset + sizeof header};
    hash->buckets = hash->bloom + bloom_size;
    hash->chains = hash->buckets + (uint64_t)hash->bucket_count * sizeof(uint32_t);
    return hash->chains <= image->source->size
        || error_set(err, "it lies past the end of the file");
}

static bool sysv_hash_read(struct image *image, struct symbol_hash *hash, struct error *err)
{
    uint64_t offset;
    uint64_t buckets;
    if (!image_locate_table(image, DT_HASH, &offset, err)
        || !read_hash_entry(image, offset, 0, &buckets, err))
        return false;
    size_t size =
        codec_size(image->codec, symbol_table_hash_type(image->codec, image->header.e_machine));
    *hash = (struct symbol_hash){.bucket_count = (uint32_t)buckets, .entry_size = (uint32_t)size};
    hash->bloom = hash->buckets = offset + 2 * size;
    hash->chains = hash->buckets + (uint64_t)hash->bucket_count * size;
    return (buckets <= UINT32_MAX && hash->chains <= image->source->size)
        || error_set(err, "it lies past the end of the file");
}

bool symbol_hash_locate(struct image *image, struct symbol_hash *hash, struct error *err)
{
    *hash = (struct symbol_hash){0};
    if (!dynamic_find(&image->dynamic, DT_GNU_HASH))
        return !dynamic_find(&image->dynamic, DT_HASH) || sysv_hash_read(image, hash, err);
    return gnu_hash_read(image, hash, err)
        && (hash->bloom_count || !hash->bucket_count || error_set(err, "it has no Bloom filter"));
}

static bool gnu_hash_read_chain(struct image *image, const struct symbol_hash *hash,
                                uint64_t symbol, uint32_t *value, struct error *err)
{
    if (symbol < hash->first_symbol)
        return error_set(err, "a bucket points before its chains");
    uint64_t offset = hash->chains + (symbol - hash->first_symbol) * sizeof *value;
    return image_read(image, ELF_T_WORD, offset, value, 1, err);
}

/* The table ends with the chain that starts last. Gives 0 if every bucket is empty. */
static bool count_by_gnu_hash(struct image *image, uint64_t *count, struct error *err)
{
    struct symbol_hash hash;
    if (!gnu_hash_read(image, &hash, err))
        return false;
    uint64_t last = 0;
    for (uint64_t done = 0; done < hash.bucket_count; done += BATCH) {
        uint32_t buckets[BATCH];
        size_t step = (size_t)MIN_OF(hash.bucket_count - done, (uint64_t)BATCH);
        if (!image_read(image, ELF_T_WORD, hash.buckets + done * sizeof *buckets, buckets, step,
                        err))
            return false;
        for (size_t i = 0; i < step; i++)
            last = MAX_OF(last, buckets[i]);
    }
    for (uint32_t value = 0; last && !(value & 1); last++)
        if (!gnu_hash_read_chain(image, &hash, last, &value, err))
            return false;
    *count = last;
    return true;
}

static bool count_by_hash(struct image *image, uint64_t *count, struct error *err)
{
    uint64_t offset;
    if (dynamic_find(&image->dynamic, DT_GNU_HASH) && !count_by_gnu_hash(image, count, err))
        return false;
    if (*count || !dynamic_find(&image->dynamic, DT_HASH))
        return true;
    return image_locate_table(image, DT_HASH, &offset, err)
        && read_hash_entry(image, offset, 1, count, err);
}

/* For a file that exports nothing, whose DT_GNU_HASH says nothing of its imports: the section's
 * size, or else the room up to the next table. */
static uint64_t measure_unhashed(struct image *image, uint64_t offset)
{
    static const int64_t neighbours[] = {DT_STRTAB,  DT_GNU_HASH, DT_VERSYM, DT_VERDEF,
                                         DT_VERNEED, DT_RELA,     DT_REL,    DT_JMPREL};
    struct error ignored;
    struct sections sections;
    if (image_read_sections(image, &sections, &ignored))
        LIST_EACH (section, &sections)
            if (section->sh_type == SHT_DYNSYM && section->sh_offset == offset)
                return section->sh_size;
    uint64_t end = UINT64_MAX;
    for (size_t i = 0; i < ARRAY_COUNT(neighbours); i++) {
        uint64_t next;
        if (image_locate_table(image, neighbours[i], &next, &ignored) && next > offset)
            end = MIN_OF(end, next);
    }
    return end == UINT64_MAX ? 0 : end - offset;
}

bool symbol_table_locate(struct image *image, struct symbol_table *table, struct error *err)
{
    size_t size = codec_size(image->codec, ELF_T_SYM);
    *table = (struct symbol_table){0};
    if (!dynamic_find(&image->dynamic, DT_SYMTAB))
        return true;
    if (!image_locate_table(image, DT_SYMTAB, &table->offset, err))
        return error_prefix(err, "cannot find the symbol table");
    if (!count_by_hash(image, &table->count, err))
        return error_prefix(err, "cannot read the hash table");
    if (table->count == 0)
        table->count = measure_unhashed(image, table->offset) / size;
    return table->count <= (image->source->size - table->offset) / size
        || error_set(err, "the symbol table lies past the end of the file");
}

bool symbol_table_scan(struct image *image, struct symbol_table table, symbol_entry_visitor *visit,
                       void *context, struct error *err)
{
    size_t size = codec_size(image->codec, ELF_T_SYM);
    GElf_Sym *batch = memory_resize(NULL, BATCH, sizeof *batch);
    bool ok = true;
    for (uint64_t done = 0; ok && done < table.count; done += BATCH) {
        size_t step = (size_t)MIN_OF(table.count - done, (uint64_t)BATCH);
        ok = image_read(image, ELF_T_SYM, table.offset + done * size, batch, step, err);
        for (size_t i = 0; ok && i < step; i++)
            visit(context, done + i, &batch[i]);
    }
    free(batch);
    return ok;
}

uint64_t symbol_names_budget(uint64_t strings_size)
{
    return IMAGE_STRING_LIMIT + 16 * strings_size;
}

bool symbol_names_spend(uint64_t *budget, const char *name, struct error *err)
{
    size_t length = strlen(name);
    if (length > *budget)
        return error_set(err, "the symbols' names are far longer than their table");
    *budget -= length;
    return true;
}

static bool entry_defines(struct image *image, uint64_t index, const char *name)
{
    struct error ignored;
    uint64_t table;
    GElf_Sym symbol;
    struct slice text;
    size_t size = strlen(name) + 1;
    return image_locate_table(image, DT_SYMTAB, &table, &ignored)
        && image_read(image, ELF_T_SYM, table + index * codec_size(image->codec, ELF_T_SYM),
                      &symbol, 1, &ignored)
        && symbol.st_shndx != SHN_UNDEF && GELF_ST_BIND(symbol.st_info) != STB_LOCAL
        && range_fits(symbol.st_name, size, image->strings_size)
        && image_view(image, image->strings_offset + symbol.st_name, size, &text, &ignored)
        && memcmp(text.data, name, size) == 0;
}

static bool gnu_hash_defines(struct image *image, const char *name)
{
    struct error ignored;
    struct symbol_hash hash;
    uint32_t wanted = (uint32_t)elf_gnu_hash(name);
    uint32_t first;
    if (!gnu_hash_read(image, &hash, &ignored) || hash.bucket_count == 0
        || !image_read(image, ELF_T_WORD,
                       hash.buckets + (uint64_t)(wanted % hash.bucket_count) * sizeof first, &first,
                       1, &ignored))
        return false;
    uint32_t value = 0;
    for (uint64_t index = first; index && !(value & 1); index++) {
        if (!gnu_hash_read_chain(image, &hash, index, &value, &ignored))
            return false;
        if ((value | 1) == (wanted | 1) && entry_defines(image, index, name))
            return true;
    }
    return false;
}

static bool hash_defines(struct image *image, const char *name)
{
    struct error ignored;
    uint64_t table;
    uint64_t buckets;
    uint64_t count;
    uint64_t index;
    if (!image_locate_table(image, DT_HASH, &table, &ignored)
        || !read_hash_entry(image, table, 0, &buckets, &ignored)
        || !read_hash_entry(image, table, 1, &count, &ignored) || buckets == 0
        || buckets > image->source->size || count > image->source->size / sizeof(Elf32_Sym)
        || !read_hash_entry(image, table, 2 + elf_hash(name) % buckets, &index, &ignored))
        return false;
    /* A chain longer than the table is a loop. */
    for (uint64_t steps = 0; index && index < count && steps < count; steps++) {
        if (entry_defines(image, index, name))
            return true;
        if (!read_hash_entry(image, table, 2 + buckets + index, &index, &ignored))
            return false;
    }
    return false;
}

bool symbol_table_defines(struct image *image, const char *name)
{
    return dynamic_find(&image->dynamic, DT_GNU_HASH) ? gnu_hash_defines(image, name)
                                                      : hash_defines(image, name);
}
