#include "patcher/python/flow.h"
#include "patcher/base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    KEY_SIZE = 128,
    DEPTH_LIMIT = 12,
    LITERAL_LIMIT = 200,
    BYTE_LIMIT = 8 << 20,
    STEP_COST = 64
};

/* An expression from which a name may get its value. */
struct origin {
    const struct function *scope;
    struct slice value;
    bool is_parameter;
};

struct origins {
    LIST_OF(struct origin);
    size_t last_question;
};

/* With a NULL scope, the key stands for the arguments of all calls of that name. */
static struct origins *find(struct flow *flow, const struct function *scope, struct slice name,
                            bool create)
{
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%p %.*s", (const void *)scope, (int)MIN_OF(name.size, KEY_SIZE),
             (const char *)name.data);
    struct origins *origins = map_get(&flow->origins, key);
    struct arena *scratch = flow->outline->scratch;
    if (!origins && create) {
        origins = ARENA_NEW(scratch, struct origins);
        map_put(scratch, &flow->origins, arena_string(scratch, key), origins);
    }
    return origins;
}

static void make_index(struct flow *flow)
{
    struct outline *outline = flow->outline;
    LIST_EACH (binding, &outline->bindings) {
        struct origins *origins = find(flow, binding->scope, binding->name, true);
        LIST_PUSH(outline->scratch, origins,
                  (struct origin){binding->scope, binding->value, binding->is_parameter});
    }
    LIST_EACH (function, &outline->functions) {
        LIST_EACH (event, &(*function)->events) {
            if (!event->arguments.size || !outline_find(outline, event->name))
                continue;
            struct origins *origins = find(flow, NULL, event->name, true);
            LIST_PUSH(outline->scratch, origins,
                      (struct origin){*function, event->arguments, false});
        }
    }
}

static void follow(struct flow *flow, struct inflow *inflow, const struct function *scope,
                   struct slice text, unsigned depth);

static void follow_origins(struct flow *flow, struct inflow *inflow, struct origins *origins,
                           unsigned depth)
{
    if (!origins || origins->last_question == flow->questions || depth > DEPTH_LIMIT)
        return;
    origins->last_question = flow->questions;
    LIST_EACH (origin, origins) {
        if (flow->bytes_read > BYTE_LIMIT)
            return;
        follow(flow, inflow, origin->scope, origin->value, depth + 1);
        if (!origin->is_parameter)
            continue;
        inflow->takes_parameter = inflow->is_computed = true;
        const struct function *callee = origin->scope;
        if (callee->of_class && strcmp(callee->name, "__init__") == 0)
            callee = callee->of_class;
        follow_origins(flow, inflow, find(flow, NULL, slice_of_string(callee->name), false),
                       depth + 1);
    }
}

/* The bits are Linux's. */
static void note_flags(struct inflow *inflow, struct slice word)
{
    enum { LAZY = 1, GLOBAL = 0x100, ALL_FLAGS = 0x110f };
    char digits[8] = "";
    if (word.size && word.size < sizeof digits && text_is_digit(word.data[0]))
        memcpy(digits, word.data, word.size);
    unsigned long number = strtoul(digits, NULL, 0);
    number = number & ~(unsigned long)ALL_FLAGS ? 0 : number;
    inflow->is_global |= slice_is(word, "RTLD_GLOBAL") || number & GLOBAL;
    inflow->is_lazy |= slice_is(word, "RTLD_LAZY") || number & LAZY;
}

static void follow_name(struct flow *flow, struct inflow *inflow, const struct function *scope,
                        struct slice name, unsigned depth)
{
    static const char *const listers[] = {"glob",    "iglob",   "rglob", "listdir",
                                          "iterdir", "scandir", "walk"};
    for (size_t i = 0; i < ARRAY_COUNT(listers); i++)
        inflow->lists_folder |= slice_is(name, listers[i]);
    note_flags(inflow, name);
    struct origins *origins = NULL;
    for (; scope && !origins; scope = scope->outer) {
        flow->bytes_read += STEP_COST;
        origins = find(flow, scope, name, false);
    }
    inflow->is_computed |= !origins;
    follow_origins(flow, inflow, origins, depth);
}

static void follow_string(struct flow *flow, struct inflow *inflow, const struct function *scope,
                          const struct token *string, unsigned depth)
{
    const char *literal = outline_literal(flow->outline, string);
    inflow->is_computed |= string->has_fields || !literal || strlen(literal) != string->length;
    if (literal && text_starts(literal, "RTLD_")) /* getattr(os, "RTLD_GLOBAL", 0) */
        note_flags(inflow, slice_of_string(literal));
    else if (literal && inflow->literals.count < LITERAL_LIMIT)
        strings_add_once(flow->outline->arena, &inflow->literals, literal);
    for (size_t i = 0; string->has_fields && i < string->length; i++) {
        if (string->text[i] != '{')
            continue;
        struct slice name = {(const uint8_t *)string->text + i + 1, 0};
        while (i + 1 < string->length && python_is_name_character(string->text[i + 1]))
            i++, name.size++;
        follow_name(flow, inflow, scope, name, depth);
    }
}

static void follow(struct flow *flow, struct inflow *inflow, const struct function *scope,
                   struct slice text, unsigned depth)
{
    flow->bytes_read += text.size + STEP_COST;
    struct tokenizer tokenizer;
    tokenizer_start(&tokenizer, text, flow->outline->scratch);
    for (struct tokens line; flow->bytes_read <= BYTE_LIMIT && tokenizer_next(&tokenizer, &line);) {
        for (const struct token *at = line.start; at < line.end; at++) {
            struct slice name = {(const uint8_t *)at->text, at->length};
            bool is_attribute = at > line.start && token_is(at - 1, ".");
            inflow->is_computed |= at->kind == TOKEN_SIGN && !strchr("()[]{},", *at->text);
            if (at->kind == TOKEN_STRING)
                follow_string(flow, inflow, scope, at, depth);
            else if (at->kind != TOKEN_NAME || token_is(at + 1, "="))
                continue;
            else if (!is_attribute)
                follow_name(flow, inflow, scope, name, depth);
            else if (!token_is(at + 1, ".")) /* the `path` of os.path.join is no variable */
                follow_name(flow, inflow, flow->outline->functions.items[0], name, depth);
        }
    }
}

struct inflow flow_follow(struct flow *flow, const struct function *scope, struct slice arguments)
{
    struct inflow inflow = {0};
    if (arguments.size == 0)
        return inflow;
    if (flow->questions++ == 0)
        make_index(flow);
    follow(flow, &inflow, scope, arguments, 0);
    return inflow;
}
