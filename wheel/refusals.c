#include "wheel/refusals.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "wheel/limits.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/encoding.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/version.h"
#include "wheel/state.h"

struct audit {
    const struct wheel *wheel;
    struct wheel_refusals *refusals;
    struct arena *arena;
};

static void refuse(struct audit *self, size_t member, const char *reason)
{
    LIST_PUSH(self->arena, self->refusals,
              (struct wheel_refusal){self->wheel->members[member].name, reason});
}

static void audit_encoding(struct audit *self, size_t member, const struct buffer *text)
{
    if (!encoding_is_utf8(buffer_slice(text)))
        refuse(self, member, ENCODING_NOT_UTF8);
}

static void audit_wheel_file(struct audit *self)
{
    const struct wheel_state *state = self->wheel->state;
    struct slice text = buffer_slice(&state->wheel_text);
    struct slice fields = ascii_between(text, 0, header_fields_end(text, &wheel_file_format));
    const char *version = NULL;
    for (struct header_line line = {0}; !version && header_next(fields, &line);)
        if (header_is(&line, "Wheel-Version"))
            version = ascii_copy(self->arena, ascii_trim(line.value));
    if (!version || !version_is_valid(version))
        refuse(self, state->wheel_file.index, "it gives no Wheel-Version");
    else if (version_compare(version, "2") >= 0)
        refuse(self, state->wheel_file.index, "its Wheel-Version is 2 or later");
    audit_encoding(self, state->wheel_file.index, &state->wheel_text);
}

/* wheelfix reads these, since older releases have them. pip has not since 24.1. */
static bool has_legacy_clause(const struct requirement *line, struct arena *arena)
{
    struct strings clauses = strings_split(arena, line->specifier, ',');
    LIST_EACH (clause, &clauses)
        if (strpbrk(*clause, "*+") && !text_starts(*clause, "==") && !text_starts(*clause, "!="))
            return true;
    return false;
}

static void audit_metadata(struct audit *self)
{
    struct arena *arena = self->arena;
    const struct wheel *wheel = self->wheel;
    const struct metadata *metadata = &wheel->metadata;
    size_t member = wheel->state->metadata_file.index;
    const char *name = distribution_name_normalize(arena, wheel->name.distribution);
    if (!metadata->name)
        refuse(self, member, "it gives no valid Name");
    else if (!metadata->version || !version_is_valid(metadata->version))
        refuse(self, member, "it gives no valid Version");
    else if (!metadata->format)
        refuse(self, member, "it gives no Metadata-Version");
    else if (!text_equal(metadata->name, name))
        refuse(self, member, "its Name is not the one in the wheel's file name");
    else if (version_compare(metadata->version, wheel->name.version) != 0)
        refuse(self, member, "its Version is not the one in the wheel's file name");
    else if (!text_starts(distribution_name_normalize(arena, wheel->dist_info), name))
        refuse(self, member, "its folder is not named after the distribution");

    struct strings malformed = {0};
    LIST_EACH (line, &metadata->unreadable)
        LIST_PUSH(arena, &malformed, *line);
    LIST_EACH (line, &metadata->requirements)
        if (has_legacy_clause(line, arena))
            LIST_PUSH(arena, &malformed, line->text);
    LIST_EACH (line, &malformed)
        refuse(self, member, arena_printf(arena, "its requirement '%s' is malformed", *line));
}

static void audit_scripts(struct audit *self, size_t member, const struct buffer *text)
{
    struct slice all = buffer_slice(text);
    bool is_of_scripts = false;
    for (size_t at = 0; at < all.size; at = ascii_next_line(all, at)) {
        const char *line =
            ascii_copy(self->arena, ascii_trim(ascii_between(all, at, ascii_line_end(all, at))));
        const char *target = strchr(line, '=');
        if (*line == '[')
            is_of_scripts =
                text_equal(line, "[console_scripts]") || text_equal(line, "[gui_scripts]");
        else if (is_of_scripts && *line && *line != '#' && !(target && strchr(target, ':')))
            refuse(self, member, arena_printf(self->arena, "'%s' names no function", line));
    }
}

static void audit_places(struct audit *self)
{
    const struct wheel *wheel = self->wheel;
    struct arena scratch = {0};
    struct map folders = {0};
    for (size_t i = 0; i < wheel->member_count; i++) {
        if (wheel->members[i].is_folder)
            continue;
        if (!wheel_member_has_scheme(&wheel->members[i]))
            refuse(self, i,
                   "what is in .data must lie in purelib, platlib, headers, scripts or data");
        for (const char *folder = path_folder(&scratch, wheel->members[i].name);
             map_add(&scratch, &folders, folder); folder = path_folder(&scratch, folder)) {
            size_t other = wheel_find_member(wheel, folder);
            if (other != NO_MEMBER && !wheel->members[other].is_folder)
                refuse(self, other, "it is both a file and a folder");
        }
    }
    arena_release(&scratch);
}

bool wheel_find_refusals(const struct wheel *wheel, struct wheel_refusals *refusals,
                         struct arena *arena, struct error *err)
{
    struct audit self = {wheel, refusals, arena};
    size_t metadata = wheel->state->metadata_file.index;
    size_t scripts =
        wheel_find_member(wheel, path_join(arena, wheel->dist_info, "entry_points.txt"));
    struct buffer metadata_text = {0};
    struct buffer scripts_text = {0};
    bool ok = wheel_read_member(wheel, metadata, HEADER_FILE_SIZE_LIMIT, &metadata_text, err)
           && (scripts == NO_MEMBER
               || wheel_read_member(wheel, scripts, HEADER_FILE_SIZE_LIMIT, &scripts_text, err));
    if (ok) {
        audit_wheel_file(&self);
        audit_metadata(&self);
        audit_encoding(&self, metadata, &metadata_text);
        audit_encoding(&self, scripts, &scripts_text);
        audit_scripts(&self, scripts, &scripts_text);
        audit_places(&self);
    }
    buffer_release(&metadata_text);
    buffer_release(&scripts_text);
    return ok;
}
