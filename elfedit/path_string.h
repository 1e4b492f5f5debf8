/* Where a new search path goes in `.dynstr`, and what may be erased of the old ones. */
#ifndef WHEELFIX_ELFEDIT_PATH_STRING_H
#define WHEELFIX_ELFEDIT_PATH_STRING_H

#include "elfedit/image.h"
#include "elfedit/object_edit.h"

/* The leading bytes of an old path, as far as no other name uses them. */
struct erasure {
    uint64_t index, size;
    bool repeated; /* the new path contains all of the old one, so erasing it hides nothing */
};

struct path_string {
    uint64_t index;      /* of the new path */
    bool is_there;       /* the table holds it already */
    uint64_t table_size; /* larger than the old size if the table must grow */
    struct {
        LIST_OF(struct erasure);
    } erasures;
};

/* `path` is NULL if the file is to have none. Every other string keeps its index. */
bool path_string_place(struct path_string *place, struct image *image, const char *path,
                       struct error *err);

/* Adds erasures for the library names that the edit replaces and that are paths. */
bool path_string_erase_names(struct path_string *place, struct image *image,
                             const struct object_edit *edit, struct error *err);

#endif
