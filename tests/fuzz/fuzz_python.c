/* Any bytes as Python source, a site file, a module's name, a symbol and the loader's log. */
#include <unistd.h>

#include "patcher/base/demangle.h"
#include "patcher/base/text.h"
#include "patcher/ldso/trace.h"
#include "patcher/python/module_name.h"
#include "patcher/python/site_files.h"
#include "patcher/python/source.h"
#include "tests/support/fuzz_require.h"

static void read_source(struct slice text, struct arena *arena)
{
    struct python_source source;
    struct loading_calls calls = loading_calls_load(arena);
    python_source_read(&source, text, &calls, arena);
    bool deferred = false;
    LIST_EACH (step, &source) {
        REQUIRE(step->level || *step->module);
        REQUIRE(step->deferred >= deferred && step->deferred == (step->function != NULL));
        deferred = step->deferred;
    }
    LIST_EACH (literal, &source.literals)
        REQUIRE(strlen(*literal) >= 2 && !strpbrk(*literal, "/ \n"));
}

static void read_site_files(struct slice text, struct arena *arena)
{
    struct pth_file pth;
    pth_file_parse(&pth, text, "/site", arena);
    LIST_EACH (folder, &pth.folders)
        REQUIRE(**folder == '/');
    struct editable_finder finder;
    REQUIRE(editable_finder_parse(&finder, text, arena) || finder.count == 0);
    struct direct_url url;
    REQUIRE(direct_url_parse(&url, text, arena) || !url.editable);
    struct pyvenv venv;
    pyvenv_parse(&venv, text, arena);
    REQUIRE(!venv.version || text_is_digit(*venv.version));
}

static void read_name(const char *text, struct arena *arena)
{
    struct module_name name;
    if (module_name_parse(&name, text, arena)) {
        REQUIRE(*name.stem && text_starts(text, name.stem));
        REQUIRE(module_name_is_picked(&name, "python3.11", "x86_64", false)
                <= module_name_is_picked(&name, NULL, NULL, false));
        REQUIRE(text_starts(module_hooks(name.stem, "p", arena).items[0], "PyInit"));
    }
    const char *plain = demangle(arena, text);
    REQUIRE(plain == text || strlen(plain) <= 4096);
}

static void read_log(struct slice text, struct arena *arena)
{
    char folder[] = "/tmp/wheelfix-fuzz-XXXXXX";
    REQUIRE(mkdtemp(folder));
    const char *path = arena_printf(arena, "%s/log.1", folder);
    FILE *log = fopen(path, "w");
    REQUIRE(log && fwrite(text.data, 1, text.size, log) == text.size && fclose(log) == 0);
    struct trace trace;
    struct error err;
    bool ok = trace_parse(&trace, folder, "", arena, &err);
    REQUIRE(unlink(path) == 0 && rmdir(folder) == 0 && ok);
    LIST_EACH (load, &trace) {
        REQUIRE(*load->requester == '/');
        REQUIRE(!load->found || (*load->found == '/' && !load->is_last_failure));
    }
    LIST_EACH (error, &trace.errors)
        REQUIRE(*error->file == '/' && (error->symbol || error->version));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct slice text = {data, size};
    read_source(text, &arena);
    read_site_files(text, &arena);
    read_name(arena_substring(&arena, (const char *)data, size), &arena);
    if (memmem(data, size, ":\t", 2))
        read_log(text, &arena);
    arena_release(&arena);
    return 0;
}
