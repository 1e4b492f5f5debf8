/* A venv's interpreter is a link, and an upgrade of the system can change or remove what it leads
 * to. */
#ifndef WHEELFIX_WORLD_VENV_H
#define WHEELFIX_WORLD_VENV_H

#include "patcher/base/arena.h"

enum venv_state {
    VENV_SOUND, /* or it is no venv */
    VENV_WITHOUT_PYTHON,
    VENV_OF_OTHER_PYTHON,
    VENV_UPGRADED, /* the same, but that Python has a site folder of its own */
};

struct venv {
    enum venv_state state;
    const char *python; /* the link that leads nowhere, or the other Python, as "python3.12" */
    bool is_sealed;     /* it is a venv that sees no other packages */
    bool shares_base;   /* it is one that also sees those of the system and of the user */
};

/* How the venv at `prefix` stands to its site folder under `python_folder`. */
struct venv venv_inspect(const char *prefix, const char *python_folder, struct arena *arena);

#endif
