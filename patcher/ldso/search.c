/* The order of the search.
 *
 * glibc tries, for a requester without DT_RUNPATH, the DT_RPATH of the requester, of whoever needed
 * it, and so on up, and then the program's. A file with both tags has no DT_RPATH for this purpose.
 * Next come LD_LIBRARY_PATH, the requester's own DT_RUNPATH, ld.so.cache and the default folders.
 * So DT_RPATH is inherited and beats the environment, while DT_RUNPATH does neither, and giving a
 * file a DT_RUNPATH cuts it off from every DT_RPATH above it. A file of another architecture is
 * passed over; any other file of the right name ends the search, loadable or not. A link that loops
 * ends only the list that led to it.
 *
 * musl tries LD_LIBRARY_PATH first, then either tag of the requester and everyone above it, then
 * its system path. It treats every dlopen as the program's own, and stops at the first file that it
 * finds, or at a loop. Its paths are plain text in a small buffer: $ORIGIN is pasted in as the file
 * was opened, `..` and all, before the path is cut at each colon.
 */
#include "patcher/ldso/search.h"

#include <ctype.h>
#include <limits.h>

#include "patcher/base/buffer.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

#define MUSL_SEPARATORS ":\n"
enum { MUSL_LONGEST_PATH = 511 };

struct search {
    struct ldso *ldso;
    const struct query *query;
    const struct architecture *architecture;
    struct buffer expanded;
    bool list_is_cut; /* the rest of the current list of folders is not tried */
    struct answer answer;
    struct searched_place place; /* the one that is being tried */
    unsigned foreign_count;
};

static const char *after_token(const char *text, const char *token)
{
    if (*text++ != '$')
        return NULL;
    bool braced = *text == '{';
    const char *rest = text_after(text + braced, token);
    if (rest && braced)
        return *rest == '}' ? rest + 1 : NULL;
    return rest && !isalnum((unsigned char)*rest) && *rest != '_' ? rest : NULL;
}

const char *entry_after_origin(const char *entry)
{
    return after_token(entry, "ORIGIN");
}

/* musl does not look for the end of the token. */
static const char *after_musl_origin(const char *entry)
{
    const char *rest = text_after(entry, "$ORIGIN");
    return rest ? rest : text_after(entry, "${ORIGIN}");
}

/* NULL if the entry has a token that has no value here. */
static const char *expand(struct search *search, const char *entry, const char *origin)
{
    const struct host *host = search->ldso->host;
    struct buffer *out = &search->expanded;
    buffer_truncate(out, 0);
    for (const char *rest; *entry; entry = rest) {
        const char *value;
        if ((rest = search->query->musl ? after_musl_origin(entry) : entry_after_origin(entry))) {
            value = origin;
        } else if ((rest = after_token(entry, "LIB"))) {
            value = host ? host_lib_token(host, search->architecture, search->ldso->arena) : NULL;
        } else if ((rest = after_token(entry, "PLATFORM"))) {
            value = host ? host->platform : NULL;
        } else {
            rest = entry + 1 + strcspn(entry + 1, "$");
            buffer_append(out, entry, (size_t)(rest - entry));
            continue;
        }
        if (!value)
            return NULL;
        buffer_append_string(out, value);
    }
    return out->size ? buffer_text(out) : ".";
}

static bool take(struct search *search, const struct file *file)
{
    const struct query *query = search->query;
    if (!file || (query->besides && files_are_one(file, query->besides)))
        return false;
    const struct architecture *theirs = &file->facts.architecture;
    if (!query->musl && theirs->bits && !architecture_compatible(theirs, search->architecture)) {
        search->foreign_count++;
        search->answer.foreign = search->answer.foreign ? search->answer.foreign : file;
        return false;
    }
    search->answer.found = file;
    return true;
}

/* Those of the host's hardware-capability folders that exist under a resolved folder. */
static const struct strings *capability_folders(struct ldso *ldso, const char *folder)
{
    struct arena *arena = ldso->arena;
    struct strings *found = map_get(&ldso->capability_folders, folder);
    if (found)
        return found;
    found = map_ensure(arena, &ldso->capability_folders, folder, sizeof *found);
    LIST_EACH (name, &ldso->host->capability_folders) {
        const char *real = view_resolve_folder(ldso->view, path_join(arena, folder, *name));
        if (real)
            LIST_PUSH(arena, found, real);
    }
    return found;
}

static bool try_resolved_folder(struct search *search, const char *folder)
{
    struct ldso *ldso = search->ldso;
    const struct query *query = search->query;
    if (ldso->host && !query->musl) {
        const struct strings *subfolders = capability_folders(ldso, folder);
        LIST_EACH (subfolder, subfolders) {
            const struct file *file = view_find(ldso->view, *subfolder, query->name);
            if (file && file->kind != FILE_LOOP && take(search, file))
                return true;
        }
    }

    const struct file *file = view_find(ldso->view, folder, query->name);
    search->list_is_cut = file && file->kind == FILE_LOOP;
    if (search->list_is_cut)
        return query->musl && take(search, file);
    return take(search, file ? file
                             : ldso->hooks->assumed_in(ldso->context, query->requester->file,
                                                       folder, query->name));
}

static void log_place(struct search *search, const char *folder, unsigned outcome)
{
    if (!search->query->log)
        return;
    search->place.folder = arena_string(search->ldso->arena, folder);
    search->place.outcome = outcome;
    LIST_PUSH(search->ldso->arena, search->query->log, search->place);
}

static bool try_folder(struct search *search, const char *folder)
{
    const char *real = folder ? view_resolve_folder(search->ldso->view, folder) : NULL;
    unsigned foreign_count = search->foreign_count;
    if (real && try_resolved_folder(search, real))
        return true;
    if (real)
        log_place(search, real,
                  search->foreign_count > foreign_count ? PLACE_HAS_FOREIGN : PLACE_LACKS_IT);
    else if (folder)
        log_place(search, folder, PLACE_IS_ABSENT);
    return false;
}

static bool try_musl_list(struct search *search, const char *list)
{
    while (list && *(list += strspn(list, MUSL_SEPARATORS))) {
        size_t length = strcspn(list, MUSL_SEPARATORS);
        char folder[MUSL_LONGEST_PATH] = "";
        if (length + strlen(search->query->name) < MUSL_LONGEST_PATH
            && try_folder(search, strncat(folder, list, length))) {
            search->answer.folder = arena_string(search->ldso->arena, folder);
            return true;
        }
        list += length;
    }
    return false;
}

static bool musl_understands(const struct strings *entries)
{
    LIST_EACH (entry, entries)
        for (const char *at = *entry; (at = strchr(at, '$')); at++)
            if (!after_musl_origin(at))
                return false;
    return true;
}

static bool try_path_of(struct search *search, const struct loaded *owner)
{
    const struct search_path *path = view_search_path(search->ldso->view, owner->file);
    bool musl = search->query->musl;
    if (musl && !musl_understands(&path->entries))
        return false;
    search->list_is_cut = false;
    search->place = (struct searched_place){
        .via = path->tag == PATH_TAG_RPATH ? VIA_RPATH : VIA_RUNPATH, .path_owner = owner->file};
    LIST_EACH (entry, &path->entries) {
        if (search->list_is_cut || (musl && !**entry))
            continue;
        const char *folder = expand(search, *entry, owner->origin);
        if (!(musl ? try_musl_list(search, folder) : try_folder(search, folder)))
            continue;
        search->answer.via = path->tag == PATH_TAG_RPATH ? VIA_RPATH : VIA_RUNPATH;
        search->answer.path_owner = owner->file;
        search->answer.entry = *entry;
        return true;
    }
    return false;
}

static bool has_tag(const struct search *search, const struct loaded *loaded, enum path_tag tag)
{
    return view_search_path(search->ldso->view, loaded->file)->tag == tag;
}

static bool try_inherited_paths(struct search *search, const struct loaded *first)
{
    const struct query *query = search->query;
    for (const struct loaded *owner = first; owner; owner = owner->needed_by)
        if ((query->musl || has_tag(search, owner, PATH_TAG_RPATH)) && try_path_of(search, owner))
            return true;
    return query->program && (query->musl || has_tag(search, query->program, PATH_TAG_RPATH))
        && try_path_of(search, query->program);
}

static bool try_environment(struct search *search)
{
    const struct query *query = search->query;
    const struct host *host = search->ldso->host;
    search->answer.via = VIA_ENVIRONMENT;
    search->place = (struct searched_place){.via = VIA_ENVIRONMENT};
    const char *rest = host ? host->library_path : NULL;
    if (query->musl)
        return try_musl_list(search, rest);
    for (search->list_is_cut = false; rest && !search->list_is_cut;) {
        size_t length = strcspn(rest, ":;");
        char entry[PATH_MAX] = "";
        strncat(entry, rest, MIN_OF(length, sizeof entry - 1));
        const char *origin = query->program ? query->program->origin : NULL;
        if (try_folder(search, expand(search, entry, origin)))
            return true;
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    return false;
}

static const struct strings *default_folders(struct search *search)
{
    struct ldso *ldso = search->ldso;
    struct arena *arena = ldso->arena;
    const struct known_architecture *known = architecture_find(search->architecture);
    const char *key = "";
    if (known)
        key = search->query->musl ? known->name : known->multiarch;
    struct strings *folders = map_get(&ldso->default_folders, key);
    if (!folders) {
        folders = ARENA_NEW(arena, struct strings);
        *folders =
            host_default_folders(ldso->host, search->architecture, search->query->musl, arena);
        map_put(arena, &ldso->default_folders, key, folders);
    }
    return folders;
}

static bool try_cache(struct search *search, bool avoid_default_folders)
{
    const struct host *host = search->ldso->host;
    const struct known_architecture *known = architecture_find(search->architecture);
    const char *path = known ? ld_cache_find(&host->cache, search->query->name, known->cache_flags,
                                             &host->capability_folders)
                             : NULL;
    if (path && avoid_default_folders)
        LIST_EACH (folder, default_folders(search))
            if (path_inside(*folder, path))
                return false;
    search->answer.via = VIA_CACHE;
    if (path && take(search, view_find_path(search->ldso->view, path)))
        return true;
    search->place = (struct searched_place){.via = VIA_CACHE};
    log_place(search, path ? path : "ld.so.cache", path ? PLACE_IS_ABSENT : PLACE_LACKS_IT);
    return false;
}

static bool try_system(struct search *search)
{
    const struct query *query = search->query;
    const struct file *requester = query->requester->file;
    bool no_defaults = !query->musl && requester->facts.no_default_folders;
    if (search->ldso->host && !query->musl && try_cache(search, no_defaults))
        return true;
    search->answer.via = VIA_DEFAULT;
    search->place = (struct searched_place){.via = VIA_DEFAULT};
    if (no_defaults)
        return false;
    if (!search->ldso->host)
        return take(search, search->ldso->hooks->assumed_by_platform(search->ldso->context,
                                                                     requester, query->name));
    LIST_EACH (folder, default_folders(search))
        if (**folder && try_folder(search, *folder))
            return true;
    return false;
}

/* A name with a slash is not searched for. */
static bool try_as_path(struct search *search)
{
    const struct query *query = search->query;
    const char *path =
        query->musl ? query->name : expand(search, query->name, query->requester->origin);
    search->answer.via = VIA_DEFAULT;
    return path && take(search, view_find_path(search->ldso->view, path));
}

static bool try_everywhere(struct search *search)
{
    const struct query *query = search->query;
    const struct loaded *requester = query->requester;
    if (strchr(query->name, '/'))
        return try_as_path(search);
    if (query->musl)
        return try_environment(search)
            || try_inherited_paths(search, query->opened ? NULL : requester) || try_system(search);
    if (has_tag(search, requester, PATH_TAG_RUNPATH))
        return try_environment(search) || try_path_of(search, requester) || try_system(search);
    return try_inherited_paths(search, requester) || try_environment(search) || try_system(search);
}

/* The paths of the files above the requester that glibc does not try for it. */
static void log_skipped_paths(struct search *search)
{
    const struct loaded *requester = search->query->requester;
    for (const struct loaded *above = requester->needed_by; above; above = above->needed_by) {
        const struct search_path *path = view_search_path(search->ldso->view, above->file);
        bool is_runpath = path->tag == PATH_TAG_RUNPATH;
        search->place = (struct searched_place){.via = is_runpath ? VIA_RUNPATH : VIA_RPATH,
                                                .path_owner = above->file};
        LIST_EACH (entry, &path->entries)
            if (is_runpath || has_tag(search, requester, PATH_TAG_RUNPATH))
                log_place(search, *entry, is_runpath ? PLACE_IS_NOT_INHERITED : PLACE_IS_HIDDEN);
    }
}

struct answer search_run(struct ldso *ldso, const struct query *query)
{
    struct search search = {
        .ldso = ldso, .query = query, .architecture = &query->requester->file->facts.architecture};
    if (!try_everywhere(&search) && query->log && !query->musl)
        log_skipped_paths(&search);
    buffer_release(&search.expanded);
    return search.answer;
}

struct answer search_path_of(struct ldso *ldso, const struct query *query,
                             const struct loaded *owner)
{
    struct search search = {
        .ldso = ldso, .query = query, .architecture = &query->requester->file->facts.architecture};
    try_path_of(&search, owner);
    buffer_release(&search.expanded);
    return search.answer;
}

const struct file *search_own_path(struct ldso *ldso, const struct file *file, const char *name)
{
    struct loaded alone = {.file = file, .origin = file->folder};
    return search_path_of(ldso, &(struct query){.name = name, .requester = &alone}, &alone).found;
}
