/* An edited file while it is being laid out: new headers, and where the old bytes go. */
#ifndef WHEELFIX_ELFEDIT_DRAFT_H
#define WHEELFIX_ELFEDIT_DRAFT_H

#include "elfedit/appended.h"
#include "elfedit/image.h"
#include "elfedit/path_string.h"
#include "patcher/base/patch.h"

/* No run of old bytes that is overwritten, other than the headers, is longer than this. */
enum { DRAFT_OVERWRITE_LIMIT = 64 * 1024 };

/* Bytes of the old file that appear at another offset of the new one. */
struct copy {
    uint64_t from, to, size;
};

struct copies {
    LIST_OF(struct copy);
};

/* New values for items of the version tables, which go wherever their table goes. */
struct rewrite {
    uint64_t old_offset;
    Elf_Type type;
    const void *items;
    size_t count;
};

struct new_name {
    uint64_t index; /* in `.dynstr` */
    const char *text;
};

struct draft {
    struct image *old;
    struct sections old_sections;

    GElf_Ehdr header;
    struct segments segments;
    /* Empty if the file has none, or if they disagree with what the loader sees; they are then
     * left alone, and these two are NULL. */
    struct sections sections;
    GElf_Shdr *strings_section, *dynamic_section;

    struct dynamic_entries dynamic;
    uint64_t dynamic_offset;
    size_t dynamic_slots; /* room for this many entries, DT_NULL included */

    const char *path; /* NULL unless a path must be written at `path_string.index` */
    struct path_string path_string;
    struct {
        LIST_OF(struct new_name);
    } new_names;
    uint64_t strings_offset, strings_size;

    struct {
        LIST_OF(struct rewrite);
    } rewrites;
    struct appended appended;
    struct copy moved_load; /* empty unless the highest PT_LOAD moves */
    struct copies copies;
    uint64_t size; /* of the new file */
    bool fragile;
};

/* Starts a draft that changes nothing. It lives in the image's arena. */
bool draft_start(struct draft *draft, struct image *old, struct error *err);

/* Finds room for whatever outgrew its place: the strings, the dynamic entries, the program
 * headers. Afterwards the draft describes a consistent file. */
bool draft_lay_out(struct draft *draft, struct error *err);

/* Turns the differences from the old file into a patch. */
bool draft_write(const struct draft *draft, struct patch *patch, struct error *err);

/* The dynamic tag that points at a section of this type, if the section may move; or DT_NULL. */
int64_t movable_table_tag(uint32_t section_type);

static inline bool section_has_bytes(const GElf_Shdr *section)
{
    return section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS && section->sh_size > 0;
}

#endif
