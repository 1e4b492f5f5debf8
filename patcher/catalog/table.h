/* The text format that the catalog's tables share: one row on a line, with a tab between its
 * fields. An empty line, and one that starts with `#`, is not a row. `make` turns data/NAME.tsv
 * into data/NAME.inc, the bytes of the file, for an array's initialiser. */
#ifndef WHEELFIX_CATALOG_TABLE_H
#define WHEELFIX_CATALOG_TABLE_H

#include "patcher/base/list.h"

/* Takes one row, whose fields live in `arena`. Returns false if the row is malformed. */
typedef bool table_row_parser(void *context, const struct strings *fields, struct arena *arena);

/* Gives each row to `parse`, in order. Stops at the first that it refuses, and quotes that line. */
bool table_parse(const char *text, table_row_parser *parse, void *context, struct arena *arena,
                 struct error *err);

/* The same, for a table that is parsed only on demand. It is compiled in and its test parses it, so
 * a malformed row is a bug: this prints the line and aborts. */
void table_parse_or_abort(const char *text, table_row_parser *parse, void *context,
                          struct arena *arena);

/* The field, or NULL for `-`, which is how a table writes "none". */
const char *table_optional(const char *field);

#endif
