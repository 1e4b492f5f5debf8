/* Why an edit needs to move so little.
 *
 * Code and data refer to each other by address, so they stay where they are. The tables that the
 * loader reads are different: only a dynamic entry or a program header points at each, so any of
 * them can be copied elsewhere and the pointer changed. A longer search path therefore costs a copy
 * of `.dynstr` at the end of the file, with every old string at its old index, and a PT_LOAD that
 * maps the copy above all other addresses.
 *
 * The hard part is that PT_LOAD's header. strip and objcopy rebuild a file from its sections, and
 * expect the program headers directly after the ELF header, with notes and `.interp` close by. So
 * the table grows where it is: those few bytes slide up, and the hash or symbol table that they run
 * into joins the tail. A later edit finds `.dynstr` at the end of the highest segment, and only
 * appends to both.
 *
 * Where code follows the notes, the table cannot grow. The highest segment is then copied to the
 * end of the file, still at its old addresses, and the tail continues it under the same header.
 *
 * path_string.c and library_names.c place the strings, draft_layout.c decides what moves,
 * header_room.c, last_load.c and tail.c say where to, and draft_write.c makes the patch. verify.c
 * checks it without sharing their logic. */
#include "elfedit/edit.h"

#include "elfedit/draft.h"
#include "elfedit/facts.h"
#include "elfedit/library_names.h"
#include "elfedit/symbol_table.h"

enum { TAG_MIPS_RLD_MAP_REL = 0x70000035 };

/* The new entry takes the place of the first old one, so the others keep their order. */
static void replace_path_entries(struct draft *draft, enum path_tag tag)
{
    struct dynamic_entries *dynamic = &draft->dynamic;
    GElf_Dyn wanted = {tag == PATH_TAG_RPATH ? DT_RPATH : DT_RUNPATH, {draft->path_string.index}};
    bool placed = tag == PATH_TAG_NONE;
    size_t count = 0;
    LIST_EACH (entry, dynamic) {
        if (!tag_is_path(entry->d_tag)) {
            dynamic->items[count++] = *entry;
        } else if (!placed) {
            dynamic->items[count++] = wanted;
            placed = true;
        }
    }
    dynamic->count = count;
    if (!placed)
        LIST_PUSH(&draft->old->arena, dynamic, wanted);
}

/* glibc's ld.so asserts that it has no search path. */
static bool is_the_loader(struct image *image)
{
    return !dynamic_find(&image->dynamic, DT_NEEDED) && symbol_table_defines(image, "_rtld_global");
}

static bool set_path(struct draft *draft, const struct object_edit *edit, struct error *err)
{
    const char *path = edit->tag == PATH_TAG_NONE ? NULL : edit->path;
    if (path && is_the_loader(draft->old))
        return error_set(err, "it is the dynamic loader, which cannot have a search path");
    if (!path_string_place(&draft->path_string, draft->old, path, err))
        return false;
    draft->path = draft->path_string.is_there ? NULL : path;
    draft->strings_size = draft->path_string.table_size;
    replace_path_entries(draft, edit->tag);
    return true;
}

static bool finish_entries(struct draft *draft, struct error *err)
{
    const struct image *old = draft->old;
    if (draft->strings_size > MAX_OF(old->strings_size, (uint64_t)UINT32_MAX))
        return error_set(err, "the string table is too large");
    LIST_EACH (entry, &draft->dynamic)
        if (entry->d_tag == DT_STRSZ)
            entry->d_un.d_val = draft->strings_size;
    /* This entry holds a distance from itself, so it must stay where it is. */
    const GElf_Dyn *pinned = dynamic_find(&old->dynamic, TAG_MIPS_RLD_MAP_REL);
    if (old->header.e_machine != EM_MIPS || !pinned)
        return true;
    const GElf_Dyn *now = dynamic_find(&draft->dynamic, TAG_MIPS_RLD_MAP_REL);
    return (now - draft->dynamic.items == pinned - old->dynamic.items
            && draft->dynamic.count < draft->dynamic_slots)
        || error_set(err, "a MIPS program's dynamic entries cannot move");
}

static void clear_execstack(struct draft *draft)
{
    LIST_EACH (segment, &draft->segments)
        if (segment->p_type == PT_GNU_STACK)
            segment->p_flags &= ~(uint32_t)PF_X;
    if (!segments_find(&draft->segments, PT_GNU_STACK))
        LIST_PUSH(&draft->old->arena, &draft->segments,
                  (GElf_Phdr){.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W, .p_align = 16});
}

static bool edit_image(struct image *image, const struct object_edit *edit, struct patch *patch,
                       bool *fragile, struct error *err)
{
    struct draft draft;
    if (image->kind == OBJECT_OTHER)
        return error_set(err, "it is neither a shared library nor a dynamically linked program");
    if (!draft_start(&draft, image, err) || (edit->set_path && !set_path(&draft, edit, err))
        || !library_names_change(&draft, edit, err)
        || !path_string_erase_names(&draft.path_string, image, edit, err)
        || !finish_entries(&draft, err))
        return false;
    if (edit->clear_execstack)
        clear_execstack(&draft);
    if (!draft_lay_out(&draft, err))
        return false;
    *fragile = draft.fragile;
    bool grows = draft.size > image->source->size;
    if (grows && !appended_check(image, &draft.appended, true, err))
        return false;
    return draft_write(&draft, patch, err)
        && (grows || patch->count == 0 || appended_check(image, &draft.appended, false, err));
}

bool object_edit_make_patch(struct source *source, const struct object_edit *edit,
                            struct patch *patch, bool *fragile, struct error *err)
{
    struct image image;
    *fragile = false;
    bool ok = image_open(&image, source, err)
           && (!image.uses_page_slack
               || error_set(err, "its dynamic section lies outside its segments"))
           && edit_image(&image, edit, patch, fragile, err);
    return image_finish(&image, ok, err);
}
