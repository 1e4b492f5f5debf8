/* Opening a file's symbol tables, and listing its imports. symbol_lookup.c searches them. */
#include "elfedit/dynamic_symbols.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elfedit/held_symbols.h"
#include "patcher/base/file.h"

/* Over ten times TensorFlow's strings, the largest table seen. */
enum { COPY_LIMIT = 1 << 30 };

/* Pages that were touched count as the process's memory, so a larger table gives them back once
 * it has been scanned. */
enum { RESIDENT_LIMIT = 1 << 20 };

/* One touch can bring in up to 2 MiB of a mapped file, so a smaller table is cheaper as a copy. */
enum { SMALLEST_MAPPED = 256 << 10 };

struct wanted_table {
    uint64_t offset, size;
    struct slice *bytes;
};

static int compare_offsets(const void *left, const void *right)
{
    const struct wanted_table *a = left;
    const struct wanted_table *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool map_file(const char *path, struct slice *mapping, struct error *err)
{
    struct stat status;
    int fd = file_open_regular(path, &status, err);
    if (fd < 0)
        return false;
    size_t size = (size_t)status.st_size;
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED)
        error_set_errno(err, "cannot map it into memory");
    else
        *mapping = (struct slice){start, size};
    close(fd);
    return start != MAP_FAILED;
}

/* `path` is the source's file if it may be mapped, and otherwise NULL. */
static bool hold_table(struct dynamic_symbols *symbols, const char *path, struct source *source,
                       struct wanted_table table, struct error *err)
{
    if (table.size == 0)
        return true;
    if (!range_fits(table.offset, table.size, source->size))
        return error_set(err, "a table of symbols lies past the end of the file");
    if (path && table.size >= SMALLEST_MAPPED)
        return (symbols->mapping.data || map_file(path, &symbols->mapping, err))
            && (slice_cut(symbols->mapping, table.offset, table.size, table.bytes)
                || error_set(err, "it shrank while it was read"));
    if (table.size > COPY_LIMIT)
        return error_set(err, "a table of symbols takes more than %d MiB", COPY_LIMIT >> 20);
    uint8_t *copy = arena_alloc(&symbols->arena, (size_t)table.size, 1);
    *table.bytes = (struct slice){copy, (size_t)table.size};
    return source_read(source, table.offset, copy, (size_t)table.size, err);
}

static bool hold_tables(struct dynamic_symbols *symbols, const char *path, struct image *image,
                        struct error *err)
{
    const struct symbol_hash *hash = &symbols->hash;
    struct symbol_table entries;
    uint64_t numbers = 0;
    if (!symbol_table_locate(image, &entries, err))
        return false;
    if (entries.count > UINT32_MAX)
        return error_set(err, "it has too many symbols");
    if (!symbol_hash_locate(image, &symbols->hash, err))
        return error_prefix(err, "cannot read the hash table");
    bool versioned = dynamic_find(&image->dynamic, DT_VERSYM) != NULL;
    if (versioned && !image_locate_table(image, DT_VERSYM, &numbers, err))
        return error_prefix(err, "cannot read the symbols' versions");
    if (versioned && !version_names_read(image, &symbols->versions, &symbols->arena, err))
        return false;

    /* An empty hash table may have no chains, whatever the number of symbols. */
    uint64_t links = entries.count - MIN_OF(entries.count, hash->first_symbol);
    struct wanted_table tables[] = {
        {hash->bloom, hash->buckets - hash->bloom, &symbols->bloom},
        {hash->buckets, hash->chains - hash->buckets, &symbols->buckets},
        {hash->chains, MIN_OF(links * hash->entry_size, image->source->size - hash->chains),
         &symbols->chains},
        {entries.offset, entries.count * codec_size(image->codec, ELF_T_SYM), &symbols->entries},
        {numbers, versioned ? entries.count * sizeof(uint16_t) : 0, &symbols->version_numbers},
        {image->strings_offset, image->strings_size, &symbols->strings},
    };
    qsort(tables, ARRAY_COUNT(tables), sizeof *tables, compare_offsets);
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++)
        if (!hold_table(symbols, path, image->source, tables[i], err))
            return false;
    while (symbols->strings.size && symbols->strings.data[symbols->strings.size - 1])
        symbols->strings.size--;
    symbols->count = (size_t)entries.count;
    return true;
}

static bool list_imports(struct dynamic_symbols *symbols, bool program, struct error *err)
{
    uint64_t budget = symbol_names_budget(symbols->strings.size);
    for (size_t i = 1; i < symbols->count; i++) {
        GElf_Sym entry = held_entry(symbols, i);
        bool defined = entry.st_shndx != SHN_UNDEF;
        if ((defined && !program) || entry.st_name == 0 || !entry_is_shared(&entry))
            continue;
        struct version_name version =
            version_names_find(&symbols->versions, held_version_number(symbols, i));
        if (defined && !version.file)
            continue;
        const char *name = held_name(symbols, &entry);
        if (!name)
            return error_set(err, "a symbol's name lies outside the string table");
        if (!symbol_names_spend(&budget, name, err))
            return false;
        struct symbol_import import = symbol_import_named(name);
        import.version = version.file ? version.name : NULL;
        import.version_file = version.file;
        import.index = (uint32_t)i;
        import.weak = GELF_ST_BIND(entry.st_info) == STB_WEAK;
        buffer_append(&symbols->imports, &import, sizeof import);
    }
    return true;
}

static struct dynamic_symbols *fill(const char *path, struct source *source, struct error *err)
{
    struct dynamic_symbols *symbols = memory_alloc(1, sizeof *symbols);
    struct image image;
    bool ok = image_open(&image, source, err);
    symbols->codec = image.codec;
    symbols->swapped = image.codec.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    if (ok && image.kind != OBJECT_OTHER)
        ok = hold_tables(symbols, path, &image, err)
          && list_imports(symbols, image.kind == OBJECT_PROGRAM, err);
    if (image_finish(&image, ok, err))
        return symbols;
    dynamic_symbols_close(symbols);
    return NULL;
}

struct dynamic_symbols *dynamic_symbols_read(struct source *source, struct error *err)
{
    return fill(NULL, source, err);
}

struct dynamic_symbols *dynamic_symbols_map(const char *path, struct error *err)
{
    struct source source = {0};
    if (!source_open_file(&source, path, err))
        return NULL;
    struct dynamic_symbols *symbols = fill(path, &source, err);
    source_close(&source);
    if (symbols && symbols->entries.size > RESIDENT_LIMIT)
        madvise((void *)symbols->mapping.data, symbols->mapping.size, MADV_DONTNEED);
    return symbols;
}

void dynamic_symbols_close(struct dynamic_symbols *symbols)
{
    if (!symbols)
        return;
    if (symbols->mapping.data)
        munmap((void *)symbols->mapping.data, symbols->mapping.size);
    buffer_release(&symbols->imports);
    arena_release(&symbols->arena);
    free(symbols);
}

size_t dynamic_symbols_count(const struct dynamic_symbols *symbols)
{
    return symbols->count;
}

const struct symbol_import *dynamic_symbols_imports(const struct dynamic_symbols *symbols,
                                                    size_t *count)
{
    *count = symbols->imports.size / sizeof(struct symbol_import);
    return (const struct symbol_import *)(const void *)symbols->imports.data;
}

struct symbol_import symbol_import_named(const char *name)
{
    return (struct symbol_import){.name = name, .gnu_hash = (uint32_t)elf_gnu_hash(name)};
}
