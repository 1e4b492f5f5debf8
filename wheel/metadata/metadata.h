/* What METADATA, or an egg's PKG-INFO, says about a distribution and its requirements. */
#ifndef WHEELFIX_WHEEL_METADATA_METADATA_H
#define WHEELFIX_WHEEL_METADATA_METADATA_H

#include "patcher/base/buffer.h"
#include "wheel/metadata/requirement.h"

struct metadata {
    const char *name;                      /* normalised; NULL if absent or no name */
    const char *format;                    /* Metadata-Version; NULL if absent */
    const char *version, *requires_python; /* NULL if absent */
    struct {
        LIST_OF(struct requirement);
    } requirements;
    struct strings unreadable; /* the requirements that are malformed, as written */
};

/* Never fails. The result lives in `arena`. */
void metadata_parse(struct metadata *metadata, struct slice text, struct arena *arena);

/* Adds the requirements in an egg-info's requires.txt, each with the marker that its section
 * `[EXTRA:MARKER]` stands for. Does nothing if PKG-INFO gave requirements, since newer setuptools
 * writes the same ones to both files. */
void metadata_add_requires_txt(struct metadata *metadata, struct slice text, struct arena *arena);

/* Whether `NAME==` and this text would be one requirement, on that version and nothing else. */
bool metadata_version_is_word(const char *version);

/* Whether some release of Python 3.`minor` meets Requires-Python. */
bool metadata_allows_python(const struct metadata *metadata, unsigned minor);

/* Appends `text`, as header_tidy leaves it, with a Requires-Dist line for each of `requirements`.
 * They follow the last such line, or else the last field. Every other byte is kept. */
void metadata_edit(struct slice text, const struct strings *requirements, struct buffer *out);

/* Appends `text`. If there are `requirements`, a Metadata-Version that has no field for them
 * becomes the first that has. */
void metadata_admit_requirements(struct slice text, const struct strings *requirements,
                                 struct buffer *out);

/* As metadata_edit, for License-File lines. Before version 2.4, which has that field, none is
 * added.
 */
void metadata_add_licences(struct slice text, const struct strings *names, struct buffer *out);

#endif
