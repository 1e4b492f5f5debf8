#include "patcher/world/loading_scripts.h"

#include "patcher/base/file.h"
#include "patcher/base/text.h"

enum { SCRIPTS_IN_A_TASK = 64 };

struct candidates {
    LIST_OF(const char **);
};

bool script_may_load(const char *text)
{
    return strstr(text, "ctypes") || strstr(text, ".dlopen(");
}

bool script_is_worth_reading(const char *name)
{
    return text_ends(name, ".py") && name[0] != '.' && !strstr(name, "/tests/")
        && !strstr(name, "/test/");
}

static bool sift(void *context, size_t index, struct error *err)
{
    const struct candidates *all = context;
    struct buffer text = {0};
    for (size_t i = index * SCRIPTS_IN_A_TASK;
         i < MIN_OF((index + 1) * SCRIPTS_IN_A_TASK, all->count); i++) {
        buffer_truncate(&text, 0);
        if (!file_read_all(*all->items[i], SOURCE_SIZE_LIMIT, &text, err)
            || !script_may_load(buffer_text(&text)))
            *all->items[i] = NULL;
    }
    buffer_release(&text);
    return true;
}

void loading_scripts_find(const struct targets *targets, const struct workers *workers,
                          struct arena *arena)
{
    struct candidates all = {0};
    LIST_EACH (target, targets)
        LIST_EACH (distribution, &(*target)->distributions)
            LIST_EACH (path, &(*distribution)->loading_scripts)
                LIST_PUSH(arena, &all, path);
    struct error unused;
    workers_run(workers, (all.count + SCRIPTS_IN_A_TASK - 1) / SCRIPTS_IN_A_TASK, sift, &all,
                &unused);
    LIST_EACH (target, targets) {
        LIST_EACH (distribution, &(*target)->distributions) {
            struct strings *scripts = (struct strings *)&(*distribution)->loading_scripts;
            size_t kept = 0;
            LIST_EACH (path, scripts)
                if (*path)
                    scripts->items[kept++] = *path;
            scripts->count = kept;
        }
    }
}
