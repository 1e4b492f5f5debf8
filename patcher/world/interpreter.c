#include "patcher/world/interpreter.h"

#include "patcher/base/buffer.h"
#include "patcher/base/file.h"
#include "patcher/base/process.h"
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

static bool run(const char *command, struct program_result *result, struct error *err)
{
    const char *const arguments[] = {command, "-B", "-c", QUESTION, NULL};
    if (!process_run(&(struct program){.arguments = arguments, .output_limit = ANSWER_LIMIT},
                     result, err))
        return false;
    return result->status == 0 || error_set(err, "it failed when asked for its site folders");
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
    struct program_result answer = {0};
    bool ok =
        run(command, &answer, err) && parse(interpreter, buffer_slice(&answer.output), arena, err);
    buffer_release(&answer.output);
    if (!ok && folder_exists(command))
        error_format(err, "a folder; name an environment as a target");
    return ok || error_prefix(err, "--python %s", command);
}
