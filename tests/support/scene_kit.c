#include "tests/support/scene_kit.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/loader/callers.h"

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

static void add_file(struct arena *arena, struct target *target, const struct paper_file *file)
{
    size_t member = target->wheel.member_count++;
    target->wheel.members[member] = (struct wheel_member){
        .name = file->name, .scheme = file->scheme, .installed_name = file->name};
    struct binary *binary = ARENA_NEW(arena, struct binary);
    *binary = (struct binary){
        .target = target,
        .owner = target->distributions.items[0],
        .name = file->name,
        .path = "no such file", /* so that a look at its symbols fails cleanly */
        .status.st_ino = member + 1,
        .member = member,
        .is_module = text_equal(path_name(file->name), "module.so"),
        .caller = ARENA_NEW(arena, struct caller),
        .facts = {.architecture = architecture_of_platform_tag("linux_x86_64")->elf,
                  .kind = file->scheme == SCHEME_SCRIPTS ? OBJECT_PROGRAM : OBJECT_LIBRARY,
                  .soname = file->soname ? file->soname : path_name(file->name),
                  .needed = words_of(arena, file->needs),
                  .rpath = file->rpath,
                  .runpath = file->runpath}};
    LIST_PUSH(arena, &target->binaries, binary);
}

struct paper_scene *paper_scene(struct arena *arena, struct wheel wheel,
                                const struct paper_file *files)
{
    struct paper_scene *self = ARENA_NEW(arena, struct paper_scene);
    struct target *target = &self->target;
    *target = (struct target){
        .path = wheel.path, .argument = wheel.path, .environment = wheel.path, .wheel = wheel};
    struct distribution *distribution = ARENA_NEW(arena, struct distribution);
    *distribution = (struct distribution){.metadata = wheel.metadata, .target = target};
    LIST_PUSH(arena, &target->distributions, distribution);

    size_t count = 0;
    while (files[count].name)
        count++;
    target->wheel.members = arena_alloc(arena, count, sizeof *target->wheel.members);
    for (size_t i = 0; i < count; i++)
        add_file(arena, target, &files[i]);

    struct error err;
    assert_true(catalog_load(&self->catalog, arena, &err));
    scene_of_wheel(&self->scene, target, &(struct targets){0}, &(struct strings){0}, arena);
    self->loader = (struct loader){.scene = &self->scene, .catalog = &self->catalog};
    return self;
}
