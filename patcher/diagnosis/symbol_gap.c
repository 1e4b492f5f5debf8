/* Every copy of a library may be compared with every other, in each round of a plan. So a file's
 * symbols are read only once, and kept as hashes: the names of a large library take 50 MB. */
#include "patcher/diagnosis/symbol_gap.h"

#include <stdlib.h>

#include "elfedit/symbols.h"
#include "patcher/base/buffer.h"
#include "patcher/base/text.h"

struct symbol_key {
    uint64_t name;
    uint64_t version; /* 0 if it has none */
};

/* A file's imports, without the weak ones, or its exports. Empty if the file cannot be read. */
struct symbol_set {
    struct symbol_key *keys; /* exports are sorted by name */
    size_t count;
    struct strings names; /* of imports, beside `keys` */
    bool unreadable;
};

enum side { IMPORTS, EXPORTS };

struct collector {
    enum side side;
    struct symbol_set *set;
    struct buffer keys;
    struct arena *arena;
};

static void collect(void *context, const struct symbol *symbol)
{
    struct collector *self = context;
    if (self->side == EXPORTS ? !symbol->defined : symbol->weak)
        return;
    struct symbol_key key = {text_hash(symbol->name),
                             symbol->version ? text_hash(symbol->version) : 0};
    buffer_append(&self->keys, &key, sizeof key);
    if (self->side == IMPORTS)
        LIST_PUSH(self->arena, &self->set->names, arena_string(self->arena, symbol->name));
}

static int compare_names(const void *left, const void *right)
{
    uint64_t a = ((const struct symbol_key *)left)->name;
    uint64_t b = ((const struct symbol_key *)right)->name;
    return (a > b) - (a < b);
}

static struct symbol_set *read_set(const struct binary *binary, enum side side, struct arena *arena)
{
    struct symbol_set *set = ARENA_NEW(arena, struct symbol_set);
    struct collector collector = {.side = side, .set = set, .arena = arena};
    struct source source = {0};
    struct error ignored;
    set->unreadable = !binary_open(binary, &source, &ignored)
                   || !(side == IMPORTS ? symbols_visit_imports : symbols_visit_all)(
                       &source, collect, &collector, &ignored);
    if (!set->unreadable && collector.keys.size) {
        set->count = collector.keys.size / sizeof *set->keys;
        set->keys = arena_alloc(arena, set->count, sizeof *set->keys);
        memcpy(set->keys, collector.keys.data, collector.keys.size);
        if (side == EXPORTS)
            qsort(set->keys, set->count, sizeof *set->keys, compare_names);
    }
    buffer_release(&collector.keys);
    source_close(&source);
    return set;
}

static const struct symbol_set *set_of(const struct object *object, enum side side,
                                       struct arena *arena)
{
    struct binary *binary = object->binary;
    struct symbol_set **kept = side == IMPORTS ? &binary->imports : &binary->exports;
    if (!*kept)
        *kept = read_set(binary, side, arena);
    return *kept;
}

static bool set_meets(const struct symbol_set *exports, struct symbol_key import)
{
    size_t low = 0;
    for (size_t high = exports->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (exports->keys[middle].name < import.name)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < exports->count && exports->keys[low].name == import.name; low++) {
        uint64_t version = exports->keys[low].version;
        if (!import.version || !version || version == import.version)
            return true;
    }
    return false;
}

static bool process_meets(const struct process *process, struct symbol_key import,
                          struct arena *arena)
{
    LIST_EACH (loaded, &process->loaded)
        if (set_meets(set_of((*loaded)->object, EXPORTS, arena), import))
            return true;
    return false;
}

const char *symbol_gap_find(const struct process *process, const struct object *requester,
                            const struct object *winner, const struct object *other,
                            struct arena *arena)
{
    const struct symbol_set *imports = set_of(requester, IMPORTS, arena);
    const struct symbol_set *offered = set_of(other, EXPORTS, arena);
    const struct symbol_set *present = set_of(winner, EXPORTS, arena);
    for (size_t i = 0; i < imports->count && !present->unreadable; i++) {
        struct symbol_key import = imports->keys[i];
        if (process->musl)
            import.version = 0;
        /* The last test is rarely reached: a symbol may come from any library in the process. */
        if (set_meets(offered, import) && !set_meets(present, import)
            && !process_meets(process, import, arena))
            return imports->names.items[i];
    }
    return NULL;
}
