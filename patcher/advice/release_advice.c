#include "patcher/advice/release_advice.h"

#include "patcher/base/file.h"
#include "patcher/base/text.h"

/* Such as "torch 2.5.1". */
static const char *release_of(const struct distribution *distribution, struct arena *arena)
{
    const struct metadata *metadata = &distribution->metadata;
    return metadata->version ? arena_printf(arena, "%s %s", metadata->name, metadata->version)
                             : metadata->name;
}

static const char *pin_of(const struct distribution *distribution, struct arena *arena)
{
    const struct metadata *metadata = &distribution->metadata;
    return metadata->version ? arena_printf(arena, "%s==%s", metadata->name, metadata->version)
                             : metadata->name;
}

/* A label such as the "+cpu" of "2.5.1+cpu" is never on PyPI. */
static void warn_of_other_index(const struct distribution *distribution, struct wording *wording,
                                struct arena *arena)
{
    const char *version = distribution->metadata.version;
    if (distribution->origin.address)
        wording->caveat =
            arena_printf(arena, "%s came from %s; an index may hold another package of that name",
                         release_of(distribution, arena), distribution->origin.address);
    else if (version && strchr(version, '+'))
        wording->caveat =
            arena_printf(arena, "%s is not from PyPI: add the --index-url it came from",
                         release_of(distribution, arena));
}

static void give_command(struct wording *wording, struct shell_command command, struct arena *arena)
{
    wording->fix = NULL;
    LIST_PUSH(arena, &wording->commands, command);
}

static bool has_lost_prefix_files(const struct distribution *distribution)
{
    LIST_EACH (gone, &distribution->gone)
        if (text_starts(*gone, "../"))
            return true;
    return false;
}

/* An index has no copy of what the user built from source, and may have a stranger's namesake. */
static bool was_built_here(const struct distribution *distribution)
{
    return distribution->origin.address && !distribution->origin.is_archive;
}

static bool has_project_folder(const struct distribution *distribution)
{
    return distribution->origin.folder && folder_exists(distribution->origin.folder);
}

/* The same wheel is no cure for having been built for something else. */
static const char *source_to_reinstall(const struct fix *fix)
{
    const struct direct_url *origin = &fix->distribution->origin;
    if (has_project_folder(fix->distribution))
        return origin->folder;
    if (fix->kind != FIX_REINSTALL || !origin->is_archive)
        return NULL;
    return !origin->archive             ? origin->address
         : file_exists(origin->archive) ? origin->archive
                                        : NULL;
}

/* NULL if a command can do it. */
static const char *reinstall_by_hand(const struct finding *finding, bool is_from_conda,
                                     struct arena *arena)
{
    const struct distribution *distribution = finding->fix.distribution;
    bool is_for_build = finding->fix.kind == FIX_REINSTALL_BUILD;
    if (finding->world->wheel || !distribution->target->root)
        return is_for_build ? "use the wheel that was built for this Python and this system"
                            : "build the wheel again: the file was lost on the way";
    if (distribution->improvised)
        return is_for_build ? "build or install these files again, for this Python and this system"
                            : "install these files again";
    /* conda's packages keep the address of the folder that they were built in. */
    if (!is_from_conda && was_built_here(distribution) && !has_project_folder(distribution))
        return arena_printf(arena, "build and install %s again from its source, which was at %s",
                            distribution->metadata.name, distribution->origin.address);
    if (!is_for_build && target_is_bare_folder(distribution->target)
        && has_lost_prefix_files(distribution))
        return arena_printf(arena, "install %s into an environment: --target drops its libraries",
                            pin_of(distribution, arena));
    return NULL;
}

void advise_reinstall(struct installers *installers, const struct finding *finding,
                      struct wording *wording)
{
    struct arena *arena = installers->arena;
    const struct distribution *distribution = finding->fix.distribution;
    const struct conda_package *package = installer_conda_package(installers, distribution);
    wording->fix = reinstall_by_hand(finding, package != NULL, arena);
    if (!wording->fix && installer_would_clobber(installers, distribution))
        wording->fix = arena_printf(arena,
                                    "fill an empty folder with all the packages again: pip cannot "
                                    "replace %s alone, since it shares a folder",
                                    distribution->metadata.name);
    if (wording->fix)
        return;
    const char *source = source_to_reinstall(&finding->fix);
    struct shell_command command;
    if (package) {
        const char *spec = arena_printf(arena, "%s==%s", package->name, package->version);
        if (finding->fix.kind == FIX_REINSTALL)
            spec = arena_printf(arena, "%s=%s=%s", package->name, package->version, package->build);
        command = installer_conda(installers, distribution->target);
        command_add(&command, arena, "--force-reinstall", spec, NULL);
    } else if (source) {
        command = installer_pip_in_place(finding->world, distribution, arena);
        command_add(&command, arena, "--force-reinstall", "--no-deps", NULL);
        if (distribution->origin.editable)
            command_add(&command, arena, "-e", NULL);
        command_add(&command, arena, source, NULL);
    } else {
        command = installer_pip_in_place(finding->world, distribution, arena);
        command_add(&command, arena, "--force-reinstall", "--no-deps", pin_of(distribution, arena),
                    NULL);
        warn_of_other_index(distribution, wording, arena);
    }
    give_command(wording, command, arena);
}

/* Such as "torchvision 0.21.0 requires torch==2.6.0". */
static const char *demand_of(const struct fix *fix, struct arena *arena)
{
    return arena_printf(arena, "%s needs %s%s", release_of(fix->file->owner, arena), fix->name,
                        fix->own_versions);
}

void advise_change_of_release(struct installers *installers, const struct finding *finding,
                              struct wording *wording)
{
    struct arena *arena = installers->arena;
    const struct fix *fix = &finding->fix;
    const struct distribution *installed = fix->distribution;
    wording->reason = arena_printf(arena, "%s, and %s is installed", demand_of(fix, arena),
                                   installed->metadata.version);
    if (finding->world->wheel || !installed->target->root) {
        wording->fix = arena_printf(arena, "use a wheel of %s%s", fix->name, fix->versions);
        return;
    }
    const struct conda_package *package = installer_conda_package(installers, installed);
    if (was_built_here(installed) && !package) {
        wording->fix =
            arena_printf(arena, "bring your own build of %s to %s%s; its source was at %s",
                         fix->name, fix->name, fix->versions, installed->origin.address);
        return;
    }
    /* With --target, pip does not look at what is there, and would replace every requirement. */
    if (target_is_bare_folder(installed->target)) {
        wording->fix = arena_printf(
            arena, "fill an empty folder with all the packages again, and ask for %s%s", fix->name,
            fix->versions);
        return;
    }
    struct shell_command command = package ? installer_conda(installers, installed->target)
                                           : installer_pip(finding->world, installed, arena);
    command_add(&command, arena,
                arena_printf(arena, "%s%s", package ? package->name : fix->name, fix->versions),
                NULL);
    if (!package)
        warn_of_other_index(installed, wording, arena);
    give_command(wording, command, arena);
}

static const char *conflict_of(const struct fix *fix, struct arena *arena)
{
    const struct conflict *conflict = &fix->conflict;
    const char *objector = release_of(conflict->by, arena);
    if (conflict->library)
        return arena_printf(arena, "%s, but that takes away the %s that %s uses",
                            demand_of(fix, arena), conflict->library->name, objector);
    return arena_printf(arena, "%s, but %s requires %s%s", demand_of(fix, arena), objector,
                        fix->name, conflict->versions);
}

void advise_matching_release(struct installers *installers, const struct finding *finding,
                             struct wording *wording)
{
    struct arena *arena = installers->arena;
    const struct fix *fix = &finding->fix;
    const struct distribution *changed = fix->file->owner;
    const struct distribution *kept = fix->distribution;
    const char *aim = kept ? release_of(kept, arena)
                           : arena_printf(arena, "%s%s", fix->name, fix->conflict.versions);
    if (fix->conflict.by)
        wording->reason = conflict_of(fix, arena);
    wording->fix = arena_printf(arena, "install a release of %s that was built for %s%s",
                                changed->metadata.name, aim,
                                fix->conflict.by ? ", or give it an environment of its own" : "");
    if (was_built_here(changed) && !installer_conda_package(installers, changed)) {
        wording->fix = arena_printf(arena, "build %s again from its source, against %s",
                                    changed->metadata.name, aim);
        return;
    }
    if (!(fix->wants_older || fix->wants_newer) || !kept || finding->world->wheel
        || !changed->target->root || target_is_bare_folder(changed->target)
        || installer_conda_package(installers, changed))
        return;

    /* With the provider pinned, the installer picks the newest release in that range which allows
     * it. */
    struct shell_command command = installer_pip(finding->world, changed, arena);
    const char *version = changed->metadata.version;
    command_add(&command, arena,
                arena_printf(arena, "%s%c%.*s", changed->metadata.name,
                             fix->wants_older ? '<' : '>', (int)strcspn(version, "+"), version),
                pin_of(kept, arena), NULL);
    wording->reason = arena_printf(arena, "%s; change %s", wording->reason, changed->metadata.name);
    warn_of_other_index(changed, wording, arena);
    give_command(wording, command, arena);
}

/* The two install the same files, so the old one has to go first. */
void advise_swap(struct installers *installers, const struct finding *finding,
                 struct wording *wording)
{
    struct arena *arena = installers->arena;
    const struct distribution *old = finding->fix.distribution;
    wording->fix =
        arena_printf(arena, "install %s in the place of %s", finding->fix.name, old->metadata.name);
    if (target_is_bare_folder(old->target) || installer_conda_package(installers, old))
        return;
    struct shell_command removal = installer_pip(finding->world, old, arena);
    LIST_EACH (word, &removal.words)
        *word = text_equal(*word, "install") ? "uninstall" : *word;
    command_add(&removal, arena, old->metadata.name,
                text_equal(removal.words.items[0], "uv") ? NULL : "--yes", NULL);
    give_command(wording, removal, arena);
    struct shell_command install = installer_pip(finding->world, old, arena);
    const char *version = old->metadata.version;
    command_add(&install, arena, "--force-reinstall", "--no-deps",
                version ? arena_printf(arena, "%s==%s", finding->fix.name, version)
                        : finding->fix.name,
                NULL);
    give_command(wording, install, arena);
}
