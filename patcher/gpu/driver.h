/* NVIDIA's driver is a library and a kernel module. The library decides which CUDA runs, and works
 * only with the module of its own version, unless it is a forward-compatibility copy: that is a
 * newer library which lists the older modules that it accepts. */
#ifndef WHEELFIX_GPU_DRIVER_H
#define WHEELFIX_GPU_DRIVER_H

#include "patcher/world/disk.h"

struct nvidia_driver {
    const char *version;        /* such as 535.104.05; NULL if it is not known */
    unsigned branch;            /* its first number, or 0 */
    const struct file *library; /* NULL for a driver that was only named */
    const char *module_version; /* of the loaded kernel module, or NULL */
    bool is_compat;             /* a forward-compatibility copy */
    bool refuses_module;
};

/* The branch of a version such as 535 or 535.104.05, or 0 if the text is something else. */
unsigned driver_branch_of(const char *version);

/* From the library that the loader finds, and from /proc. Nothing is run. */
struct nvidia_driver driver_identify(const struct file *library, const struct disk *disk,
                                     struct arena *arena);

#endif
