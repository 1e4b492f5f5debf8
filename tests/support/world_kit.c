#include "tests/support/world_kit.h"

#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/resolve/callers.h"

const char *or_null(const char *text)
{
    return text ? text : "(null)";
}

struct strings words_of(struct arena *arena, const char *text)
{
    return strings_split(arena, text && *text ? text : NULL, ' ');
}

struct wheel paper_wheel(struct arena *arena, const char *file_name, const char *metadata)
{
    struct wheel wheel = {.path = file_name, .dist_info = "paper.dist-info"};
    assert_true(wheel_name_parse(&wheel.name, file_name, arena));
    const char *text = arena_printf(arena, "Name: %s\n%s\n", wheel.name.distribution, metadata);
    metadata_parse(&wheel.metadata, slice_of_string(text), arena);
    return wheel;
}

static struct file *make_file(struct arena *arena, enum file_kind kind, const char *path,
                              const struct paper_file *file)
{
    const char *platform = file->is_foreign ? "linux_aarch64" : "linux_x86_64";
    struct file *made =
        file_invent(kind, path, &architecture_of_platform_tag(platform)->elf, arena);
    made->listed_name = file->name;
    made->is_module = text_equal(made->name, "module.so");
    if (file->scheme == SCHEME_SCRIPTS || text_equal(made->name, "program"))
        made->facts.kind = OBJECT_PROGRAM;
    made->facts.soname = file->soname ? file->soname : made->name;
    made->facts.needed = words_of(arena, file->needs);
    made->facts.filters = words_of(arena, file->filters);
    made->facts.auxiliaries = words_of(arena, file->auxiliaries);
    if (file->rpath || file->runpath)
        made->search_path = (struct search_path){
            file->runpath ? PATH_TAG_RUNPATH : PATH_TAG_RPATH,
            strings_split(arena, file->runpath ? file->runpath : file->rpath, ':')};
    return made;
}

static void add_to_target(struct arena *arena, struct target *target, struct file *file)
{
    file->target = target;
    file->owner = target->distributions.items[0];
    LIST_PUSH(arena, &target->files, file);
}

static struct paper_world *start_world(struct arena *arena, struct target target,
                                       struct metadata metadata)
{
    struct paper_world *self = ARENA_NEW(arena, struct paper_world);
    self->target = target;
    self->target.argument = self->target.resolved = self->target.environment = target.path;
    struct distribution *distribution = ARENA_NEW(arena, struct distribution);
    *distribution = (struct distribution){.metadata = metadata, .target = &self->target};
    LIST_PUSH(arena, &self->target.distributions, distribution);

    struct error err;
    assert_true(catalog_load(&self->catalog, NULL, arena, &err));
    self->callers = (struct callers){.catalog = &self->catalog, .arena = arena};
    return self;
}

static void start_atlas(struct paper_world *self, struct arena *arena)
{
    struct target *target = &self->target;
    atlas_start(&self->atlas, &(struct targets){&target, 1, 1}, arena);
}

struct paper_world *paper_world(struct arena *arena, struct wheel wheel,
                                const struct paper_file *files)
{
    struct paper_world *self =
        start_world(arena, (struct target){.path = wheel.path, .wheel = wheel}, wheel.metadata);
    struct target *target = &self->target;
    size_t count = 0;
    while (files[count].name)
        count++;
    target->wheel.members = arena_alloc(arena, count, sizeof *target->wheel.members);
    target->wheel.member_count = count;
    for (size_t i = 0; i < count; i++) {
        target->wheel.members[i] = (struct wheel_member){
            .name = files[i].name, .scheme = files[i].scheme, .installed_name = files[i].name};
        struct file *file = make_file(arena, FILE_TARGET, files[i].name, &files[i]);
        file->member = i;
        add_to_target(arena, target, file);
    }
    start_atlas(self, arena);
    model_start(&self->model, world_of_wheel(&self->atlas, target, &(struct strings){0}),
                &self->settings, &self->callers);
    return self;
}

static const struct files *files_on(const struct disk *disk)
{
    return &((const struct paper_disk *)disk)->files;
}

static enum disk_entry inspect(const struct disk *disk, const char *path)
{
    struct arena scratch = {0};
    const char *folded = path_fold(&scratch, path);
    enum disk_entry entry = DISK_NOTHING;
    LIST_EACH (file, files_on(disk))
        if (path_inside(folded, (*file)->path))
            entry = text_equal(folded, (*file)->path) ? DISK_FILE : DISK_FOLDER;
    arena_release(&scratch);
    return entry;
}

static const char *resolve(const struct disk *disk, const char *path, struct arena *arena)
{
    return inspect(disk, path) == DISK_NOTHING ? NULL : path_fold(arena, path);
}

static const struct file *read_library(const struct disk *disk, const char *path,
                                       struct arena *arena)
{
    (void)arena;
    LIST_EACH (file, files_on(disk))
        if (text_equal((*file)->path, path))
            return *file;
    return NULL;
}

static struct strings list(const struct disk *disk, const char *folder, struct arena *arena)
{
    struct strings names = {0};
    LIST_EACH (file, files_on(disk)) {
        const char *rest = path_inside(folder, (*file)->path);
        if (rest)
            strings_add_once(arena, &names, arena_substring(arena, rest, strcspn(rest, "/")));
    }
    return names;
}

static bool read_bytes(const struct disk *disk, const char *path, size_t limit, struct buffer *out)
{
    (void)disk;
    (void)path;
    (void)limit;
    (void)out;
    return false;
}

struct paper_world *paper_installed_world(struct arena *arena, const struct paper_file *files)
{
    struct target site = {.type = TARGET_SITE,
                          .path = PAPER_SITE,
                          .root = PAPER_SITE,
                          .prefix = "/env",
                          .python_folder = "python3.11"};
    struct paper_world *self = start_world(arena, site, (struct metadata){.name = "pkg"});
    self->disk.disk = (struct disk){inspect, resolve, read_library, list, read_bytes};
    for (const struct paper_file *given = files; given->name; given++) {
        bool of_host = given->name[0] == '/';
        const char *path = path_fold(arena, path_join(arena, PAPER_SITE, given->name));
        struct file *file = make_file(arena, of_host ? FILE_HOST : FILE_TARGET, path, given);
        file->disk_path = file->path;
        file->status.st_ino = self->disk.files.count + 1;
        LIST_PUSH(arena, &self->disk.files, file);
        if (!of_host)
            add_to_target(arena, &self->target, file);
    }
    self->host = (struct host){.disk = &self->disk.disk,
                               .architecture = architecture_of_platform_tag("linux_x86_64"),
                               .glibc_minor = 36,
                               .platform = "x86_64"};
    start_atlas(self, arena);
    model_start(&self->model, world_of_installed(&self->atlas, &self->host), &self->settings,
                &self->callers);
    return self;
}

const struct file *paper_find(const struct paper_world *paper, const char *name)
{
    const struct files *files = paper->host.disk ? &paper->disk.files : &paper->model.world->files;
    LIST_EACH (file, files)
        if (text_equal((*file)->listed_name, name))
            return *file;
    fail_msg("no file is called %s", name);
    abort();
}

const char *subjects_of(struct arena *arena, const struct finding *finding)
{
    struct strings names = {0};
    LIST_EACH (subject, &finding->subjects)
        LIST_PUSH(arena, &names, subject->name);
    return strings_join(arena, &names, " ");
}
