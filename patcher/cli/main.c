#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "patcher/base/processors.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/text.h"
#include "patcher/cli/destinations.h"
#include "patcher/cli/pipeline.h"
#include "patcher/inventory/classify.h"
#include "patcher/inventory/inventory.h"
#include "patcher/report/json_report.h"
#include "patcher/report/progress_bar.h"

enum exit_status { EXIT_CLEAN, EXIT_ERRORS_REMAIN, EXIT_TROUBLE };

struct invocation {
    struct arena arena;
    struct options options;
    struct targets targets;
    struct outcomes outcomes;
    struct catalog catalog;
    int64_t timestamp;
};

static bool is_capable_terminal(int fd)
{
    return isatty(fd) && !text_equal(getenv("TERM"), "dumb");
}

static bool wants_colour(enum colour_choice choice)
{
    const char *refusal = getenv("NO_COLOR");
    return choice == COLOUR_ALWAYS
        || (choice == COLOUR_AUTO && !(refusal && *refusal) && is_capable_terminal(STDOUT_FILENO));
}

static bool read_timestamp(int64_t *timestamp, struct error *err)
{
    const char *text = getenv("SOURCE_DATE_EPOCH");
    if (!text || !*text)
        return true;
    char *end;
    errno = 0;
    /* 0 would mean "not set", and a zip has no time before 1980 anyway. */
    long long seconds = strtoll(text, &end, 10);
    *timestamp = MAX_OF(seconds, 1);
    return (!*end && !errno) || error_set(err, "SOURCE_DATE_EPOCH is not a number: %s", text);
}

/* A bare word that names no file was probably meant as a command. */
static void hint_at_command(const struct options *options, struct error *err)
{
    LIST_EACH (word, &options->targets) {
        if (access(*word, F_OK) == 0)
            continue;
        const char *command = options_guess_command(*word);
        if (command && !options->command_was_named)
            error_format(err, "%s; did you mean `wheelfix %s`?", err->message, command);
        else if (!options->command_was_named && !strpbrk(*word, "./"))
            error_format(err, "%s; `wheelfix --help` lists the commands", err->message);
        return;
    }
}

static bool find_targets(struct invocation *self, struct error *err)
{
    struct options *options = &self->options;
    struct interpreter python = {0};
    if (options->python && !interpreter_ask(&python, options->python, &self->arena, err))
        return false;
    if (options->python && options->rules.python_folders.count == 0)
        LIST_PUSH(&self->arena, &options->rules.python_folders, python.python_folder);
    if (targets_classify(&self->targets, &options->targets, &options->alongside,
                         options->python ? &python : NULL, &self->arena, err))
        return true;
    hint_at_command(options, err);
    return false;
}

static bool list_outcomes(struct invocation *self, struct error *err)
{
    LIST_EACH (item, &self->targets) {
        struct target *target = *item;
        if (target->context_only)
            continue;
        if (target->type == TARGET_WHEEL && self->options.command == COMMAND_UNDO)
            return error_set(err, "%s: only a repair in place can be undone, and this is a wheel",
                             target->path);
        LIST_PUSH(&self->arena, &self->outcomes, (struct outcome){.target = target});
    }
    return self->outcomes.count
        || error_set(err, "--python %s has no site folder", self->options.python);
}

/* After the interpreter has run, so that it inherits neither setting. */
static void tune_process(void)
{
    /* Every wheel stays open, and a folder can hold thousands. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Without TZ, libzip's conversion of each member's time looks at /etc/localtime again. */
    setenv("TZ", "UTC0", 1);
}

static bool prepare(struct invocation *self, struct error *err)
{
    struct options *options = &self->options;
    if (!catalog_load(&self->catalog, &self->arena, err) || !read_timestamp(&self->timestamp, err)
        || !find_targets(self, err) || !list_outcomes(self, err))
        return false;
    tune_process();
    options->rules.arguments =
        destinations_repair_arguments(&self->outcomes, options, &self->arena);
    return options->command != COMMAND_REPAIR
        || destinations_assign(&self->outcomes, &self->targets, options, &self->arena, err);
}

static void work(struct invocation *self)
{
    const struct options *options = &self->options;
    struct workers workers = {.jobs = options->jobs ? options->jobs : processors_available()};
    struct progress_bar bar = {0};
    if (options->verbosity != VERBOSITY_QUIET && is_capable_terminal(STDERR_FILENO))
        progress_bar_attach(&bar, &workers);
    struct pipeline pipeline = {.options = options,
                                .targets = &self->targets,
                                .outcomes = &self->outcomes,
                                .catalog = &self->catalog,
                                .delivery = {.dry_run = options->dry_run,
                                             .force = options->rules.force,
                                             .build_tag = options->build_tag,
                                             .timestamp = self->timestamp,
                                             .workers = &workers},
                                .arena = &self->arena};
    if (options->command == COMMAND_UNDO)
        pipeline_undo(&pipeline);
    else
        pipeline_check_or_repair(&pipeline);
    progress_bar_release(&bar);
}

static void report(struct invocation *self)
{
    const struct options *options = &self->options;
    struct printer printer = {stdout, wants_colour(options->colour), options->verbosity,
                              options->strict, &self->arena};

    if (options->json)
        report_as_json(stdout, &self->outcomes, options->tree, options->dry_run);
    else
        report_as_text(&printer, &self->outcomes, options->command, options->dry_run);
    fflush(stdout);
    struct strings told = {0};
    LIST_EACH (outcome, &self->outcomes)
        if (outcome->error && strings_add_once(&self->arena, &told, outcome->error))
            print_failure(outcome->error);
}

static enum exit_status judge(const struct invocation *self)
{
    enum exit_status status = EXIT_CLEAN;
    LIST_EACH (outcome, &self->outcomes) {
        if (outcome->status == STATUS_FAILED)
            return EXIT_TROUBLE;
        if (outcome_count(outcome, SEVERITY_ERROR)
            || (self->options.strict && outcome_count(outcome, SEVERITY_WARNING)))
            status = EXIT_ERRORS_REMAIN;
    }
    return status;
}

static enum exit_status run(struct invocation *self, int argc, char **argv)
{
    struct error err;
    if (!options_parse(&self->options, argc, argv, &self->arena, &err)) {
        print_failure(err.message);
        fputs("See `wheelfix --help`.\n", stderr);
        return EXIT_TROUBLE;
    }
    if (self->options.help) {
        options_print_help(stdout);
    } else if (self->options.version) {
        puts("wheelfix " WHEELFIX_VERSION);
    } else if (prepare(self, &err)) {
        work(self);
        report(self);
    } else {
        print_failure(err.message);
        return EXIT_TROUBLE;
    }
    return judge(self);
}

int main(int argc, char **argv)
{
    staged_file_guard_signals();
    struct invocation invocation = {0};
    enum exit_status status = run(&invocation, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        print_failure("cannot write to standard output");
        status = EXIT_TROUBLE;
    }
    inventory_release(&invocation.targets);
    arena_release(&invocation.arena);
    return (int)status;
}
