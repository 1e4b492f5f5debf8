#include "patcher/import/simulation.h"

/* The number of the first step after which a name had been loaded in each way; 0 for never. */
struct preloads {
    size_t after[PRELOADED_BY_MODULE + 1];
};

struct simulation {
    struct launcher *launcher;
    const struct import_sequence *sequence;
    struct process *process;
    /* A sequence with a base is played in the process of that one, and taken out again when another
     * needs it. */
    struct simulation *base;
    const struct simulation *guest; /* the one that is in this one's process now, or NULL */
    size_t end;                     /* the mark of the process without a guest */
    struct id_map contexts;         /* by file */
    struct map preloads;            /* by name */
    struct files loaded;
    size_t *loaded_before; /* for each position, how many of those there were */
};

static void note_preload(struct simulation *self, const char *name, enum preloader preloader,
                         size_t position)
{
    struct preloads *preloads =
        map_ensure(self->launcher->arena, &self->preloads, name, sizeof *preloads);
    if (!preloads->after[preloader])
        preloads->after[preloader] = position + 1;
}

static void note_names(struct simulation *self, const struct file *file, enum preloader preloader,
                       size_t position)
{
    note_preload(self, file->name, preloader, position);
    note_preload(self, file_soname(file), preloader, position);
}

/* The steps from `start` on have been played, or are about to be. */
static bool play(struct simulation *self, const struct import_step *step, size_t start)
{
    struct arena *arena = self->launcher->arena;
    const struct context *earlier = id_map_get(&self->contexts, ID(step->file));
    if (earlier && !earlier->result.fails)
        return true;
    struct context *context = ARENA_NEW(arena, struct context);
    *context = (struct context){.sequence = self->sequence, .simulation = self, .position = start};
    unsigned mode =
        OPEN_AND_KEEP | (step->is_global ? OPEN_GLOBAL : 0) | (step->is_lazy ? OPEN_LAZY : 0);
    load_result_open(&context->result, self->launcher->model, self->process, step->file, mode);
    id_map_put(arena, &self->contexts, ID(step->file), context);
    if (context->result.fails)
        return false;

    struct files closure = load_closure(&context->result.load, arena);
    LIST_EACH (file, &closure)
        note_names(self, *file, step->by_path ? PRELOADED_BY_PATH : PRELOADED_BY_MODULE, start);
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
    LIST_EACH (step, &left)
        note_names(self, (*step)->file, PRELOAD_FAILED, start);
    /* Any of the others may have come first. */
    for (size_t i = start; i < end; i++)
        ((struct context *)id_map_get(&self->contexts, ID(self->sequence->items[i]->file)))
            ->position = end;
    return end;
}

static void play_all(struct simulation *self)
{
    const struct import_sequence *sequence = self->sequence;
    self->contexts = (struct id_map){0};
    self->preloads = (struct map){0};
    self->loaded = (struct files){0};
    self->loaded_before = arena_alloc(self->launcher->arena, sequence->count + 1, sizeof(size_t));
    for (size_t at = 0; at < sequence->count; self->loaded_before[at] = self->loaded.count) {
        if (sequence->items[at]->by_path && !sequence->is_observed) {
            at = play_paths(self, at);
        } else {
            play(self, sequence->items[at], at);
            at++;
        }
    }
}

static struct simulation *simulation_of(struct simulations *simulations,
                                        const struct import_sequence *sequence,
                                        const struct file *like)
{
    struct launcher *launcher = simulations->launcher;
    struct simulation *self =
        id_map_ensure(launcher->arena, &simulations->by_sequence,
                      ID_PAIR(sequence, launcher_process(launcher, like)), sizeof *self);
    self->launcher = launcher;
    self->sequence = sequence;
    return self;
}

/* Leaves the process as it is at the end of the sequence. */
static struct simulation *simulate(struct simulations *simulations,
                                   const struct import_sequence *sequence, const struct file *like)
{
    struct simulation *self = simulation_of(simulations, sequence, like);
    struct simulation *host =
        sequence->base ? simulation_of(simulations, sequence->base, like) : self;
    if (!host->process) {
        host->process = launcher_start(simulations->launcher, like);
        play_all(host);
        host->end = process_mark(host->process);
    }
    const struct simulation *guest = host == self ? NULL : self;
    if (host->guest == guest)
        return self;
    process_rollback(host->process, host->end);
    host->guest = guest;
    if (guest) {
        self->base = host;
        self->process = host->process;
        play_all(self);
    }
    return self;
}

const struct context *simulation_context(struct simulations *simulations,
                                         const struct import_sequence *sequence,
                                         const struct file *file)
{
    const struct context *known =
        id_map_get(&simulation_of(simulations, sequence, file)->contexts, ID(file));
    if (known)
        return known;
    struct simulation *self = simulate(simulations, sequence, file);
    struct context *context =
        id_map_ensure(self->launcher->arena, &self->contexts, ID(file), sizeof *context);
    if (!context->simulation) {
        *context =
            (struct context){.sequence = sequence, .simulation = self, .position = sequence->count};
        load_result_open(&context->result, self->launcher->model, self->process, file, 0);
    }
    return context;
}

static enum preloader own_preloader(const struct simulation *self, size_t position,
                                    const char *name)
{
    const struct preloads *preloads = self ? map_get(&self->preloads, name) : NULL;
    enum preloader preloader = preloads ? PRELOADED_BY_MODULE : PRELOADED_BY_NOTHING;
    while (preloader && (!preloads->after[preloader] || preloads->after[preloader] > position))
        preloader--;
    return preloader;
}

static enum preloader preloader_before(const struct simulation *self, size_t position,
                                       const char *name)
{
    enum preloader own = own_preloader(self, position, name);
    enum preloader earlier = own_preloader(self->base, SIZE_MAX, name);
    return MAX_OF(own, earlier);
}

enum preloader simulation_preloader(const struct context *context, const char *name)
{
    return preloader_before(context->simulation, context->position, name);
}

enum preloader simulation_final_preloader(const struct context *context, const char *name)
{
    return preloader_before(context->simulation, SIZE_MAX, name);
}

enum preloader simulation_preloader_at(struct simulations *simulations,
                                       const struct import_sequence *sequence, size_t position,
                                       const char *name)
{
    return sequence->count ? preloader_before(
               simulate(simulations, sequence, sequence->items[0]->file), position, name)
                           : PRELOADED_BY_NOTHING;
}

struct files simulation_earlier_files(const struct context *context)
{
    const struct simulation *self = context->simulation;
    struct files files = {0};
    for (size_t i = 0; self->base && i < self->base->loaded.count; i++)
        LIST_PUSH(self->launcher->arena, &files, self->base->loaded.items[i]);
    for (size_t i = 0; i < self->loaded_before[context->position]; i++)
        LIST_PUSH(self->launcher->arena, &files, self->loaded.items[i]);
    return files;
}
