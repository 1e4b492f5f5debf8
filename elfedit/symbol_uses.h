/* How a file's relocations use its symbols. A loader looks up only a symbol that one of them uses.
 */
#ifndef WHEELFIX_ELFEDIT_SYMBOL_USES_H
#define WHEELFIX_ELFEDIT_SYMBOL_USES_H

#include "patcher/base/source.h"

enum {
    SYMBOL_USED_AT_LOAD = 1,
    SYMBOL_USED_LAZILY = 2,        /* at its first call, unless the file or its opener says "now" */
    SYMBOL_USED_AS_STATIC_TLS = 4, /* at a fixed distance from the thread pointer; also at load */
};

/* ORs the flags into `uses[symbol index]`, for indexes below `count`. `uses[0]` stands for the
 * file's own TLS block, and gets SYMBOL_USED_AS_STATIC_TLS if any variable in it is used so. This
 * reads every relocation that can name a symbol. It fails for a machine that has no wheels. */
bool symbol_uses_read(struct source *source, uint8_t *uses, size_t count, struct error *err);

#endif
