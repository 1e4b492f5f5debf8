/* Findings put into words: what both the text and the JSON report print. */
#ifndef WHEELFIX_REPORT_MESSAGE_H
#define WHEELFIX_REPORT_MESSAGE_H

#include "patcher/report/wording.h"

struct message {
    const struct finding *finding;
    struct wording words;
    const char *fix;       /* its words and its commands in one line, or NULL */
    struct strings files;  /* the names of its subjects */
    struct strings owners; /* their distributions */
};

struct messages {
    LIST_OF(struct message);
};

/* `arguments` are those that a printed wheelfix command has to repeat. */
struct messages messages_of(const struct findings *findings, const struct strings *arguments,
                            struct arena *arena);

const char *severity_word(enum severity severity);

#endif
