#include "patcher/bundle/origins.h"

static struct addition addition_of(struct build_machine *machine, const struct file *file,
                                   const struct digest *digest, struct origins *unknown)
{
    struct origin *origin =
        map_ensure(machine->arena, &machine->origins, file->disk_path, sizeof *origin);
    if (!origin->path)
        LIST_PUSH(machine->arena, unknown, origin);
    origin->path = file->disk_path;
    return (struct addition){file, digest, origin};
}

struct additions origins_find(struct bundler *bundler)
{
    struct arena *arena = bundler->model->arena;
    struct additions all = {0};
    struct origins unknown = {0};
    LIST_EACH (copy, &bundler->copies)
        if ((*copy)->is_added)
            LIST_PUSH(arena, &all,
                      addition_of(bundler->machine, (*copy)->file, &(*copy)->digest, &unknown));
    for (struct file_cursor it = view_all_files(&bundler->model->view); file_cursor_next(&it);)
        if (it.file->is_given)
            LIST_PUSH(arena, &all, addition_of(bundler->machine, it.file, NULL, &unknown));
    if (unknown.count)
        packages_find(&unknown, bundler->machine->real_disk, bundler->machine->arena);

    struct additions additions = {0};
    LIST_EACH (addition, &all)
        if (addition->digest || addition->origin->package)
            LIST_PUSH(arena, &additions, *addition);
    return additions;
}
