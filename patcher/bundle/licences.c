#include "patcher/bundle/licences.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "wheel/metadata/ascii.h"

#define COMMON_FOLDER "common-licenses"

enum { TEXT_LIMIT = 16 << 20 };

struct collector {
    struct bundler *bundler;
    const struct disk *disk;
    struct arena *arena;
    struct map sources;   /* from a member's name to the file that it is a copy of */
    struct map with_text; /* the names of packages */
    struct buffer text;
};

/* Names come from other people's databases, and go into METADATA. */
static const char *as_word(const char *name, struct arena *arena)
{
    char *word = arena_string(arena, name);
    for (char *at = word; *at; at++)
        if (!ascii_is_alnum(*at)
            && (at == word || !strchr("+-._", *at) || (*at == '.' && at[-1] == '.')))
            *at = '_';
    return word;
}

static void add_text(struct collector *self, const char *folder, const char *path)
{
    const struct world *world = self->bundler->model->world;
    const char *wanted =
        arena_printf(self->arena, "%s/licenses/bundled/%s/%s", world->wheel->wheel.dist_info,
                     as_word(folder, self->arena), as_word(path_name(path), self->arena));
    const char *name = wanted;
    for (unsigned number = 2; map_get(&self->sources, name); number++) {
        if (text_equal(map_get(&self->sources, name), path))
            return;
        name = arena_printf(self->arena, "%s-%u", wanted, number);
    }
    map_put(self->arena, &self->sources, name, path);
    /* An earlier run has added it. */
    if (!world->operations->is_taken(world, &(struct file){.listed_name = name}))
        editor_apply(
            &self->bundler->editor,
            (struct edit){.kind = EDIT_ADD_LICENCE, .text = name, .value = path, .mode = 0644});
}

/* A sentence may end after the name, and "GPL-2+" means the file GPL-2. */
static void add_common_texts(struct collector *self, const char *text)
{
    for (const char *at = text; (at = strstr(at, COMMON_FOLDER "/"));) {
        at += strlen(COMMON_FOLDER "/");
        size_t length = 0;
        while (ascii_is_alnum(at[length]) || at[length] == '-' || at[length] == '.')
            length++;
        while (length && !ascii_is_alnum(at[length - 1]))
            length--;
        const char *path =
            arena_printf(self->arena, "/usr/share/" COMMON_FOLDER "/%.*s", (int)length, at);
        if (self->disk->inspect(self->disk, path) == DISK_FILE)
            add_text(self, COMMON_FOLDER, path);
    }
}

static void add_package(struct collector *self, const struct package *package)
{
    LIST_EACH (path, &package->licence_texts) {
        buffer_truncate(&self->text, 0);
        if (!self->disk->read_bytes(self->disk, *path, TEXT_LIMIT, &self->text)
            || self->text.size == 0)
            continue;
        map_add(self->arena, &self->with_text, package->name);
        add_text(self, package->name, *path);
        if (text_equal(package->type, "deb"))
            add_common_texts(self, buffer_text(&self->text));
    }
}

void licences_plan(struct bundler *bundler, const struct additions *additions)
{
    struct collector self = {bundler, bundler->machine->real_disk, bundler->model->arena, {0}, {0},
                             {0}};
    LIST_EACH (addition, additions) {
        const struct package *package = addition->origin->package;
        if (package && !map_get(&self.with_text, package->name))
            add_package(&self, package);
        if (!package || !(package->licence || map_get(&self.with_text, package->name)))
            bundler_report(bundler, addition->file, (struct finding){.kind = FINDING_NO_LICENCE});
    }
    buffer_release(&self.text);
}
