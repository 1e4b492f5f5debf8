#include "patcher/import/simulation.h"

/* The number of the first opening after which a name had arrived in each way; 0 for never. */
struct arrivals {
    size_t after[ARRIVAL_WITH_MODULE + 1];
};

struct simulation {
    struct launcher *launcher;
    const struct import_sequence *sequence;
    struct process *process;
    struct id_map contexts; /* by file */
    struct map arrivals;    /* by name */
    struct files loaded;
    size_t *loaded_before; /* for each position, how many of those there were */
};

static void note_arrival(struct simulation *self, const char *name, enum arrival arrival,
                         size_t position)
{
    struct arrivals *arrivals =
        map_ensure(self->launcher->arena, &self->arrivals, name, sizeof *arrivals);
    if (!arrivals->after[arrival])
        arrivals->after[arrival] = position + 1;
}

static void note_names(struct simulation *self, const struct file *file, enum arrival arrival,
                       size_t position)
{
    note_arrival(self, file->name, arrival, position);
    note_arrival(self, file_soname(file), arrival, position);
}

/* The openings from `start` on have been played, or are about to be. */
static bool play(struct simulation *self, const struct import_step *opening, size_t start)
{
    struct arena *arena = self->launcher->arena;
    const struct context *earlier = id_map_get(&self->contexts, ID(opening->file));
    if (earlier && !earlier->result.fails)
        return true;
    struct context *context = ARENA_NEW(arena, struct context);
    *context = (struct context){.sequence = self->sequence, .simulation = self, .position = start};
    /* ctypes always asks for RTLD_NOW. Code that changes the flags of an import seldom does. */
    unsigned mode = OPEN_AND_KEEP | (opening->is_global ? OPEN_GLOBAL : 0)
                  | (opening->is_global && !opening->by_path ? OPEN_LAZY : 0);
    load_result_open(&context->result, self->launcher->model, self->process, opening->file, mode);
    id_map_put(arena, &self->contexts, ID(opening->file), context);
    if (context->result.fails)
        return false;

    struct files closure = load_closure(&context->result.load, arena);
    LIST_EACH (file, &closure)
        note_names(self, *file, opening->by_path ? ARRIVAL_BY_PATH : ARRIVAL_WITH_MODULE, start);
    LIST_EACH (loaded, &context->result.load.loaded)
        if (!(*loaded)->deferred)
            LIST_PUSH(arena, &self->loaded, (*loaded)->file);
    return true;
}

/* The source says which libraries it loads by path, but not reliably in which order, so they are
 * tried until no more will load. Returns the position after them. */
static size_t play_paths(struct simulation *self, size_t start)
{
    struct {
        LIST_OF(const struct import_step *);
    } left = {0};
    size_t end = start;
    for (; end < self->sequence->count && self->sequence->items[end]->by_path; end++)
        LIST_PUSH(self->launcher->arena, &left, self->sequence->items[end]);
    for (size_t before = SIZE_MAX; left.count < before;) {
        before = left.count;
        left.count = 0;
        for (size_t i = 0; i < before; i++)
            if (!play(self, left.items[i], start))
                left.items[left.count++] = left.items[i];
    }
    LIST_EACH (opening, &left)
        note_names(self, (*opening)->file, ARRIVAL_TRIED_BY_PATH, start);
    /* Any of the others may have come first. */
    for (size_t i = start; i < end; i++)
        ((struct context *)id_map_get(&self->contexts, ID(self->sequence->items[i]->file)))
            ->position = end;
    return end;
}

static struct simulation *play_all(struct simulations *simulations,
                                   const struct import_sequence *sequence, const struct file *like)
{
    struct launcher *launcher = simulations->launcher;
    struct simulation *self =
        id_map_ensure(launcher->arena, &simulations->by_sequence,
                      ID_PAIR(sequence, launcher_process(launcher, like)), sizeof *self);
    if (self->process)
        return self;
    *self = (struct simulation){
        .launcher = launcher,
        .sequence = sequence,
        .process = launcher_start(launcher, like),
        .loaded_before = arena_alloc(launcher->arena, sequence->count + 1, sizeof(size_t))};
    for (size_t at = 0; at < sequence->count; self->loaded_before[at] = self->loaded.count) {
        if (sequence->items[at]->by_path) {
            at = play_paths(self, at);
        } else {
            play(self, sequence->items[at], at);
            at++;
        }
    }
    return self;
}

const struct context *simulation_context(struct simulations *simulations,
                                         const struct import_sequence *sequence,
                                         const struct file *file)
{
    if (sequence->count == 0)
        return NULL;
    struct simulation *self = play_all(simulations, sequence, file);
    struct context *context =
        id_map_ensure(self->launcher->arena, &self->contexts, ID(file), sizeof *context);
    if (!context->simulation) {
        *context =
            (struct context){.sequence = sequence, .simulation = self, .position = sequence->count};
        load_result_open(&context->result, self->launcher->model, self->process, file, 0);
    }
    return context;
}

enum arrival simulation_arrival(const struct context *context, const char *name)
{
    const struct arrivals *arrivals = map_get(&context->simulation->arrivals, name);
    enum arrival arrival = arrivals ? ARRIVAL_WITH_MODULE : ARRIVAL_NONE;
    while (arrival && (!arrivals->after[arrival] || arrivals->after[arrival] > context->position))
        arrival--;
    return arrival;
}

enum arrival simulation_final_arrival(const struct context *context, const char *name)
{
    struct context at_end = {.simulation = context->simulation,
                             .position = context->sequence->count};
    return simulation_arrival(&at_end, name);
}

struct files simulation_earlier_files(const struct context *context)
{
    struct files files = context->simulation->loaded;
    files.count = context->simulation->loaded_before[context->position];
    return files;
}
