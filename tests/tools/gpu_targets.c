/* usage: gpu_targets FILE
 *
 * Prints each target of the file's GPU code, once for each container that has it. */
#include <stdio.h>

#include "patcher/gpu/code/sections.h"

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct source source = {0};
    struct error err = {"usage: gpu_targets FILE"};
    bool ok = argc == 2 && source_open_file(&source, argv[1], &err);
    const struct gpu_code *code = ok ? gpu_code_read(&source, &arena) : NULL;
    for (size_t i = 0; code && i < code->targets.count; i++)
        LIST_EACH (container, &code->containers)
            if (container->targets >> i & 1)
                puts(*code->targets.items[i].name ? code->targets.items[i].name : "unknown");
    if (code && code->trouble)
        ok = error_set(&err, "%s", code->trouble);
    if (!ok)
        (void)fprintf(stderr, "%s\n", err.message);
    source_close(&source);
    arena_release(&arena);
    return !ok;
}
