#include "patcher/diagnosis/advice.h"

#include "patcher/base/buffer.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/loader/cuda_major.h"

const char *shell_quote(struct arena *arena, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    struct strings pieces = strings_split(arena, word, '\'');
    return arena_printf(arena, "'%s'", strings_join(arena, &pieces, "'\\''"));
}

static const char *folder_for_reader(const struct scene *scene, const struct object *object)
{
    if (!scene->wheel)
        return object->folder;
    const char *rest = path_inside(scene->site, object->folder);
    if (rest)
        return *rest ? rest : "site-packages";
    rest = path_inside(scene->prefix, object->folder);
    return rest ? path_join(scene->arena, "PREFIX", rest) : "the system";
}

const char *advice_place(const struct scene *scene, const struct object *object)
{
    const char *owner = NULL;
    if (object->promise && object->promise->distribution)
        owner = arena_printf(scene->arena, "%s, once installed", object->promise->distribution);
    if (object->package && !object->package->distribution->improvised)
        owner = object->package->name;
    const char *place =
        arena_printf(scene->arena, "%s in %s", object->name, folder_for_reader(scene, object));
    return owner ? arena_printf(scene->arena, "%s (%s)", place, owner) : place;
}

const char *advice_places(const struct scene *scene, const struct objects *objects)
{
    struct strings places = {0};
    LIST_EACH (object, objects)
        LIST_PUSH(scene->arena, &places, advice_place(scene, *object));
    return strings_join(scene->arena, &places, "; ");
}

const char *advice_repair(const struct scene *scene, const struct rules *rules,
                          const struct object *object, const char *options)
{
    struct arena *arena = scene->arena;
    const struct target *target = object->binary->target;
    struct strings words = {0};
    LIST_PUSH(arena, &words, "wheelfix");
    bool is_outside = target->root && !scene->wheel && !path_inside(target->root, object->path);
    if (target_needs_force(target) || is_outside)
        LIST_PUSH(arena, &words, "--force");
    if (options)
        LIST_PUSH(arena, &words, options);
    LIST_PUSH(arena, &words,
              target->context_only || !rules->arguments ? shell_quote(arena, target->argument)
                                                        : rules->arguments);
    if (is_outside && !target_prefix_holds(target, object->path))
        LIST_PUSH(arena, &words, shell_quote(arena, object->folder));
    return strings_join(arena, &words, " ");
}

const char *advice_pip(const struct scene *scene, const struct object *object)
{
    const char *python = scene->wheel ? NULL : object->binary->target->interpreter;
    if (!python)
        return "pip install";
    python = shell_quote(scene->arena, python);
    /* uv makes environments without pip. */
    if (scene_find_package(scene, object->package, "pip"))
        return arena_printf(scene->arena, "%s -m pip install", python);
    return arena_printf(scene->arena, "uv pip install --python %s", python);
}

static const char *declared_versions(struct scene *scene, struct package *package,
                                     const char *distribution)
{
    LIST_EACH (related, scene_related(scene, package))
        LIST_EACH (requirement, &(*related)->distribution->metadata.requirements)
            if (text_equal(requirement->name, distribution) && *requirement->specifier)
                return requirement->specifier;
    return NULL;
}

bool advice_find_requirement(struct loader *loader, struct object *requester, const char *name,
                             struct finding *finding)
{
    struct scene *scene = loader->scene;
    struct arena *arena = scene->arena;
    unsigned major = cuda_major_of(loader, requester);
    struct catalog_rows rows = catalog_find(loader->catalog, name, major, arena);
    if (rows.count == 0 && text_ends(name, ".so")) {
        struct strings meant =
            catalog_names(loader->catalog, arena_printf(arena, "%s.[0-9]*", name), major, arena);
        if (meant.count == 1)
            rows = catalog_find(loader->catalog, meant.items[0], major, arena);
    }
    if (rows.count == 0 || !requester->package)
        return false;
    const struct catalog_library *row = rows.items[0];
    LIST_EACH (other, &rows)
        if (!text_equal((*other)->distribution, row->distribution))
            return false;

    const char *versions = declared_versions(scene, requester->package, row->distribution);
    finding->requirement =
        arena_printf(arena, "%s%s", row->distribution, versions ? versions : row->versions);
    finding->reinstall = scene_find_package(scene, requester->package, row->distribution) != NULL;
    return true;
}

static const char *install_command(const struct scene *scene, const struct findings *findings,
                                   const struct object *root)
{
    struct arena *arena = scene->arena;
    struct strings commands = {0};
    for (int reinstall = 0; reinstall <= 1; reinstall++) {
        struct strings wanted = {0};
        LIST_EACH (item, findings)
            if ((*item)->requirement && (*item)->seen_from == root
                && (*item)->reinstall == reinstall)
                strings_add_once(arena, &wanted, shell_quote(arena, (*item)->requirement));
        if (wanted.count)
            LIST_PUSH(arena, &commands,
                      arena_printf(arena, "%s %s%s", advice_pip(scene, root),
                                   reinstall ? "--force-reinstall --no-deps " : "",
                                   strings_join(arena, &wanted, " ")));
    }
    return strings_join(arena, &commands, " && ");
}

static const char *all_options(const struct findings *findings, struct arena *arena)
{
    struct strings options = {0};
    LIST_EACH (finding, findings)
        if ((*finding)->option)
            strings_add_once(arena, &options, (*finding)->option);
    return strings_join(arena, &options, " ");
}

static void advise_options(const struct scene *scene, const struct rules *rules,
                           struct finding *finding, const char *options)
{
    finding->fix = advice_repair(scene, rules, finding->seen_from, options);
    if (strstr(options, "--clear-execstack"))
        finding->caveat = "code that uses trampolines crashes after --clear-execstack";
}

/* `pip install --target` would not do: it drops a wheel's files for the prefix, and does not merge
 * into a package that is there, such as nvidia/. */
static void advise_for_loose_site(const struct scene *scene, const struct rules *rules,
                                  struct finding *finding, const char *install)
{
    finding->fix =
        arena_printf(scene->arena, "python3 -m %s && %s", install,
                     advice_repair(scene, rules, finding->seen_from, "--python python3"));
    finding->caveat = "that installs into python3's environment; if another folder has them "
                      "already, name it with --with";
}

void advice_write_commands(const struct scene *scene, const struct rules *rules,
                           const struct findings *findings)
{
    const char *options = scene->wheel ? all_options(findings, scene->arena) : NULL;
    LIST_EACH (item, findings) {
        struct finding *finding = *item;
        if (finding->option)
            advise_options(scene, rules, finding, options ? options : finding->option);
        if (!finding->requirement)
            continue;
        const struct object *root = finding->seen_from;
        const struct target *target = root->binary->target;
        const char *install = install_command(scene, findings, root);
        if (scene->wheel)
            finding->fix = arena_printf(scene->arena, "install it alongside: %s", install);
        else if (target->type == TARGET_SITE && !target->prefix && !target->interpreter)
            advise_for_loose_site(scene, rules, finding, install);
        else if (target->type == TARGET_SITE || target->prefix)
            finding->fix = arena_printf(scene->arena, "%s && %s", install,
                                        advice_repair(scene, rules, root, NULL));
        else
            finding->fix = arena_printf(
                scene->arena,
                "use a build for the libraries that you have, or install these and put their "
                "folders on LD_LIBRARY_PATH; one source is: %s",
                install);
    }
}
