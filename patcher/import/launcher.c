#include "patcher/import/launcher.h"

/* The library itself if no interpreter is known that could open it. */
static const struct file *first_file(const struct launcher *self, const struct file *library)
{
    const struct file *interpreter = model_interpreter(self->model, library);
    return interpreter
                && architecture_compatible(&interpreter->facts.architecture,
                                           &library->facts.architecture)
             ? interpreter
             : library;
}

struct process *launcher_start(struct launcher *launcher, const struct file *library)
{
    struct process *process = ARENA_NEW(launcher->arena, struct process);
    process_start(process, &launcher->model->ldso, first_file(launcher, library), launcher->arena);
    return process;
}

struct process *launcher_process(struct launcher *launcher, const struct file *library)
{
    const struct architecture *machine = &library->facts.architecture;
    const struct file *first = first_file(launcher, library);
    struct id id = ID(first);
    if (first == library)
        id = (struct id){process_would_use_musl(&launcher->model->ldso, library),
                         (uint64_t)machine->machine << 16 | (uint64_t)machine->bits << 1
                             | machine->big_endian};
    if (!id_map_get(&launcher->processes, id))
        id_map_put(launcher->arena, &launcher->processes, id, launcher_start(launcher, library));
    return id_map_get(&launcher->processes, id);
}

void launcher_load(struct launcher *launcher, const struct file *root, struct load *load)
{
    if (root->facts.kind == OBJECT_PROGRAM) {
        struct process *process = ARENA_NEW(launcher->arena, struct process);
        process_start(process, &launcher->model->ldso, root, launcher->arena);
        *load = process->startup;
        process_follow_dlopen(process, load);
        return;
    }
    struct process *process = launcher_process(launcher, root);
    size_t mark = process_mark(process);
    process_open(process, root, load);
    process_follow_dlopen(process, load);
    process_rollback(process, mark);
}

void launcher_try(struct launcher *launcher, const struct file *root, struct load_result *result)
{
    if (root->facts.kind == OBJECT_PROGRAM)
        load_result_run(result, launcher->model, root, launcher->arena);
    else
        load_result_open(result, launcher->model, launcher_process(launcher, root), root, 0);
}
