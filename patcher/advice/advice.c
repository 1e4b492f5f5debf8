#include "patcher/advice/advice.h"

#include "patcher/advice/gpu_builds.h"
#include "patcher/advice/places.h"
#include "patcher/advice/platform_advice.h"
#include "patcher/advice/release_advice.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

enum { LONG_COMMAND = 64 }; /* words */

/* What to ask pip for on behalf of one root: what it lacks, and what it thinks that it has. */
struct installs {
    struct strings fresh, again;
};

/* A pattern that matches `text` and nothing else. */
static const char *pattern_for(struct arena *arena, const char *text)
{
    char *pattern = arena_alloc(arena, strlen(text) + 1, 2);
    for (char *end = pattern; *text; *end++ = *text++)
        if (strchr("[*?\\", *text))
            *end++ = '\\';
    return pattern;
}

static const char *path_assignment(const struct finding *finding, const struct file *file,
                                   struct arena *arena)
{
    const struct world *world = finding->world;
    file = file_behind_link(file);
    const struct target *target = file->target;
    const char *site = world->site ? world->site : target->site ? target->site : target->root;
    const char *folder = path_relative(arena, site, finding->fix.library->folder);
    /* The value is cut at its first '='. */
    struct strings pieces = strings_split(arena, pattern_for(arena, file->listed_name), '=');
    return arena_printf(arena, "%s=%s", strings_join(arena, &pieces, "?"), *folder ? folder : ".");
}

static bool is_repair(const struct fix *fix)
{
    return fix->kind == FIX_REPAIR || fix->kind == FIX_DROP_ENTRY || fix->kind == FIX_CLEAR_STACK
        || fix->kind == FIX_USE_RPATH || fix->kind == FIX_ADD_PATH;
}

/* In pairs: an option, and its value or NULL. */
static struct strings options_of(const struct finding *finding, struct arena *arena)
{
    const struct fix *fix = &finding->fix;
    struct strings options = {0};
    if (fix->kind == FIX_CLEAR_STACK || fix->kind == FIX_DROP_ENTRY) {
        LIST_PUSH(arena, &options, fix->entry ? "--drop-path" : "--clear-execstack");
        LIST_PUSH(arena, &options, fix->entry ? pattern_for(arena, fix->entry) : NULL);
    }
    if (fix->kind == FIX_USE_RPATH)
        options = strings_split(arena, "--path-tag rpath", ' ');
    for (size_t i = 0; fix->kind == FIX_ADD_PATH && i < finding->subjects.count; i++) {
        if (!world_judges(finding->world, finding->subjects.items[i].file))
            continue;
        LIST_PUSH(arena, &options, "--add-path");
        LIST_PUSH(arena, &options,
                  path_assignment(finding, finding->subjects.items[i].file, arena));
    }
    return options;
}

/* One name that pip cannot find fails its whole line, so unconfirmed ones have their own. */
static struct installs *installs_for(struct adviser *self, const struct finding *finding)
{
    return id_map_ensure(self->arena, &self->installs,
                         ID_PAIR(finding->root, finding->fixed * 2 + finding->fix.is_unconfirmed),
                         sizeof(struct installs));
}

static void gather_wheel_options(struct adviser *self, const struct finding *finding)
{
    struct arena *arena = self->arena;
    struct strings options = options_of(finding, arena);
    for (size_t i = 0; i < options.count; i += 2) {
        const char *value = options.items[i + 1];
        if (map_add(arena, &self->wheel_options_met,
                    arena_printf(arena, "%d%s %s", finding->fixed, options.items[i],
                                 value ? value : ""))) {
            LIST_PUSH(arena, &self->wheel_options[finding->fixed], options.items[i]);
            LIST_PUSH(arena, &self->wheel_options[finding->fixed], value);
        }
    }
}

static void gather(struct adviser *self)
{
    struct arena *arena = self->arena;
    self->installers.arena = arena;
    self->system.installers = &self->installers;
    LIST_EACH (item, self->findings) {
        const struct finding *finding = *item;
        const struct fix *fix = &finding->fix;
        /* Whether an unrelated library is the right one is for the user to say. */
        if (is_repair(fix) && fix->kind != FIX_ADD_PATH && finding->world->wheel)
            gather_wheel_options(self, finding);
        if (fix->kind == FIX_SYSTEM_PACKAGE)
            system_advice_gather(&self->system, finding);
        if (fix->kind == FIX_INSTALL) {
            struct installs *installs = installs_for(self, finding);
            strings_add_once(arena, fix->distribution ? &installs->again : &installs->fresh,
                             arena_printf(arena, "%s%s", fix->name, fix->versions));
        }
    }
}

/* Appends the wheelfix command that would edit the fix's file. A NULL in `options` is left out. */
static void add_repair(const struct adviser *self, const struct finding *finding,
                       const struct strings *options, struct wording *wording)
{
    struct arena *arena = self->arena;
    const struct file *file = finding->fix.file;
    const struct target *target = file->target;
    struct shell_command command = {.purpose = options->count ? PURPOSE_REPAIR_WITH_OPTIONS
                                                              : PURPOSE_REPAIR};
    command_add(&command, arena, "wheelfix", NULL);
    bool is_outside =
        target->root && finding->world->host && !path_inside(target->root, file->path);
    if ((target_needs_force(target) || is_outside) && !strings_contain(self->arguments, "--force"))
        command_add(&command, arena, "--force", NULL);
    LIST_EACH (word, options)
        command_add(&command, arena, *word, NULL);
    if (target->context_only)
        command_add(&command, arena, target->argument, NULL);
    else if (finding->is_beyond_import)
        command_add_without_imports(&command, self->arguments, arena);
    else
        command_add_all(&command, self->arguments, arena);
    if (is_outside && !target_prefix_holds(target, file->path))
        command_add(&command, arena, file->folder, NULL);
    LIST_PUSH(arena, &wording->commands, command);
}

/* Each run starts from the input wheel, so one command has to carry all of a wheel's options. A
 * long command is given with the first finding that it cures. */
static void advise_repair(struct adviser *self, const struct finding *finding,
                          struct wording *wording)
{
    struct arena *arena = self->arena;
    struct strings options = options_of(finding, arena);
    const struct strings *shared = options.count && finding->world->wheel
                                     ? &self->wheel_options[finding->fixed]
                                     : &(struct strings){0};
    bool is_common = finding->fix.kind != FIX_ADD_PATH && (shared->count || !options.count);
    if (is_common && shared->count + self->arguments->count > LONG_COMMAND
        && !id_map_add(
            arena, &self->long_commands,
            ID_PAIR(finding->fix.file->target, finding->fixed * 2 + (shared->count > 0)))) {
        wording->fix = "the long wheelfix command of this report cures this too";
        return;
    }
    options.count = is_common ? 0 : options.count;
    LIST_EACH (word, shared)
        LIST_PUSH(arena, &options, *word);
    /* The usual words say that the choice is the user's. */
    if (finding->fix.kind != FIX_ADD_PATH)
        wording->fix = NULL;
    else if (finding->others.count > 1)
        wording->fix = arena_printf(arena, "%s; for %s", wording->fix,
                                    place_describe(finding->world, finding->fix.library, arena));
    add_repair(self, finding, &options, wording);
    if (strings_contain(&options, "--clear-execstack"))
        wording->caveat = CLEARED_STACK_CAVEAT;
}

static void add_installs(struct adviser *self, const struct finding *finding,
                         struct wording *wording)
{
    struct arena *arena = self->arena;
    const struct installs *installs = installs_for(self, finding);
    for (int again = 0; again <= 1; again++) {
        const struct strings *names = again ? &installs->again : &installs->fresh;
        struct shell_command command =
            installer_pip(finding->world, finding->fix.file->owner, arena);
        if (again)
            command_add(&command, arena, "--force-reinstall", "--no-deps", NULL);
        command_add_all(&command, names, arena);
        if (names->count)
            LIST_PUSH(arena, &wording->commands, command);
    }
}

static void add_caveat(struct wording *wording, const char *caveat, struct arena *arena)
{
    wording->caveat =
        wording->caveat ? arena_printf(arena, "%s; %s", wording->caveat, caveat) : caveat;
}

static void advise_install(struct adviser *self, const struct finding *finding,
                           struct wording *wording)
{
    struct arena *arena = self->arena;
    const struct target *target = finding->fix.file->target;
    wording->fix = NULL;
    add_installs(self, finding, wording);
    if (finding->world->wheel) {
        wording->fix = "install it alongside";
    } else if (target->type == TARGET_SITE && !target->prefix && !target->interpreter) {
        /* `pip install --target` would not do: it drops a wheel's files for the prefix, and does
         * not merge into a package that is there already. */
        add_repair(self, finding, &(struct strings){(const char *[]){"--python", "python3"}, 2, 2},
                   wording);
        wording->caveat = "that installs into python3's environment; if another folder has them "
                          "already, name it with --with";
    } else if (target->type == TARGET_SITE || target->prefix) {
        add_repair(self, finding, &(struct strings){0}, wording);
    } else {
        wording->fix = "use a build for the libraries that you have, or install these and put "
                       "their folders on LD_LIBRARY_PATH; one source is";
    }
    if (!wording->caveat && finding->stack && finding->found && finding->found->owner
        && !finding->found->owner->improvised)
        wording->caveat = arena_printf(arena,
                                       "libraries whose name two majors share are overwritten; a "
                                       "build for the %s that you have avoids that",
                                       finding->stack->name);
    if (finding->fix.is_unconfirmed)
        add_caveat(wording,
                   "this is unconfirmed: no real wheel was seen to hold it, and it may need its "
                   "vendor's own index",
                   arena);
}

static void add_requirements(const struct finding *finding, struct wording *wording,
                             struct arena *arena)
{
    struct shell_command command = installer_pip(finding->world, finding->fix.file->owner, arena);
    command_add_all(&command, &finding->fix.names, arena);
    LIST_PUSH(arena, &wording->commands, command);
}

static void advise_unmet(const struct finding *finding, struct wording *wording,
                         struct arena *arena)
{
    if (finding->severity != SEVERITY_ERROR) {
        wording->fix = "if you use that file, install the system package that holds the library";
    } else if (finding->fix.names.count) {
        wording->fix = arena_printf(arena, "%s, or the missing requirements", wording->fix);
        add_requirements(finding, wording, arena);
    }
}

static void advise_conda(struct adviser *self, const struct finding *finding,
                         struct wording *wording)
{
    struct shell_command command = installer_conda(&self->installers, finding->fix.target);
    command_add_all(&command, &finding->fix.names, self->arena);
    wording->fix = NULL;
    LIST_PUSH(self->arena, &wording->commands, command);
}

void advice_give(struct adviser *adviser, const struct finding *finding, struct wording *wording)
{
    static const char *const fixed_words[] = {
        [FIX_LEAVE_LIBRARY_PATH] = "take that folder off LD_LIBRARY_PATH",
        [FIX_RENAME_FOLDER] = "rename the folder that holds it, then repair",
        [FIX_SET_LIBRARY_PATH] =
            "put its folder on LD_LIBRARY_PATH: musl's dlopen ignores a library's search path",
        [FIX_NONE_IF_UNUSED] =
            "nothing if the file is unused; it lies outside site-packages, so it is not edited",
        [FIX_NONE_POSSIBLE] =
            "the file cannot be edited, so put the library's folder on LD_LIBRARY_PATH",
        [FIX_NONE_HARMLESS] = "a repair was tried, and made things worse; use another build",
        [FIX_NONE_SAFE] =
            "no repair is safe: an entry for that folder would change what another name loads",
    };
    struct arena *arena = adviser->arena;
    const struct fix *fix = &finding->fix;
    if (!adviser->installers.arena)
        gather(adviser);
    if (platform_advice_give(adviser->findings, finding, &adviser->platform_commands, wording,
                             arena))
        return;
    switch (fix->kind) {
    case FIX_USUAL:
        break;
    case FIX_REPAIR:
    case FIX_DROP_ENTRY:
    case FIX_CLEAR_STACK:
    case FIX_USE_RPATH:
    case FIX_ADD_PATH:
        advise_repair(adviser, finding, wording);
        break;
    case FIX_KEEP_ENTRY:
        wording->fix = arena_printf(arena, "keep the entry %s while nothing else leads to %s",
                                    shell_quote(arena, fix->entry), fix->name);
        break;
    case FIX_INSTALL:
        advise_install(adviser, finding, wording);
        break;
    case FIX_SYSTEM_PACKAGE:
        if (system_advice_give(&adviser->system, finding, wording))
            add_repair(adviser, finding, &(struct strings){0}, wording);
        break;
    case FIX_REINSTALL:
    case FIX_REINSTALL_BUILD:
        advise_reinstall(&adviser->installers, finding, wording);
        break;
    case FIX_CHANGE_RELEASE:
        advise_change_of_release(&adviser->installers, finding, wording);
        break;
    case FIX_MATCH_RELEASE:
        advise_matching_release(&adviser->installers, finding, wording);
        break;
    case FIX_SWAP_DISTRIBUTION:
        advise_swap(&adviser->installers, finding, wording);
        break;
    case FIX_CONDA_INSTALL:
        advise_conda(adviser, finding, wording);
        break;
    case FIX_NAME_FOLDER:
        wording->fix = arena_printf(arena, "start Python with LD_LIBRARY_PATH=%s",
                                    shell_quote(arena, fix->library->folder));
        break;
    case FIX_INSTALL_REQUIREMENTS:
        add_requirements(finding, wording, arena);
        break;
    case FIX_GPU_BUILD:
        advise_gpu_build(&adviser->installers, finding, wording);
        break;
    case FIX_INSTALL_UNMET:
        advise_unmet(finding, wording, arena);
        break;
    default:
        wording->fix = fixed_words[fix->kind];
    }
    const struct strings *words =
        wording->commands.count ? &wording->commands.items[0].words : NULL;
    if (words && words->count > 1 && text_equal(words->items[0], "pip")
        && text_equal(words->items[1], "--python"))
        add_caveat(wording,
                   "the environment has no pip, so a plain `pip install` would change another one",
                   arena);
}
