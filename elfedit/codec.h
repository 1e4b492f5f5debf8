/* ELF structures between a file's class and byte order and the host's 64-bit forms, by libelf.
 * Safe from any thread. */
#ifndef WHEELFIX_ELFEDIT_CODEC_H
#define WHEELFIX_ELFEDIT_CODEC_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "patcher/base/buffer.h"

struct codec {
    bool wide; /* ELFCLASS64 */
    bool big_endian;
};

/* The types, and what stands for each in memory:
 *   ELF_T_EHDR, _PHDR, _SHDR, _DYN, _SYM    GElf_Ehdr and so on
 *   ELF_T_ADDR, _XWORD                      uint64_t
 *   ELF_T_WORD, _HALF                       uint32_t, uint16_t
 *   ELF_T_NHDR                              GElf_Nhdr, without the note's name and text
 *   ELF_T_VDEF, _VDAUX, _VNEED, _VNAUX      one GElf_Verdef and so on, without its chain */

/* The size of one item in a file. */
size_t codec_size(struct codec codec, Elf_Type type);

/* `bytes` need no alignment. */
void codec_decode(struct codec codec, Elf_Type type, const uint8_t *bytes, void *items,
                  size_t count);

/* Appends to `out`. Values are cut to the width of the class. */
void codec_encode(struct codec codec, Elf_Type type, const void *items, size_t count,
                  struct buffer *out);

#endif
