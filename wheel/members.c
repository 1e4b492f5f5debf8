#include "wheel/members.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "wheel/state.h"

/* A backslash divides too, as it does for whoever unpacks the wheel on Windows. */
static bool climbs(const char *name)
{
    for (const char *part = name;; part++) {
        size_t length = strcspn(part, "/\\");
        if (length == 2 && text_starts(part, ".."))
            return true;
        part += length;
        if (*part == '\0')
            return false;
    }
}

static bool check_name(const char *name, struct error *err)
{
    if (*name == '\0')
        return error_set(err, "a member has no name");
    if (*name == '/' || *name == '\\')
        return error_set(err, "%s: an absolute name would install outside the environment", name);
    if (climbs(name))
        return error_set(err, "%s: a name with '..' could install outside the environment", name);
    return true;
}

/* What follows the top folder, if that folder's name ends with `suffix`. */
static const char *inside_top_folder(const char *name, const char *suffix)
{
    const char *slash = strchr(name, '/');
    size_t length = strlen(suffix);
    bool matches = slash && (size_t)(slash - name) >= length && text_starts(slash - length, suffix);
    return matches ? slash + 1 : NULL;
}

struct wheel_member wheel_member_named(const char *name)
{
    static const struct {
        const char *folder;
        enum scheme scheme;
    } schemes[] = {{"purelib/", SCHEME_PURELIB},
                   {"platlib/", SCHEME_PLATLIB},
                   {"scripts/", SCHEME_SCRIPTS},
                   {"data/", SCHEME_DATA}};
    struct wheel_member member = {name, SCHEME_ROOT, name, 0, text_ends(name, "/")};
    const char *rest = inside_top_folder(name, ".data");
    if (!rest)
        return member;
    member.scheme = SCHEME_OTHER;
    member.installed_name = strchr(rest, '/') ? strchr(rest, '/') + 1 : rest;
    for (size_t i = 0; i < ARRAY_COUNT(schemes); i++)
        if (text_starts(rest, schemes[i].folder))
            member.scheme = schemes[i].scheme;
    return member;
}

bool wheel_member_has_scheme(const struct wheel_member *member)
{
    const char *rest = strchr(member->name, '/');
    if (!rest)
        return !text_ends(member->name, ".data");
    return member->scheme != SCHEME_OTHER || text_starts(rest, "/headers/");
}

static const char *fold(const char *name, struct arena *arena)
{
    struct arena scratch = {0};
    const char *folded = arena_string(arena, path_fold(&scratch, name));
    arena_release(&scratch);
    return folded;
}

/* `a/b`, `a//b` and `./a/b` are one file once installed, so both spellings are entered. */
static bool enter_name(struct wheel_state *state, const struct wheel_member *member,
                       struct error *err)
{
    const char *name = member->name;
    bool odd =
        member->is_folder || text_starts(name, "./") || strstr(name, "//") || strstr(name, "/.");
    const char *folded = odd ? fold(name, &state->arena) : name;
    if (map_get(&state->by_name, folded))
        return error_set(err, "%s: duplicate name; installers differ on which copy they take",
                         name);
    map_put(&state->arena, &state->by_name, folded, member);
    if (odd)
        map_put(&state->arena, &state->by_name, name, member);
    return true;
}

static bool note_dist_info(struct wheel *wheel, size_t index, struct error *err)
{
    struct arena *arena = &wheel->state->arena;
    const char *name = wheel->members[index].name;
    const char *rest = inside_top_folder(name, ".dist-info");
    if (!rest)
        return true;
    const char *folder = arena_substring(arena, name, (size_t)(rest - name) - 1);
    if (wheel->dist_info && !text_equal(wheel->dist_info, folder))
        return error_set(err, "more than one .dist-info folder: %s and %s", wheel->dist_info,
                         folder);
    wheel->dist_info = folder;
    if (text_equal(rest, "RECORD.jws") || text_equal(rest, "RECORD.p7s")) {
        wheel->state->members[index].is_signature = true;
        LIST_PUSH(arena, &wheel->signatures, name);
    }
    return true;
}

bool members_list(struct wheel *wheel, struct error *err)
{
    struct wheel_state *state = wheel->state;
    wheel->member_count = state->archive.count;
    wheel->members = arena_alloc(&state->arena, wheel->member_count, sizeof *wheel->members);
    state->members = arena_alloc(&state->arena, wheel->member_count, sizeof *state->members);
    for (size_t i = 0; i < wheel->member_count; i++) {
        wheel->members[i] = wheel_member_named(state->archive.entries[i].name);
        wheel->members[i].size = state->archive.entries[i].stream.size;
        if (!check_name(wheel->members[i].name, err) || !enter_name(state, &wheel->members[i], err)
            || !note_dist_info(wheel, i, err))
            return false;
    }
    return wheel->dist_info || error_set(err, "not a wheel: it has no .dist-info folder");
}
