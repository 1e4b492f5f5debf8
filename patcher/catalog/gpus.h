/* What is known about cards and drivers. The data is in data/gpus.tsv, which explains each field.
 */
#ifndef WHEELFIX_CATALOG_GPUS_H
#define WHEELFIX_CATALOG_GPUS_H

#include "patcher/base/list.h"

/* A branch is the first number of a driver's version. A capability is 86 for 8.6. */

struct driver_row {
    unsigned branch, cuda_major;
    unsigned ptx; /* as GPU_VERSION makes it */
};

struct cuda_row {
    unsigned major, oldest_capability;
};

struct cubin_row {
    unsigned version, below_capability, cuda_major;
};

struct card_row {
    unsigned capability;
    bool is_jetson;
    unsigned former_capability, shares_cubins_from; /* 0 for none, and for never */
};

struct generic_row {
    const char *name;
    struct strings processors;
};

struct build_row {
    const char *distribution, *version;
    const char *pythons; /* a specifier */
    unsigned glibc_minor, cuda_major;
    struct {
        LIST_OF(unsigned);
    } cubins;
};

struct gpu_table {
    const char *driver_library;
    struct {
        LIST_OF(struct driver_row);
    } drivers;
    struct {
        LIST_OF(struct cuda_row);
    } majors;
    struct {
        LIST_OF(struct cubin_row);
    } cubins;
    struct {
        LIST_OF(struct card_row);
    } cards;
    struct {
        LIST_OF(struct generic_row);
    } generics;
    struct {
        LIST_OF(struct build_row);
    } builds;
    struct strings no_compat, vendor_libraries, vendor_packages; /* patterns */
};

const struct gpu_table *gpu_table_load(struct arena *arena) NEVER_NULL;

#endif
