/* What the two kinds of world have in common. */
#include "patcher/world/world.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"

void atlas_start(struct atlas *atlas, const struct targets *targets, struct arena *arena)
{
    *atlas = (struct atlas){.arena = arena, .targets = targets_in_rank_order(targets, arena)};
    LIST_EACH (target, &atlas->targets) {
        LIST_EACH (distribution, &(*target)->distributions) {
            if ((*distribution)->improvised)
                continue;
            struct distributions *namesakes = map_ensure(
                arena, &atlas->distributions, (*distribution)->metadata.name, sizeof *namesakes);
            LIST_PUSH(arena, namesakes, *distribution);
        }
    }
}

bool world_judges(const struct world *world, const struct file *file)
{
    return file->owner && world->operations->judges(world, file->target);
}

bool world_has_in_site(const struct world *world, const struct file *file)
{
    return world->operations->is_in_site(file);
}

const struct distribution *world_find_distribution(const struct world *world,
                                                   const struct distribution *seeker,
                                                   const char *name)
{
    const struct distributions *namesakes = map_get(world->distributions, name);
    const struct distribution *found = NULL;
    for (size_t i = 0; namesakes && i < namesakes->count; i++) {
        const struct distribution *candidate = namesakes->items[i];
        if (!world->operations->has_target(world, candidate->target)
            || !targets_can_meet(seeker->target, candidate->target))
            continue;
        if (text_equal(candidate->target->environment, seeker->target->environment))
            return candidate;
        if (!found
            || (targets_share_environment(seeker->target, candidate->target)
                && !targets_share_environment(seeker->target, found->target)))
            found = candidate;
    }
    return found;
}

void member_place(struct file *file, const struct wheel_member *member, const char *prefix,
                  const char *site, struct arena *arena)
{
    static const unsigned roots[] = {
        [PURELIB_FALSE] = IN_PLATLIB, [PURELIB_TRUE] = IN_PURELIB, [PURELIB_DISPUTED] = IN_EITHER};
    const struct {
        const char *folder;
        unsigned schemes;
    } places[] = {
        [SCHEME_ROOT] = {site, roots[file->target->wheel.purelib]},
        [SCHEME_PURELIB] = {site, IN_PURELIB},
        [SCHEME_PLATLIB] = {site, IN_PLATLIB},
        [SCHEME_SCRIPTS] = {path_join(arena, prefix, "bin"), 0},
        [SCHEME_DATA] = {prefix, 0},
        [SCHEME_OTHER] = {path_join(arena, prefix, "include"), 0},
    };
    const char *path = path_join(arena, places[member->scheme].folder, member->installed_name);
    file_set_place(file, path_fold(arena, path), arena);
    file->schemes = places[member->scheme].schemes;
}

struct files wheel_place(const struct target *wheel, const char *prefix, const char *site,
                         struct arena *arena)
{
    struct files placed = {0};
    size_t next = 0;
    for (size_t i = 0; i < wheel->wheel.member_count; i++) {
        const struct wheel_member *member = &wheel->wheel.members[i];
        bool is_elf = next < wheel->files.count && wheel->files.items[next]->member == i;
        /* Such as a symbolic link, which installers turn into a file that holds its target's name.
         */
        if (!is_elf && (member->is_folder || !library_name_is_likely(path_name(member->name))))
            continue;
        struct file *file = file_invent(FILE_OBSTACLE, member->name, NULL, arena);
        if (is_elf)
            *file = *wheel->files.items[next++];
        file->target = wheel;
        member_place(file, member, prefix, site, arena);
        if (!is_elf)
            file->listed_name = file->path;
        LIST_PUSH(arena, &placed, file);
    }
    return placed;
}

void world_note_unborn_folders(const struct world *world, const struct file *file,
                               struct file_index *index, struct arena *arena)
{
    for (const char *folder = file->folder; !world->operations->resolve_folder(world, folder);
         folder = path_folder(arena, folder))
        map_put(arena, &index->unborn_folders, folder, folder);
}
