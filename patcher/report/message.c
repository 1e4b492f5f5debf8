#include "patcher/report/message.h"

#include "patcher/advice/advice.h"

struct messages messages_of(const struct findings *findings, const struct strings *arguments,
                            struct arena *arena)
{
    struct adviser adviser = {.findings = findings, .arguments = arguments, .arena = arena};
    struct messages messages = {0};
    LIST_EACH (finding, findings) {
        struct message message = {.finding = *finding, .words = wording_of(*finding, arena)};
        advice_give(&adviser, *finding, &message.words);
        message.fix = commands_line(message.words.fix, &message.words.commands, arena);
        if ((*finding)->severity != SEVERITY_ERROR && (*finding)->reach >= REACH_OPTIONAL
            && !(*finding)->fixed && !(*finding)->was_run && (*finding)->world->host
            && !(*finding)->world->host->policy)
            message.doubtful_import = (*finding)->import;
        struct map owners = {0};
        LIST_EACH (subject, &(*finding)->subjects) {
            const struct distribution *owner = subject->file ? subject->file->owner : NULL;
            LIST_PUSH(arena, &message.files, subject->name);
            if (owner && map_add(arena, &owners, owner->metadata.name))
                LIST_PUSH(arena, &message.owners, owner->metadata.name);
        }
        LIST_PUSH(arena, &messages, message);
    }
    return messages;
}

struct shell_command import_command(const struct strings *names, const struct strings *arguments,
                                    struct arena *arena)
{
    struct shell_command command = {0};
    command_add(&command, arena, "wheelfix", "check", NULL);
    LIST_EACH (name, names)
        command_add(&command, arena, "--import", *name, NULL);
    command_add_without_imports(&command, arguments, arena);
    return command;
}

const char *severity_word(enum severity severity)
{
    static const char *const words[] = {"note", "warning", "error"};
    return words[severity];
}
