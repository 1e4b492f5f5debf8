#include "elfedit/verify_names.h"

#include "elfedit/symbol_table.h"
#include "elfedit/symbols.h"
#include "elfedit/versions.h"
#include "patcher/base/digest.h"

enum { BATCH = 2048 };

static void hash_text(struct hasher *hasher, const char *text)
{
    hasher_feed(hasher, text, strlen(text) + 1);
}

static void hash_symbol(void *context, const struct symbol *symbol)
{
    const uint8_t traits[] = {symbol->defined, symbol->weak};
    hash_text(context, symbol->name);
    hasher_feed(context, traits, sizeof traits);
}

/* Takes each name as it is after `edit`. A SONAME is compared with the other facts. */
static bool hash_entry_strings(struct image *image, const struct object_edit *edit,
                               struct hasher *hasher, struct error *err)
{
    const struct dynamic_entries *dynamic = &image->dynamic;
    struct string_requests requests = {0};
    const char **texts = arena_alloc(&image->arena, dynamic->count, sizeof *texts);
    const char *nameless = ""; /* whatever has no name points at index 0 */
    LIST_PUSH(&image->arena, &requests, (struct string_request){0, &nameless});
    LIST_EACH (entry, dynamic)
        if (tag_holds_string(entry->d_tag) && !tag_is_path(entry->d_tag)
            && entry->d_tag != DT_SONAME)
            LIST_PUSH(&image->arena, &requests,
                      (struct string_request){entry->d_un.d_val, &texts[entry - dynamic->items]});
    if (!image_read_strings(image, &requests, &image->arena, err))
        return false;
    hash_text(hasher, nameless);
    for (size_t i = 0; i < dynamic->count; i++) {
        int64_t tag = dynamic->items[i].d_tag;
        const struct needed_change *change =
            tag_names_a_library(tag) ? object_edit_find_change(edit, texts[i]) : NULL;
        const char *text = change ? change->new_name : texts[i];
        if (text) {
            hasher_feed(hasher, &tag, sizeof tag);
            hash_text(hasher, text);
        }
    }
    for (size_t i = 0; i < edit->needed_change_count; i++) {
        if (!edit->needed_changes[i].old_name) {
            hasher_feed(hasher, &(int64_t){DT_NEEDED}, sizeof(int64_t));
            hash_text(hasher, edit->needed_changes[i].new_name);
        }
    }
    return true;
}

static bool digest_names(struct image *image, const struct object_edit *edit, struct digest *digest,
                         struct error *err)
{
    struct hasher hasher;
    hasher_start(&hasher);
    if (!symbols_visit_all(image->source, hash_symbol, &hasher, err)
        || !hash_entry_strings(image, edit, &hasher, err))
        return false;
    *digest = hasher_finish(&hasher);
    return true;
}

/* Without the table, every symbol is unversioned. */
static bool read_numbers(struct image *image, uint64_t first, uint16_t *numbers, size_t count,
                         struct error *err)
{
    uint64_t table;
    for (size_t i = 0; i < count; i++)
        numbers[i] = VER_NDX_GLOBAL;
    return !dynamic_find(&image->dynamic, DT_VERSYM)
        || (image_locate_table(image, DT_VERSYM, &table, err)
            && image_read(image, ELF_T_HALF, table + first * sizeof *numbers, numbers, count, err));
}

/* For each version number, whether `edit` removes its library. NULL on failure. */
static const bool *find_dropped(struct image *old, const struct object_edit *edit,
                                struct error *err)
{
    struct version_names names = {0};
    if (!version_names_read(old, &names, &old->arena, err))
        return NULL;
    bool *dropped = arena_alloc(&old->arena, VERSION_NUMBER_MASK + 1, sizeof *dropped);
    for (size_t i = 0; i < names.count; i++) {
        const struct needed_change *change =
            names.items[i].file ? object_edit_find_change(edit, names.items[i].file) : NULL;
        dropped[i] = change && !change->new_name;
    }
    return dropped;
}

static bool check_version_numbers(struct image *old, struct image *new,
                                  const struct object_edit *edit, struct error *err)
{
    struct symbol_table symbols;
    const bool *dropped = find_dropped(old, edit, err);
    if (!dropped || !symbol_table_locate(old, &symbols, err))
        return false;
    bool has_table = dynamic_find(&new->dynamic, DT_VERSYM) != NULL;
    for (uint64_t done = 0; done < symbols.count; done += BATCH) {
        uint16_t before[BATCH];
        uint16_t after[BATCH];
        size_t step = (size_t)MIN_OF(symbols.count - done, (uint64_t)BATCH);
        if (!read_numbers(old, done, before, step, err)
            || !read_numbers(new, done, after, step, err))
            return false;
        for (size_t i = 0; i < step; i++) {
            bool none = dropped[before[i] & VERSION_NUMBER_MASK]
                     || (!has_table && before[i] == VER_NDX_LOCAL);
            if (after[i] != (none ? VER_NDX_GLOBAL : before[i]))
                return error_set(err, "a symbol's version changed");
        }
    }
    return true;
}

/* The loader follows the links, but linkers and strip trust the counts. */
static bool check_need_counts(const struct image *old, struct image *new, struct error *err)
{
    struct versions versions = {0};
    if (!versions_read(new, &versions, err))
        return false;
    uint64_t records = 0;
    uint64_t latest = 0;
    LIST_EACH (version, &versions)
        if (version->role == VERSION_NEEDED && version->need_offset != latest) {
            latest = version->need_offset;
            records++;
        }
    bool bare_table = dynamic_find(&new->dynamic, DT_VERSYM) && versions.count == 0
                   && dynamic_find(&old->dynamic, DT_VERNEED);
    const GElf_Dyn *stated = dynamic_find(&new->dynamic, DT_VERNEEDNUM);
    return (!bare_table && (!stated || stated->d_un.d_val == records))
        || error_set(err, "its version needs are miscounted");
}

bool names_verify(struct image *old, struct image *new, const struct object_edit *edit,
                  struct error *err)
{
    struct digest before;
    struct digest after;
    if (!digest_names(old, edit, &before, err)
        || !digest_names(new, &(struct object_edit){0}, &after, err))
        return false;
    if (!digest_equal(&before, &after))
        return error_set(err, "a symbol or a name changed");
    /* Otherwise layout_verify has held the version tables to their bytes. */
    return edit->needed_change_count == 0
        || (check_version_numbers(old, new, edit, err) && check_need_counts(old, new, err));
}
