#include "patcher/world/site_extensions.h"

#include "patcher/base/file.h"
#include "patcher/base/map.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/python/site_files.h"
#include "patcher/world/conda.h"
#include "wheel/metadata/record.h"

enum { SITE_FILE_LIMIT = 16 << 20 };

struct reader {
    struct site_extensions *found;
    const struct target *site;
    struct arena *arena;
    struct map editable_infos; /* from the name of a .pth file to the .dist-info that lists it */
    struct map followed;       /* the .dist-info folders for which something was found */
};

/* Empty if it cannot be read. */
static struct slice read_text(const struct reader *self, const char *folder, const char *name)
{
    struct buffer text = {0};
    struct error ignored;
    size_t size =
        file_read_all(path_join(self->arena, folder, name), SITE_FILE_LIMIT, &text, &ignored)
            ? text.size
            : 0;
    struct slice copy = {(const uint8_t *)arena_substring(self->arena, buffer_text(&text), size),
                         size};
    buffer_release(&text);
    return copy;
}

static void add_package(struct reader *self, const char *path, const char *info)
{
    LIST_PUSH(self->arena, &self->found->packages, (struct outside_package){path, info});
}

static const char *name_in_info(const char *info, struct arena *arena)
{
    const char *name = path_name(info);
    return distribution_name_normalize(arena, arena_substring(arena, name, strcspn(name, "-.")));
}

/* A project's folder also holds builds, tools and whole environments. Only what can be imported
 * from it is looked at. */
static void add_importable(struct reader *self, const char *folder, const char *info)
{
    struct arena *arena = self->arena;
    struct strings names = folder_list(arena, folder);
    LIST_EACH (name, &names)
        if (!info && text_ends(*name, ".egg-info"))
            info = path_join(arena, folder, *name);
    LIST_EACH (name, &names) {
        const char *path = path_join(arena, folder, *name);
        bool is_named_after_it =
            info
            && text_equal(distribution_name_normalize(arena, *name), name_in_info(info, arena));
        if (folder_exists(path)
                ? is_named_after_it || file_exists(path_join(arena, path, "__init__.py"))
                : text_ends(*name, ".so") && !text_starts(*name, "lib"))
            add_package(self, path, info);
    }
}

static bool holds_dist_info(const char *folder, struct arena *arena)
{
    struct strings names = folder_list(arena, folder);
    LIST_EACH (name, &names)
        if (text_ends(*name, ".dist-info"))
            return true;
    return false;
}

static void follow_folder(struct reader *self, const char *folder, const char *info)
{
    const char *real = path_resolve(self->arena, folder);
    if (!real || !folder_exists(real))
        return;
    if (info)
        map_add(self->arena, &self->followed, info);
    bool is_inside = path_inside(self->site->root, real);
    if (!is_inside && !info && holds_dist_info(real, self->arena)) {
        LIST_PUSH(self->arena, &self->found->sites, real);
        return;
    }
    strings_add_once(self->arena, &self->found->import_roots, real);
    if (!is_inside)
        add_importable(self, real, info);
}

static void follow_finder(struct reader *self, const char *module, const char *info)
{
    struct arena *arena = self->arena;
    struct editable_finder finder;
    if (!editable_finder_parse(
            &finder, read_text(self, self->site->root, arena_printf(arena, "%s.py", module)),
            arena))
        return;
    LIST_EACH (package, &finder) {
        const char *parent = path_resolve(arena, path_folder(arena, package->path));
        if (!parent)
            continue;
        map_add(arena, &self->followed, info);
        if (!strchr(package->name, '.'))
            strings_add_once(arena, &self->found->import_roots, parent);
        if (folder_exists(package->path)) {
            add_package(self, package->path, info);
            continue;
        }
        struct strings names = folder_list(arena, parent);
        LIST_EACH (name, &names)
            if (text_ends(*name, ".so")
                && text_starts(*name, arena_printf(arena, "%s.", path_name(package->path))))
                add_package(self, path_join(arena, parent, *name), info);
    }
    if (finder.build_folder && folder_exists(finder.build_folder)) {
        map_add(arena, &self->followed, info);
        add_package(self, finder.build_folder, info);
    }
}

static bool runs_at_start(const char *name)
{
    return text_ends(name, ".pth") || text_ends(name, ".start");
}

static void follow_pth(struct reader *self, const char *name)
{
    const char *info = map_get(&self->editable_infos, name);
    struct pth_file pth;
    struct slice text = read_text(self, self->site->root, name);
    if (text_ends(name, ".start"))
        start_file_parse(&pth, text, self->arena);
    else
        pth_file_parse(&pth, text, self->site->root, self->arena);
    LIST_EACH (folder, &pth.folders)
        follow_folder(self, *folder, info);
    for (size_t i = 0; info && i < pth.imports.count; i++)
        follow_finder(self, pth.imports.items[i], info);
}

static bool note_if_editable(struct reader *self, const char *info)
{
    struct direct_url url;
    struct slice text = read_text(self, info, "direct_url.json");
    if (!text.size || !direct_url_parse(&url, text, self->arena) || !url.editable)
        return false;
    struct record record = {0};
    record_parse(&record, read_text(self, info, "RECORD"), self->arena);
    LIST_EACH (row, &record)
        if (runs_at_start(row->path))
            map_put(self->arena, &self->editable_infos, row->path, info);
    return true;
}

static void add_base_sites(struct reader *self)
{
    struct arena *arena = self->arena;
    const struct target *site = self->site;
    struct pyvenv venv;
    pyvenv_parse(&venv, read_text(self, site->prefix, "pyvenv.cfg"), arena);
    if (!venv.home || !venv.include_system_site_packages)
        return;
    const char *base = path_folder(arena, venv.home);
    /* The last two are Debian's. */
    const char *const places[][3] = {{"lib64", site->python_folder, "site-packages"},
                                     {"lib", site->python_folder, "site-packages"},
                                     {"local/lib64", site->python_folder, "site-packages"},
                                     {"local/lib", site->python_folder, "site-packages"},
                                     {"local/lib", site->python_folder, "dist-packages"},
                                     {"lib", "python3", "dist-packages"}};
    for (size_t i = 0; i < ARRAY_COUNT(places); i++) {
        const char *folder =
            arena_printf(arena, "%s/%s/%s/%s", base, places[i][0], places[i][1], places[i][2]);
        if (folder_exists(folder))
            LIST_PUSH(arena, &self->found->sites, folder);
    }
}

void site_extensions_read(struct site_extensions *extensions, const struct target *site,
                          struct arena *arena)
{
    *extensions = (struct site_extensions){0};
    struct reader self = {.found = extensions, .site = site, .arena = arena};
    struct strings names = folder_list(arena, site->root);
    struct strings editables = {0};
    LIST_EACH (name, &names) {
        const char *info =
            text_ends(*name, ".dist-info") ? path_join(arena, site->root, *name) : NULL;
        if (info && note_if_editable(&self, info))
            LIST_PUSH(arena, &editables, info);
    }
    LIST_EACH (name, &names)
        if (runs_at_start(*name) && **name != '.')
            follow_pth(&self, *name);
    LIST_EACH (info, &editables)
        if (!map_get(&self.followed, *info))
            LIST_PUSH(arena, &extensions->lost_editables, *info);
    if (!site->prefix)
        return;
    add_base_sites(&self);
    /* conda can put another release of a library under the interpreter's own modules. */
    const char *standard = path_join(arena, path_folder(arena, site->root), "lib-dynload");
    if (target_is_in_conda(site, arena) && folder_exists(standard))
        add_package(&self, standard, NULL);
}
