/* The symbol versions that a file defines and needs. */
#ifndef WHEELFIX_ELFEDIT_VERSIONS_H
#define WHEELFIX_ELFEDIT_VERSIONS_H

#include "elfedit/image.h"

enum { VERSION_NUMBER_MASK = 0x7fff };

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
};

struct versions {
    LIST_OF(struct version);
};

/* Fills the zeroed `versions`, in the image's arena, without their strings. */
bool versions_read(struct image *image, struct versions *versions, struct error *err);

/* Adds the requests that will fill in `name` and `file`. */
void versions_request_strings(struct image *image, struct versions *versions,
                              struct string_requests *requests);

#endif
