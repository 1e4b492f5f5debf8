#include "patcher/apply/products.h"

#include <stdlib.h>

#include "elfedit/forwarder.h"

struct factory {
    struct products *products;
    enum path_tag alias_tag;
};

static bool make_verified_patch(struct source *source, const struct object_edit *edit,
                                struct product *product, struct error *err)
{
    return object_edit_make_patch(source, edit, &product->patch, &product->fragile, err)
        && object_edit_verify(source, edit, &product->patch, err);
}

static bool make_edit(struct product *product, const char *path, struct error *err)
{
    const struct object *object = product->object;
    struct object_edit edit = {.set_path = object_path_is_edited(object),
                               .tag = object->linkage.tag,
                               .path = path,
                               .clear_execstack = object->linkage.stack_cleared};
    struct source source = {0};
    if (!binary_open(object->binary, &source, err))
        return false;
    bool made = make_verified_patch(&source, &edit, product, err);
    bool readable = !source.broken;
    if (!made && readable)
        product->refusal = memory_copy_string(err->message);
    source_close(&source);
    return readable || error_prefix(err, "%s", object->binary->name);
}

/* Otherwise a second run with the same --path-tag would find something to convert. */
static bool convert_alias(struct product *product, enum path_tag tag, const char *path,
                          struct error *err)
{
    struct object_edit edit = {.set_path = true, .tag = tag, .path = path};
    struct buffer *content = &product->content;
    struct source source;
    source_open_slice(&source, buffer_slice(content));
    if (!make_verified_patch(&source, &edit, product, err))
        return false;
    patch_apply_to_chunk(&product->patch, 0, content->data, content->size);
    buffer_append(content, product->patch.tail.data, product->patch.tail.size);
    return true;
}

static bool make_alias(struct product *product, enum path_tag tag, const char *path,
                       struct error *err)
{
    const struct object *object = product->object;
    const struct object_facts *facts = &object->binary->facts;
    struct forwarder forwarder = {.architecture = facts->architecture,
                                  .soname = facts->soname,
                                  .needed = facts->needed.items[0],
                                  .rpath = *path ? path : NULL,
                                  .versions = facts->version_definitions};
    return (forwarder_generate(&forwarder, &product->content, err)
            && (tag != PATH_TAG_RUNPATH || !*path || convert_alias(product, tag, path, err)))
        || error_prefix(err, "%s", object->binary->name);
}

static bool make_one(void *context, size_t index, struct error *err)
{
    const struct factory *factory = context;
    struct product *product = &factory->products->items[index];
    struct arena scratch = {0};
    const char *path = strings_join(&scratch, &product->object->linkage.entries, ":");
    bool ok = product->object->origin == ORIGIN_ALIAS
                ? make_alias(product, factory->alias_tag, path, err)
                : make_edit(product, path, err);
    arena_release(&scratch);
    return ok;
}

bool products_make(struct products *products, struct scene *scene, enum path_tag alias_tag,
                   const struct workers *workers, struct error *err)
{
    LIST_EACH (object, &scene->objects)
        if ((*object)->origin == ORIGIN_ALIAS || object_is_edited(*object))
            LIST_PUSH(scene->arena, products, (struct product){.object = *object});
    struct factory factory = {products, alias_tag};
    return workers_run(workers, products->count, make_one, &factory, err);
}

void products_release(struct products *products)
{
    LIST_EACH (product, products) {
        patch_release(&product->patch);
        buffer_release(&product->content);
        free(product->refusal);
    }
    *products = (struct products){0};
}
