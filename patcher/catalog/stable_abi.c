#include "patcher/catalog/stable_abi.h"

#include <stdlib.h>

#include "patcher/base/text.h"
#include "patcher/catalog/table.h"

static const unsigned char TABLE[] = {
#include "patcher/catalog/data/stable_abi.inc"
    0};

/* Those without a stable member. */
static const char OTHER_FAMILIES[] = "PyAsyncGen PyCell PyClassMethod PyCode PyConfig PyContext "
                                     "PyContextToken PyContextVar PyCoro PyFunction "
                                     "PyGen PyHash PyInitConfig PyInstanceMethod PyMethod "
                                     "PyMonitoring PyMutex PyODict PyPickleBuffer PyPreConfig "
                                     "PyRefTracer PyRun PySignal PyStaticMethod PyStatus "
                                     "PyStdPrinter PyTime PyTraceMalloc PyUnicodeWriter PyUnstable "
                                     "PyWideStringList PyBytesWriter";

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    struct stable_abi *abi = context;
    unsigned *minor = ARENA_NEW(arena, unsigned);
    *minor = (unsigned)strtoul(fields->items[0], NULL, 10);
    abi->newest = MAX_OF(abi->newest, *minor);
    struct strings symbols = strings_split(arena, fields->items[fields->count - 1], ' ');
    LIST_EACH (symbol, &symbols) {
        map_put(arena, &abi->minors, *symbol, minor);
        map_add(arena, &abi->families, arena_substring(arena, *symbol, strcspn(*symbol, "_")));
    }
    return fields->count == 2 && *minor;
}

struct stable_abi stable_abi_load(struct arena *arena)
{
    struct stable_abi abi = {0};
    table_parse_or_abort((const char *)TABLE, parse_row, &abi, arena);
    struct strings others = strings_split(arena, OTHER_FAMILIES, ' ');
    LIST_EACH (family, &others)
        map_add(arena, &abi.families, *family);
    return abi;
}

unsigned stable_abi_since(const struct stable_abi *abi, const char *symbol)
{
    const unsigned *minor = map_get(&abi->minors, symbol);
    return minor ? *minor : 0;
}

bool stable_abi_is_cpythons(const struct stable_abi *abi, const char *symbol)
{
    char family[32] = "";
    strncat(family, symbol, MIN_OF(strcspn(symbol, "_"), sizeof family - 1));
    return text_starts(symbol, "_Py")
        || (text_starts(symbol, "Py") && map_get(&abi->families, family));
}
