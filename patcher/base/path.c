#include "patcher/base/path.h"

#include <limits.h>
#include <stdlib.h>

#include "patcher/base/list.h"
#include "patcher/base/text.h"

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_string(arena, ".");
    return arena_substring(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(struct arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || !folder[0])
        return arena_string(arena, name);
    char *joined = arena_alloc(arena, strlen(folder) + strlen(name) + 2, 1);
    char *end = stpcpy(joined, folder);
    if (name[0])
        stpcpy(stpcpy(end, end[-1] == '/' ? "" : "/"), name);
    return joined;
}

char *path_fold(struct arena *arena, const char *path)
{
    char *folded = arena_alloc(arena, strlen(path) + 2, 1);
    size_t root = path[0] == '/';
    size_t floor = root; /* what a `..` cannot remove */
    size_t used = root;
    folded[0] = '/';
    while (*path) {
        size_t length = strcspn(path, "/");
        bool is_parent = length == 2 && text_starts(path, "..");
        if (is_parent && used > floor) {
            while (used > floor && folded[--used] != '/')
                continue;
        } else if (length > (path[0] == '.') && !(is_parent && root)) {
            if (used > root)
                folded[used++] = '/';
            memcpy(folded + used, path, length);
            used += length;
            floor = is_parent ? used : floor;
        }
        path += length + (path[length] == '/');
    }
    if (used == 0)
        folded[used++] = '.';
    folded[used] = '\0';
    return folded;
}

const char *path_inside(const char *folder, const char *path)
{
    const char *rest = text_after(path, folder);
    if (!rest || !*rest || text_ends(folder, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

char *path_relative(struct arena *arena, const char *from, const char *to)
{
    struct strings steps = {0};
    const char *rest;
    while (!(rest = path_inside(from, to))) {
        LIST_PUSH(arena, &steps, "..");
        from = path_folder(arena, from);
    }
    if (*rest)
        LIST_PUSH(arena, &steps, rest);
    return strings_join(arena, &steps, "/");
}

char *path_resolve(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_string(arena, resolved) : NULL;
}
