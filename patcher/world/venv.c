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

static struct venv inspect_python(const char *prefix, const char *python_folder,
                                  struct arena *arena)
{
    const char *link = path_join(arena, prefix, "bin/python");
    struct stat status;
    if (!file_exists(path_join(arena, prefix, "pyvenv.cfg")) || lstat(link, &status) != 0)
        return (struct venv){.state = VENV_SOUND};
    const char *program = path_resolve(arena, link);
    if (!program)
        return (struct venv){.state = VENV_WITHOUT_PYTHON, .python = "bin/python"};

    const char *now = versioned_name(path_name(program), arena);
    const char *then = versioned_name(python_folder, arena);
    if (!now || !then || text_equal(now, then))
        return (struct venv){.state = VENV_SOUND};
    bool has_site = folder_exists(arena_printf(arena, "%s/lib/%s", prefix, path_name(program)));
    return (struct venv){.state = has_site ? VENV_UPGRADED : VENV_OF_OTHER_PYTHON, .python = now};
}

struct venv venv_inspect(const char *prefix, const char *python_folder, struct arena *arena)
{
    enum { SETTINGS_LIMIT = 1 << 16 };
    struct venv venv = inspect_python(prefix, python_folder, arena);
    struct buffer text = {0};
    struct error ignored;
    if (file_read_all(path_join(arena, prefix, "pyvenv.cfg"), SETTINGS_LIMIT, &text, &ignored)) {
        const char *value = strstr(buffer_text(&text), "include-system-site-packages");
        value = value ? value + strcspn(value, "=\n") : "";
        venv.shares_base = strncasecmp(value + strspn(value, "= \t"), "true", strlen("true")) == 0;
        venv.is_sealed = !venv.shares_base;
    }
    buffer_release(&text);
    return venv;
}
