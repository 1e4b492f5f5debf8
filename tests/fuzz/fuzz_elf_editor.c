/* Any bytes may go to the ELF editor. It refuses them, or makes a patch of bounded size; and a
 * patch that passes verification gives the wanted file, which needs no second edit.
 *
 * The edits are chosen by the padding of e_ident, which nothing else reads. */
#include <assert.h>

#include "elfedit/edit.h"
#include "elfedit/facts.h"
#include "patcher/base/memory.h"
#include "patcher/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { CHOICES_AT = 10, ROUNDS = 3, LARGEST_PADDING = 33 << 20 };

static struct object_edit choose_edit(const uint8_t *choice, char path[static 256])
{
    memset(path, 'p', choice[1]);
    path[choice[1]] = 0;
    unsigned tag = choice[0] & 3;
    return (struct object_edit){.set_path = tag != 3,
                                .tag = (enum path_tag)((tag + 1) % 3),
                                .path = path,
                                .clear_execstack = choice[0] & 4};
}

static void check_shape(const struct patch *patch, uint64_t size, bool fragile)
{
    uint64_t end = 0;
    for (size_t i = 0; i < patch->count; i++) {
        const struct overwrite *overwrite = &patch->overwrites[i];
        assert(overwrite->offset >= end
               && range_fits(overwrite->offset, overwrite->bytes.size, size));
        end = overwrite->offset + overwrite->bytes.size;
    }
    assert(patch->tail.size <= 4 * size + 1024 + (fragile ? LARGEST_PADDING : 0));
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
    bool made = object_edit_make_patch(edited, edit, &again, &fragile, &err);
    assert(made && again.count == 0 && again.tail.size == 0);
    patch_release(&again);
    arena_release(&arena);
}

static bool edit_once(struct source *source, const uint8_t *choice, struct patch *patch,
                      struct source *edited)
{
    char path[256];
    struct object_edit edit = choose_edit(choice, path);
    struct error err;
    bool fragile;
    if (!object_edit_make_patch(source, &edit, patch, &fragile, &err))
        return false;
    check_shape(patch, source->size, fragile);
    if (!object_edit_verify(source, &edit, patch, &err))
        return false;
    patch_open_source(edited, source, patch);
    check_result(edited, &edit);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source sources[ROUNDS + 1] = {0};
    struct patch patches[ROUNDS] = {0};
    if (size < CHOICES_AT + 2 * ROUNDS)
        return 0;
    source_open_slice(&sources[0], (struct slice){data, size});
    for (size_t i = 0; i < ROUNDS; i++)
        if (!edit_once(&sources[i], data + CHOICES_AT + 2 * i, &patches[i], &sources[i + 1]))
            break;
    for (size_t i = 0; i < ROUNDS; i++) {
        source_close(&sources[i + 1]);
        patch_release(&patches[i]);
    }
    return 0;
}
