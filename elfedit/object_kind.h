/* What an ELF file is to a loader. */
#ifndef WHEELFIX_ELFEDIT_OBJECT_KIND_H
#define WHEELFIX_ELFEDIT_OBJECT_KIND_H

enum object_kind {
    OBJECT_OTHER,   /* nothing for a loader: relocatable, static, core, debug file, GPU code */
    OBJECT_LIBRARY, /* ET_DYN without DF_1_PIE; it may still have an interpreter, as libc has */
    OBJECT_PROGRAM, /* ET_EXEC or DF_1_PIE, dynamically linked */
};

#endif
