#include "patcher/catalog/table.h"

#include <stdio.h>
#include <stdlib.h>

#include "patcher/base/text.h"

bool table_parse(const char *text, table_row_parser *parse, void *context, struct arena *arena,
                 struct error *err)
{
    struct strings lines = strings_split(arena, text, '\n');
    LIST_EACH (line, &lines) {
        if (!**line || **line == '#')
            continue;
        struct strings fields = strings_split(arena, *line, '\t');
        if (!parse(context, &fields, arena))
            return error_set(
                err, "the built-in catalog has a malformed line (columns end with tabs): %s",
                *line);
    }
    return true;
}

void table_parse_or_abort(const char *text, table_row_parser *parse, void *context,
                          struct arena *arena)
{
    struct error err;
    if (!table_parse(text, parse, context, arena, &err)) {
        (void)fprintf(stderr, "wheelfix: %s\n", err.message);
        abort();
    }
}

const char *table_optional(const char *field)
{
    return text_equal(field, "-") ? NULL : field;
}
