/* The symbol versions that a file defines and needs. */
#ifndef WHEELFIX_ELFEDIT_VERSIONS_H
#define WHEELFIX_ELFEDIT_VERSIONS_H

#include "elfedit/image.h"

enum { VERSION_NUMBER_MASK = 0x7fff, VERSION_HIDDEN = 0x8000 };

enum version_role {
    VERSION_BASE, /* the definition that names the file itself */
    VERSION_DEFINED,
    VERSION_PARENT, /* named by a definition as its predecessor */
    VERSION_NEEDED,
};

struct version {
    enum version_role role;
    uint16_t number; /* as `.gnu.version` refers to it */
    bool weak;
    uint32_t name_index, file_index; /* in `.dynstr`; only a need has a file */
    const char *name, *file;
    uint64_t need_offset; /* of the record that names a need's file */
};

struct versions {
    LIST_OF(struct version);
    bool unknown_format; /* of the first need, which is the one that glibc checks */
};

/* Fills the zeroed `versions`, in the image's arena, without their strings. */
bool versions_read(struct image *image, struct versions *versions, struct error *err);

/* Adds the requests that will fill in `name` and `file`. */
void versions_request_strings(struct image *image, struct versions *versions,
                              struct string_requests *requests);

struct version_name {
    const char *name; /* NULL if the number stands for no version */
    const char *file; /* NULL unless it is a need */
};

/* The versions by their numbers. */
struct version_names {
    struct version_name *items;
    size_t count;
};

/* Fills the zeroed `names`, in `arena`. */
bool version_names_read(struct image *image, struct version_names *names, struct arena *arena,
                        struct error *err);

/* `number` is an entry of `.gnu.version`. */
static inline struct version_name version_names_find(const struct version_names *names,
                                                     uint16_t number)
{
    number &= VERSION_NUMBER_MASK;
    return number < names->count ? names->items[number] : (struct version_name){0};
}

#endif
