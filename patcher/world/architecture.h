/* The Linux architectures that wheels are built for, and what each is called where. */
#ifndef WHEELFIX_WORLD_ARCHITECTURE_H
#define WHEELFIX_WORLD_ARCHITECTURE_H

#include "elfedit/facts.h"

struct known_architecture {
    struct architecture elf;
    const char *name;         /* as a platform tag ends */
    const char *multiarch;    /* Debian's folder */
    const char *musl_name;    /* as in ld-musl-NAME.so.1 */
    const char *glibc_loader; /* the path that the ABI fixes */
    uint32_t cache_flags;     /* of its entries in ld.so.cache */
    bool stack_defaults_to_executable;
};

bool architecture_compatible(const struct architecture *a, const struct architecture *b);

/* These return NULL for an architecture outside the table. */
const struct known_architecture *architecture_find(const struct architecture *elf);
const struct known_architecture *architecture_of_platform_tag(const char *tag);
const struct known_architecture *architecture_of_host(void);

/* Names the calling convention, if it is not the one that the machine's tags mean. Else NULL. */
const char *architecture_odd_abi(const struct architecture *elf);

const char *architecture_name(const struct architecture *elf, struct arena *arena);

#endif
