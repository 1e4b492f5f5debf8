/* usage: python_steps FILE...
 * Prints what python_source_read finds in each file, a step to a line, with tabs between fields. */
#include <stdio.h>

#include "patcher/base/file.h"
#include "patcher/python/source.h"

static void print_step(const char *path, const struct source_step *step, struct arena *arena)
{
    printf("%s\t%s\t%u\t%s\t%s\t%s%s%s%s%s%s\n", path,
           step->kind == STEP_IMPORT ? "import" : "load", step->level, step->module,
           strings_join(arena, &step->names, ","), step->is_prefix ? "prefix " : "",
           step->is_global ? "global " : "", step->guarded ? "guarded " : "",
           step->conditional ? "conditional " : "", step->deferred ? "deferred:" : "",
           step->deferred ? step->function : "");
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct buffer text = {0};
        struct error err;
        if (!file_read_all(argv[i], SIZE_MAX / 2, &text, &err)) {
            fprintf(stderr, "%s\n", err.message);
            return 2;
        }
        struct arena arena = {0};
        struct python_source source;
        struct loading_calls calls = loading_calls_load(&arena);
        python_source_read(&source, buffer_slice(&text), &calls, &arena);
        buffer_release(&text);
        LIST_EACH (step, &source)
            print_step(argv[i], step, &arena);
        arena_release(&arena);
    }
    return 0;
}
