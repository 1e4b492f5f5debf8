/* Any bytes may go to the ELF editor. It refuses them, or makes a patch of bounded size; and a
 * patch that passes verification gives the wanted file, which needs no second edit.
 *
 * The edits are chosen by the padding of e_ident, which nothing else reads. */
#include <assert.h>

#include "elfedit/edit.h"
#include "elfedit/facts.h"
#include "elfedit/image.h"
#include "patcher/base/memory.h"
#include "patcher/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { CHOICES_AT = 10, ROUNDS = 3, LARGEST_PADDING = 65 << 20, LARGEST_PAGE = 65536 };

/* Flags in the first byte of a choice, above the two bits for the tag of the path. */
enum { CLEAR_STACK = 4, SET_SONAME = 8, RENAME_FIRST = 16, REMOVE_LAST = 32 };

static struct object_edit choose_edit(const uint8_t *choice, char path[static 256])
{
    memset(path, 'p', choice[1]);
    path[choice[1]] = 0;
    unsigned tag = choice[0] & 3;
    return (struct object_edit){.set_path = tag != 3,
                                .tag = (enum path_tag)((tag + 1) % 3),
                                .path = path,
                                .clear_execstack = choice[0] & CLEAR_STACK,
                                .soname = choice[0] & SET_SONAME ? "libown.so" : NULL};
}

/* The new name is none of the old ones, so that a second edit has nothing to do. */
static void choose_changes(uint8_t choice, struct source *source, struct arena *arena,
                           struct object_edit *edit)
{
    struct object_facts facts;
    struct error err;
    if (!object_facts_read(&facts, source, arena, &err) || facts.needed.count == 0)
        return;
    const char *first = facts.needed.items[0];
    const char *last = facts.needed.items[facts.needed.count - 1];
    struct needed_change *changes = arena_alloc(arena, 2, sizeof *changes);
    edit->needed_changes = changes;
    if (choice & REMOVE_LAST)
        changes[edit->needed_change_count++] = (struct needed_change){last, NULL};
    if (choice & RENAME_FIRST && !text_equal(last, "libnew.so"))
        changes[edit->needed_change_count++] = (struct needed_change){first, "libnew.so"};
}

/* Whether the highest segment has the address that it had, and another offset. */
static bool last_load_moved(struct source *source, const struct patch *patch)
{
    struct source edited;
    struct image old = {0};
    struct image new = {0};
    struct error err;
    patch_open_source(&edited, source, patch);
    bool moved = true; /* a result that cannot be read fails its verification anyway */
    if (image_open(&old, source, &err) && image_open(&new, &edited, &err)
        && new.kind != OBJECT_OTHER) {
        const GElf_Phdr *before = segments_find(&old.segments, PT_LOAD);
        const GElf_Phdr *after = segments_find(&new.segments, PT_LOAD);
        moved = before->p_vaddr == after->p_vaddr && before->p_offset != after->p_offset;
    }
    image_release(&old);
    image_release(&new);
    source_close(&edited);
    return moved;
}

static void check_shape(const struct patch *patch, uint64_t size, bool padded)
{
    uint64_t end = 0;
    for (size_t i = 0; i < patch->count; i++) {
        const struct overwrite *overwrite = &patch->overwrites[i];
        assert(overwrite->offset >= end
               && range_fits(overwrite->offset, overwrite->bytes.size, size));
        end = overwrite->offset + overwrite->bytes.size;
    }
    assert(patch->tail.size <= 5 * size + LARGEST_PAGE + 1024 + (padded ? LARGEST_PADDING : 0));
}

static void check_result(struct source *edited, const struct object_edit *edit)
{
    struct arena arena = {0};
    struct object_facts facts;
    struct patch again = {0};
    struct error err;
    bool fragile;
    bool readable = object_facts_read(&facts, edited, &arena, &err);
    assert(readable);
    if (edit->set_path) {
        assert(text_equal(facts.rpath, edit->tag == PATH_TAG_RPATH ? edit->path : NULL));
        assert(text_equal(facts.runpath, edit->tag == PATH_TAG_RUNPATH ? edit->path : NULL));
    }
    assert(!edit->clear_execstack || facts.stack == STACK_NOT_EXECUTABLE);
    assert(!edit->soname || text_equal(facts.soname, edit->soname));
    LIST_EACH (name, &facts.needed)
        assert(!object_edit_find_change(edit, *name) || text_equal(*name, "libnew.so"));
    bool made = object_edit_make_patch(edited, edit, &again, &fragile, &err);
    assert(made && again.count == 0 && again.tail.size == 0);
    patch_release(&again);
    arena_release(&arena);
}

static bool edit_once(struct source *source, const uint8_t *choice, struct patch *patch,
                      struct source *edited, struct arena *arena)
{
    char path[256];
    struct object_edit edit = choose_edit(choice, path);
    choose_changes(choice[0], source, arena, &edit);
    struct error err;
    bool fragile;
    if (!object_edit_make_patch(source, &edit, patch, &fragile, &err))
        return false;
    check_shape(patch, source->size, fragile || last_load_moved(source, patch));
    if (!object_edit_verify(source, &edit, patch, &err))
        return false;
    patch_open_source(edited, source, patch);
    check_result(edited, &edit);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source sources[ROUNDS + 1] = {0};
    struct arena arena = {0};
    struct patch patches[ROUNDS] = {0};
    if (size < CHOICES_AT + 2 * ROUNDS)
        return 0;
    source_open_slice(&sources[0], (struct slice){data, size});
    for (size_t i = 0; i < ROUNDS; i++)
        if (!edit_once(&sources[i], data + CHOICES_AT + 2 * i, &patches[i], &sources[i + 1],
                       &arena))
            break;
    for (size_t i = 0; i < ROUNDS; i++) {
        source_close(&sources[i + 1]);
        patch_release(&patches[i]);
    }
    arena_release(&arena);
    return 0;
}
