/* A needed library is named twice: by DT_NEEDED, and by the record that heads the list of the
 * versions that are asked of it. glibc aborts if such a record names a library that is not loaded,
 * so the two change together.
 *
 * The records form a chain, from which one is removed by linking past it. The chain must start
 * where its section does, so the first record that stays is copied there. The lists never move. */
#include "elfedit/library_names.h"

#include "elfedit/symbol_table.h"
#include "elfedit/versions.h"
#include "patcher/base/text.h"

enum { BATCH = 2048 };

struct renaming {
    struct draft *draft;
    const struct object_edit *edit;
    uint32_t *new_indexes; /* in `.dynstr`, for each change; 0 until its name is added */
    bool *dropped;         /* for each version number */
};

struct need_record {
    uint64_t offset;
    GElf_Verneed old, new;
    bool stays;
};

struct need_records {
    LIST_OF(struct need_record);
};

static uint32_t add_name(struct draft *draft, const char *name)
{
    uint64_t index = draft->strings_size;
    LIST_PUSH(&draft->old->arena, &draft->new_names, (struct new_name){index, name});
    draft->strings_size += strlen(name) + 1;
    return (uint32_t)index;
}

/* Updates `*index`, unless `*stays` comes back false. */
static bool rename_at(struct renaming *renaming, uint64_t *index, bool *stays, struct error *err)
{
    const char *name = image_string(renaming->draft->old, *index, err);
    if (!name)
        return error_prefix(err, "cannot read a library's name");
    const struct needed_change *change = object_edit_find_change(renaming->edit, name);
    *stays = !change || change->new_name;
    if (!change || !change->new_name || text_equal(change->new_name, name))
        return true;
    uint32_t *new_index = &renaming->new_indexes[change - renaming->edit->needed_changes];
    if (!*new_index)
        *new_index = add_name(renaming->draft, change->new_name);
    *index = *new_index;
    return true;
}

static bool change_entries(struct renaming *renaming, struct error *err)
{
    struct dynamic_entries *dynamic = &renaming->draft->dynamic;
    size_t count = 0;
    LIST_EACH (entry, dynamic) {
        bool stays = true;
        if (tag_names_a_library(entry->d_tag)
            && !rename_at(renaming, &entry->d_un.d_val, &stays, err))
            return false;
        if (stays)
            dynamic->items[count++] = *entry;
    }
    dynamic->count = count;
    for (size_t i = 0; i < renaming->edit->needed_change_count; i++) {
        const struct needed_change *change = &renaming->edit->needed_changes[i];
        if (change->old_name)
            continue;
        GElf_Dyn added = {DT_NEEDED, {add_name(renaming->draft, change->new_name)}};
        LIST_PUSH(&renaming->draft->old->arena, dynamic, added);
    }
    return true;
}

static bool read_records(struct renaming *renaming, struct need_records *records, struct error *err)
{
    struct image *old = renaming->draft->old;
    struct versions versions = {0};
    if (!versions_read(old, &versions, err))
        return false;
    LIST_EACH (version, &versions) {
        if (version->role != VERSION_NEEDED)
            continue;
        if (!records->count || records->items[records->count - 1].offset != version->need_offset) {
            struct need_record record = {.offset = version->need_offset};
            uint64_t file = version->file_index;
            if (!image_read(old, ELF_T_VNEED, record.offset, &record.old, 1, err)
                || !rename_at(renaming, &file, &record.stays, err))
                return false;
            record.new = record.old;
            record.new.vn_file = (uint32_t)file;
            LIST_PUSH(&old->arena, records, record);
        }
        renaming->dropped[version->number] = !records->items[records->count - 1].stays;
    }
    return true;
}

/* Returns how many are left. */
static size_t rewrite_records(struct draft *draft, const struct need_records *records)
{
    size_t left = 0;
    LIST_EACH (record, records)
        left += record->stays;
    uint64_t next = 0;
    for (size_t i = records->count, waiting = left; i-- > 0;) {
        struct need_record *record = &records->items[i];
        if (!record->stays)
            continue;
        const struct need_record *place = --waiting ? record : records->items;
        record->new.vn_aux += (uint32_t)(record->offset - place->offset);
        record->new.vn_next = next ? (uint32_t)(next - place->offset) : 0;
        next = place->offset;
        if (memcmp(&record->new, &place->old, sizeof place->old) != 0)
            LIST_PUSH(&draft->old->arena, &draft->rewrites,
                      (struct rewrite){place->offset, ELF_T_VNEED, &record->new, 1});
    }
    return left;
}

static bool unversion_symbols(struct renaming *renaming, struct error *err)
{
    struct image *old = renaming->draft->old;
    struct symbol_table symbols;
    uint64_t table;
    if (!dynamic_find(&old->dynamic, DT_VERSYM))
        return true;
    if (!symbol_table_locate(old, &symbols, err)
        || !image_locate_table(old, DT_VERSYM, &table, err))
        return false;
    if (symbols.count == 0)
        return error_set(err, "the number of symbols is not known");
    for (uint64_t done = 0; done < symbols.count; done += BATCH) {
        size_t step = (size_t)MIN_OF(symbols.count - done, (uint64_t)BATCH);
        uint16_t *numbers = arena_alloc(&old->arena, step, sizeof *numbers);
        if (!image_read(old, ELF_T_HALF, table + done * sizeof *numbers, numbers, step, err))
            return false;
        size_t first = step;
        size_t end = 0;
        for (size_t i = 0; i < step; i++)
            if (renaming->dropped[numbers[i] & VERSION_NUMBER_MASK]) {
                numbers[i] = VER_NDX_GLOBAL;
                first = MIN_OF(first, i);
                end = i + 1;
            }
        if (end)
            LIST_PUSH(&old->arena, &renaming->draft->rewrites,
                      (struct rewrite){table + (done + first) * sizeof *numbers, ELF_T_HALF,
                                       numbers + first, end - first});
    }
    return true;
}

/* strip gives a section the type that its name implies, so `.gnu.version` becomes `.version`. */
static void drop_gnu_prefix(const struct draft *draft, GElf_Shdr *section)
{
    static const char prefix[] = ".gnu";
    struct error ignored;
    struct slice name;
    uint64_t names = draft->old_sections.items[draft->old_sections.names].sh_offset;
    if (image_view(draft->old, names + section->sh_name, strlen(prefix), &name, &ignored)
        && memcmp(name.data, prefix, name.size) == 0)
        section->sh_name += (uint32_t)name.size;
}

/* Its section becomes plain data, since binutils refuse an empty list of versions. */
static void retire_table(struct draft *draft, int64_t tag, int64_t count_tag)
{
    size_t count = 0;
    LIST_EACH (entry, &draft->dynamic)
        if (entry->d_tag != tag && entry->d_tag != count_tag)
            draft->dynamic.items[count++] = *entry;
    draft->dynamic.count = count;
    LIST_EACH (section, &draft->sections)
        if (movable_table_tag(section->sh_type) == tag) {
            section->sh_type = SHT_PROGBITS;
            section->sh_link = section->sh_info = 0;
            drop_gnu_prefix(draft, section);
        }
}

static void count_records(struct draft *draft, size_t count)
{
    LIST_EACH (entry, &draft->dynamic)
        if (entry->d_tag == DT_VERNEEDNUM)
            entry->d_un.d_val = count;
    LIST_EACH (section, &draft->sections)
        if (section->sh_type == SHT_GNU_verneed)
            section->sh_info = (uint32_t)count;
}

static bool change_version_needs(struct renaming *renaming, struct error *err)
{
    struct draft *draft = renaming->draft;
    struct need_records records = {0};
    renaming->dropped = arena_alloc(&draft->old->arena, VERSION_NUMBER_MASK + 1, sizeof(bool));
    if (!read_records(renaming, &records, err))
        return false;
    size_t left = rewrite_records(draft, &records);
    if (left == records.count)
        return true;
    count_records(draft, left);
    if (left == 0)
        retire_table(draft, DT_VERNEED, DT_VERNEEDNUM);
    /* glibc crashes on version numbers in a file that neither needs nor defines a version. */
    if (left == 0 && !dynamic_find(&draft->dynamic, DT_VERDEF)) {
        retire_table(draft, DT_VERSYM, DT_NULL);
        return true;
    }
    return unversion_symbols(renaming, err)
        || error_prefix(err, "cannot read the symbols' versions");
}

static bool set_soname(struct draft *draft, const char *soname, struct error *err)
{
    GElf_Dyn *entry = dynamic_find(&draft->dynamic, DT_SONAME);
    if (!entry) {
        GElf_Dyn added = {DT_SONAME, {add_name(draft, soname)}};
        LIST_PUSH(&draft->old->arena, &draft->dynamic, added);
        return true;
    }
    const char *old = image_string(draft->old, entry->d_un.d_val, err);
    if (old && !text_equal(old, soname))
        entry->d_un.d_val = add_name(draft, soname);
    return old || error_prefix(err, "cannot read its SONAME");
}

bool library_names_change(struct draft *draft, const struct object_edit *edit, struct error *err)
{
    size_t count = edit->needed_change_count;
    bool empty = text_equal(edit->soname, "");
    for (size_t i = 0; i < count; i++)
        empty |= text_equal(edit->needed_changes[i].new_name, "");
    if (empty)
        return error_set(err, "a library's name cannot be empty");
    struct renaming renaming = {draft, edit,
                                arena_alloc(&draft->old->arena, count, sizeof(uint32_t)), NULL};
    return (count == 0 || (change_entries(&renaming, err) && change_version_needs(&renaming, err)))
        && (!edit->soname || set_soname(draft, edit->soname, err));
}
