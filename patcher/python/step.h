/* One thing that a Python file does as it runs: an import, or the load of a library. */
#ifndef WHEELFIX_PYTHON_STEP_H
#define WHEELFIX_PYTHON_STEP_H

#include "patcher/base/list.h"

enum step_kind {
    STEP_IMPORT, /* a statement, or import_module or __import__ with a literal */
    STEP_LOAD,   /* a call of CDLL, dlopen, load_library or the like */
    STEP_FIND,   /* a call of find_library */
};

/*                             level  module                    names
 *   import a.b                0      "a.b"
 *   from ..x import p, q      2      "x"                       p q
 *   from . import *           1      ""                        *
 *   torch.ops.load_library(p) 0      "torch.ops.load_library"  the literals that lead to `p` */
struct source_step {
    enum step_kind kind;
    unsigned level;
    const char *module;
    struct strings names;
    /* `module` is only the start of the name, as in import_module(f"codec.m{n}"). */
    bool is_prefix;
    /* A load asks for RTLD_GLOBAL or RTLD_LAZY, or sys.setdlopenflags does so for an import. */
    bool is_global, is_lazy;
    /* The argument is one of `names` as it stands, so the loader has to search for it. */
    bool is_bare;
    /* More than `names` may reach the argument. A finder is taken to be given one of them. */
    bool is_computed;
    /* The argument depends on a parameter, so a caller in another file may supply it. */
    bool takes_parameter;
    /* The argument comes from listing a folder. */
    bool lists_folder;
    /* A failure is caught and not raised again, by `try` or by contextlib.suppress. */
    bool guarded;
    /* The guard catches only ModuleNotFoundError, so not a module that the loader refuses. */
    bool only_if_absent;
    /* It is under `if`, `for`, `while`, `case` or `except`. */
    bool conditional;
    /* Each branch of its `if` has this import, so it is not conditional. */
    bool on_every_branch;
    /* It is in a function that the top level does not reach by name. */
    bool deferred;
    /* If deferred, the function of this file from which it is reached. "" for a lambda. */
    const char *function;
};

#endif
