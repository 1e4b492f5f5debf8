#include "patcher/bundle/interpreter_symbols.h"

#include "patcher/base/text.h"
#include "patcher/import/modules.h"
#include "patcher/resolve/python_symbols.h"

/* The program and its libraries. None unless they have Python's symbols where they can be read. */
static struct files interpreter_files(struct bundler *self, const struct file **program)
{
    struct model *model = self->model;
    struct ldso *loader =
        build_machine_loader(self->machine, &model->view, (struct ldso_hooks){0}, NULL);
    *program = view_find_path(loader->view, self->settings->bundling.python);
    const struct architecture *expected =
        *program ? model_expected_architecture(model, *program) : NULL;
    if (!expected || (*program)->facts.kind != OBJECT_PROGRAM
        || !architecture_compatible(expected, &(*program)->facts.architecture))
        return (struct files){0};
    struct process process;
    process_start(&process, loader, *program, model->arena);
    LIST_EACH (dependency, &process.startup.dependencies)
        if (dependency_failed(dependency))
            return (struct files){0};
    return process.global;
}

void interpreter_symbols_check(struct bundler *bundler)
{
    struct model *model = bundler->model;
    const struct strings *pythons = &model->world->python_folders;
    if (!bundler->settings->bundling.python || pythons->count != 1
        || !text_equal(pythons->items[0], bundler->settings->bundling.python_folder)
        || wheel_is_for_debug_build(&model->world->wheel->wheel))
        return;
    const struct file *program;
    struct files scope = interpreter_files(bundler, &program);
    for (struct file_cursor it = view_all_files(&model->view);
         scope.count && file_cursor_next(&it);) {
        if (!module_is_picked(model, it.file))
            continue;
        struct symbol_imports imports = python_symbols_taken(model, it.file);
        LIST_EACH (import, &imports) {
            if (binder_find(&model->binder, &scope, it.file, *import, false))
                continue;
            bundler_report(bundler, it.file,
                           (struct finding){.kind = FINDING_SYMBOL_NOT_IN_PYTHON,
                                            .symbol = arena_string(model->arena, (*import)->name),
                                            .path = program->path});
            break;
        }
    }
}
