#include "patcher/apply/products.h"

#include <stdlib.h>

#include "elfedit/forwarder.h"
#include "patcher/apply/strip.h"
#include "patcher/base/text.h"

const char *product_source(const struct product *product)
{
    if (product->stripped.temporary)
        return staged_file_name(&product->stripped);
    return product->file->is_bundled ? product->file->disk_path : NULL;
}

static bool make_patch(struct product *product, const struct view *view, const char *path,
                       struct error *err)
{
    const struct file *file = product->file;
    struct needed_changes renames = view_needed_changes(view, file);
    bool is_renamed =
        file->is_bundled && !file->is_given && text_equal(file->facts.soname, file->name);
    struct object_edit edit = {.set_path = view_edits_search_path(view, file),
                               .tag = view_search_path(view, file)->tag,
                               .path = path,
                               .clear_execstack = view_clears_stack(view, file),
                               .needed_changes = renames.items,
                               .needed_change_count = renames.count,
                               .soname = is_renamed ? file->name : NULL};
    if (!edit.soname && !view_edits(view, file))
        return true;
    if (view_strips(view, file) && !strip_make_copy(file, &product->stripped, err))
        return false;
    struct source source = {0};
    const char *other = product_source(product);
    if (!(other ? source_open_file(&source, other, err) : file_open(file, &source, err)))
        return false;
    bool made = object_edit_make_patch(&source, &edit, &product->patch, &product->fragile, err)
             && object_edit_verify(&source, &edit, &product->patch, err);
    bool readable = !source.broken;
    if (!made && readable)
        product->refusal = memory_copy_string(err->message);
    source_close(&source);
    if (!made && file->is_bundled)
        return error_prefix(err, "%s cannot be bundled", file->disk_path);
    if (!made && file->moved_from)
        return error_prefix(err, "%s cannot be edited", file->moved_from->listed_name);
    return readable || error_prefix(err, "%s", file->listed_name);
}

static bool make_alias(struct product *product, const char *path, struct error *err)
{
    const struct object_facts *facts = &product->file->facts;
    struct forwarder forwarder = {.architecture = facts->architecture,
                                  .soname = facts->soname,
                                  .needed = facts->needed.items[0],
                                  .rpath = *path ? path : NULL,
                                  .versions = facts->version_definitions};
    return forwarder_generate(&forwarder, &product->content, err)
        || error_prefix(err, "%s", product->file->listed_name);
}

static bool make_one(void *context, size_t index, struct error *err)
{
    const struct products *products = context;
    struct product *product = &products->items[index];
    if (product->kind == PRODUCT_REMOVAL || product->key)
        return true;
    struct arena scratch = {0};
    const char *path =
        strings_join(&scratch, &view_search_path(products->view, product->file)->entries, ":");
    bool ok = product->kind == PRODUCT_NEW_FILE ? make_alias(product, path, err)
                                                : make_patch(product, products->view, path, err);
    arena_release(&scratch);
    return ok;
}

/* All that decides the patch; NULL if it cannot be shared. */
static const char *key_of(const struct view *view, const struct file *file)
{
    if (!file->is_bundled || view_strips(view, file))
        return NULL;
    const struct search_path *path = view_search_path(view, file);
    struct buffer text = {0};
    buffer_printf(&text, "%s\n%s\n%d %d %d %s", file->disk_path, file->name, file->is_given,
                  view_clears_stack(view, file), path->tag,
                  strings_join(view->arena, &path->entries, ":"));
    struct needed_changes changes = view_needed_changes(view, file);
    LIST_EACH (change, &changes)
        buffer_printf(&text, "\n%s\n%s", change->old_name ? change->old_name : "",
                      change->new_name ? change->new_name : "");
    const char *key = arena_string(view->arena, buffer_text(&text));
    buffer_release(&text);
    return key;
}

static void borrow_patches(struct products *products)
{
    LIST_EACH (product, products) {
        const char *key = key_of(products->view, product->file);
        const struct product *made = key ? map_get(&products->shared->by_key, key) : NULL;
        if (made) {
            product->key = key;
            product->patch = made->patch;
            product->fragile = made->fragile;
        }
    }
}

static void share_patches(struct products *products)
{
    struct shared_patches *shared = products->shared;
    LIST_EACH (product, products) {
        if (product->key || !(product->key = key_of(products->view, product->file)))
            continue;
        struct product *made = ARENA_NEW(&shared->arena, struct product);
        *made = *product;
        map_put(&shared->arena, &shared->by_key, arena_string(&shared->arena, product->key), made);
        LIST_PUSH(&shared->arena, &shared->products, made);
    }
}

void shared_patches_release(struct shared_patches *shared)
{
    LIST_EACH (product, &shared->products)
        patch_release(&(*product)->patch);
    arena_release(&shared->arena);
    *shared = (struct shared_patches){0};
}

bool products_make(struct products *products, const struct view *view,
                   struct shared_patches *shared, const struct workers *workers, struct error *err)
{
    products->view = view;
    products->shared = shared;
    for (struct file_cursor it = view_all_files(view); file_cursor_next(&it);) {
        if (it.file->kind == FILE_ADDED)
            LIST_PUSH(view->arena, products,
                      (struct product){.kind = PRODUCT_NEW_FILE,
                                       .file = it.file,
                                       .replaced = view_removed_at(view, it.file->path)});
        else if (it.file->is_bundled || it.file->moved_from || view_edits(view, it.file))
            LIST_PUSH(view->arena, products,
                      (struct product){.kind = PRODUCT_PATCH, .file = it.file});
    }
    struct id_map moved = {0};
    LIST_EACH (product, products)
        if (product->file->moved_from)
            id_map_add(view->arena, &moved, ID(product->file->moved_from));
    LIST_EACH (edit, &view->plan)
        if (edit->kind == EDIT_REMOVE_FILE && !edit->file->is_bundled
            && !id_map_get(&moved, ID(edit->file)) && !view_first(view, BY_PATH, edit->file->path))
            LIST_PUSH(view->arena, products,
                      (struct product){.kind = PRODUCT_REMOVAL, .file = edit->file});
    if (shared)
        borrow_patches(products);
    bool ok = workers_run(workers, products->count, make_one, products, err);
    if (ok && shared)
        share_patches(products);
    return ok;
}

void products_release(struct products *products)
{
    LIST_EACH (product, products) {
        if (!product->key)
            patch_release(&product->patch);
        staged_file_release(&product->stripped);
        buffer_release(&product->content);
        free(product->refusal);
    }
    *products = (struct products){0};
}
