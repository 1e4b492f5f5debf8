#include "patcher/apply/products.h"

#include <stdlib.h>

#include "elfedit/forwarder.h"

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
    bool made = object_edit_make_patch(&source, &edit, &product->patch, &product->fragile, err)
             && object_edit_verify(&source, &edit, &product->patch, err);
    bool readable = !source.broken;
    if (!made && readable)
        product->refusal = memory_copy_string(err->message);
    source_close(&source);
    return readable || error_prefix(err, "%s", object->binary->name);
}

static bool make_alias(struct product *product, const char *path, struct error *err)
{
    const struct object *object = product->object;
    const struct object_facts *facts = &object->binary->facts;
    struct forwarder forwarder = {.architecture = facts->architecture,
                                  .soname = facts->soname,
                                  .needed = facts->needed.items[0],
                                  .rpath = *path ? path : NULL,
                                  .versions = facts->version_definitions};
    return forwarder_generate(&forwarder, &product->content, err)
        || error_prefix(err, "%s", object->binary->name);
}

static bool make_one(void *context, size_t index, struct error *err)
{
    struct product *product = &((struct products *)context)->items[index];
    struct arena scratch = {0};
    const char *path = strings_join(&scratch, &product->object->linkage.entries, ":");
    bool ok = product->object->origin == ORIGIN_ALIAS ? make_alias(product, path, err)
                                                      : make_edit(product, path, err);
    arena_release(&scratch);
    return ok;
}

bool products_make(struct products *products, struct scene *scene, const struct workers *workers,
                   struct error *err)
{
    LIST_EACH (object, &scene->objects)
        if ((*object)->origin == ORIGIN_ALIAS || object_is_edited(*object))
            LIST_PUSH(scene->arena, products, (struct product){.object = *object});

    return workers_run(workers, products->count, make_one, products, err);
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
