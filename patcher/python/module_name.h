/* The file names under which Python imports an extension module, and the functions, called hooks,
 * that it looks for in one. */
#ifndef WHEELFIX_PYTHON_MODULE_NAME_H
#define WHEELFIX_PYTHON_MODULE_NAME_H

#include "patcher/base/list.h"

enum module_system {
    MODULE_ANY_SYSTEM, /* the name does not say */
    MODULE_LINUX_GNU,
    MODULE_LINUX_MUSL,
    MODULE_WINDOWS,
    MODULE_MACOS,
    MODULE_OTHER_SYSTEM,
};

struct module_name {
    const char *stem;
    enum module_system system;
    /* "python3.6", "python3.13t" or "pypy3.9". NULL for .so, .abi3.so and .pyd. */
    const char *python_folder;
    bool is_abi3;
    bool is_abi3t; /* the stable ABI that free-threaded builds take too; is_abi3 is also set */
    const char *machine; /* as wheel tags spell it: "x86_64", "i686", "ppc64le". Or NULL. */
    bool debug;
};

/* False if no Python would import a file of this name. Every library named NAME.so passes, so only
 * a hook shows that such a file is a module. */
bool module_name_parse(struct module_name *name, const char *file_name, struct arena *arena);

/* A file that exports any of these is a module. The first is the usual one. `__init__` takes its
 * hooks from its folder. */
struct strings module_hooks(const char *stem, const char *parent_folder_name, struct arena *arena);

/* Whether a release build of this Python on Linux would pick a file of this name. `python_folder`
 * and `machine` may each be NULL, for any. */
bool module_name_is_picked(const struct module_name *name, const char *python_folder,
                           const char *machine, bool musl);

/* Of several files that it would pick, the importer takes the one of the highest rank. */
unsigned module_name_rank(const struct module_name *name);

/* Whether this Python looks for PyModExport_NAME. */
bool python_takes_export_hook(const char *python_folder);

#endif
