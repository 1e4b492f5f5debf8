#include "patcher/advice/command.h"

#include <stdarg.h>

#include "patcher/base/escape.h"
#include "patcher/base/text.h"

void command_add(struct shell_command *command, struct arena *arena, ...)
{
    va_list words;
    va_start(words, arena);
    for (const char *word; (word = va_arg(words, const char *));)
        LIST_PUSH(arena, &command->words, word);
    va_end(words);
}

void command_add_all(struct shell_command *command, const struct strings *words,
                     struct arena *arena)
{
    LIST_EACH (word, words)
        LIST_PUSH(arena, &command->words, *word);
}

static const char *replace(struct arena *arena, const char *text, char old, const char *new)
{
    struct strings pieces = strings_split(arena, text, old);
    return strings_join(arena, &pieces, new);
}

const char *shell_quote(struct arena *arena, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    /* Within $'...', bash reads the \xNN of a report as the byte that it stands for. */
    const char *guarded = replace(arena, replace(arena, word, '\\', "\\\\"), '\'', "\\'");
    struct buffer shown = {0};
    escape_for_terminal(&shown, guarded);
    const char *quoted = text_equal(buffer_text(&shown), guarded)
                           ? arena_printf(arena, "'%s'", replace(arena, word, '\'', "'\\''"))
                           : arena_printf(arena, "$'%s'", buffer_text(&shown));
    buffer_release(&shown);
    return quoted;
}

const char *command_line(const struct shell_command *command, struct arena *arena)
{
    struct strings quoted = {0};
    LIST_EACH (word, &command->words)
        LIST_PUSH(arena, &quoted, shell_quote(arena, *word));
    return strings_join(arena, &quoted, " ");
}

const char *commands_line(const char *lead, const struct shell_commands *commands,
                          struct arena *arena)
{
    struct strings lines = {0};
    LIST_EACH (command, commands)
        LIST_PUSH(arena, &lines, command_line(command, arena));
    if (lines.count == 0)
        return lead;
    const char *line = strings_join(arena, &lines, " && ");
    return lead ? arena_printf(arena, "%s: %s", lead, line) : line;
}

void command_add_without_imports(struct shell_command *command, const struct strings *arguments,
                                 struct arena *arena)
{
    for (size_t i = 0; i < arguments->count; i++) {
        if (text_equal(arguments->items[i], "--import"))
            i++;
        else if (!text_equal(arguments->items[i], "--import-all"))
            command_add(command, arena, arguments->items[i], NULL);
    }
}
