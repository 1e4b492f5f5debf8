#include "patcher/bundle/launchers.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/resolve/entries.h"

/* The installer writes its own interpreter into the first line. The folders under the script's
 * prefix come first, for --target and --prefix, which sys.path knows nothing of. Python ignores two
 * signals, and the program would inherit that. */
#define LAUNCHER                                                                                   \
    "#!python\n"                                                                                   \
    "import glob, os, signal, sys\n"                                                               \
    "\n"                                                                                           \
    "program = '%s'\n"                                                                             \
    "prefix = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))\n"                      \
    "sites = glob.glob(os.path.join(glob.escape(prefix), 'lib*', '*', '*-packages'))\n"            \
    "sites.sort(key=lambda site: site not in sys.path)\n"                                          \
    "for site in [prefix, *sites, os.path.join(prefix, 'lib', 'python'), *sys.path]:\n"            \
    "    if os.path.isfile(os.path.join(site, program)):\n"                                        \
    "        signal.signal(signal.SIGPIPE, signal.SIG_DFL)\n"                                      \
    "        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"                                      \
    "        os.execv(os.path.join(site, program), sys.argv)\n"                                    \
    "sys.exit(program + ' is not installed')\n"

static const char *launcher_for(const char *program, struct arena *arena)
{
    struct buffer literal = {0};
    for (; *program; program++)
        if ((unsigned char)*program < ' ' || strchr("'\\", *program))
            buffer_printf(&literal, "\\x%02x", *program);
        else
            buffer_append(&literal, program, 1);
    const char *text = arena_printf(arena, LAUNCHER, buffer_text(&literal));
    buffer_release(&literal);
    return text;
}

/* NULL for an entry that does not start from $ORIGIN. */
static const char *folder_of_entry(const struct file *file, const char *entry, struct arena *arena)
{
    const char *rest = entry_after_origin(entry);
    return rest ? path_fold(arena, arena_printf(arena, "%s%s", file->folder, rest)) : NULL;
}

/* One that uses the wheel's libraries outside site-packages has to stay near them. */
static bool can_move(struct bundler *self, const struct file *file)
{
    const struct model *model = self->model;
    if (file->facts.kind != OBJECT_PROGRAM || file->is_bundled
        || wheel_member_named(file->listed_name).scheme != SCHEME_SCRIPTS)
        return false;
    LIST_EACH (demand, &self->demands)
        if ((*demand)->file == file && (*demand)->supply.file && !(*demand)->supply.file->schemes)
            return false;
    LIST_EACH (entry, &file->search_path.entries) {
        const char *folder = folder_of_entry(file, *entry, model->arena);
        for (struct file_cursor it = view_files(&model->view, BY_FOLDER, folder ? folder : "");
             file_cursor_next(&it);)
            if (!it.file->schemes && it.file->facts.kind == OBJECT_LIBRARY)
                return false;
    }
    return true;
}

static void move_entries(struct bundler *self, const struct file *moved)
{
    const struct world *world = self->model->world;
    const struct strings *entries = &moved->search_path.entries;
    editor_drop_entries(&self->editor, moved, *entries);
    LIST_EACH (entry, entries) {
        const char *folder = folder_of_entry(moved->moved_from, *entry, world->arena);
        if (!folder)
            editor_add_entry(&self->editor, moved, *entry);
        else if (path_inside(world->site, folder))
            editor_add_entry(&self->editor, moved, entry_between(world, moved->folder, folder));
    }
}

static const struct file *move(struct bundler *self, const struct file *file)
{
    const struct world *world = self->model->world;
    struct arena *arena = self->model->arena;
    const char *name = arena_printf(arena, "%s.scripts/%s", world->wheel->wheel.name.distribution,
                                    wheel_member_named(file->listed_name).installed_name);
    struct file *moved = ARENA_NEW(arena, struct file);
    *moved = *file;
    moved->moved_from = file;
    bundler_place(self, moved, bundler_site_member(self, name));
    if (world->operations->is_taken(world, moved))
        return file;
    editor_apply(&self->editor, (struct edit){.kind = EDIT_ADD_FILE, .file = moved});
    editor_apply(&self->editor, (struct edit){.kind = EDIT_REMOVE_FILE, .file = file});
    editor_apply(&self->editor, (struct edit){.kind = EDIT_ADD_LAUNCHER,
                                              .text = file->listed_name,
                                              .value = launcher_for(name, arena)});
    move_entries(self, moved);
    return moved;
}

static void follow(const struct id_map *places, const struct file **file)
{
    const struct file *place = id_map_get(places, ID(*file));
    *file = place ? place : *file;
}

void launchers_plan(struct bundler *bundler, struct files *files)
{
    struct id_map places = {0};
    LIST_EACH (file, files)
        if (!id_map_get(&places, ID(*file)))
            id_map_put(bundler->model->arena, &places, ID(*file),
                       can_move(bundler, *file) ? move(bundler, *file) : *file);
    LIST_EACH (file, files)
        follow(&places, file);
    LIST_EACH (demand, &bundler->demands) {
        follow(&places, &(*demand)->file);
        LIST_EACH (program, &(*demand)->programs)
            follow(&places, program);
    }
}
