/* The text of the file WHEEL. Every function takes it as header_tidy leaves it. */
#ifndef WHEELFIX_WHEEL_METADATA_WHEEL_FILE_H
#define WHEELFIX_WHEEL_METADATA_WHEEL_FILE_H

#include "patcher/base/buffer.h"
#include "patcher/base/slice.h"
#include "wheel/metadata/file_name.h"

/* How Root-Is-Purelib is read. pip and uv disagree about some spellings. */
enum purelib_claim { PURELIB_FALSE, PURELIB_TRUE, PURELIB_DISPUTED };

enum purelib_claim wheel_file_purelib(struct slice text);

/* Sets the tags and the build tag of `name` from the `Tag` and `Build` lines that are well formed.
 * False if there is no such tag. */
bool wheel_file_read_tags(struct slice text, struct wheel_name *name, struct arena *arena);

/* Appends `text` with the changes made and every other byte kept. `build_tag` may be NULL. */
void wheel_file_edit(struct slice text, bool make_platlib, const char *build_tag,
                     struct buffer *out);

/* Appends `text` with one `Tag` line for each of `tags`, where the first old one was. */
void wheel_file_set_tags(struct slice text, const struct strings *tags, struct buffer *out);

#endif
