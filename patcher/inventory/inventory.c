#include "patcher/inventory/inventory.h"

#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/inventory/folder_walk.h"
#include "patcher/inventory/ownership.h"

/* One for each member, so that the threads share nothing. */
struct member_slot {
    struct arena arena;
    struct binary *binary;
};

struct wheel_reader {
    struct target *target;
    struct member_slot *slots;
};

static bool read_member(void *context, size_t index, struct source *source, struct error *err)
{
    struct wheel_reader *reader = context;
    struct member_slot *slot = &reader->slots[index];
    slot->binary = ARENA_NEW(&slot->arena, struct binary);
    *slot->binary = (struct binary){.target = reader->target,
                                    .name = reader->target->wheel.members[index].name,
                                    .member = index};
    return binary_read(slot->binary, source, &slot->arena, err);
}

void inventory_open_wheel(struct target *target, struct arena *arena)
{
    struct error err;
    if (!target->failure && !target->wheel.state && !wheel_open(&target->wheel, target->path, &err))
        target->failure = arena_string(arena, err.message);
}

static bool load_wheel(struct target *target, const struct workers *workers, struct arena *arena,
                       struct error *err)
{
    struct wheel *wheel = &target->wheel;
    struct wheel_reader reader = {target, memory_alloc(wheel->member_count, sizeof *reader.slots)};
    bool ok = wheel_scan(wheel, OBJECT_MAGIC, read_member, &reader, workers, err);

    struct distribution *distribution = ARENA_NEW(arena, struct distribution);
    *distribution = (struct distribution){
        .metadata = wheel->metadata, .target = target, .gone = wheel->gone_files};
    if (!distribution->metadata.name)
        distribution->metadata.name = distribution_name_normalize(arena, wheel->name.distribution);
    if (ok)
        LIST_PUSH(arena, &target->distributions, distribution);

    for (size_t i = 0; i < wheel->member_count; i++) {
        struct member_slot *slot = &reader.slots[i];
        arena_absorb(arena, &slot->arena);
        if (ok && slot->binary) {
            slot->binary->owner = distribution;
            LIST_PUSH(arena, &target->binaries, slot->binary);
        }
    }
    free(reader.slots);
    return ok;
}

static bool load_file(struct target *target, struct arena *arena, struct error *err)
{
    struct binary *binary = binary_from_disk(target, target->resolved, arena);
    if (!binary || binary->damage)
        return error_set(err, "%s: %s", target->path, binary ? binary->damage : "cannot be read");
    LIST_PUSH(arena, &target->binaries, binary);
    return true;
}

static bool load(struct target *target, struct strings *metadata, const struct workers *workers,
                 struct arena *arena, struct error *err)
{
    if (target->type == TARGET_WHEEL)
        return load_wheel(target, workers, arena, err);
    if (target->type == TARGET_FILE)
        return load_file(target, arena, err);
    return folder_walk(target, metadata, workers, arena, err);
}

static void keep_unclaimed(struct target *target, struct map *on_disk, struct arena *arena)
{
    size_t kept = 0;
    LIST_EACH (binary, &target->binaries) {
        if (map_get(on_disk, (*binary)->path))
            continue;
        map_put(arena, on_disk, (*binary)->path, *binary);
        target->binaries.items[kept++] = *binary;
    }
    target->binaries.count = kept;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(struct binary *const *)left)->name, (*(struct binary *const *)right)->name);
}

static void finish_installed(struct target *target, const struct map *on_disk, struct arena *arena)
{
    if (target->binaries.count)
        qsort(target->binaries.items, target->binaries.count, sizeof(struct binary *),
              compare_names);
    ownership_adopt_orphans(target, arena);
    LIST_EACH (binary, &target->binaries) {
        const char *real = (*binary)->is_link ? path_resolve(arena, (*binary)->path) : NULL;
        (*binary)->link_to = real ? map_get(on_disk, real) : NULL;
    }
}

void inventory_load(const struct targets *targets, const struct workers *workers,
                    struct arena *arena)
{
    struct map on_disk = {0};
    struct strings *metadata = arena_alloc(arena, targets->count, sizeof *metadata);
    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = targets->items[i];
        struct error err;
        if (target->type == TARGET_WHEEL)
            inventory_open_wheel(target, arena);
        if (!target->failure && !load(target, &metadata[i], workers, arena, &err))
            target->failure = arena_string(arena, err.message);
        if (target->root)
            keep_unclaimed(target, &on_disk, arena);
    }
    /* A RECORD may list files of another target, so owners wait until all have been walked. */
    for (size_t i = 0; i < targets->count; i++)
        LIST_EACH (path, &metadata[i])
            ownership_read_distribution(targets->items[i], *path, &on_disk, arena);
    LIST_EACH (target, targets)
        if ((*target)->root)
            finish_installed(*target, &on_disk, arena);
}

void inventory_release(const struct targets *targets)
{
    LIST_EACH (target, targets)
        wheel_release(&(*target)->wheel);
}
