/* A command that the user is told to run, as the arguments of a program and as a line for bash. */
#ifndef WHEELFIX_ADVICE_COMMAND_H
#define WHEELFIX_ADVICE_COMMAND_H

#include "patcher/base/list.h"

enum purpose {
    PURPOSE_INSTALL,
    PURPOSE_REPAIR,
    PURPOSE_REPAIR_WITH_OPTIONS, /* which does all that a plain repair does */
};

struct shell_command {
    enum purpose purpose;
    struct strings words;
};

/* To be run in this order. */
struct shell_commands {
    LIST_OF(struct shell_command);
};

/* Appends the words up to a NULL. */
void command_add(struct shell_command *command, struct arena *arena, ...) __attribute__((sentinel));
void command_add_all(struct shell_command *command, const struct strings *words,
                     struct arena *arena);

/* `word` as bash would read it back. The result has only characters that a terminal shows. */
const char *shell_quote(struct arena *arena, const char *word);

const char *command_line(const struct shell_command *command, struct arena *arena);

/* `lead`, which may be NULL, and then the commands joined with "&&". NULL if there is nothing. */
const char *commands_line(const char *lead, const struct shell_commands *commands,
                          struct arena *arena);

/* Adds the arguments of a wheelfix command, but not --import and --import-all. */
void command_add_without_imports(struct shell_command *command, const struct strings *arguments,
                                 struct arena *arena);

#endif
