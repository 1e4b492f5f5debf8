#include "elfedit/header_flaw.h"

const char *header_flaw_describe(enum header_flaw flaw)
{
    static const char *const clauses[] = {
        [FLAW_NONE] = "its headers are sound",
        [FLAW_IDENT_VERSION] = "its ELF identification has an unknown version",
        [FLAW_ABI_VERSION] = "its ELF header has an unknown ABI version",
        [FLAW_IDENT_PADDING] = "the padding of its ELF identification is not zero",
        [FLAW_FILE_VERSION] = "its ELF header has an unknown version",
        [FLAW_SEGMENT_ALIGNMENT] = "a segment's address and file offset are not aligned alike",
        [FLAW_SEGMENT_ORDER] = "its segments are out of order",
        [FLAW_RELOCATION_KIND] = "its relocations are of an unknown kind",
        [FLAW_RELOCATION_SIZE] = "its relocations have the wrong size",
        [FLAW_VERSION_NEED_FORMAT] = "its version needs have an unknown format",
        [FLAW_HEADER_SIZE] = "the program headers have the wrong size",
        [FLAW_CUT_SHORT] = "it is cut short: a segment lies past the end of the file",
    };
    return clauses[flaw];
}

bool header_flaw_stops_musl(enum header_flaw flaw)
{
    return flaw == FLAW_SEGMENT_ALIGNMENT || flaw == FLAW_RELOCATION_KIND
        || flaw == FLAW_HEADER_SIZE || flaw == FLAW_CUT_SHORT;
}
