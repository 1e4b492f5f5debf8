/* Turning a plan into bytes: a patch for each edited or bundled file, and a library for each alias.
 */
#ifndef WHEELFIX_APPLY_PRODUCTS_H
#define WHEELFIX_APPLY_PRODUCTS_H

#include "patcher/base/patch.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/workers.h"
#include "patcher/world/view.h"

enum product_kind { PRODUCT_PATCH, PRODUCT_NEW_FILE, PRODUCT_REMOVAL };

struct product {
    enum product_kind kind;
    const struct file *file;
    const struct file *replaced; /* what a new file takes the place of, or NULL */
    struct patch patch;
    struct staged_file stripped; /* if it is open, the patch is to this copy of the file */
    struct buffer content;       /* of a new file */
    const char *key;             /* if set, the patch belongs to the shared ones, under this key */
    bool fragile;                /* stripping the patched file may break it */
    char *refusal;               /* why the editor could not make the patch, or NULL */
};

/* The patches of the copies that several wheels of a run gain with the same edit. A zeroed struct
 * is empty, and safe to release. */
struct shared_patches {
    struct arena arena;
    struct map by_key;
    struct {
        LIST_OF(struct product *);
    } products;
};

void shared_patches_release(struct shared_patches *shared);

/* In the order of the view's files. A zeroed struct is safe to release. */
struct products {
    LIST_OF(struct product);
    const struct view *view;
    struct shared_patches *shared;
};

/* Makes every product, and parses each result again to verify it. A file that the editor refuses
 * gets a `refusal`. That is an error only for a bundled library, as a failed read or strip is for
 * any file. `shared` may be NULL, and must outlive the products. */
bool products_make(struct products *products, const struct view *view,
                   struct shared_patches *shared, const struct workers *workers, struct error *err);
void products_release(struct products *products);

/* The file on disk that the patch is to, if that is not where the product's file lies; else NULL.
 */
const char *product_source(const struct product *product);

#endif
