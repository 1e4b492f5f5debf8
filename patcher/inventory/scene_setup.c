/* Putting the files of targets where an installer would: scene_of_host and scene_of_wheel. */
#include "patcher/base/path.h"
#include "patcher/inventory/library_name.h"
#include "patcher/inventory/scene.h"

/* Two levels deep, so that an entry which climbs out of the prefix finds nothing. */
#define IMAGINED_PREFIX "/<system>/<prefix>"

static unsigned root_halves(const struct scene *scene, const struct target *target)
{
    if (target->wheel.purelib == PURELIB_FALSE)
        return HALF_PLATLIB;
    bool may_be_repaired = target != scene->wheel && !target->context_only;
    return may_be_repaired || target->wheel.purelib == PURELIB_DISPUTED ? HALF_EITHER
                                                                        : HALF_PURELIB;
}

static void place(struct scene *scene, struct binary *binary, const char *path, unsigned halves)
{
    if (!map_get(&scene->by_path, path))
        scene_add(scene, ORIGIN_TARGET, binary, path)->halves = halves;
}

static void add_packages(struct scene *scene, const struct target *target)
{
    LIST_EACH (distribution, &target->distributions)
        scene_add_package(scene, *distribution);
}

static void install_wheel(struct scene *scene, const struct target *target, const char *prefix,
                          const char *site)
{
    struct arena *arena = scene->arena;
    const struct {
        const char *folder;
        unsigned halves;
    } schemes[] = {
        [SCHEME_ROOT] = {site, root_halves(scene, target)},
        [SCHEME_PURELIB] = {site, HALF_PURELIB},
        [SCHEME_PLATLIB] = {site, HALF_PLATLIB},
        [SCHEME_SCRIPTS] = {path_join(arena, prefix, "bin"), 0},
        [SCHEME_DATA] = {prefix, 0},
        [SCHEME_OTHER] = {path_join(arena, prefix, "include"), 0},
    };
    LIST_EACH (binary, &target->binaries) {
        const struct wheel_member *member = &target->wheel.members[(*binary)->member];
        const char *path = path_join(arena, schemes[member->scheme].folder, member->installed_name);
        place(scene, *binary, path_fold(arena, path), schemes[member->scheme].halves);
    }
    /* Such as a symbolic link, which installers turn into a file that holds its target's name. */
    for (size_t i = 0; i < target->wheel.member_count; i++) {
        const struct wheel_member *member = &target->wheel.members[i];
        if (member->is_folder || !library_name_is_likely(path_name(member->name)))
            continue;
        const char *path = path_join(arena, schemes[member->scheme].folder, member->installed_name);
        if (!map_get(&scene->by_path, path))
            map_put(arena, &scene->by_path, path, scene_invent(scene, ORIGIN_OBSTACLE, path, NULL));
    }
}

/* Nothing says which half such files will go to. */
static void install_folder(struct scene *scene, const struct target *target)
{
    LIST_EACH (binary, &target->binaries) {
        const char *path =
            path_fold(scene->arena, path_join(scene->arena, scene->site, (*binary)->name));
        place(scene, *binary, path, path_inside(scene->site, path) ? HALF_EITHER : 0);
    }
}

static void install_companions(struct scene *scene, const struct targets *companions, bool required)
{
    struct package *subject = scene->packages.items[0];
    LIST_EACH (item, companions) {
        const struct target *target = *item;
        bool is_required = false;
        LIST_EACH (related, scene_related(scene, subject))
            is_required |= (*related)->distribution->target == target;
        if (is_required != required)
            continue;
        if (target->type == TARGET_WHEEL)
            install_wheel(scene, target, scene->prefix, scene->site);
        else
            install_folder(scene, target);
    }
}

void scene_of_wheel(struct scene *scene, struct target *wheel, const struct targets *targets,
                    const struct strings *python_folders, struct arena *arena)
{
    *scene =
        (struct scene){.arena = arena,
                       .wheel = wheel,
                       .platform = wheel_platform(&wheel->wheel),
                       .python_folders = wheel_python_folders(&wheel->wheel, python_folders, arena),
                       .prefix = IMAGINED_PREFIX};
    scene->site = arena_printf(arena, "%s/lib/%s/site-packages", scene->prefix,
                               scene->python_folders.items[0]);
    add_packages(scene, wheel);
    install_wheel(scene, wheel, scene->prefix, scene->site);

    struct targets companions = {0};
    LIST_EACH (item, targets) {
        struct target *target = *item;
        if (target == wheel || target->failure
            || (target->type == TARGET_WHEEL
                && !wheels_can_coexist(&wheel->wheel, &target->wheel, arena)))
            continue;
        LIST_PUSH(arena, &companions, target);
        add_packages(scene, target);
    }
    /* Where two would write one path, as the cu11 and cu12 builds do, the required one has it. */
    install_companions(scene, &companions, true);
    install_companions(scene, &companions, false);
}

static void install_wheels(struct scene *scene, const struct targets *targets)
{
    const struct target *site = NULL;
    LIST_EACH (target, targets)
        if (!site && (*target)->type == TARGET_SITE)
            site = *target;
    LIST_EACH (target, targets) {
        if (!site || (*target)->type != TARGET_WHEEL)
            continue;
        const char *root = site->root;
        const char *half = (*target)->wheel.purelib == PURELIB_TRUE ? "lib" : "lib64";
        if (site->prefix) {
            const char *own = scene_resolve_folder(
                scene, arena_printf(scene->arena, "%s/%s/%s/%s", site->prefix, half,
                                    site->python_folder, path_name(root)));
            root = own ? own : root;
        }
        add_packages(scene, *target);
        install_wheel(scene, *target, site->prefix ? site->prefix : root, root);
    }
}

void scene_of_host(struct scene *scene, const struct targets *targets, struct arena *arena)
{
    *scene = (struct scene){.arena = arena};
    LIST_EACH (target, targets)
        if ((*target)->root)
            add_packages(scene, *target);
    LIST_EACH (target, targets)
        LIST_EACH (binary, &(*target)->binaries)
            if ((*binary)->path)
                place(scene, *binary, (*binary)->path, 0);
    LIST_EACH (object, &scene->objects)
        if ((*object)->binary->link_to)
            (*object)->link_to = map_get(&scene->by_path, (*object)->binary->link_to->path);
    install_wheels(scene, targets);
}
