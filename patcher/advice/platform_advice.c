#include "patcher/advice/platform_advice.h"

#include "patcher/base/text.h"
#include "patcher/catalog/policy.h"
#include "patcher/python/module_name.h"

/* pip takes manylinux2014 to cover the two tags before it. Any other covers only itself. */
enum { OLDEST_NAMED_GLIBC = 17 };

static void add_platforms(struct shell_command *command, const struct policy *host,
                          struct arena *arena)
{
    struct policies all = policies_of(policy_table_load(arena), host->libc, host->machine, arena);
    if (!host->listed)
        command_add(command, arena, "--platform", host->tag, NULL);
    for (size_t i = all.count; i-- > 0;) {
        const struct policy *policy = all.items[i];
        if (policy->minor > host->minor)
            continue;
        command_add(command, arena, "--platform", policy->tag, NULL);
        if (policy->alias)
            command_add(command, arena, "--platform", policy->alias, NULL);
        if (policy->libc == POLICY_GLIBC && policy->minor == OLDEST_NAMED_GLIBC)
            break;
    }
}

/* The one that was named, or else the one that all its modules are for. Or NULL. */
static const char *python_of(const struct target *target, struct arena *arena)
{
    if (target->python_folder && strchr(target->python_folder, '.'))
        return text_after(target->python_folder, "python");
    struct strings folders = {0};
    struct module_name name;
    LIST_EACH (file, &target->files)
        if ((*file)->is_module && module_name_parse(&name, (*file)->name, arena)
            && name.python_folder)
            strings_add_once(arena, &folders, name.python_folder);
    return folders.count == 1 ? text_after(folders.items[0], "python") : NULL;
}

struct shell_command platform_pip(const struct world *world, const struct target *target,
                                  struct arena *arena)
{
    struct shell_command command = {0};
    command_add(&command, arena, "pip", "install", "--target",
                target->site ? target->site : target->root, "--upgrade",
                "--only-binary=:all:", NULL);
    add_platforms(&command, world->host->policy, arena);
    const char *python = python_of(target, arena);
    if (python)
        command_add(&command, arena, "--python-version",
                    arena_substring(arena, python, strcspn(python, "t")), NULL);
    if (python && text_ends(python, "t"))
        command_add(&command, arena, "--abi",
                    arena_printf(arena, "cp%c%s", *python, strchr(python, '.') + 1), NULL);
    return command;
}

/* Whether the wheel that it came from was one for this host. */
static bool has_suitable_tag(const struct distribution *distribution, const struct host *host)
{
    const char *tag = distribution->platform_tag;
    struct platform platform = platform_of_tags(&(struct strings){&tag, tag != NULL, 1});
    return platform.architecture == host->architecture && platform.musl == host->has_musl
        && (platform.musl || (platform.glibc_minor && platform.glibc_minor <= host->glibc_minor));
}

static bool is_about_build(const struct finding *finding)
{
    enum finding_code code = finding_code(finding);
    return code == CODE_SYSTEM_TOO_OLD || code == CODE_WRONG_ARCHITECTURE
        || finding->kind == FINDING_REFUSED_RELR || finding->fix.kind == FIX_REINSTALL_BUILD
        || (code == CODE_MISSING_VERSION && finding->found && !file_is_real(finding->found));
}

static bool is_about_library(const struct finding *finding)
{
    return finding_code(finding) == CODE_MISSING_LIBRARY && finding->library
        && (finding->fix.kind == FIX_USUAL || finding->fix.kind == FIX_SYSTEM_PACKAGE
            || finding->fix.kind == FIX_INSTALL_UNMET);
}

static bool is_from_index(const struct distribution *distribution)
{
    return distribution && !distribution->improvised && distribution->metadata.version
        && !distribution->origin.address && distribution->target->type == TARGET_SITE;
}

/* The owner of a subject, if an index may have a build of it that cures the finding; or NULL. */
static const struct distribution *to_replace(const struct finding *finding,
                                             const struct subject *subject)
{
    const struct distribution *owner = subject->file ? subject->file->owner : NULL;
    if (!is_from_index(owner))
        return NULL;
    bool is_unsuited = !has_suitable_tag(owner, finding->world->host);
    return (is_unsuited && (is_about_build(finding) || is_about_library(finding)))
                || finding->fix.kind == FIX_REINSTALL_BUILD
             ? owner
             : NULL;
}

/* The top-level folders and modules that hold its Python source and its ELF files, by distribution.
 */
static struct id_map tops_in(const struct target *target, struct arena *arena)
{
    struct id_map tops = {0};
    LIST_EACH (distribution, &target->distributions) {
        struct strings *own = id_map_ensure(arena, &tops, ID(*distribution), sizeof *own);
        LIST_EACH (top, &(*distribution)->tops)
            LIST_PUSH(arena, own, *top);
    }
    LIST_EACH (file, &target->files) {
        const char *name = (*file)->listed_name;
        struct strings *own = id_map_get(&tops, ID((*file)->owner));
        if (own && *name != '.')
            strings_add_once(arena, own, arena_substring(arena, name, strcspn(name, "/")));
    }
    return tops;
}

/* pip replaces each top-level folder whole, so whoever shares one has to be installed again too. */
static void add_sharers(const struct target *target, struct id_map *chosen, struct arena *arena)
{
    struct id_map tops = tops_in(target, arena);
    struct map replaced = {0};
    for (bool grew = true; grew;) {
        grew = false;
        LIST_EACH (distribution, &target->distributions) {
            const struct strings *own = id_map_get(&tops, ID(*distribution));
            LIST_EACH (top, own) {
                if (id_map_get(chosen, ID(*distribution)))
                    grew |= map_add(arena, &replaced, *top);
                else if (map_get(&replaced, *top))
                    grew |= id_map_add(arena, chosen, ID(*distribution));
            }
        }
    }
}

/* It has no words if it would delete what no index can give back. */
static struct shell_command command_for(const struct findings *all, const struct finding *finding,
                                        const struct target *target, struct arena *arena)
{
    struct id_map chosen = {0};
    LIST_EACH (other, all) {
        /* What is only a note may have no build for the host, and would fail the whole line. */
        if ((*other)->severity < finding->severity)
            continue;
        LIST_EACH (subject, &(*other)->subjects)
            if (to_replace(*other, subject))
                id_map_add(arena, &chosen, ID(subject->file->owner));
    }
    add_sharers(target, &chosen, arena);
    struct shell_command command = platform_pip(finding->world, target, arena);
    command_add(&command, arena, "--no-deps", NULL);
    LIST_EACH (item, &target->distributions) {
        const struct metadata *metadata = &(*item)->metadata;
        if (!id_map_get(&chosen, ID(*item)))
            continue;
        if (!is_from_index(*item))
            return (struct shell_command){0};
        command_add(&command, arena,
                    arena_printf(arena, "%s==%s", metadata->name, metadata->version), NULL);
    }
    return command;
}

/* pip leaves a top-level module whose name holds the other processor, since the new one differs. */
static bool outlasts_install(const struct file *file, const struct host *host, struct arena *arena)
{
    struct module_name name;
    return !strchr(file->listed_name, '/') && module_name_parse(&name, file->name, arena)
        && name.machine && !text_equal(name.machine, host->architecture->name);
}

static void give_commands(const struct findings *all, const struct finding *finding,
                          struct id_map *commands, struct wording *wording, struct arena *arena)
{
    struct id_map given = {0};
    struct shell_command removal = {0};
    command_add(&removal, arena, "rm", "-f", NULL);
    size_t bare = removal.words.count;
    LIST_EACH (subject, &finding->subjects) {
        const struct distribution *owner = to_replace(finding, subject);
        if (owner && outlasts_install(subject->file, finding->world->host, arena))
            command_add(&removal, arena, subject->file->path, NULL);
        if (!owner || !id_map_add(arena, &given, ID(owner->target)))
            continue;
        struct id id = ID_PAIR(owner->target, finding->severity);
        struct shell_command *command = id_map_get(commands, id);
        if (!command) {
            command = id_map_ensure(arena, commands, id, sizeof *command);
            *command = command_for(all, finding, owner->target, arena);
        }
        if (command->words.count)
            LIST_PUSH(arena, &wording->commands, *command);
    }
    if (wording->commands.count && removal.words.count > bare)
        LIST_PUSH(arena, &wording->commands, removal);
}

bool platform_advice_give(const struct findings *all, const struct finding *finding,
                          struct id_map *commands, struct wording *wording, struct arena *arena)
{
    const struct host *host = finding->world ? finding->world->host : NULL;
    if (!host || !host->policy)
        return false;
    if (finding->kind == FINDING_UNKNOWN_INTERPRETER)
        wording->fix = "name that host's Python with --python-version";
    if (!is_about_build(finding) && !is_about_library(finding))
        return false;
    const char *tag = host->policy->tag;
    if (finding->found && !file_is_real(finding->found))
        wording->found = arena_printf(arena, "the %s that %s promises", finding->found->name, tag);
    give_commands(all, finding, commands, wording, arena);
    bool has_command = wording->commands.count > 0;
    wording->fix =
        has_command ? NULL : arena_printf(arena, "build or install these files again, for %s", tag);
    wording->caveat =
        has_command ? "if a release has no wheel for that host, pip says so; ask for an older one"
                    : NULL;
    if (is_about_library(finding)) {
        wording->cause = arena_printf(arena, "not in the folder, and %s does not promise it", tag);
        wording->fix =
            arena_printf(arena, "if that host has it, pass it to --exclude; otherwise %s",
                         has_command ? "install a wheel that brings it along"
                                     : "put it into the folder, and repair that");
    }
    return true;
}
