#include "patcher/world/venv.h"

#include <sys/stat.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

/* "python3.13" for "python3.13t", and NULL for a name that does not tell the minor version. */
static const char *versioned_name(const char *name, struct arena *arena)
{
    const char *minor = text_after(name, "python3.");
    size_t digits = minor ? strspn(minor, "0123456789") : 0;
    return digits ? arena_substring(arena, name, (size_t)(minor - name) + digits) : NULL;
}

struct venv venv_inspect(const char *prefix, const char *python_folder, struct arena *arena)
{
    const char *link = path_join(arena, prefix, "bin/python");
    struct stat status;
    if (!file_exists(path_join(arena, prefix, "pyvenv.cfg")) || lstat(link, &status) != 0)
        return (struct venv){VENV_SOUND, NULL};
    const char *program = path_resolve(arena, link);
    if (!program)
        return (struct venv){VENV_WITHOUT_PYTHON, "bin/python"};

    const char *now = versioned_name(path_name(program), arena);
    const char *then = versioned_name(python_folder, arena);
    if (!now || !then || text_equal(now, then))
        return (struct venv){VENV_SOUND, NULL};
    bool has_site = folder_exists(arena_printf(arena, "%s/lib/%s", prefix, path_name(program)));
    return (struct venv){has_site ? VENV_UPGRADED : VENV_OF_OTHER_PYTHON, now};
}
