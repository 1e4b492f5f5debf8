#include "patcher/inventory/interpreter.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/buffer.h"
#include "patcher/base/file.h"
#include "patcher/base/text.h"

enum { ANSWER_LIMIT = 1 << 20 };

/* Start-up hooks may print too, so the answer follows a marker. */
#define MARKER "wheelfix-answer"

/* The current folder leaves sys.path first, so that no file there can pose as a module. */
static const char QUESTION[] =
    "import sys\n"
    "sys.path[:] = [p for p in sys.path if p]\n"
    "import os, site, sysconfig\n"
    "sites = [sysconfig.get_path('purelib'), sysconfig.get_path('platlib')]\n"
    "sites += getattr(site, 'getsitepackages', list)()\n"
    "sites += [site.USER_SITE] if site.ENABLE_USER_SITE else []\n"
    "extra = os.environ.get('PYTHONPATH', '').split(':')\n"
    "sites += [os.path.abspath(p) for p in extra if os.path.isdir(p) and os.access(p, os.R_OK)\n"
    "          and any(name.endswith('.dist-info') for name in os.listdir(p))]\n"
    "folder = 'pypy' if sys.implementation.name == 'pypy' else 'python'\n"
    "folder += '%d.%d' % sys.version_info[:2]\n"
    "folder += 't' if sysconfig.get_config_var('Py_GIL_DISABLED') else ''\n"
    "fields = ['', '" MARKER "', sys.executable, folder] + sites + ['']\n"
    "sys.stdout.buffer.write(b'\\0'.join(map(os.fsencode, fields)))\n";

static int spawn(pid_t *child, const char *command, int output)
{
    char *arguments[] = {(char *)command, "-B", "-c", (char *)QUESTION, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int cause = posix_spawnp(child, command, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static bool run(const char *command, struct buffer *answer, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set_errno(err, "cannot run it");
    pid_t child;
    int cause = spawn(&child, command, ends[1]);
    close(ends[1]);
    char chunk[4096];
    for (ssize_t got;
         answer->size < ANSWER_LIMIT && (got = read(ends[0], chunk, sizeof chunk)) > 0;)
        buffer_append(answer, chunk, (size_t)got);
    close(ends[0]);

    errno = cause;
    int status = 0;
    if (cause != 0 || waitpid(child, &status, 0) < 0)
        return error_set_errno(err, "cannot run it");
    return status == 0 || error_set(err, "it failed when asked for its site folders");
}

static bool parse(struct interpreter *interpreter, struct slice answer, struct arena *arena,
                  struct error *err)
{
    bool marked = false;
    const char *field;
    for (size_t at = 0; (field = slice_string(answer, at)); at += strlen(field) + 1) {
        if (!marked)
            marked = text_equal(field, MARKER);
        else if (!interpreter->executable)
            interpreter->executable = arena_string(arena, field);
        else if (!interpreter->python_folder)
            interpreter->python_folder = arena_string(arena, field);
        else if (folder_exists(field))
            strings_add_once(arena, &interpreter->sites, arena_string(arena, field));
    }
    return interpreter->python_folder || error_set(err, "it does not answer as Python 3 does");
}

bool interpreter_ask(struct interpreter *interpreter, const char *command, struct arena *arena,
                     struct error *err)
{
    struct buffer answer = {0};
    bool ok = run(command, &answer, err) && parse(interpreter, buffer_slice(&answer), arena, err);
    buffer_release(&answer);
    if (!ok && folder_exists(command))
        error_format(err, "a folder; name an environment as a target");
    return ok || error_prefix(err, "--python %s", command);
}
