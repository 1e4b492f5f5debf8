/* Why a symbol is undefined, and which library should have had it. */
#ifndef WHEELFIX_IMPORT_SYMBOL_CAUSE_H
#define WHEELFIX_IMPORT_SYMBOL_CAUSE_H

#include "patcher/import/load_result.h"

enum symbol_cause {
    BLAME_UNKNOWN,
    BLAME_OTHER_RELEASE,
    BLAME_OLD_CXX_ABI, /* the file was built for the old one, and the library for the new */
    BLAME_NEW_CXX_ABI,
    BLAME_OTHER_PYTHON,
    BLAME_NOT_LINKED, /* the library has it, but is not in the file's scope */
};

struct blame {
    enum symbol_cause cause;
    const char *symbol;         /* the most telling one, as it is spelt in the file */
    const struct file *library; /* or NULL */
    bool is_guess; /* nothing speaks for the library but that the file needs no other */
    /* The line that the library's release does not meet, or NULL. */
    const struct requirement *broken;
    const struct distribution *broken_by; /* whose line that is */
};

/* `earlier` are the files that the process holds outside the scope. The symbol lasts as long as the
 * model's tables. */
struct blame symbol_blame(struct model *model, const struct load_result *result,
                          const struct unbound *unbound, const struct files *earlier);

#endif
