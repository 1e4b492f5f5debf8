#include "patcher/cli/options.h"

#include <getopt.h>
#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/text.h"
#include "patcher/cli/option_table.h"
#include "patcher/cli/spelling.h"
#include "patcher/gpu/machine.h"

enum { MOST_JOBS = 1024 };

static const char *const COMMANDS[] = {"repair", "check", "undo"};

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

static bool take_python_version(struct settings *settings, const char *value, struct arena *arena,
                                struct error *err)
{
    const char *rest = text_after(value, "3.");
    if (!rest || !is_number(rest, &rest) || (*rest && !text_equal(rest, "t")))
        return error_set(err, "expected a version such as 3.11 or 3.13t");
    strings_add_once(arena, &settings->python_folders, arena_printf(arena, "python%s", value));
    return true;
}

static bool take_ignore(struct settings *settings, const char *value, struct arena *arena,
                        struct error *err)
{
    const char *colon = strchrnul(value, ':');
    struct guess guess = {.typed = arena_substring(arena, value, (size_t)(colon - value))};
    for (enum finding_code code = 0; code < CODE_COUNT; code++) {
        if (text_equal(guess.typed, finding_code_word(code))) {
            LIST_PUSH(arena, &settings->ignored,
                      (struct ignored_code){.code = code, .files = *colon ? colon + 1 : NULL});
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
    const char *sign = spec->id == OPTION_ADD_FILE ? strrchr(value, '=') : strchr(value, '=');
    if (!sign || sign == value || !sign[1])
        return error_set(err, "expected %s", spec->value);
    struct assignment pair = {arena_substring(arena, value, (size_t)(sign - value)), sign + 1};
    LIST_PUSH(arena, list, pair);
    if (spec->id == OPTION_ADD_PATH && (pair.right[0] == '/' || strpbrk(pair.right, ":$")))
        return error_set(err, "DIR is named from site-packages, and cannot hold ':' or '$'");
    if (spec->id == OPTION_ADD_FILE
        && (pair.right[0] == '/' || strstr(arena_printf(arena, "/%s/", pair.right), "/../")))
        return error_set(err, "DEST is named from the wheel's root, and cannot hold '..'");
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
        options->request.settings.path_tag = (enum path_tag)at;
    else
        options->colour = (enum colour_choice)at;
    return true;
}

static bool take_level(struct request *request, const char *value, struct arena *arena,
                       struct error *err)
{
    int *level = ARENA_NEW(arena, int);
    *level = *value - '0';
    request->compression_level = level;
    return (text_is_digit(*value) && !value[1]) || error_set(err, "expected a number from 0 to 9");
}

static bool take_tag(struct bundling *bundling, const char *value, struct error *err)
{
    bundling->is_on = true;
    bundling->tag = text_equal(value, "auto") ? NULL : value;
    return !bundling->tag || text_starts(value, "manylinux") || text_starts(value, "musllinux")
        || error_set(err, "expected auto, or a tag such as manylinux_2_28_x86_64");
}

static bool take_imports(struct request *request, const char *value, struct arena *arena,
                         struct error *err)
{
    struct strings names = strings_split(arena, value, ',');
    LIST_EACH (name, &names)
        if (!import_name_is_valid(*name))
            return error_set(
                err,
                "expected the names of modules as Python imports them, such as torch or PIL.Image");
    LIST_PUSH(arena, &request->imports, names);
    return true;
}

static bool take_value(struct options *options, const struct option_spec *spec, const char *value,
                       struct arena *arena, struct error *err)
{
    struct settings *settings = &options->request.settings;
    const char *rest;
    switch (spec->id) {
    case 'w':
        options->request.wheel_dir = value;
        return *value || error_set(err, "expected a folder");
    case 'j':
        options->jobs = is_number(value, &rest) && !*rest ? (unsigned)strtoul(value, NULL, 10) : 0;
        return (options->jobs && options->jobs <= MOST_JOBS)
            || error_set(err, "expected a number from 1 to %d", MOST_JOBS);
    case OPTION_WITH:
        LIST_PUSH(arena, &options->request.alongside, value);
        return true;
    case OPTION_IMPORT:
        return take_imports(&options->request, value, arena, err);
    case OPTION_TIMEOUT:
        options->request.timeout =
            is_number(value, &rest) && !*rest ? (unsigned)strtoul(value, NULL, 10) : 0;
        return options->request.timeout
            || error_set(err, "expected a number of seconds from 1 to 99999");
    case OPTION_TRACE:
        options->request.trace = value;
        return *value || error_set(err, "expected a command");
    case OPTION_PYTHON:
        options->request.python = value;
        return true;
    case OPTION_PYTHON_VERSION:
        return take_python_version(settings, value, arena, err);
    case OPTION_GPU:
        LIST_PUSH(arena, &settings->gpus, value);
        return text_equal(value, NO_GPU) || gpu_card_parse(&(struct gpu_card){0}, value, arena)
            || error_set(err, "expected a card such as sm_86, 8.6 or gfx90a, or none");
    case OPTION_DRIVER:
        settings->driver = value;
        return driver_branch_of(value)
            || error_set(err, "expected the driver's own version, such as 535 or 535.104.05");
    case OPTION_EXCLUDE:
        LIST_PUSH(arena, &settings->excluded, value);
        return true;
    case OPTION_IGNORE:
        return take_ignore(settings, value, arena, err);
    case OPTION_ALIAS:
        return take_assignment(&settings->aliases, spec, value, arena, err);
    case OPTION_ADD_PATH:
        return take_assignment(&settings->added_paths, spec, value, arena, err);
    case OPTION_DROP_PATH:
        LIST_PUSH(arena, &settings->dropped_paths, value);
        return true;
    case OPTION_PLAT:
        return take_tag(&settings->bundling, value, err);
    case OPTION_INCLUDE:
        LIST_PUSH(arena, &settings->bundling.included, value);
        return true;
    case OPTION_ADD_FILE:
        return take_assignment(&settings->bundling.added_files, spec, value, arena, err);
    case OPTION_LDPATHS:
        settings->bundling.default_path = value;
        return true;
    case 'L':
        settings->bundling.folder_suffix = value;
        return (!strstr(value, "..") && !strpbrk(value, ":$\\") && !strstr(value, ".dist-info")
                && !text_starts(value, ".data"))
            || error_set(err, "expected the end of a folder's name, such as .libs");
    case 'z':
        return take_level(&options->request, value, arena, err);
    case OPTION_BUILD_TAG:
        options->request.build_tag = value;
        return wheel_name_is_build_tag(value)
            || error_set(err, "expected a digit, then only letters, digits, '_' and '.'");
    default:
        return take_choice(options, spec->id, value, err);
    }
}

static void take_switch(struct options *options, int id)
{
    options->request.dry_run |= id == 'n';
    options->help |= id == 'h';
    options->version |= id == 'V';
    options->request.imports_all |= id == OPTION_IMPORT_ALL;
    options->request.tree |= id == OPTION_TREE;
    options->request.strict |= id == OPTION_STRICT;
    options->json |= id == OPTION_JSON;
    options->request.settings.force |= id == OPTION_FORCE;
    options->request.settings.keep_purelib |= id == OPTION_KEEP_PURELIB;
    options->request.settings.clear_execstack |= id == OPTION_CLEAR_EXECSTACK;
    options->request.settings.add_requirements |= id == OPTION_ADD_REQUIREMENTS;
    options->request.settings.merge_copies |= id == OPTION_MERGE_COPIES;
    struct bundling *bundling = &options->request.settings.bundling;
    bundling->is_on |= id == OPTION_BUNDLE;
    bundling->is_named |= id == OPTION_BUNDLE;
    bundling->only_tag |= id == OPTION_ONLY_PLAT;
    bundling->keeps_tags |= id == OPTION_NO_UPDATE_TAGS;
    bundling->strips |= id == OPTION_STRIP;
    bundling->ignores_isa |= id == OPTION_IGNORE_ISA;
    bundling->allows_pure |= id == OPTION_ALLOW_PURE;
    if (id == 'q' || id == 'v')
        options->verbosity = id == 'q' ? VERBOSITY_QUIET : VERBOSITY_FULL;
}

static void take_word(struct options *options, const char *word, struct arena *arena)
{
    size_t command = find_word(word, COMMANDS, ARRAY_COUNT(COMMANDS));
    if (command < ARRAY_COUNT(COMMANDS) && !options->command_was_named
        && !options->request.targets.count) {
        options->request.command = (enum command)command;
        options->command_was_named = true;
    } else {
        LIST_PUSH(arena, &options->request.targets, word);
    }
}

/* getopt would take an abbreviation, which a later option could make ambiguous. */
static bool check_long_name(const char *word, struct arena *arena, struct error *err)
{
    const char *name = text_after(word, "--");
    if (!name || !*name)
        return true;
    struct guess guess = {.typed = arena_substring(arena, name, strcspn(name, "="))};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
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
    for (size_t i = 0; i < OPTION_COUNT; i++)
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
        LIST_PUSH(arena, &options->retyped, optarg);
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
    struct option table[MOST_OPTIONS + 1] = {{0}};
    char letters[2 * MOST_OPTIONS + 3] = "-:"; /* words in order, and no messages */
    size_t used = strlen(letters);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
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
        LIST_PUSH(arena, &options->request.targets, argv[optind]);
    return true;
}

static void retype_targets(struct options *options, struct arena *arena)
{
    LIST_EACH (path, &options->request.targets) {
        bool is_ambiguous =
            **path == '-'
            || find_word(*path, COMMANDS, ARRAY_COUNT(COMMANDS)) < ARRAY_COUNT(COMMANDS);
        LIST_PUSH(arena, &options->retyped,
                  is_ambiguous ? arena_printf(arena, "./%s", *path) : *path);
    }
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* A repair never falls back on python3, which may be the system's. */
static void choose_default_target(struct options *options, struct arena *arena)
{
    struct request *request = &options->request;
    if (request->targets.count || request->python || request->settings.bundling.is_on
        || (request->command == COMMAND_REPAIR && !request_imports(request)))
        return;
    const char *active =
        variable("VIRTUAL_ENV") ? variable("VIRTUAL_ENV") : variable("CONDA_PREFIX");
    if (active || folder_exists(".venv")) {
        LIST_PUSH(arena, &request->targets, active ? active : ".venv");
        options->default_target =
            active ? arena_printf(arena, "the active environment, %s", active) : ".venv";
    } else if (request->command == COMMAND_CHECK) {
        request->python = "python3";
        LIST_PUSH(arena, &options->retyped, "--python");
        LIST_PUSH(arena, &options->retyped, request->python);
        options->default_target = "python3, since no environment is active";
    }
}

/* The variables are auditwheel's, which the manylinux images set. */
static bool finish_bundling(struct request *request, const bool *given, struct arena *arena,
                            struct error *err)
{
    struct bundling *bundling = &request->settings.bundling;
    for (size_t i = 0; !bundling->is_on && i < OPTION_COUNT; i++) {
        int id = OPTIONS[i].id;
        if (given[i]
            && ((id >= OPTION_ONLY_PLAT && id <= OPTION_ALLOW_PURE) || id == 'L' || id == 'z'))
            return error_set(err, "--%s needs --bundle", OPTIONS[i].name);
    }
    if (!bundling->is_on)
        return true;
    request->dry_run |= request->command == COMMAND_CHECK;
    bundling->first_path = variable("AUDITWHEEL_LD_LIBRARY_PATH");
    const char *tag = given[find_spec(OPTION_PLAT) - OPTIONS] ? NULL : variable("AUDITWHEEL_PLAT");
    if (tag && !take_tag(bundling, tag, err))
        return error_prefix(err, "AUDITWHEEL_PLAT=%s", tag);
    const char *level = variable("AUDITWHEEL_ZIP_COMPRESSION_LEVEL");
    return !level || request->compression_level || take_level(request, level, arena, err)
        || error_prefix(err, "AUDITWHEEL_ZIP_COMPRESSION_LEVEL=%s", level);
}

bool options_parse(struct options *options, int argc, char **argv, struct arena *arena,
                   struct error *err)
{
    *options = (struct options){.request.timeout = DEFAULT_IMPORT_TIMEOUT};
    bool given[MOST_OPTIONS] = {false};
    if (!read_words(options, argc, argv, given, arena, err))
        return false;
    if (options->help || options->version)
        return true;
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (given[i] && !(OPTIONS[i].commands & 1U << options->request.command))
            return error_set(
                err, "--%s is for `wheelfix %s`%s, not for `%s`", OPTIONS[i].name,
                COMMANDS[OPTIONS[i].commands & REPAIR ? COMMAND_REPAIR : COMMAND_CHECK],
                OPTIONS[i].commands == (REPAIR | CHECK) ? " and `check`" : "",
                COMMANDS[options->request.command]);
    if (!finish_bundling(&options->request, given, arena, err))
        return false;
    if (given[find_spec(OPTION_TIMEOUT) - OPTIONS] && !request_imports(&options->request))
        return error_set(err, "--timeout needs --import or --import-all");
    choose_default_target(options, arena);
    retype_targets(options, arena);
    return options->request.targets.count || options->request.python
        || error_set(err, "name a wheel, an environment, a folder or a file");
}
