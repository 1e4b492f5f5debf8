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

const char *severity_word(enum severity severity)
{
    static const char *const words[] = {"note", "warning", "error"};
    return words[severity];
}
