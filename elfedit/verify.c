/* Comparing a patched file with its original. This uses the readers and none of the editor, so a
 * mistake there is not repeated here. Nothing large is held: tables are streamed or hashed. */
#include "elfedit/edit.h"

#include "elfedit/facts.h"
#include "elfedit/image.h"
#include "elfedit/verify_layout.h"
#include "elfedit/verify_names.h"
#include "patcher/base/text.h"

static bool strings_equal(const struct strings *a, const struct strings *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    return true;
}

static bool version_needs_equal(const struct object_facts *a, const struct object_facts *b)
{
    if (a->version_needs.count != b->version_needs.count)
        return false;
    for (size_t i = 0; i < a->version_needs.count; i++) {
        const struct version_need *left = &a->version_needs.items[i];
        const struct version_need *right = &b->version_needs.items[i];
        if (!text_equal(left->file, right->file) || !text_equal(left->version, right->version)
            || left->weak != right->weak)
            return false;
    }
    return true;
}

static bool compare_facts(const struct object_facts *wanted, const struct object_facts *got,
                          struct error *err)
{
    if (!text_equal(wanted->rpath, got->rpath) || !text_equal(wanted->runpath, got->runpath))
        return error_set(err, "it has the wrong search path");
    if (wanted->stack != got->stack)
        return error_set(err, "it has the wrong stack request");
    if (!text_equal(wanted->soname, got->soname) || !strings_equal(&wanted->needed, &got->needed)
        || !text_equal(wanted->interpreter, got->interpreter))
        return error_set(err, "a library's name changed");
    if (!version_needs_equal(wanted, got)
        || !strings_equal(&wanted->version_definitions, &got->version_definitions))
        return error_set(err, "its symbol versions changed");
    if (got->flaw && !wanted->flaw)
        return error_set(err, "%s", header_flaw_describe(got->flaw));
    return strings_equal(&wanted->dlopen_notes, &got->dlopen_notes)
        || error_set(err, "its notes changed");
}

/* NULL if the edit removes it. */
static const char *name_after(const struct object_edit *edit, const char *name)
{
    const struct needed_change *change = object_edit_find_change(edit, name);
    return change ? change->new_name : name;
}

static void expect_names(struct object_facts *wanted, const struct object_edit *edit,
                         struct arena *arena)
{
    size_t count = 0;
    LIST_EACH (name, &wanted->needed)
        if (name_after(edit, *name))
            wanted->needed.items[count++] = name_after(edit, *name);
    wanted->needed.count = count;
    for (size_t i = 0; i < edit->needed_change_count; i++)
        if (!edit->needed_changes[i].old_name)
            LIST_PUSH(arena, &wanted->needed, edit->needed_changes[i].new_name);
    count = 0;
    LIST_EACH (need, &wanted->version_needs) {
        need->file = name_after(edit, need->file);
        if (need->file)
            wanted->version_needs.items[count++] = *need;
    }
    wanted->version_needs.count = count;
    if (edit->soname)
        wanted->soname = edit->soname;
}

static bool check_facts(struct image *old, struct image *new, const struct object_edit *edit,
                        struct error *err)
{
    struct object_facts wanted;
    struct object_facts got;
    if (!object_facts_read(&wanted, old->source, &old->arena, err)
        || !object_facts_read(&got, new->source, &new->arena, err))
        return false;
    if (edit->set_path) {
        wanted.rpath = edit->tag == PATH_TAG_RPATH ? edit->path : NULL;
        wanted.runpath = edit->tag == PATH_TAG_RUNPATH ? edit->path : NULL;
    }
    if (edit->clear_execstack)
        wanted.stack = STACK_NOT_EXECUTABLE;
    expect_names(&wanted, edit, &old->arena);
    return compare_facts(&wanted, &got, err);
}

static bool check_header(const struct image *old, const struct image *new, struct error *err)
{
    GElf_Ehdr wanted = old->header;
    wanted.e_phoff = new->header.e_phoff;
    wanted.e_phnum = new->header.e_phnum;
    if (wanted.e_shoff && new->header.e_shoff >= old->source->size)
        wanted.e_shoff = new->header.e_shoff;
    if (memcmp(&wanted, &new->header, sizeof wanted) != 0)
        return error_set(err, "its ELF header changed");
    return (old->kind != OBJECT_OTHER && new->kind == old->kind)
        || error_set(err, "it is not a library or program as before");
}

static bool check_overwrites(const struct patch *patch, uint64_t size, struct error *err)
{
    for (size_t i = 0; i < patch->count; i++)
        if (!range_fits(patch->overwrites[i].offset, patch->overwrites[i].bytes.size, size))
            return error_set(err, "an overwrite lies outside the file");
    return true;
}

bool object_edit_verify(struct source *source, const struct object_edit *edit,
                        const struct patch *patch, struct error *err)
{
    struct source patched;
    struct image old = {0};
    struct image new = {0};
    patch_open_source(&patched, source, patch);
    bool ok = check_overwrites(patch, source->size, err) && image_open(&old, source, err)
           && image_open(&new, &patched, err) && check_header(&old, &new, err)
           && check_facts(&old, &new, edit, err) && layout_verify(&old, &new, edit, patch, err)
           && names_verify(&old, &new, edit, err);
    ok = image_finish(&new, ok, err);
    ok = image_finish(&old, ok, err);
    source_close(&patched);
    return ok || error_prefix(err, "the edited file failed its check");
}
