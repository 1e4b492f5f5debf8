/* Walks an outline from its top level, in the order in which Python would. */
#include "patcher/python/source.h"

#include "patcher/base/text.h"
#include "patcher/python/flow.h"

enum { CALL_DEPTH_LIMIT = 100, NAMESAKE_LIMIT = 64 };

struct walk {
    struct python_source *source;
    struct outline outline;
    struct flow flow;
    struct map local_literals, global_literals;
    const char *deferred_in; /* NULL while the top level is walked */
    struct inflow flags;     /* of sys.setdlopenflags */
    bool flags_are_conditional;
    unsigned depth;
    size_t loads;
};

static void add_step(struct walk *walk, struct source_step step, unsigned surroundings)
{
    unsigned guards = step.kind == STEP_IMPORT ? CATCHES_IMPORT | CATCHES_ABSENT : CATCHES_LOAD;
    step.guarded = surroundings & guards;
    step.only_if_absent = (surroundings & guards) == CATCHES_ABSENT;
    step.conditional = surroundings & WITHIN_CONDITION;
    step.deferred = walk->deferred_in != NULL;
    step.function = walk->deferred_in;
    LIST_PUSH(walk->outline.arena, walk->source, step);
}

/* Gives the text before the first comma, and puts the text after it in `rest`. */
static struct slice first_argument(struct walk *walk, struct slice arguments, struct slice *rest)
{
    struct tokenizer tokenizer;
    struct tokens line;
    *rest = (struct slice){0};
    tokenizer_start(&tokenizer, arguments, walk->outline.scratch);
    while (tokenizer_next(&tokenizer, &line)) {
        const struct token *comma = tokens_find(line, ",");
        if (comma < line.end) {
            size_t length = (size_t)((const uint8_t *)comma->text - arguments.data);
            *rest = (struct slice){arguments.data + length + 1, arguments.size - length - 1};
            return (struct slice){arguments.data, length};
        }
    }
    return arguments;
}

/* Flags that one branch sets do not hold for an import that every branch has. */
static void add_import(struct walk *walk, struct source_step step, unsigned surroundings)
{
    bool flags_hold = !(step.on_every_branch && walk->flags_are_conditional);
    step.is_global = flags_hold && walk->flags.is_global;
    step.is_lazy = flags_hold && walk->flags.is_lazy;
    add_step(walk, step, surroundings);
}

static void add_load(struct walk *walk, const struct function *function, const struct event *event,
                     unsigned surroundings)
{
    struct slice rest;
    struct inflow name =
        flow_follow(&walk->flow, function, first_argument(walk, event->arguments, &rest));
    struct inflow flags = flow_follow(&walk->flow, function, rest);
    struct source_step step = *event->step;
    step.names = name.literals;
    LIST_EACH (literal, &flags.literals)
        strings_add_once(walk->outline.arena, &step.names, *literal);
    step.is_global = flags.is_global || event->call->is_global;
    step.is_lazy = flags.is_lazy;
    step.is_computed = name.is_computed;
    step.is_bare = event->call->is_finder || (event->call->takes_bare_name && !name.is_computed);
    step.takes_parameter = name.takes_parameter;
    step.lists_folder = name.lists_folder;
    add_step(walk, step, surroundings);
    if (step.kind == STEP_FIND)
        return;
    walk->loads++;

    struct map *known = step.is_global ? &walk->global_literals : &walk->local_literals;
    struct strings *all =
        step.is_global ? &walk->source->global_literals : &walk->source->local_literals;
    LIST_EACH (literal, &step.names) {
        if (map_get(known, *literal))
            continue;
        map_put(walk->outline.scratch, known, *literal, *literal);
        LIST_PUSH(walk->outline.arena, all, *literal);
    }
}

/* Whether it was entered before with no surroundings beyond these. */
static bool was_entered(const struct function *function, unsigned surroundings)
{
    for (unsigned earlier = 0; earlier <= surroundings; earlier++)
        if (!(earlier & ~surroundings) && function->entered & 1U << earlier)
            return true;
    return false;
}

static void enter(struct walk *walk, struct function *function, unsigned surroundings);

static void enter_class(struct walk *walk, struct function *class, unsigned surroundings)
{
    class->entered = 1;
    struct function *method = outline_find(&walk->outline, slice_of_string("__init__"));
    for (size_t n = 0; method && n < NAMESAKE_LIMIT; method = method->namesake, n++)
        if (method->of_class == class)
            enter(walk, method, surroundings);
}

/* A bare name means a function or class that is in scope. An attribute means a method: of the
 * caller's own class, of the class that is named, or of a class of which an object was made. */
static bool may_mean(const struct event *call, const struct function *caller,
                     const struct function *callee)
{
    if (call->receiver.size == 0) {
        while (caller && caller != callee->outer)
            caller = caller->outer;
        return caller && !callee->of_class;
    }
    if (!callee->of_class)
        return false;
    if (slice_is(call->receiver, "self") || slice_is(call->receiver, "cls"))
        return callee->of_class == caller->of_class;
    return callee->of_class->entered || slice_is(call->receiver, callee->of_class->name);
}

/* Returns whether the call is to something in this file. */
static bool follow_call(struct walk *walk, const struct function *caller, const struct event *call,
                        unsigned surroundings)
{
    bool found = false;
    struct function *callee = outline_find(&walk->outline, call->name);
    for (size_t n = 0; callee && n < NAMESAKE_LIMIT; callee = callee->namesake, n++) {
        if (callee == caller || !may_mean(call, caller, callee))
            continue;
        found = true;
        if (callee->is_class)
            enter_class(walk, callee, surroundings);
        else
            enter(walk, callee, surroundings);
    }
    return found;
}

static void enter(struct walk *walk, struct function *function, unsigned surroundings)
{
    if (walk->depth == CALL_DEPTH_LIMIT || was_entered(function, surroundings)
        || (walk->deferred_in && function->entered))
        return;
    function->entered |= 1U << surroundings;
    walk->depth++;
    LIST_EACH (event, &function->events) {
        unsigned around = surroundings | event->surroundings;
        size_t loads = walk->loads;
        switch (event->kind) {
        case EVENT_IMPORT:
            add_import(walk, *event->step, around);
            break;
        case EVENT_SET_FLAGS:
            walk->flags = flow_follow(&walk->flow, function, event->arguments);
            walk->flags_are_conditional = around & WITHIN_CONDITION;
            break;
        case EVENT_LOAD:
            /* A load_library of this file's own is told by the loads in it, if it has any. */
            if (!follow_call(walk, function, event, around) || walk->loads == loads)
                add_load(walk, function, event, around);
            break;
        case EVENT_CALL:
            follow_call(walk, function, event, around);
            break;
        }
    }
    walk->depth--;
}

/* Public functions go first, so that a helper's steps are put down to the one that users call. */
static void enter_the_rest(struct walk *walk, bool private)
{
    LIST_EACH (each, &walk->outline.functions) {
        struct function *function = *each;
        if (function->entered || function->is_class || text_starts(function->name, "_") != private)
            continue;
        size_t first = walk->source->count;
        walk->deferred_in = function->name;
        walk->flags = (struct inflow){0};
        enter(walk, function, 0);
        if (walk->source->count == first)
            continue;
        const char *name = arena_string(walk->outline.arena, function->name);
        for (size_t i = first; i < walk->source->count; i++)
            walk->source->items[i].function = name;
    }
}

void python_source_read(struct python_source *source, struct slice text,
                        const struct loading_calls *calls, struct arena *arena)
{
    *source = (struct python_source){0};
    struct arena scratch = {0};
    struct walk walk = {.source = source, .flow.outline = &walk.outline};
    outline_read(&walk.outline, text, calls, arena, &scratch);
    enter(&walk, walk.outline.functions.items[0], 0);
    enter_the_rest(&walk, false);
    enter_the_rest(&walk, true);
    source->literals = walk.outline.literals;
    arena_release(&scratch);
}
