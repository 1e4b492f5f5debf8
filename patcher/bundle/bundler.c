#include "patcher/bundle/bundler.h"

#include "patcher/base/path.h"

void bundler_report(struct bundler *bundler, const struct file *file, struct finding finding)
{
    struct model *model = bundler->model;
    finding.world = model->world;
    finding.target = model->world->wheel;
    if (file)
        finding_add_file(&finding, file, model->arena);
    settings_report(model->settings, bundler->findings, finding, model->arena);
}

void bundler_place(const struct bundler *bundler, struct file *file, const char *name)
{
    const struct world *world = bundler->model->world;
    struct wheel_member member = wheel_member_named(name);
    file->listed_name = name;
    file->target = world->wheel;
    file->owner = world->wheel->distributions.items[0];
    member_place(file, &member, world->prefix, world->site, bundler->model->arena);
}

/* That is at the wheel's root, unless the root is purelib and holds no binary. */
const char *bundler_site_member(const struct bundler *bundler, const char *name)
{
    const struct world *world = bundler->model->world;
    const struct wheel *wheel = &world->wheel->wheel;
    const char *data = NULL;
    for (struct file_cursor it = view_all_files(&bundler->model->view); file_cursor_next(&it);) {
        data = it.file->listed_name;
        if (wheel->purelib == PURELIB_FALSE || wheel_member_named(data).scheme == SCHEME_ROOT)
            return name;
    }
    return data ? arena_printf(bundler->model->arena, "%.*s/platlib/%s", (int)strcspn(data, "/"),
                               data, name)
                : name;
}

const char *pattern_of_text(const char *text, struct arena *arena)
{
    char *pattern = arena_alloc(arena, 2 * strlen(text) + 1, 1);
    for (char *end = pattern; *text; *end++ = *text++)
        if (strchr("*?[\\", *text))
            *end++ = '\\';
    return pattern;
}
