/* Evidence in the data of an ELF file: its string constants. */
#ifndef WHEELFIX_RESOLVE_EMBEDDED_H
#define WHEELFIX_RESOLVE_EMBEDDED_H

#include "patcher/base/list.h"
#include "patcher/base/source.h"

/* Adds to `found` each string in `.rodata` that matches a pattern. A pattern starts with plain
 * text, and may match the end of a longer string, since linkers share suffixes. Reads in pieces.
 * False if the file cannot be read. */
bool embedded_find_strings(struct source *source, const struct strings *patterns,
                           struct strings *found, struct arena *arena);

#endif
