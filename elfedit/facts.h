/* What the loader reads from an ELF file, for any class, byte order and machine. */
#ifndef WHEELFIX_ELFEDIT_FACTS_H
#define WHEELFIX_ELFEDIT_FACTS_H

#include <stdint.h>

#include "elfedit/header_flaw.h"
#include "elfedit/object_kind.h"
#include "patcher/base/list.h"
#include "patcher/base/source.h"

#define OBJECT_MAGIC "\177ELF"

/* Objects can share a process only if bits, byte order and machine agree. */
struct architecture {
    uint8_t bits; /* 32 or 64 */
    bool big_endian;
    uint8_t os_abi;
    uint16_t machine; /* EM_* */
    uint32_t flags;   /* e_flags */
};

enum stack_request { STACK_NOT_EXECUTABLE, STACK_EXECUTABLE, STACK_UNSTATED };

struct version_need {
    const char *file, *version;
    bool weak;
};

struct object_facts {
    struct architecture architecture;
    uint64_t size;         /* of the file */
    enum object_kind kind; /* with OBJECT_OTHER, all below but `isa_level` is zero */
    const char *interpreter, *soname, *rpath, *runpath; /* NULL where absent */
    enum header_flaw flaw;
    struct strings needed;
    struct strings filters, auxiliaries; /* DT_FILTER, DT_AUXILIARY */
    struct {
        LIST_OF(struct version_need);
    } version_needs;
    struct strings version_definitions; /* without the base definition */
    bool no_default_folders;            /* DF_1_NODEFLIB */
    bool has_version_table;             /* DT_VERSYM */
    bool no_open;                       /* DF_1_NOOPEN */
    bool bind_now;                      /* DT_BIND_NOW, DF_BIND_NOW or DF_1_NOW */
    bool uses_relr;                     /* DT_RELR */
    bool uses_static_tls;               /* DF_STATIC_TLS, which not every linker sets */
    uint64_t tls_size, tls_align;       /* of PT_TLS, in memory */
    unsigned isa_level; /* the x86-64 level, 1 to 4, that it says it needs; 0 if unstated */
    enum stack_request stack;
    struct strings dlopen_notes; /* the JSON text of each FDO dlopen note */
};

/* Reads little more than the headers and `.dynamic`, and needs no section headers. Strings live
 * in `arena`. Fails on a damaged file, with a cause that does not name it; `architecture`,
 * `size` and `flaw` then hold what was learnt, and the rest is zero. */
bool object_facts_read(struct object_facts *facts, struct source *source, struct arena *arena,
                       struct error *err);

/* The file range of a named section. False if it is absent, has no bytes or cannot be read. */
bool object_find_section(struct source *source, const char *name, uint64_t *offset, uint64_t *size);

#endif
