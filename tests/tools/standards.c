/* Answers questions about versions, specifiers, requirements and file names, so that a test can
 * compare the answers with those of the `packaging` library. Each line of the input is a JSON array
 * of a question's name and its arguments, and gets one line of JSON. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "patcher/base/text.h"
#include "wheel/metadata/file_name.h"
#include "wheel/metadata/requirement.h"
#include "wheel/metadata/specifier.h"
#include "wheel/metadata/version.h"

enum { ARGUMENT_LIMIT = 7 };

static json_t *list_of(struct strings strings)
{
    json_t *list = json_array();
    LIST_EACH (text, &strings)
        json_array_append_new(list, json_string(*text));
    return list;
}

static json_t *describe_requirement(const char *text, struct arena *arena)
{
    struct requirement it;
    if (!requirement_parse(&it, text, arena))
        return json_null();
    return json_pack("[sosss]", it.name, list_of(it.extras), it.specifier, it.url, it.marker);
}

static json_t *describe_name(const char *text, struct arena *arena)
{
    struct wheel_name name;
    if (!wheel_name_parse(&name, text, arena))
        return json_null();
    return json_pack("{ss ss ss ss? ss? so}", "text", wheel_name_format(&name, arena), "project",
                     distribution_name_normalize(arena, name.distribution), "version", name.version,
                     "build", name.build, "variant", name.variant, "tags",
                     list_of(wheel_name_tags(&name, arena)));
}

static json_t *answer(const char *const word[ARGUMENT_LIMIT], struct arena *arena)
{
    if (text_equal(word[0], "valid"))
        return json_boolean(version_is_valid(word[1]));
    if (text_equal(word[0], "compare"))
        return json_integer(version_compare(word[1], word[2]));
    if (text_equal(word[0], "allow"))
        return json_boolean(specifiers_allow(word[1], word[2]));
    if (text_equal(word[0], "overlap"))
        return json_boolean(specifiers_overlap(word[1], word[2]));
    if (text_equal(word[0], "join"))
        return json_string(specifiers_join(arena, word[1], word[2]));
    if (text_equal(word[0], "requirement"))
        return describe_requirement(word[1], arena);
    if (text_equal(word[0], "name"))
        return describe_name(word[1], arena);
    if (!text_equal(word[0], "marker"))
        abort();
    struct marker_environment environment = {word[3], word[4], word[5], word[6]};
    enum truth truth = marker_evaluate(word[1], &environment, word[2]);
    return truth == TRUTH_UNKNOWN ? json_null() : json_boolean(truth == TRUTH_TRUE);
}

int main(void)
{
    for (json_t *question; (question = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        const char *words[ARGUMENT_LIMIT];
        for (size_t i = 0; i < ARGUMENT_LIMIT; i++)
            words[i] = json_string_value(json_array_get(question, i));
        struct arena arena = {0};
        json_t *reply = answer(words, &arena);
        json_dumpf(reply, stdout, JSON_ENCODE_ANY);
        putchar('\n');
        json_decref(reply);
        json_decref(question);
        arena_release(&arena);
    }
    return 0;
}
