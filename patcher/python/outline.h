/* A Python file as its functions, each with what it imports, loads and calls. This is the inside of
 * source.h: outline.c reads the blocks, statement.c what is in them, and flow.c follows names. */
#ifndef WHEELFIX_PYTHON_OUTLINE_H
#define WHEELFIX_PYTHON_OUTLINE_H

#include "patcher/base/map.h"
#include "patcher/base/slice.h"
#include "patcher/catalog/loading_calls.h"
#include "patcher/python/step.h"
#include "patcher/python/tokens.h"

/* What surrounds an event, as bits. */
enum {
    WITHIN_CONDITION = 1,
    CATCHES_ABSENT = 2, /* ModuleNotFoundError */
    CATCHES_IMPORT = 4, /* ImportError */
    CATCHES_LOAD = 8,   /* OSError */
    CATCHES_ALL = CATCHES_ABSENT | CATCHES_IMPORT | CATCHES_LOAD,
};

enum event_kind { EVENT_IMPORT, EVENT_LOAD, EVENT_SET_FLAGS, EVENT_CALL };

struct event {
    enum event_kind kind;
    unsigned surroundings;
    struct source_step *step; /* of an import or a load: level, module and names */
    /* Of all but an import: `receiver.name(arguments)`. The receiver is empty for a bare name. */
    struct slice receiver, name, arguments;
    const struct loading_call *call; /* of a load */
};

/* A function, a class, a lambda, or the file's top level. The body of a class runs where it stands,
 * so a class has no events. */
struct function {
    const char *name;
    struct function *outer;    /* the function in which it is defined; NULL for the top level */
    struct function *of_class; /* for a method */
    struct function *namesake; /* the next with the same name */
    bool is_class;
    struct {
        LIST_OF(struct event);
    } events;
    /* For whoever walks the calls: a bit for each set of surroundings that it was entered with. */
    unsigned entered;
};

/* `name = value`, a loop's variable, a parameter's default, or a function's result. */
struct binding {
    const struct function *scope;
    struct slice name, value;
    bool is_parameter;
};

struct outline {
    struct {
        LIST_OF(struct function *);
    } functions;        /* the top level comes first */
    struct map by_name; /* to the last function of that name */
    struct {
        LIST_OF(struct binding);
    } bindings;
    struct strings literals;
    struct map known_literals;
    const struct loading_calls *loading_calls;
    struct map renamed_calls; /* the other names that this file gives to those */
    bool has_lazy_imports;    /* it sets __lazy_modules__ */
    struct arena *arena;      /* for the steps and the literals */
    struct arena *scratch;    /* for all else, which also points into the text */
};

void outline_read(struct outline *outline, struct slice text, const struct loading_calls *calls,
                  struct arena *arena, struct arena *scratch);

struct function *outline_add_function(struct outline *outline, struct function *outer,
                                      const char *name);

/* The last function with this name, or NULL. */
struct function *outline_find(const struct outline *outline, struct slice name);

/* The literal, as source.h defines it, that a string stands for. NULL if there is none. */
const char *outline_literal(struct outline *outline, const struct token *string);

/* Each adds what the tokens do to `function`. */
void statement_read(struct outline *outline, struct function *function, unsigned surroundings,
                    struct tokens statement);
void statement_read_expression(struct outline *outline, struct function *function,
                               unsigned surroundings, struct tokens expression);
void statement_read_parameters(struct outline *outline, struct function *function,
                               struct tokens parameters);

static inline bool slice_is(struct slice slice, const char *word)
{
    return slice.size == strlen(word) && (!slice.size || !memcmp(slice.data, word, slice.size));
}

#endif
