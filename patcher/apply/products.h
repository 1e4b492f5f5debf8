/* Turning a planned scene into bytes: a patch for each edited file, a library for each alias. */
#ifndef WHEELFIX_APPLY_PRODUCTS_H
#define WHEELFIX_APPLY_PRODUCTS_H

#include "patcher/inventory/scene.h"

struct product {
    struct object *object;
    struct patch patch;    /* for an edited file */
    struct buffer content; /* for an alias */
    bool fragile;          /* stripping the result may break it */
    char *refusal;         /* why the editor could not make the patch, or NULL */
};

/* Aliases and edits, in the scene's order. A zeroed struct is safe to release. */
struct products {
    LIST_OF(struct product);
};

/* Makes every product, and parses each result again to verify it. A file that the editor refuses
 * gets a `refusal`; only a failed read is an error.  */
bool products_make(struct products *products, struct scene *scene, const struct workers *workers,
                   struct error *err);

void products_release(struct products *products);

#endif
