#include "patcher/world/architecture.h"

#include <elf.h>
#include <sys/utsname.h>

#include "patcher/base/text.h"

#define LITTLE(width, number)                                                                      \
    {                                                                                              \
        .bits = (width), .machine = (number)                                                       \
    }
#define BIG(width, number)                                                                         \
    {                                                                                              \
        .bits = (width), .big_endian = true, .machine = (number)                                   \
    }

/* The C library of the oldest supported systems does not name these two. */
enum { MACHINE_RISCV = 243, MACHINE_LOONGARCH = 258 };

static const struct known_architecture known[] = {
    {LITTLE(64, EM_X86_64), "x86_64", "x86_64-linux-gnu", "x86_64", "/lib64/ld-linux-x86-64.so.2",
     0x303, true},
    {LITTLE(32, EM_386), "i686", "i386-linux-gnu", "i386", "/lib/ld-linux.so.2", 0x003, true},
    {LITTLE(64, EM_AARCH64), "aarch64", "aarch64-linux-gnu", "aarch64",
     "/lib/ld-linux-aarch64.so.1", 0xa03, false},
    {LITTLE(32, EM_ARM), "armv7l", "arm-linux-gnueabihf", "armhf", "/lib/ld-linux-armhf.so.3",
     0x903, true},
    {LITTLE(64, EM_PPC64), "ppc64le", "powerpc64le-linux-gnu", "powerpc64le", "/lib64/ld64.so.2",
     0x503, false},
    {BIG(64, EM_PPC64), "ppc64", "powerpc64-linux-gnu", "powerpc64", "/lib64/ld64.so.1", 0x503,
     false},
    {BIG(64, EM_S390), "s390x", "s390x-linux-gnu", "s390x", "/lib/ld64.so.1", 0x403, true},
    {LITTLE(64, MACHINE_RISCV), "riscv64", "riscv64-linux-gnu", "riscv64",
     "/lib/ld-linux-riscv64-lp64d.so.1", 0x1003, false},
    {LITTLE(64, MACHINE_LOONGARCH), "loongarch64", "loongarch64-linux-gnu", "loongarch64",
     "/lib64/ld-linux-loongarch-lp64d.so.1", 0x1203, false},
};

bool architecture_compatible(const struct architecture *a, const struct architecture *b)
{
    return a->bits == b->bits && a->big_endian == b->big_endian && a->machine == b->machine;
}

const struct known_architecture *architecture_find(const struct architecture *elf)
{
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (architecture_compatible(&known[i].elf, elf))
            return &known[i];
    return NULL;
}

const struct known_architecture *architecture_of_platform_tag(const char *tag)
{
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (strstr(tag, "linux") && text_ends(tag, known[i].name))
            return &known[i];
    return NULL;
}

const struct known_architecture *architecture_of_host(void)
{
    struct utsname system;
    if (uname(&system) != 0)
        return NULL;
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (text_equal(system.machine, known[i].name))
            return &known[i];
    return NULL;
}

const char *architecture_odd_abi(const struct architecture *elf)
{
    enum { RISCV_FLOAT = 6, RISCV_DOUBLE = 4, LOONGARCH_FLOAT = 7, LOONGARCH_DOUBLE = 3 };
    enum { PPC64_ABI = 3 };
    uint32_t flags = elf->flags;
    if (elf->machine == EM_ARM && EF_ARM_EABI_VERSION(flags) != EF_ARM_EABI_VER5)
        return "an ABI older than EABI 5";
    if (elf->machine == EM_ARM && flags & EF_ARM_SOFT_FLOAT)
        return "the soft-float ABI";
    if ((elf->machine == MACHINE_RISCV && (flags & RISCV_FLOAT) != RISCV_DOUBLE)
        || (elf->machine == MACHINE_LOONGARCH && (flags & LOONGARCH_FLOAT) != LOONGARCH_DOUBLE))
        return "an ABI without double-precision registers";
    return elf->machine == EM_PPC64 && !elf->big_endian && (flags & PPC64_ABI) == 1
             ? "the ELFv1 ABI"
             : NULL;
}

const char *architecture_name(const struct architecture *elf, struct arena *arena)
{
    const struct known_architecture *found = architecture_find(elf);
    return found ? found->name : arena_printf(arena, "%u-bit machine %u", elf->bits, elf->machine);
}
