#include "patcher/python/outline.h"

#include "patcher/python/condition.h"

enum {
    BLOCK_LIMIT = 100, /* Python's own */
    NAME_SIZE = 101,
    SHORTEST_LITERAL = 2,
    LONGEST_PATH = 400,
};

enum clause { CLAUSE_OTHER, CLAUSE_DEF, CLAUSE_IF, CLAUSE_TRY, CLAUSE_EXCEPT, CLAUSE_ELSE };

/* What the branches of one `if` import, leaving out those that end in `raise`. */
struct branches {
    size_t count;
    struct map imports; /* from a module to how many branches have it, so far without a gap */
};

/* One clause of a compound statement. The next clause of that statement takes its place. */
struct block {
    size_t indent;
    enum clause clause;
    struct function *function;
    struct function *in_class; /* if a `def` here is a method */
    unsigned surroundings;
    bool left_out;
    enum truth earlier_branch;  /* whether a branch of the `if` up to this one is taken */
    struct branches *branches;  /* of the `if`, while any of them may be taken */
    size_t try_start, try_end;  /* the events under the `try` */
    unsigned caught, swallowed; /* by any handler so far, and by those that do not raise */
    unsigned catching;          /* by this handler */
    bool names_error, raises;
    bool is_last_branch;
};

struct reader {
    struct outline *outline;
    struct block blocks[BLOCK_LIMIT + 1]; /* the first is the file */
    size_t depth;
};

static bool copy_name(char name[NAME_SIZE], const void *text, size_t length)
{
    if (length == 0 || length >= NAME_SIZE)
        return false;
    memcpy(name, text, length);
    name[length] = '\0';
    return true;
}

struct function *outline_add_function(struct outline *outline, struct function *outer,
                                      const char *name)
{
    struct function *function = ARENA_NEW(outline->scratch, struct function);
    *function = (struct function){
        .name = name, .outer = outer, .namesake = map_get(&outline->by_name, name)};
    map_put(outline->scratch, &outline->by_name, name, function);
    LIST_PUSH(outline->scratch, &outline->functions, function);
    return function;
}

struct function *outline_find(const struct outline *outline, struct slice name)
{
    char key[NAME_SIZE];
    return copy_name(key, name.data, name.size) ? map_get(&outline->by_name, key) : NULL;
}

const char *outline_literal(struct outline *outline, const struct token *string)
{
    if (string->length < SHORTEST_LITERAL || string->length > LONGEST_PATH)
        return NULL;
    const char *start = string->text;
    const char *end = start + string->length;
    unsigned fields = 0;
    for (const char *at = start; at < end; at++) {
        if (*at == '{')
            fields++;
        else if (fields)
            fields -= *at == '}';
        else if ((unsigned char)*at <= ' ')
            return NULL;
        else if (*at == '/')
            start = at + 1;
    }
    const char *cut = start;
    while (cut < end
           && (python_is_name_character(*cut) || *cut == '.' || *cut == '-' || *cut == '+'))
        cut++;
    char name[NAME_SIZE];
    if (cut - start < SHORTEST_LITERAL || (cut < end && !strchr("{%*?[$", *cut))
        || !copy_name(name, start, (size_t)(cut - start)))
        return NULL;
    const char *literal = map_get(&outline->known_literals, name);
    if (!literal) {
        literal = arena_string(outline->arena, name);
        map_put(outline->scratch, &outline->known_literals, literal, literal);
        LIST_PUSH(outline->arena, &outline->literals, literal);
    }
    return literal;
}

static unsigned errors_named(struct tokens tokens)
{
    static const char *const any[] = {"Exception", "BaseException", NULL};
    static const char *const of_load[] = {"OSError", "IOError", "EnvironmentError", "NotFoundError",
                                          NULL};
    unsigned errors = 0;
    for (const struct token *at = tokens.start; at < tokens.end; at++) {
        if (token_is_any(at, any))
            errors |= CATCHES_ALL;
        else if (token_is_any(at, of_load))
            errors |= CATCHES_LOAD;
        else if (token_is(at, "ImportError"))
            errors |= CATCHES_IMPORT | CATCHES_ABSENT;
        else if (token_is(at, "ModuleNotFoundError"))
            errors |= CATCHES_ABSENT;
    }
    return errors;
}

static void end_clause(struct block *block)
{
    if (block->clause == CLAUSE_TRY)
        block->try_end = block->function->events.count;
    if (block->clause != CLAUSE_EXCEPT)
        return;
    unsigned swallowed = block->raises ? 0 : block->catching & ~block->caught;
    block->caught |= block->catching;
    block->swallowed |= swallowed;
    for (size_t i = block->try_start; swallowed && i < block->try_end; i++)
        block->function->events.items[i].surroundings |= swallowed;
}

/* A `raise` under an `if` counts where the handler has named the error to look at it, or where it
 * is the last resort. Other conditions are mostly switches for debugging. */
static void note_raise(struct reader *reader)
{
    struct block *here = &reader->blocks[reader->depth];
    bool surely = true;
    if (here->branches && !here->is_last_branch && !here->raises)
        here->branches->count--;
    here->raises |= here->branches != NULL;
    for (size_t i = reader->depth; i > 0 && reader->blocks[i].function == here->function; i--) {
        struct block *block = &reader->blocks[i];
        if (block->clause == CLAUSE_EXCEPT) {
            block->raises |= surely || block->names_error;
            return;
        }
        surely &= block->clause != CLAUSE_IF || block->earlier_branch == TRUTH_YES;
    }
}

/* After `if not IS_WINDOWS: return`, the rest of the function is for Windows. After any other early
 * return, the rest may not run. */
static void note_return(struct reader *reader)
{
    if (reader->depth < 2)
        return;
    const struct block *branch = &reader->blocks[reader->depth];
    struct block *body = &reader->blocks[reader->depth - 1];
    if ((branch->clause == CLAUSE_IF || branch->clause == CLAUSE_ELSE) && body->clause == CLAUSE_DEF
        && !(branch->surroundings & WITHIN_CONDITION))
        body->left_out = true;
    for (; body > reader->blocks && body->function == branch->function; body--)
        body->surroundings |= WITHIN_CONDITION;
}

/* An import that every branch has is as sure as the `if` itself. The last one stands for all. */
static void note_in_branch(struct reader *reader, struct event *event)
{
    const struct block *block = &reader->blocks[reader->depth];
    struct arena *scratch = reader->outline->scratch;
    if (event->kind != EVENT_IMPORT || block->raises)
        return;
    struct source_step *step = event->step;
    const char *key = arena_printf(scratch, "%u %s %s", step->level, step->module,
                                   !*step->module && step->names.count ? step->names.items[0] : "");
    size_t *count = map_ensure(scratch, &block->branches->imports, key, sizeof *count);
    if (*count + 1 != block->branches->count)
        return;
    ++*count;
    if (block->is_last_branch && !reader->outline->has_lazy_imports) {
        event->surroundings = block[-1].surroundings;
        step->on_every_branch = *count > 1;
    }
}

static void read_statements(struct reader *reader, struct tokens line)
{
    const struct block *block = &reader->blocks[reader->depth];
    while (line.start < line.end && !block->left_out) {
        struct tokens statement = {line.start, tokens_find(line, ";")};
        line.start = statement.end + 1;
        if (statement.start == statement.end)
            continue;
        size_t first = block->function->events.count;
        statement_read(reader->outline, block->function, block->surroundings, statement);
        for (size_t i = first; block->branches && i < block->function->events.count; i++)
            note_in_branch(reader, &block->function->events.items[i]);
        if (token_is(statement.start, "raise"))
            note_raise(reader);
        else if (token_is(statement.start, "return"))
            note_return(reader);
    }
}

static void start_definition(struct outline *outline, struct block *block, struct tokens header)
{
    const struct token *name = header.start + 1;
    if (name >= header.end)
        return;
    struct function *defined =
        outline_add_function(outline, block->function, token_string(outline->scratch, name));
    if (token_is(header.start, "class")) {
        defined->is_class = true;
        block->in_class = defined;
        return;
    }
    defined->of_class = block->in_class;
    *block = (struct block){.indent = block->indent, .clause = CLAUSE_DEF, .function = defined};
    const struct token *open = tokens_find(header, "(");
    if (open < header.end)
        statement_read_parameters(outline, defined, tokens_inside(open, header.end));
}

static void start_branch(struct outline *outline, struct block *block, const struct block *before,
                         enum truth own)
{
    enum truth earlier = before->earlier_branch;
    block->left_out = earlier == TRUTH_YES || own == TRUTH_NO;
    if (earlier != TRUTH_NO || own != TRUTH_YES)
        block->surroundings |= WITHIN_CONDITION;
    block->earlier_branch = MAX_OF(earlier, own);
    block->is_last_branch = own == TRUTH_YES;
    block->branches = before->branches;
    if (block->left_out || (earlier == TRUTH_NO && own == TRUTH_YES))
        return;
    if (!block->branches)
        block->branches = ARENA_NEW(outline->scratch, struct branches);
    block->branches->count++;
}

/* `before` is the statement's previous clause, or is zeroed. */
static void start_clause(struct outline *outline, struct block *block, const struct block *before,
                         struct tokens header)
{
    const struct token *word = header.start;
    struct tokens rest = {word + 1, header.end};
    if (token_is(word, "def") || token_is(word, "class")) {
        start_definition(outline, block, header);
    } else if (token_is(word, "if") || token_is(word, "elif")) {
        enum truth own = condition_truth(rest);
        if (own == TRUTH_UNKNOWN && before->earlier_branch != TRUTH_YES)
            statement_read_expression(
                outline, block->function,
                block->surroundings | (before->earlier_branch ? WITHIN_CONDITION : 0), rest);
        block->clause = CLAUSE_IF;
        start_branch(outline, block, before, own);
    } else if (token_is(word, "else")) {
        block->clause = CLAUSE_ELSE;
        if (before->clause == CLAUSE_IF)
            start_branch(outline, block, before, TRUTH_YES);
        else if (before->clause != CLAUSE_EXCEPT || before->swallowed)
            block->surroundings |= WITHIN_CONDITION;
    } else if (token_is(word, "try")) {
        block->clause = CLAUSE_TRY;
        block->try_start = block->function->events.count;
    } else if (token_is(word, "except")) {
        block->clause = CLAUSE_EXCEPT;
        block->surroundings |= WITHIN_CONDITION;
        block->catching = rest.start == rest.end ? CATCHES_ALL : errors_named(rest);
        block->names_error = tokens_find(rest, "as") < rest.end;
        if (before->clause == CLAUSE_TRY || before->clause == CLAUSE_EXCEPT) {
            block->try_start = before->try_start;
            block->try_end = before->try_end;
            block->caught = before->caught;
            block->swallowed = before->swallowed;
        }
    } else if (token_is(word, "with")) {
        statement_read_expression(outline, block->function, block->surroundings, rest);
        for (const struct token *at = rest.start; at < rest.end; at++)
            if (token_is(at, "suppress")) {
                block->surroundings |= errors_named((struct tokens){at, rest.end});
                break;
            }
    } else if (!token_is(word, "finally")) {
        statement_read(outline, block->function, block->surroundings, header);
        block->surroundings |= WITHIN_CONDITION;
    }
}

static void read_line(struct reader *reader, struct tokens line, size_t indent)
{
    static const char *const starting[] = {"def", "if",    "class", "for",
                                           "try", "while", "with",  NULL};
    static const char *const continuing[] = {"else", "elif", "except", "finally", NULL};
    line.start += token_is(line.start, "async");
    bool continues = token_is_any(line.start, continuing);
    struct block before = {0};
    for (; reader->depth > 0 && reader->blocks[reader->depth].indent >= indent; reader->depth--) {
        end_clause(&reader->blocks[reader->depth]);
        if (continues)
            before = reader->blocks[reader->depth];
    }
    const struct block *outer = &reader->blocks[reader->depth];
    if (outer->left_out || line.start == line.end)
        return;

    /* `match` and `case` are also ordinary names. */
    bool is_header = continues || token_is_any(line.start, starting) || token_is(line.end - 1, ":")
                  || (token_is(line.start, "case") && !token_is(line.start + 1, ":"));
    const struct token *colon = is_header ? tokens_find(line, ":") : line.end;
    if (colon > line.start && colon < line.end && reader->depth < BLOCK_LIMIT) {
        struct block *block = &reader->blocks[++reader->depth];
        *block = (struct block){.indent = indent,
                                .function = outer->function,
                                .in_class = outer->in_class,
                                .surroundings = outer->surroundings};
        start_clause(reader->outline, block, &before, (struct tokens){line.start, colon});
        line.start = colon + 1;
    }
    read_statements(reader, line);
}

void outline_read(struct outline *outline, struct slice text, const struct loading_calls *calls,
                  struct arena *arena, struct arena *scratch)
{
    *outline = (struct outline){.loading_calls = calls, .arena = arena, .scratch = scratch};
    struct reader reader = {.outline = outline};
    reader.blocks[0].function = outline_add_function(outline, NULL, "");
    struct tokenizer tokenizer;
    tokenizer_start(&tokenizer, text, scratch);
    for (struct tokens line; tokenizer_next(&tokenizer, &line);)
        read_line(&reader, line, tokenizer.indent);
    for (; reader.depth > 0; reader.depth--)
        end_clause(&reader.blocks[reader.depth]);
}
