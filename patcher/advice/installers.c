#include "patcher/advice/installers.h"

#include "patcher/advice/platform_advice.h"
#include "patcher/base/path.h"
#include "patcher/world/classify.h"
#include "patcher/world/site_names.h"

bool target_is_bare_folder(const struct target *target)
{
    return target->type == TARGET_SITE && !target->prefix
        && !is_site_folder_name(path_name(target->root));
}

struct shell_command installer_pip(const struct world *world, const struct distribution *neighbour,
                                   struct arena *arena)
{
    if (world->host && world->host->policy && neighbour->target->root)
        return platform_pip(world, neighbour->target, arena);
    struct shell_command command = {0};
    const char *python = world->host ? neighbour->target->interpreter : NULL;
    enum installer installer = neighbour->installer;
    /* uv makes environments without pip. */
    bool has_pip = python && world_find_distribution(world, neighbour, "pip");
    if (!python && (!world->host || neighbour->target->type != TARGET_SITE))
        command_add(&command, arena, "pip", "install", NULL);
    else if (installer == INSTALLER_UV || (python && !has_pip && installer != INSTALLER_PIP))
        command_add(&command, arena, "uv", "pip", "install", "--python",
                    python ? python : "python3", NULL);
    else if (python && !has_pip)
        command_add(&command, arena, "pip", "--python", python, "install", NULL);
    else
        command_add(&command, arena, python ? python : "python3", "-m", "pip", "install", NULL);
    return command;
}

struct shell_command installer_pip_in_place(const struct world *world,
                                            const struct distribution *neighbour,
                                            struct arena *arena)
{
    struct shell_command command = installer_pip(world, neighbour, arena);
    /* Without --upgrade, pip leaves a package that the folder has already. */
    if (target_is_bare_folder(neighbour->target) && !strings_contain(&command.words, "--target"))
        command_add(&command, arena, "--target", neighbour->target->root, "--upgrade", NULL);
    return command;
}

static void find_sharers(struct installers *self, const struct target *target)
{
    struct map owners = {0};
    LIST_EACH (file, &target->files) {
        const char *name = (*file)->listed_name;
        const char *top = arena_substring(self->arena, name, strcspn(name, "/"));
        const struct distribution *earlier = map_get(&owners, top);
        if (earlier && earlier != (*file)->owner) {
            id_map_add(self->arena, &self->sharers, ID(earlier));
            id_map_add(self->arena, &self->sharers, ID((*file)->owner));
        }
        map_put(self->arena, &owners, top, (*file)->owner);
    }
    /* A distribution whose only library is gone has no file to show its folder. */
    LIST_EACH (distribution, &target->distributions) {
        LIST_EACH (name, &(*distribution)->gone) {
            const struct distribution *owner =
                map_get(&owners, arena_substring(self->arena, *name, strcspn(*name, "/")));
            if (owner && owner != *distribution)
                id_map_add(self->arena, &self->sharers, ID(*distribution));
        }
    }
}

bool installer_would_clobber(struct installers *installers, const struct distribution *distribution)
{
    const struct target *target = distribution->target;
    if (!target_is_bare_folder(target) || distribution->installer == INSTALLER_UV)
        return false;
    if (id_map_add(installers->arena, &installers->surveyed, ID(target)))
        find_sharers(installers, target);
    return id_map_get(&installers->sharers, ID(distribution)) != NULL;
}

static const struct conda_prefix *conda_of(struct installers *self, const struct target *target)
{
    struct conda_prefix *conda =
        map_ensure(self->arena, &self->conda_prefixes, target->prefix, sizeof *conda);
    if (!conda->program)
        conda_prefix_read(conda, target->prefix, self->arena);
    return conda;
}

const struct conda_package *installer_conda_package(struct installers *installers,
                                                    const struct distribution *distribution)
{
    const struct target *target = distribution->target;
    return target->prefix ? conda_package_of(conda_of(installers, target), distribution) : NULL;
}

struct shell_command installer_conda(struct installers *installers, const struct target *target)
{
    struct shell_command command = {0};
    command_add(&command, installers->arena, conda_of(installers, target)->program, "install", "-y",
                "-p", target->prefix, NULL);
    return command;
}

static struct shell_command as_root(const struct host *host, const char *program,
                                    const char *action, struct arena *arena)
{
    struct shell_command command = {0};
    if (!host->user_is_root)
        command_add(&command, arena, "sudo", NULL);
    command_add(&command, arena, program, action, NULL);
    return command;
}

void installer_add_system_commands(struct installers *installers, const struct world *world,
                                   const struct target *target, enum package_manager manager,
                                   const struct strings *names, struct shell_commands *commands)
{
    struct arena *arena = installers->arena;
    struct shell_command command;
    if (manager == MANAGER_CONDA) {
        command = installer_conda(installers, target);
        command_add(&command, arena, "-c", "conda-forge", NULL);
    } else if (manager == MANAGER_APK) {
        command = as_root(world->host, "apk", "add", arena);
    } else {
        /* An image comes without apt's lists. */
        if (manager == MANAGER_APT)
            LIST_PUSH(arena, commands, as_root(world->host, "apt-get", "update", arena));
        command =
            as_root(world->host, manager == MANAGER_APT ? "apt-get" : "dnf", "install", arena);
        command_add(&command, arena, "-y", NULL);
    }
    command_add_all(&command, names, arena);
    LIST_PUSH(arena, commands, command);
}
