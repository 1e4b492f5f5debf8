/* The imports, calls and bindings in one simple statement. */
#include "patcher/base/text.h"
#include "patcher/python/outline.h"

/* Calls inside more brackets than this are passed over, which keeps the reading linear. */
enum { CALL_DEPTH_LIMIT = 16 };

struct place {
    struct outline *outline;
    struct function *function;
    unsigned surroundings;
};

static struct slice slice_of_token(const struct token *token)
{
    return (struct slice){(const uint8_t *)token->text, token->length};
}

static const struct loading_call *loading_call_named(const struct outline *outline,
                                                     const struct token *name)
{
    const struct loading_call *call =
        loading_calls_find(outline->loading_calls, slice_of_token(name));
    return call || !outline->renamed_calls.count
             ? call
             : map_get(&outline->renamed_calls, token_string(outline->scratch, name));
}

static void note_other_name(struct outline *outline, const struct token *name,
                            const struct token *other)
{
    const struct loading_call *call = loading_call_named(outline, name);
    if (call)
        map_put(outline->scratch, &outline->renamed_calls, token_string(outline->scratch, other),
                call);
}

static void add_event(const struct place *place, struct event event)
{
    event.surroundings = place->surroundings;
    LIST_PUSH(place->outline->scratch, &place->function->events, event);
}

static struct source_step *add_import(const struct place *place, unsigned level, const char *module)
{
    struct source_step *step = ARENA_NEW(place->outline->scratch, struct source_step);
    *step = (struct source_step){.kind = STEP_IMPORT, .level = level, .module = module};
    add_event(place, (struct event){.kind = EVENT_IMPORT, .step = step});
    return step;
}

static bool is_identifier(const struct token *token)
{
    return token->kind == TOKEN_NAME && !token_is(token, "import");
}

/* Takes `a.b.c` from the start of `tokens`. "" if there is no name. */
static const char *take_dotted_name(struct arena *arena, struct tokens *tokens)
{
    const struct token *first = tokens->start;
    size_t length = 0;
    for (bool wants_name = true; tokens->start < tokens->end; wants_name = !wants_name) {
        const struct token *at = tokens->start;
        if (wants_name ? !is_identifier(at) : !token_is(at, "."))
            break;
        length += tokens->start++->length;
    }
    char *name = arena_alloc(arena, length + 1, 1);
    for (char *out = name; first < tokens->start; out += first++->length)
        memcpy(out, first->text, first->length);
    return name;
}

static void read_import(const struct place *place, struct tokens rest)
{
    for (; rest.start < rest.end; rest.start = tokens_find(rest, ",") + 1) {
        const char *module = take_dotted_name(place->outline->arena, &rest);
        if (*module)
            add_import(place, 0, module);
    }
}

static void read_from(const struct place *place, struct tokens rest)
{
    struct arena *arena = place->outline->arena;
    unsigned level = 0;
    for (; rest.start < rest.end && token_is(rest.start, "."); rest.start++)
        level++;
    const char *module = take_dotted_name(arena, &rest);
    if (rest.start == rest.end || !token_is(rest.start, "import") || (!level && !*module))
        return;
    struct source_step *step = add_import(place, level, module);
    for (const struct token *at = rest.start + 1; at < rest.end; at++) {
        if (token_is(at, "as") && ++at < rest.end)
            note_other_name(place->outline, at - 2, at);
        else if (at < rest.end && (at->kind == TOKEN_NAME || token_is(at, "*")))
            LIST_PUSH(arena, &step->names, token_string(arena, at));
    }
}

/* The start of `text` that could be a dotted name. */
static size_t dotted_length(const char *text)
{
    size_t length = 0;
    while (python_is_name_character(text[length]) || text[length] == '.')
        length++;
    return length;
}

/* import_module("a.b"), (".b", __name__), (".b", "a"), (f"a.m{n}") and (__name__ + ".b"). */
static void read_import_call(const struct place *place, struct tokens arguments)
{
    static const char *const own_package[] = {"__name__", "__package__", NULL};
    struct arena *arena = place->outline->arena;
    const struct token *comma = tokens_find(arguments, ",");
    const struct token *string = arguments.start;
    if (comma - string > 2 && token_is_any(string, own_package) && token_is(string + 1, "+"))
        string += 2;
    if (string == comma || string->kind != TOKEN_STRING)
        return;
    const char *text = token_string(place->outline->scratch, string);
    if (string->has_fields
        && (text_starts(text, "{__name__}.") || text_starts(text, "{__package__}.")))
        text = strchr(text, '.');
    size_t level = strspn(text, ".");
    size_t length = dotted_length(text);
    bool is_prefix = text[length] || string + 1 < comma;
    if (length == 0)
        return;

    const char *module = arena_substring(arena, text + level, length - level);
    const struct token *package = arguments.end - 1 - token_is(arguments.end - 1, ",");
    if (level == 1 && package > comma && package->kind == TOKEN_STRING && !package->has_fields) {
        module = arena_printf(arena, "%s%s%s", token_string(place->outline->scratch, package),
                              *module || is_prefix ? "." : "", module);
        level = 0;
    }
    if (level || *module)
        add_import(place, (unsigned)level, module)->is_prefix = is_prefix;
}

/* `name` is followed by its bracket, and is inside `around`. */
static void read_call(const struct place *place, const struct token *name, struct tokens around)
{
    struct tokens arguments = tokens_inside(name + 1, around.end);
    if (token_is(name, "import_module") || token_is(name, "__import__")) {
        read_import_call(place, arguments);
        return;
    }
    struct event event = {
        .kind = EVENT_CALL, .name = slice_of_token(name), .arguments = tokens_text(arguments)};
    if (name - around.start >= 2 && token_is(name - 1, "."))
        event.receiver = slice_of_token(name - 2);
    if (token_is(name, "setdlopenflags")) {
        event.kind = EVENT_SET_FLAGS;
    } else if (is_identifier(name) && (event.call = loading_call_named(place->outline, name))) {
        struct tokens whole = {name, name + 1};
        while (whole.start - around.start >= 2 && token_is(whole.start - 1, ".")
               && is_identifier(whole.start - 2))
            whole.start -= 2;
        event.kind = EVENT_LOAD;
        event.step = ARENA_NEW(place->outline->scratch, struct source_step);
        event.step->kind = event.call->is_finder ? STEP_FIND : STEP_LOAD;
        event.step->module = take_dotted_name(place->outline->arena, &whole);
    }
    add_event(place, event);
}

static void bind(const struct place *place, struct tokens targets, struct tokens value)
{
    for (const struct token *at = targets.start; at < targets.end && !token_is(at, ":"); at++) {
        if (at->kind != TOKEN_NAME || token_is(at + 1, "."))
            continue;
        /* An attribute may be read in any other function. */
        bool is_attribute = at > targets.start && token_is(at - 1, ".");
        LIST_PUSH(
            place->outline->scratch, &place->outline->bindings,
            (struct binding){is_attribute ? place->outline->functions.items[0] : place->function,
                             slice_of_token(at), tokens_text(value), false});
    }
}

static struct tokens value_after(const struct token *sign, const struct token *limit)
{
    struct tokens value = {sign + 1, sign + 1};
    while (value.end < limit && value.end->depth >= sign->depth && !token_is(value.end, ":="))
        value.end++;
    return value;
}

/* A call is added at its closing bracket, so that it follows the calls in its arguments. */
static void read_expression(struct place place, struct tokens tokens)
{
    const struct token *open_calls[CALL_DEPTH_LIMIT] = {0};
    struct function *function = place.function;
    unsigned lambda_depth = 0;
    for (const struct token *at = tokens.start; at < tokens.end; at++)
        if (token_is(at, "if") || token_is(at, "for") || token_is(at, "or") || token_is(at, "and"))
            place.surroundings |= WITHIN_CONDITION;

    for (const struct token *at = tokens.start; at < tokens.end; at++) {
        if (place.function != function
            && (at->depth < lambda_depth
                || (at->depth == lambda_depth && token_is(at, ",")
                    && place.function->events.count)))
            place.function = function;
        if (at->kind == TOKEN_STRING) {
            outline_literal(place.outline, at);
        } else if (token_is(at, "lambda") && place.function == function) {
            place.function = outline_add_function(place.outline, function, "");
            lambda_depth = at->depth;
        } else if (token_is(at, ":=") && at > tokens.start) {
            bind(&place, (struct tokens){at - 1, at}, value_after(at, tokens.end));
        } else if (at->depth < CALL_DEPTH_LIMIT && token_is(at, "(")) {
            open_calls[at->depth] = at > tokens.start && at[-1].kind == TOKEN_NAME ? at - 1 : NULL;
        } else if (at->depth < CALL_DEPTH_LIMIT && token_is(at, ")") && open_calls[at->depth]) {
            read_call(&place, open_calls[at->depth], tokens);
            open_calls[at->depth] = NULL;
        }
    }
}

static void read_binding(const struct place *place, struct tokens statement)
{
    const struct token *first = statement.start;
    struct tokens rest = {first + 1, statement.end};
    if (token_is(first, "return") || token_is(first, "yield")) {
        if (place->function->outer)
            LIST_PUSH(place->outline->scratch, &place->outline->bindings,
                      (struct binding){place->function->outer,
                                       slice_of_string(place->function->name), tokens_text(rest),
                                       false});
        return;
    }
    if (token_is(first, "for")) {
        const struct token *in = tokens_find(rest, "in");
        if (in < rest.end)
            bind(place, (struct tokens){rest.start, in}, (struct tokens){in + 1, rest.end});
        return;
    }
    if (rest.end - rest.start >= 2 && token_is(rest.start, "=") && rest.end[-1].kind == TOKEN_NAME)
        note_other_name(place->outline, rest.end - 1, first);
    place->outline->has_lazy_imports |= token_is(first, "__lazy_modules__");
    for (const struct token *at = rest.start; at < rest.end; at++) {
        bool assigns =
            at->depth == 0 && (token_is(at, "=") || token_is(at, "+=") || token_is(at, "|="));
        if (assigns || (at == first + 2 && (token_is(at, "append") || token_is(at, "extend")))) {
            bind(place, (struct tokens){first, assigns ? at : first + 1},
                 (struct tokens){at + 1, rest.end});
            return;
        }
    }
}

void statement_read(struct outline *outline, struct function *function, unsigned surroundings,
                    struct tokens statement)
{
    struct place place = {outline, function, surroundings};
    const struct token *first = statement.start;
    struct tokens rest = {first + 1, statement.end};
    if (outline->has_lazy_imports && (token_is(first, "import") || token_is(first, "from")))
        place.surroundings |= WITHIN_CONDITION;
    if (token_is(first, "import")) {
        read_import(&place, rest);
    } else if (token_is(first, "from")) {
        read_from(&place, rest);
    } else if (token_is(first, "@") && rest.end - rest.start == 1) {
        add_event(&place, (struct event){.kind = EVENT_CALL, .name = slice_of_token(rest.start)});
    } else if (first->kind != TOKEN_STRING || rest.start < rest.end) {
        read_expression(place, token_is(first, "for") ? rest : statement);
        read_binding(&place, statement);
    }
}

void statement_read_expression(struct outline *outline, struct function *function,
                               unsigned surroundings, struct tokens expression)
{
    read_expression((struct place){outline, function, surroundings}, expression);
}

void statement_read_parameters(struct outline *outline, struct function *function,
                               struct tokens parameters)
{
    for (const struct token *at = parameters.start; at < parameters.end; at++)
        if (at->kind == TOKEN_STRING)
            outline_literal(outline, at);
    while (parameters.start < parameters.end) {
        struct tokens one = {parameters.start, tokens_find(parameters, ",")};
        parameters.start = one.end + 1;
        while (one.start < one.end && token_is(one.start, "*"))
            one.start++;
        if (one.start == one.end || one.start->kind != TOKEN_NAME || token_is(one.start, "self"))
            continue;
        LIST_PUSH(outline->scratch, &outline->bindings,
                  (struct binding){function, slice_of_token(one.start),
                                   tokens_text((struct tokens){one.start + 1, one.end}), true});
    }
}
