#include "patcher/cli/options.h"

#include <getopt.h>
#include <stdlib.h>

#include "patcher/base/text.h"
#include "patcher/cli/spelling.h"
#include "patcher/diagnosis/advice.h"

enum { MOST_JOBS = 1024 };

enum {
    REPAIR = 1 << COMMAND_REPAIR,
    CHECK = 1 << COMMAND_CHECK,
    UNDO = 1 << COMMAND_UNDO,
    EVERY = REPAIR | CHECK | UNDO,
};

/* An option with a short form is known by that letter. */
enum {
    OPTION_WITH = 256,
    OPTION_PYTHON,
    OPTION_PYTHON_VERSION,
    OPTION_EXCLUDE,
    OPTION_IGNORE,
    OPTION_ALIAS,
    OPTION_ADD_PATH,
    OPTION_DROP_PATH,
    OPTION_PATH_TAG,
    OPTION_KEEP_PURELIB,
    OPTION_CLEAR_EXECSTACK,
    OPTION_BUILD_TAG,
    OPTION_FORCE,
    OPTION_TREE,
    OPTION_STRICT,
    OPTION_JSON,
    OPTION_COLOR,
};

struct option_spec {
    const char *name;
    int id;
    unsigned commands;
    const char *value; /* NULL for a switch */
    const char *help;
};

static const struct option_spec OPTIONS[] = {
    {"wheel-dir", 'w', REPAIR, "DIR", "where repaired wheels go (default: wheelhouse)"},
    {"dry-run", 'n', EVERY, NULL, "print the plan and write nothing"},
    {"with", OPTION_WITH, REPAIR | CHECK, "PATH", "a wheel or folder installed alongside (*)"},
    {"python", OPTION_PYTHON, EVERY, "EXE", "ask this interpreter for its site folders"},
    {"python-version", OPTION_PYTHON_VERSION, REPAIR | CHECK, "X.Y",
     "a version that a py3 or abi3 wheel is for (*)"},
    {"exclude", OPTION_EXCLUDE, REPAIR | CHECK, "GLOB", "a library that the host provides (*)"},
    {"ignore", OPTION_IGNORE, EVERY, "CODE[:GLOB]", "drop a kind of finding (*)"},
    {"alias", OPTION_ALIAS, REPAIR, "NAME=TARGET", "add an alias that the rules would not (*)"},
    {"add-path", OPTION_ADD_PATH, REPAIR, "GLOB=DIR", "lead files to DIR under site-packages (*)"},
    {"drop-path", OPTION_DROP_PATH, REPAIR, "GLOB", "remove matching search-path entries (*)"},
    {"path-tag", OPTION_PATH_TAG, REPAIR, "TAG", "auto (default), runpath or rpath"},
    {"keep-purelib", OPTION_KEEP_PURELIB, REPAIR | CHECK, NULL, "leave Root-Is-Purelib as it is"},
    {"clear-execstack", OPTION_CLEAR_EXECSTACK, REPAIR, NULL,
     "clear requests for an executable stack"},
    {"build-tag", OPTION_BUILD_TAG, REPAIR, "N", "put a build tag on the output"},
    {"force", OPTION_FORCE, EVERY, NULL, "also edit outside site folders, or under /usr"},
    {"tree", OPTION_TREE, CHECK, NULL, "with check: show how each library is found"},
    {"strict", OPTION_STRICT, EVERY, NULL, "warnings fail too"},
    {"json", OPTION_JSON, EVERY, NULL, "print one JSON document"},
    {"jobs", 'j', EVERY, "N", "use N threads (default: one per processor)"},
    {"quiet", 'q', EVERY, NULL, "print errors only"},
    {"verbose", 'v', EVERY, NULL, "print every finding, file and entry"},
    {"color", OPTION_COLOR, EVERY, "WHEN", "auto (default), always or never"},
    {"help", 'h', EVERY, NULL, "print this help"},
    {"version", 'V', EVERY, NULL, "print the version"},
};

static const char *const COMMANDS[] = {"repair", "check", "undo"};

void options_print_help(FILE *stream)
{
    fputs("Make the libraries in Python wheels and environments find each other.\n\n"
          "Usage:\n"
          "  wheelfix [repair] [OPTIONS] TARGET...   repair wheels or environments\n"
          "  wheelfix check    [OPTIONS] TARGET...   say what will not load, and what to do\n"
          "  wheelfix undo     [OPTIONS] TARGET...   restore what was repaired in place\n\n"
          "A TARGET is a wheel, a site-packages folder, an environment's prefix, a folder\n"
          "of wheels, any other folder, or one ELF file.\n\n"
          "Options (* may be repeated):\n",
          stream);
    for (size_t i = 0; i < ARRAY_COUNT(OPTIONS); i++) {
        const struct option_spec *spec = &OPTIONS[i];
        int width = spec->id < OPTION_WITH ? fprintf(stream, "  -%c, ", spec->id)
                                           : fprintf(stream, "      ");
        width += fprintf(stream, "--%s %s", spec->name, spec->value ? spec->value : "");
        fprintf(stream, "%*s%s\n", 30 - width, "", spec->help);
    }
    fputs("\nExamples:\n"
          "  wheelfix dist/*.whl           write repaired wheels to wheelhouse/\n"
          "  wheelfix check .venv          find out why an import fails\n"
          "  wheelfix .venv                repair that environment\n"
          "  wheelfix undo .venv           put it back as it was\n"
          "  wheelfix --python python3     repair what this interpreter has installed\n\n"
          "Exit status: 0 no error is left; 1 an error remains; 2 bad usage, unreadable\n"
          "input or a failed write.\n",
          stream);
}

const char *options_guess_command(const char *word)
{
    struct guess guess = {.typed = word};
    for (size_t i = 0; i < ARRAY_COUNT(COMMANDS); i++)
        guess_offer(&guess, COMMANDS[i]);
    return guess.best;
}

/* The index of `word`, or `count`. */
static size_t find_word(const char *word, const char *const *words, size_t count)
{
    size_t at = 0;
    while (at < count && !text_equal(word, words[at]))
        at++;
    return at;
}

static bool is_number(const char *text, const char **rest)
{
    *rest = text + strspn(text, "0123456789");
    return *rest > text && *rest - text < 6;
}

static bool take_python_version(struct rules *rules, const char *value, struct arena *arena,
                                struct error *err)
{
    const char *rest = text_after(value, "3.");
    if (!rest || !is_number(rest, &rest) || (*rest && !text_equal(rest, "t")))
        return error_set(err, "expected a version such as 3.11 or 3.13t");
    strings_add_once(arena, &rules->python_folders, arena_printf(arena, "python%s", value));
    return true;
}

static bool take_ignore(struct rules *rules, const char *value, struct arena *arena,
                        struct error *err)
{
    const char *colon = strchrnul(value, ':');
    struct guess guess = {.typed = arena_substring(arena, value, (size_t)(colon - value))};
    for (enum finding_code code = 0; code < CODE_COUNT; code++) {
        if (text_equal(guess.typed, finding_code_word(code))) {
            LIST_PUSH(arena, &rules->ignored,
                      (struct ignored_code){code, *colon ? colon + 1 : NULL});
            return true;
        }
        guess_offer(&guess, finding_code_word(code));
    }
    return guess.best ? error_set(err, "no finding has that code; did you mean %s?", guess.best)
                      : error_set(err, "no finding has that code; a report gives it in brackets");
}

static bool take_assignment(struct assignments *list, const struct option_spec *spec,
                            const char *value, struct arena *arena, struct error *err)
{
    const char *sign = strchr(value, '=');
    if (!sign || sign == value || !sign[1])
        return error_set(err, "expected %s", spec->value);
    struct assignment pair = {arena_substring(arena, value, (size_t)(sign - value)), sign + 1};
    LIST_PUSH(arena, list, pair);
    if (spec->id == OPTION_ADD_PATH && (pair.right[0] == '/' || strpbrk(pair.right, ":$")))
        return error_set(err, "DIR is named from site-packages, and cannot hold ':' or '$'");
    const char *slash = strrchr(pair.right, '/');
    if (spec->id == OPTION_ALIAS
        && (strchr(pair.left, '/') || pair.left[0] == '.'
            || text_equal(pair.left, slash ? slash + 1 : pair.right)))
        return error_set(err, "NAME must be a file name, and not that of TARGET");
    return true;
}

static bool take_choice(struct options *options, int id, const char *value, struct error *err)
{
    static const char *const tags[] = {"auto", "rpath", "runpath"};
    static const char *const colours[] = {"auto", "always", "never"};
    const char *const *words = id == OPTION_PATH_TAG ? tags : colours;
    size_t at = find_word(value, words, ARRAY_COUNT(tags));
    if (at == ARRAY_COUNT(tags))
        return error_set(err, "expected %s, %s or %s", words[0], words[1], words[2]);
    if (id == OPTION_PATH_TAG)
        options->rules.path_tag = (enum path_tag)at;
    else
        options->colour = (enum colour_choice)at;
    return true;
}

static bool take_value(struct options *options, const struct option_spec *spec, const char *value,
                       struct arena *arena, struct error *err)
{
    struct rules *rules = &options->rules;
    const char *rest;
    switch (spec->id) {
    case 'w':
        options->wheel_dir = value;
        return *value || error_set(err, "expected a folder");
    case 'j':
        options->jobs = is_number(value, &rest) && !*rest ? (unsigned)strtoul(value, NULL, 10) : 0;
        return (options->jobs && options->jobs <= MOST_JOBS)
            || error_set(err, "expected a number from 1 to %d", MOST_JOBS);
    case OPTION_WITH:
        LIST_PUSH(arena, &options->alongside, value);
        return true;
    case OPTION_PYTHON:
        options->python = value;
        return true;
    case OPTION_PYTHON_VERSION:
        return take_python_version(rules, value, arena, err);
    case OPTION_EXCLUDE:
        LIST_PUSH(arena, &rules->excluded, value);
        return true;
    case OPTION_IGNORE:
        return take_ignore(rules, value, arena, err);
    case OPTION_ALIAS:
        return take_assignment(&rules->aliases, spec, value, arena, err);
    case OPTION_ADD_PATH:
        return take_assignment(&rules->added_paths, spec, value, arena, err);
    case OPTION_DROP_PATH:
        LIST_PUSH(arena, &rules->dropped_paths, value);
        return true;
    case OPTION_BUILD_TAG:
        options->build_tag = value;
        return wheel_name_is_build_tag(value)
            || error_set(err, "expected a digit, then only letters, digits, '_' and '.'");
    default:
        return take_choice(options, spec->id, value, err);
    }
}

static void take_switch(struct options *options, int id)
{
    options->dry_run |= id == 'n';
    options->help |= id == 'h';
    options->version |= id == 'V';
    options->tree |= id == OPTION_TREE;
    options->strict |= id == OPTION_STRICT;
    options->json |= id == OPTION_JSON;
    options->rules.force |= id == OPTION_FORCE;
    options->rules.keep_purelib |= id == OPTION_KEEP_PURELIB;
    options->rules.clear_execstack |= id == OPTION_CLEAR_EXECSTACK;
    if (id == 'q' || id == 'v')
        options->verbosity = id == 'q' ? VERBOSITY_QUIET : VERBOSITY_FULL;
}

static void take_word(struct options *options, const char *word, struct arena *arena)
{
    size_t command = find_word(word, COMMANDS, ARRAY_COUNT(COMMANDS));
    if (command < ARRAY_COUNT(COMMANDS) && !options->command_was_named && !options->targets.count) {
        options->command = (enum command)command;
        options->command_was_named = true;
    } else {
        LIST_PUSH(arena, &options->targets, word);
    }
}

/* getopt would take an abbreviation, which a later option could make ambiguous. */
static bool check_long_name(const char *word, struct arena *arena, struct error *err)
{
    const char *name = text_after(word, "--");
    if (!name || !*name)
        return true;
    struct guess guess = {.typed = arena_substring(arena, name, strcspn(name, "="))};
    for (size_t i = 0; i < ARRAY_COUNT(OPTIONS); i++) {
        if (text_equal(guess.typed, OPTIONS[i].name))
            return true;
        guess_offer(&guess, OPTIONS[i].name);
    }
    return guess.best
             ? error_set(err, "unknown option --%s; did you mean --%s?", guess.typed, guess.best)
             : error_set(err, "unknown option --%s", guess.typed);
}

static const struct option_spec *find_spec(int id)
{
    for (size_t i = 0; i < ARRAY_COUNT(OPTIONS); i++)
        if (OPTIONS[i].id == id)
            return &OPTIONS[i];
    return NULL;
}

static bool shapes_repair(const struct option_spec *spec)
{
    return spec->id == OPTION_PYTHON || spec->id == OPTION_IGNORE
        || (spec->commands & REPAIR && spec->commands != EVERY);
}

static void retype(struct options *options, const struct option_spec *spec, struct arena *arena)
{
    LIST_PUSH(arena, &options->retyped,
              spec->id < OPTION_WITH ? arena_printf(arena, "-%c", spec->id)
                                     : arena_printf(arena, "--%s", spec->name));
    if (spec->value)
        LIST_PUSH(arena, &options->retyped, shell_quote(arena, optarg));
}

static bool take_option(struct options *options, int id, bool *given, struct arena *arena,
                        struct error *err)
{
    const struct option_spec *spec = find_spec(id == '?' || id == ':' ? optopt : id);
    if (!spec)
        return error_set(err, "unknown option -%c", optopt);
    if (spec->id != id)
        return error_set(err, "--%s takes %s", spec->name, spec->value ? spec->value : "no value");
    given[spec - OPTIONS] = true;
    if (shapes_repair(spec))
        retype(options, spec, arena);
    if (!spec->value) {
        take_switch(options, id);
        return true;
    }
    return take_value(options, spec, optarg, arena, err)
        || error_prefix(err, "--%s %s", spec->name, optarg);
}

static bool read_words(struct options *options, int argc, char **argv, bool *given,
                       struct arena *arena, struct error *err)
{
    struct option table[ARRAY_COUNT(OPTIONS) + 1] = {{0}};
    char letters[2 * ARRAY_COUNT(OPTIONS) + 3] = "-:"; /* words in order, and no messages */
    size_t used = strlen(letters);
    for (size_t i = 0; i < ARRAY_COUNT(OPTIONS); i++) {
        const struct option_spec *spec = &OPTIONS[i];
        table[i] = (struct option){spec->name, spec->value ? required_argument : no_argument, NULL,
                                   spec->id};
        if (spec->id < OPTION_WITH)
            letters[used++] = (char)spec->id;
        if (spec->id < OPTION_WITH && spec->value)
            letters[used++] = ':';
    }
    for (optind = 0;;) {
        int next = MAX_OF(optind, 1);
        if (next < argc && !check_long_name(argv[next], arena, err))
            return false;
        int id = getopt_long(argc, argv, letters, table, NULL);
        if (id == -1)
            break;
        if (id == 1)
            take_word(options, optarg, arena);
        else if (!take_option(options, id, given, arena, err))
            return false;
    }
    for (; optind < argc; optind++)
        LIST_PUSH(arena, &options->targets, argv[optind]);
    return true;
}

static const char *retype_arguments(const struct options *options, struct arena *arena)
{
    struct strings words = options->retyped;
    LIST_EACH (path, &options->targets) {
        bool is_ambiguous =
            **path == '-'
            || find_word(*path, COMMANDS, ARRAY_COUNT(COMMANDS)) < ARRAY_COUNT(COMMANDS);
        LIST_PUSH(arena, &words,
                  shell_quote(arena, is_ambiguous ? arena_printf(arena, "./%s", *path) : *path));
    }
    return strings_join(arena, &words, " ");
}

bool options_parse(struct options *options, int argc, char **argv, struct arena *arena,
                   struct error *err)
{
    *options = (struct options){0};
    bool given[ARRAY_COUNT(OPTIONS)] = {false};
    if (!read_words(options, argc, argv, given, arena, err))
        return false;
    if (options->help || options->version)
        return true;
    for (size_t i = 0; i < ARRAY_COUNT(OPTIONS); i++)
        if (given[i] && !(OPTIONS[i].commands & 1U << options->command))
            return error_set(
                err, "--%s is for `wheelfix %s`%s, not for `%s`", OPTIONS[i].name,
                COMMANDS[OPTIONS[i].commands & REPAIR ? COMMAND_REPAIR : COMMAND_CHECK],
                OPTIONS[i].commands == (REPAIR | CHECK) ? " and `check`" : "",
                COMMANDS[options->command]);
    options->rules.arguments = retype_arguments(options, arena);
    return options->targets.count || options->python
        || error_set(err, "name a wheel, an environment, a folder or a file");
}
