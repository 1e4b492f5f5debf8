#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/apply/destinations.h"
#include "patcher/base/processors.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/text.h"
#include "patcher/cli/option_table.h"
#include "patcher/cli/options.h"
#include "patcher/preparation.h"
#include "patcher/report/json_report.h"
#include "patcher/report/progress_bar.h"
#include "patcher/report/text_report.h"
#include "patcher/rounds.h"

enum exit_status { EXIT_CLEAN, EXIT_ERRORS_REMAIN, EXIT_TROUBLE };

struct invocation {
    struct arena arena;
    struct options options;
    struct run run;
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
    LIST_EACH (word, &options->request.targets) {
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

static bool prepare(struct invocation *self, struct error *err)
{
    struct request *request = &self->options.request;
    const char *catalog_folder = getenv("WHEELFIX_CATALOG");
    request->catalog_folder = catalog_folder && *catalog_folder ? catalog_folder : NULL;
    if (!read_timestamp(&request->timestamp, err))
        return false;
    if (run_prepare(&self->run, request, err))
        return true;
    hint_at_command(&self->options, err);
    return false;
}

static void work(struct invocation *self)
{
    const struct options *options = &self->options;
    struct workers workers = {.jobs = options->jobs ? options->jobs : processors_available()};
    struct progress_bar bar = {0};
    if (options->verbosity != VERBOSITY_QUIET && is_capable_terminal(STDERR_FILENO))
        progress_bar_attach(&bar, &workers);
    /* Without TZ, libzip's conversion of each member's time looks at /etc/localtime again. A traced
     * command or an import must not inherit it. */
    if (!options->request.trace && !request_imports(&options->request))
        setenv("TZ", "UTC0", 1);
    rounds_carry_out(&self->run, &workers);
    progress_bar_release(&bar);
}

/* The arguments with which a repair of the same targets would be accepted. */
static struct strings repair_arguments(struct invocation *self)
{
    struct strings words = {0};
    LIST_EACH (outcome, &self->run.outcomes) {
        if (!words.count && !self->options.request.wheel_dir
            && destination_is_own_by_default(outcome->target, &self->arena))
            words = strings_split(&self->arena, "-w " DEFAULT_WHEEL_DIR, ' ');
    }
    LIST_EACH (word, &self->options.retyped)
        LIST_PUSH(&self->arena, &words, *word);
    return words;
}

static void report(struct invocation *self)
{
    const struct options *options = &self->options;
    const struct request *request = &options->request;
    struct strings arguments = repair_arguments(self);
    struct printer printer = {stdout,
                              wants_colour(options->colour),
                              options->verbosity,
                              request->strict,
                              &arguments,
                              &self->arena,
                              !request->imports_all};
    if (options->default_target && !options->json && options->verbosity != VERBOSITY_QUIET) {
        print_text(&printer, TINT_NONE,
                   arena_printf(&self->arena, "using %s", options->default_target));
        print_end(&printer);
    }
    if (options->json)
        report_as_json(stdout, &self->run.outcomes, &arguments, request->tree, request->dry_run);
    else
        report_as_text(&printer, &self->run.outcomes, request->command, request->dry_run);
    fflush(stdout);

    struct map told = {0};
    LIST_EACH (outcome, &self->run.outcomes)
        if (outcome->error && map_add(&self->arena, &told, outcome->error))
            print_failure(outcome->error);
}

static enum exit_status judge(const struct invocation *self)
{
    enum exit_status status = EXIT_CLEAN;
    LIST_EACH (outcome, &self->run.outcomes) {
        if (outcome->status == STATUS_FAILED)
            return EXIT_TROUBLE;
        if (findings_fail(&outcome->findings, self->options.request.strict))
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
    run_release(&invocation.run);
    arena_release(&invocation.arena);
    return (int)status;
}
