#include "patcher/world/inventory.h"

#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/gpu/code/header_cache.h"
#include "patcher/world/file.h"
#include "patcher/world/folder_walk.h"
#include "patcher/world/loading_scripts.h"
#include "patcher/world/ownership.h"

/* One for each member, so that the threads share nothing. */
struct member_slot {
    struct arena arena;
    struct file *file;
    struct header_cache gpu_headers;
};

struct wheel_reader {
    struct target *target;
    struct member_slot *slots;
};

static void watch_member(void *slots, size_t index, uint64_t offset, struct slice piece)
{
    header_cache_feed(&((struct member_slot *)slots)[index].gpu_headers, offset, piece);
}

static bool read_member(void *context, size_t index, struct source *source, struct error *err)
{
    struct wheel_reader *reader = context;
    struct member_slot *slot = &reader->slots[index];
    slot->file =
        file_invent(FILE_TARGET, reader->target->wheel.members[index].name, NULL, &slot->arena);
    slot->file->target = reader->target;
    slot->file->member = index;
    bool ok = file_parse(slot->file, source, &slot->arena, err);
    if (slot->file->facts.kind != OBJECT_OTHER)
        slot->file->gpu_code = header_cache_read_code(&slot->gpu_headers, source, &slot->arena);
    header_cache_release(&slot->gpu_headers);
    return ok;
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
    wheel->watcher = (struct member_watcher){watch_member, reader.slots};
    bool ok = wheel_scan(wheel, OBJECT_MAGIC, read_member, &reader, workers, err);

    struct distribution *distribution = ARENA_NEW(arena, struct distribution);
    *distribution =
        (struct distribution){.metadata = wheel->metadata,
                              .target = target,
                              /* A garbled row does not show that a file was lost. */
                              .gone = wheel->record_fault ? (struct strings){0} : wheel->gone_files,
                              .is_pure = strings_contain(&wheel->name.platforms, "any")};
    if (!distribution->metadata.name)
        distribution->metadata.name = distribution_name_normalize(arena, wheel->name.distribution);
    if (ok)
        LIST_PUSH(arena, &target->distributions, distribution);

    for (size_t i = 0; i < wheel->member_count; i++) {
        struct member_slot *slot = &reader.slots[i];
        distribution_note_top(distribution, wheel->members[i].installed_name, arena);
        arena_absorb(arena, &slot->arena);
        header_cache_release(&slot->gpu_headers);
        if (ok && slot->file) {
            slot->file->owner = distribution;
            LIST_PUSH(arena, &target->files, slot->file);
        }
    }
    free(reader.slots);
    return ok;
}

static bool load_file(struct target *target, struct arena *arena, struct error *err)
{
    struct file *file = file_from_disk(target, target->resolved, arena);
    if (target->is_extension && !file)
        return true;
    if (!file || (file->damage && !target->is_extension))
        return error_set(err, "%s: %s", target->path, file ? file->damage : "cannot be read");
    file->is_named = !target->is_extension;
    LIST_PUSH(arena, &target->files, file);
    return true;
}

static bool load(struct target *target, struct strings *infos, const struct workers *workers,
                 struct arena *arena, struct error *err)
{
    if (target->type == TARGET_WHEEL)
        return load_wheel(target, workers, arena, err);
    if (target->type == TARGET_FILE)
        return load_file(target, arena, err);
    return folder_walk(target, infos, workers, arena, err);
}

static void keep_unclaimed(struct target *target, struct map *on_disk, struct arena *arena)
{
    size_t kept = 0;
    LIST_EACH (file, &target->files) {
        struct file *earlier = map_get(on_disk, (*file)->path);
        if (earlier) {
            earlier->is_named |= (*file)->is_named && !target->context_only;
            continue;
        }
        map_put(arena, on_disk, (*file)->path, *file);
        target->files.items[kept++] = *file;
    }
    target->files_in_others = target->files.count - kept;
    target->files.count = kept;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(struct file *const *)left)->listed_name,
                  (*(struct file *const *)right)->listed_name);
}

static void finish_installed(struct target *target, const struct map *on_disk, struct arena *arena)
{
    if (target->files.count)
        qsort(target->files.items, target->files.count, sizeof(struct file *), compare_names);
    ownership_adopt_orphans(target, arena);
    LIST_EACH (file, &target->files) {
        const char *real = (*file)->is_link ? path_resolve(arena, (*file)->path) : NULL;
        (*file)->link_to = real ? map_get(on_disk, real) : NULL;
    }
}

void inventory_load(const struct targets *given, const struct workers *workers, struct arena *arena)
{
    struct targets targets = targets_in_rank_order(given, arena);
    struct owners owners = {.arena = arena};
    struct strings *infos = arena_alloc(arena, targets.count, sizeof *infos);
    for (size_t i = 0; i < targets.count; i++) {
        struct target *target = targets.items[i];
        struct error err;
        if (target->type == TARGET_WHEEL)
            inventory_open_wheel(target, arena);
        if (!target->failure && !load(target, &infos[i], workers, arena, &err))
            target->failure = arena_string(arena, err.message);
        if (target->root)
            keep_unclaimed(target, &owners.on_disk, arena);
    }

    /* A RECORD may list files of another target, so owners wait until all have been walked. */
    for (size_t i = 0; i < targets.count; i++)
        LIST_EACH (info, &infos[i])
            ownership_read_distribution(&owners, targets.items[i], *info);
    LIST_EACH (item, &targets) {
        struct target *target = *item;
        if (!target->owner_info)
            continue;
        ownership_read_distribution(&owners, target, target->owner_info);
        LIST_EACH (file, &target->files)
            (*file)->owner = map_get(&owners.by_info, target->owner_info);
    }
    LIST_EACH (target, &targets)
        if ((*target)->root)
            finish_installed(*target, &owners.on_disk, arena);
    loading_scripts_find(&targets, workers, arena);
}

void inventory_release(const struct targets *targets)
{
    LIST_EACH (target, targets)
        wheel_release(&(*target)->wheel);
}
