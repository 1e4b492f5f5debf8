#include "patcher/inventory/target.h"

#include "elfedit/symbols.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

enum { LARGEST_FORWARDER = 64 * 1024 };

static bool exports_module_init(const char *file_name, struct source *source, struct arena *arena)
{
    if (!text_ends(file_name, ".so"))
        return false;
    static const char *const hooks[] = {"PyInit_", "PyModExport_"};
    int stem = (int)strcspn(file_name, ".");
    for (size_t i = 0; i < ARRAY_COUNT(hooks); i++)
        if (symbols_export(source, arena_printf(arena, "%s%.*s", hooks[i], stem, file_name)))
            return true;
    return false;
}

static bool is_forwarder(const struct binary *binary, struct source *source)
{
    uint64_t offset;
    uint64_t size;
    return source->size <= LARGEST_FORWARDER && binary->facts.needed.count == 1
        && text_equal(binary->facts.soname, path_name(binary->name))
        && object_find_section(source, ".dynamic", &offset, &size)
        && !object_find_section(source, ".text", &offset, &size)
        && !object_find_section(source, ".rodata", &offset, &size);
}

bool binary_read(struct binary *binary, struct source *source, struct arena *arena,
                 struct error *err)
{
    if (!object_facts_read(&binary->facts, source, arena, err)) {
        binary->facts = (struct object_facts){0};
        binary->damage = arena_string(arena, err->message);
        return !source->broken;
    }
    binary->is_forwarder = binary->target && is_forwarder(binary, source);
    binary->is_module = binary->target && binary->facts.kind == OBJECT_LIBRARY
                     && exports_module_init(path_name(binary->name), source, arena);
    return true;
}

static bool is_member(const struct binary *binary)
{
    return !binary->path && binary->target && !binary->is_planned;
}

bool binary_open(const struct binary *binary, struct source *source, struct error *err)
{
    if (binary->path)
        return source_open_file(source, binary->path, err);
    if (!is_member(binary))
        return error_set(err, "%s: not a real file", binary->name);
    return wheel_open_member(&binary->target->wheel, binary->member, source, err);
}

bool binary_is_same(const struct binary *a, const struct binary *b)
{
    return a == b
        || (a->path && b->path && a->status.st_dev == b->status.st_dev
            && a->status.st_ino == b->status.st_ino);
}

bool binary_is_known_equal(const struct binary *a, const struct binary *b)
{
    return binary_is_same(a, b)
        || (is_member(a) && is_member(b)
            && digest_equal(wheel_member_digest(&a->target->wheel, a->member),
                            wheel_member_digest(&b->target->wheel, b->member)));
}

struct distribution *target_improvise_distribution(struct target *target, const char *name,
                                                   struct arena *arena)
{
    struct distribution *distribution = ARENA_NEW(arena, struct distribution);
    *distribution =
        (struct distribution){.metadata.name = name, .improvised = true, .target = target};
    LIST_PUSH(arena, &target->distributions, distribution);
    return distribution;
}
