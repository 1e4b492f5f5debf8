/* The lines of a log that matter, each after "PID:" and a tab:
 *
 *   file=NAME [0];  needed by FILE [0]                a request
 *   file=NAME [0];  dynamically loaded by FILE [0]    a request
 *     trying file=PATH                                a candidate; a name with a slash has none
 *   file=NAME [0];  generating link map               the last candidate is taken
 *   opening file=PATH [0]; direct_opencount=1         a dlopen has succeeded
 *   file=PATH [0];  destroying link map               a dlopen is undone, or a dlclose
 *   FILE: error: symbol lookup error: ... (fatal)     also for a dlsym that finds nothing
 *
 * No line says that a request failed, so it stays open until a later line settles it. A child that
 * forks without exec writes to its parent's log under its own id. */
#include "patcher/ldso/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/map.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

struct sighting {
    struct traced_load load;
    struct sighting *earlier_failure; /* of the same file name in the same process */
};

struct logged_process {
    struct sighting *request; /* not yet settled */
    struct buffer candidate;
    struct traced_error suspect; /* the last line was this lookup error, if `file` is set */
    bool is_loading;             /* files are mapped and not yet initialised */
    struct map failures;         /* from a file name to its last failure */
    struct sighting *last_failure;
};

struct parser {
    struct trace *trace;
    const char *output;
    struct arena *arena;
    struct arena kept;        /* for the two maps that follow */
    struct map places, known; /* absolute paths; and the positions of what the trace holds */
    struct arena scratch;     /* for the rest, which lasts for one log */
    struct map by_id;
    struct {
        LIST_OF(struct logged_process *);
    } processes;
    struct {
        LIST_OF(struct sighting *);
    } sightings;
};

/* A program is logged under the name by which it was started. */
static const char *in_path(const char *name, struct arena *arena)
{
    struct strings folders = strings_split(arena, getenv("PATH"), ':');
    LIST_EACH (folder, &folders) {
        const char *path = path_join(arena, **folder ? *folder : ".", name);
        if (file_exists(path))
            return path;
    }
    return name;
}

static const char *place_of(struct parser *parser, const char *logged)
{
    const char *place = map_get(&parser->places, logged);
    if (place)
        return place;
    struct arena *scratch = &parser->scratch;
    const char *path = strchr(logged, '/') ? logged : in_path(logged, scratch);
    const char *folder = path_resolve(scratch, path_folder(scratch, path));
    const char *here = folder ? NULL : path_resolve(scratch, ".");
    place = folder ? path_join(parser->arena, folder, path_name(path))
                   : path_fold(parser->arena, path_join(scratch, here ? here : "/", path));
    map_put(&parser->kept, &parser->places, arena_string(&parser->kept, logged), place);
    return place;
}

/* The position that `key` was first given, which is `position` if it is new. */
static size_t first_position(struct parser *parser, const char *key, size_t position)
{
    size_t *first = map_get(&parser->known, key);
    if (!first) {
        first = ARENA_NEW(&parser->kept, size_t);
        *first = position;
        map_put(&parser->kept, &parser->known, arena_string(&parser->kept, key), first);
    }
    return *first;
}

static const char *kept_or_null(struct parser *parser, const char *text)
{
    return text ? arena_string(parser->arena, text) : NULL;
}

static void add_error(struct parser *parser, struct traced_error error)
{
    error.file = place_of(parser, error.file);
    const char *key =
        arena_printf(&parser->scratch, "error\n%s\n%s\n%s", error.file,
                     error.symbol ? error.symbol : "", error.version ? error.version : "");
    size_t count = parser->trace->errors.count;
    if (first_position(parser, key, count) < count)
        return;
    error.symbol = kept_or_null(parser, error.symbol);
    error.version = kept_or_null(parser, error.version);
    LIST_PUSH(parser->arena, &parser->trace->errors, error);
}

static void add_load(struct parser *parser, struct traced_load load)
{
    const char *key = arena_printf(&parser->scratch, "%d\n%s\n%s\n%s", load.opened, load.requester,
                                   load.name, load.found ? load.found : "");
    size_t position = first_position(parser, key, parser->trace->count);
    if (position == parser->trace->count) {
        load.name = arena_string(parser->arena, load.name);
        LIST_PUSH(parser->arena, parser->trace, load);
    }
    parser->trace->items[position].loaded_later &= load.loaded_later;
    parser->trace->items[position].is_last_failure |= load.is_last_failure;
}

static void settle(struct parser *parser, struct logged_process *process, bool found)
{
    struct sighting *request = process->request;
    const char *file_name = path_name(request->load.name);
    struct sighting *failure = map_get(&process->failures, file_name);
    process->request = NULL;
    LIST_PUSH(&parser->scratch, &parser->sightings, request);
    if (!found) {
        request->earlier_failure = failure;
        map_put(&parser->scratch, &process->failures, file_name, request);
        process->last_failure = request;
        return;
    }
    request->load.found = place_of(parser, buffer_text(&process->candidate));
    for (; failure && !failure->load.loaded_later; failure = failure->earlier_failure)
        failure->load.loaded_later = true;
}

static bool is_elf(const char *path)
{
    struct stat status;
    struct error ignored;
    char magic[4];
    int fd = file_open_regular(path, &status, &ignored);
    if (fd < 0)
        return false;
    bool matches =
        file_read_at(fd, 0, magic, sizeof magic, &ignored) && !memcmp(magic, "\177ELF", 4);
    close(fd);
    return matches;
}

enum sequel { GOES_ON, OPENS, GIVES_UP };

/* The request got no link map. If its last candidate is a library all the same, then that file was
 * loaded already under another name, or the caller only asked whether it was (RTLD_NOLOAD). */
static void settle_unmapped(struct parser *parser, struct logged_process *process,
                            enum sequel sequel)
{
    if (!process->request)
        return;
    bool is_there = is_elf(buffer_text(&process->candidate));
    if (!process->request->load.opened)
        settle(parser, process, sequel != GIVES_UP && is_there);
    else if (!is_there || sequel == OPENS)
        settle(parser, process, is_there);
    process->request = NULL;
}

/* Ends `text` at the first `separator`, and returns what follows that. NULL if there is none. */
static char *cut(char *text, const char *separator)
{
    char *at = strstr(text, separator);
    if (!at)
        return NULL;
    *at = '\0';
    return at + strlen(separator);
}

/* Takes " [0]" off the end. */
static bool cut_namespace(char *text)
{
    char *space = strrchr(text, ' ');
    if (!space || space[1] != '[' || !text_ends(space, "]"))
        return false;
    *space = '\0';
    return true;
}

static void start_request(struct parser *parser, struct logged_process *process, const char *name,
                          const char *requester, bool opened)
{
    settle_unmapped(parser, process, GOES_ON);
    struct sighting *request = process->request = ARENA_NEW(&parser->scratch, struct sighting);
    request->load = (struct traced_load){.requester = place_of(parser, requester),
                                         .name = arena_string(&parser->scratch, name),
                                         .opened = opened};
    buffer_truncate(&process->candidate, 0);
    const char *rest = text_after(name, "$ORIGIN/");
    if (rest || (rest = text_after(name, "${ORIGIN}/")))
        buffer_printf(&process->candidate, "%s/%s",
                      path_folder(&parser->scratch, request->load.requester), rest);
    else if (strchr(name, '/'))
        buffer_append_string(&process->candidate, name);
}

static void read_file_line(struct parser *parser, struct logged_process *process, char *name,
                           struct traced_error suspect)
{
    char *event = cut(name, ";  ");
    if (!event || !cut_namespace(name))
        return;
    const char *requester;
    if (text_equal(event, "generating link map")) {
        process->is_loading = true;
        if (process->request)
            settle(parser, process, true);
    } else if (text_equal(event, "destroying link map")) {
        settle_unmapped(parser, process, GIVES_UP);
        if (suspect.file && process->is_loading)
            add_error(parser, suspect);
        process->is_loading = false;
    } else if (!cut_namespace(event)) {
        return; /* as for a "relocation dependency", which loads nothing */
    } else if ((requester = text_after(event, "needed by "))) {
        start_request(parser, process, name, requester, false);
    } else if ((requester = text_after(event, "dynamically loaded by "))) {
        start_request(parser, process, name, requester, true);
    }
}

static void read_error_line(struct parser *parser, struct logged_process *process, char *line)
{
    char *message = cut(line, ": error: ");
    if (!message || !cut(message, " (fatal)"))
        return;
    settle_unmapped(parser, process, GOES_ON);
    char *symbol = cut(message, "undefined symbol: ");
    char *version = symbol ? cut(symbol, ", version ") : cut(message, "version `");
    if (!symbol && !version && (symbol = cut(message, ": symbol "))) {
        /* "symbol S, version V not defined in file F with link time reference" */
        if ((version = cut(symbol, " version ")))
            cut(version, " ");
        cut(symbol, ",");
    }
    if (symbol) {
        struct arena *scratch = &parser->scratch;
        process->suspect =
            (struct traced_error){.file = arena_string(scratch, line),
                                  .symbol = arena_string(scratch, symbol),
                                  .version = version ? arena_string(scratch, version) : NULL};
        return;
    }
    char *file = version ? cut(version, "' not found (required by ") : NULL;
    if (file && text_ends(file, ")")) {
        file[strlen(file) - 1] = '\0';
        add_error(parser, (struct traced_error){file, NULL, version, place_of(parser, line)});
    }
}

static struct logged_process *process_with_id(struct parser *parser, const char *id)
{
    struct logged_process *process = map_get(&parser->by_id, id);
    if (!process) {
        process = ARENA_NEW(&parser->scratch, struct logged_process);
        map_put(&parser->scratch, &parser->by_id, arena_string(&parser->scratch, id), process);
        LIST_PUSH(&parser->scratch, &parser->processes, process);
    }
    return process;
}

static void read_line(struct parser *parser, char *line)
{
    line[strcspn(line, "\n")] = '\0';
    char *text = cut(line, ":\t");
    if (!text || !*text)
        return;
    parser->trace->saw_loader = true;
    struct logged_process *process = process_with_id(parser, line);
    struct traced_error suspect = process->suspect;
    process->suspect.file = NULL;
    const char *candidate = text_after(text, "  trying file=");
    if (candidate) {
        buffer_truncate(&process->candidate, 0);
        buffer_append_string(&process->candidate, candidate);
    } else if (text_starts(text, "file=")) {
        read_file_line(parser, process, text + strlen("file="), suspect);
    } else if (text_starts(text, "opening file=") || text_starts(text, "calling ")) {
        settle_unmapped(parser, process, *text == 'o' ? OPENS : GOES_ON);
        process->is_loading = false;
    } else {
        read_error_line(parser, process, text);
    }
}

static void end_process(struct parser *parser, struct logged_process *process)
{
    settle_unmapped(parser, process, GIVES_UP);
    if (process->last_failure)
        process->last_failure->load.is_last_failure = true;
    const struct traced_error *suspect = &process->suspect;
    if (suspect->file
        && (process->is_loading
            || strstr(parser->output,
                      arena_printf(&parser->scratch, "error: %s: undefined symbol: %s",
                                   suspect->file, suspect->symbol))))
        add_error(parser, *suspect);
    buffer_release(&process->candidate);
}

static bool read_log(struct parser *parser, const char *path, struct error *err)
{
    struct stat status;
    int fd = file_open_regular(path, &status, err);
    if (fd < 0)
        return false;
    FILE *log = fdopen(fd, "r");
    if (!log)
        memory_exhausted();
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, log) > 0)
        read_line(parser, line);
    bool ok = !ferror(log) || error_set_errno(err, "%s: cannot read", path);
    free(line);
    fclose(log);

    LIST_EACH (process, &parser->processes)
        end_process(parser, *process);
    LIST_EACH (sighting, &parser->sightings)
        add_load(parser, (*sighting)->load);
    arena_release(&parser->scratch);
    parser->by_id = (struct map){0};
    memset(&parser->processes, 0, sizeof parser->processes);
    memset(&parser->sightings, 0, sizeof parser->sightings);
    return ok;
}

static int compare_ids(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

bool trace_parse(struct trace *trace, const char *folder, const char *output, struct arena *arena,
                 struct error *err)
{
    *trace = (struct trace){.last_output = ""};
    struct parser parser = {.trace = trace, .output = output, .arena = arena};
    struct strings names = folder_list(&parser.kept, folder);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_ids);
    bool ok = true;
    for (size_t i = 0; ok && i < names.count; i++)
        ok = !text_starts(names.items[i], "log")
          || read_log(&parser, path_join(&parser.kept, folder, names.items[i]), err);
    LIST_EACH (load, trace)
        load->trace = trace;
    arena_release(&parser.kept);
    return ok;
}
