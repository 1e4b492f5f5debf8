/* Findings put into words: what both the text and the JSON report print. */
#ifndef WHEELFIX_REPORT_MESSAGE_H
#define WHEELFIX_REPORT_MESSAGE_H

#include "patcher/report/wording.h"

struct message {
    const struct finding *finding;
    struct wording words;
    const char *fix;             /* its words and its commands in one line, or NULL */
    struct strings files;        /* the names of its subjects */
    struct strings owners;       /* their distributions */
    const char *doubtful_import; /* one that may fail, and that --import would settle; or NULL */
};

struct messages {
    LIST_OF(struct message);
};

/* `arguments` are those that a printed wheelfix command has to repeat. */
struct messages messages_of(const struct findings *findings, const struct strings *arguments,
                            struct arena *arena);

/* `wheelfix check --import NAME` for each name, with the targets and options of this run. */
struct shell_command import_command(const struct strings *names, const struct strings *arguments,
                                    struct arena *arena);

const char *severity_word(enum severity severity);

#endif
