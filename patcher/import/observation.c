#include "patcher/import/observation.h"

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/python/tokens.h"
#include <dlfcn.h>
#include <stdlib.h>

static const unsigned char OBSERVER[] = {
#include "patcher/import/observer.inc"
    0};

enum { FIELD_COUNT = 5, LOG_SIZE_LIMIT = 256 << 20, MESSAGE_LINES = 12, MESSAGE_BYTES = 1500 };

/* The records of the observer's log:
 *
 *   import NAME, then worked or failed MESSAGE      one name
 *   module, library or find NUMBER NAME FLAGS SCRIPT  a load begins
 *   loaded, resumed, refused or raised NUMBER MESSAGE  what becomes of it
 *   seek NAME                                       the importer looks for a module
 *   behind NUMBER, absent NAME, through SCRIPT      about the exception, before its `failed` */
struct reading {
    struct observation *observation;
    struct arena *arena;
    bool is_importing;
};

bool import_name_is_valid(const char *name)
{
    for (bool starts = true;; starts = *name++ == '.') {
        if (starts ? !python_is_name_character(*name) || text_is_digit(*name)
                   : *name && *name != '.' && !python_is_name_character(*name))
            return false;
        if (!*name)
            return true;
    }
}

/* The exception's name and its last lines. */
static const char *shortened(const char *message, struct arena *arena)
{
    size_t end = strlen(message);
    while (end && strchr(" \n", message[end - 1]))
        end--;
    size_t start = end;
    for (unsigned lines = 1; start && end - start < MESSAGE_BYTES; start--)
        if (message[start - 1] == '\n' && lines++ == MESSAGE_LINES)
            break;
    if (start == 0)
        return arena_substring(arena, message, end);
    return arena_printf(arena, "%.*s: ... %.*s", (int)MIN_OF(strcspn(message, ":"), start), message,
                        (int)(end - start), message + start);
}

static void read_load(struct reading *self, const char *const *field)
{
    struct observation *observation = self->observation;
    long flags = strtol(field[3], NULL, 10);
    struct observed_load load = {.kind = text_equal(field[0], "module") ? OBSERVED_MODULE
                                       : text_equal(field[0], "find")   ? OBSERVED_FIND
                                                                        : OBSERVED_LIBRARY,
                                 .name = arena_string(self->arena, field[2]),
                                 .script = arena_string(self->arena, field[4]),
                                 .is_global = flags & RTLD_GLOBAL,
                                 .is_lazy = flags & RTLD_LAZY,
                                 .turn = observation->imports.count - 1};
    LIST_PUSH(self->arena, &observation->loads, load);
}

static void read_fate(struct reading *self, const char *const *field)
{
    static const char *const ends[] = {[LOAD_UNFINISHED] = "resumed",
                                       [LOAD_WORKED] = "loaded",
                                       [LOAD_REFUSED] = "refused",
                                       [LOAD_RAISED] = "raised"};
    size_t number = strtoul(field[1], NULL, 10);
    if (number == 0 || number > self->observation->loads.count)
        return;
    struct observed_load *load = &self->observation->loads.items[number - 1];
    load->is_behind_failure |= text_equal(field[0], "behind");
    for (unsigned end = 0; end < ARRAY_COUNT(ends); end++) {
        if (text_equal(field[0], ends[end])) {
            load->end = end;
            load->message = *field[2] ? shortened(field[2], self->arena) : NULL;
        }
    }
}

static void read_record(struct reading *self, const char *const *field)
{
    struct observation *observation = self->observation;
    struct arena *arena = self->arena;
    const char *kind = field[0];
    if (text_equal(kind, "import") && observation->imports.count < observation->names.count) {
        LIST_PUSH(
            arena, &observation->imports,
            (struct observed_import){.name = observation->names.items[observation->imports.count]});
        self->is_importing = true;
    }
    if (!self->is_importing)
        return;
    struct observed_import *import = &observation->imports.items[observation->imports.count - 1];
    if (text_equal(kind, "module") || text_equal(kind, "library") || text_equal(kind, "find")) {
        read_load(self, field);
    } else if (text_equal(kind, "seek")) {
        observation->last_sought = arena_string(arena, field[1]);
        map_add(arena, &observation->sought, observation->last_sought);
    } else if (text_equal(kind, "absent")) {
        import->absent_module = arena_string(arena, field[1]);
    } else if (text_equal(kind, "through")) {
        LIST_PUSH(arena, &import->scripts, arena_string(arena, field[1]));
    } else if (text_equal(kind, "failed") || text_equal(kind, "worked")) {
        import->has_exception = text_equal(kind, "failed");
        import->status = import->has_exception ? IMPORT_FAILED : IMPORT_OK;
        import->message = import->has_exception ? shortened(field[1], arena) : NULL;
        self->is_importing = false;
    } else {
        read_fate(self, field);
    }
}

static const char *describe_end(const struct observation *observation, struct arena *arena)
{
    const struct trace *trace = &observation->trace;
    const char *how =
        trace->timed_out ? arena_printf(arena, "it did not end within %u s", observation->timeout)
        : trace->signalled
            ? arena_printf(arena, "killed by signal %d (%s)", trace->status,
                           strsignal(trace->status))
            : arena_printf(arena, "the interpreter exited with status %d", trace->status);
    return *trace->last_output
             ? arena_printf(arena, "%s, after it printed: %s", how, trace->last_output)
             : how;
}

static void read_log(struct observation *observation, struct slice log, struct arena *arena)
{
    struct reading reading = {.observation = observation, .arena = arena};
    const char *field[FIELD_COUNT];
    size_t count = 0;
    for (size_t at = 0; (field[count] = slice_string(log, at));) {
        at += strlen(field[count]) + 1;
        count = (count + 1) % FIELD_COUNT;
        if (count == 0)
            read_record(&reading, field);
    }
    /* The process has ended in the middle of an import, or before the next. */
    if (!reading.is_importing && !observation_failure(observation)
        && observation->imports.count < observation->names.count)
        read_record(&reading, (const char *[]){"import", "", "", "", ""});
    if (reading.is_importing) {
        struct observed_import *import =
            &observation->imports.items[observation->imports.count - 1];
        import->status = observation->trace.timed_out ? IMPORT_TIMED_OUT : IMPORT_FAILED;
        import->message = describe_end(observation, arena);
    }

    /* The loader's failures are held against the import as against a traced command. */
    const struct observed_import *failure = observation_failure(observation);
    observation->trace.is_of_import = true;
    observation->trace.failed_import = failure ? failure->name : NULL;
    if (failure && failure->has_exception)
        observation->trace.last_output = failure->message;
    if (!observation->trace.signalled)
        observation->trace.status = failure != NULL;
}

static bool observe(struct observation *observation, struct arena *arena, struct error *err)
{
    struct log_folder folder;
    struct buffer log = {0};
    bool ok = log_folder_open(&folder, arena, err);
    if (ok) {
        const char *path = path_join(arena, folder.path, "imports");
        const char *first[] = {
            observation->python,    "-B", "-c",
            (const char *)OBSERVER, path, strings_join(arena, &observation->names, ",")};
        struct strings words = {0};
        for (size_t i = 0; i < ARRAY_COUNT(first); i++)
            LIST_PUSH(arena, &words, first[i]);
        LIST_EACH (extra, &observation->folders)
            LIST_PUSH(arena, &words, *extra);
        LIST_PUSH(arena, &words, NULL);
        struct program program = {
            .arguments = words.items,
            .variables = (const char *[]){TRACE_VARIABLE, "PYTHONDONTWRITEBYTECODE=1", NULL},
            .timeout = observation->timeout * (unsigned)observation->names.count,
            .leaves_nothing = true,
            .locates_crash = true};
        ok = trace_program(&observation->trace, program, &folder, arena, err)
          && (!file_exists(path) || file_read_all(path, LOG_SIZE_LIMIT, &log, err));
    }
    log_folder_close(&folder);
    if (ok)
        read_log(observation, buffer_slice(&log), arena);
    buffer_release(&log);
    return ok;
}

struct batch {
    const struct observations *observations;
    const struct workers *workers;
    struct arena *arenas; /* one for each, so that the threads share nothing */
};

static bool observe_one(void *context, size_t index, struct error *err)
{
    const struct batch *batch = context;
    bool ok = observe(batch->observations->items[index], &batch->arenas[index], err);
    workers_advance(batch->workers, 1);
    return ok;
}

bool observations_run(const struct observations *observations, const struct workers *workers,
                      struct arena *arena, struct error *err)
{
    struct batch batch = {observations, workers,
                          arena_alloc(arena, observations->count, sizeof *batch.arenas)};
    workers_begin(workers, "importing",
                  observations->count == 1 ? observations->items[0]->names.items[0]
                                           : "the packages",
                  observations->count);
    bool ok = workers_run(workers, observations->count, observe_one, &batch, err);
    for (size_t i = 0; i < observations->count; i++)
        arena_absorb(arena, &batch.arenas[i]);
    return ok;
}

const struct observed_import *observation_failure(const struct observation *observation)
{
    size_t count = observation->imports.count;
    return count && observation->imports.items[count - 1].status != IMPORT_OK
             ? &observation->imports.items[count - 1]
             : NULL;
}

bool observations_have_failure(const struct observations *observations)
{
    LIST_EACH (observation, observations)
        if (observation_failure(*observation))
            return true;
    return false;
}

const struct observed_load *observation_last_failed_load(const struct observation *observation)
{
    const struct observed_load *last = NULL;
    LIST_EACH (load, &observation->loads)
        last = load->is_behind_failure ? load : last;
    return last;
}
