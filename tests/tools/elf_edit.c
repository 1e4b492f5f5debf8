/* Drives elfedit's writers, for tests that put the result before outside judges.
 *
 *     elf_edit edit INPUT OUTPUT [rpath=PATH | runpath=PATH | no-path] [clear-execstack]
 *                                [soname=NAME] [rename=OLD=NEW | remove=OLD]...
 *     elf_edit forward REAL_LIBRARY OUTPUT [RPATH]
 *
 * An edit is verified before it is written, and its cost is printed as JSON. INPUT may be OUTPUT.
 * A forwarder's SONAME is OUTPUT's base name. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "elfedit/edit.h"
#include "elfedit/forwarder.h"
#include "patcher/base/file.h"
#include "patcher/base/text.h"

/* Not a staged_file, whose flushes would take most of the matrix's time. */
static bool save(struct source *source, const char *path, struct error *err)
{
    uint8_t chunk[1 << 16];
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0755);
    if (fd < 0)
        return error_set_errno(err, "cannot create %s", path);
    bool ok = true;
    for (uint64_t done = 0; ok && done < source->size; done += sizeof chunk) {
        size_t step = (size_t)MIN_OF(source->size - done, sizeof chunk);
        ok = source_read(source, done, chunk, step, err)
          && file_write_at(fd, done, chunk, step, err);
    }
    close(fd);
    return ok;
}

enum { CHANGE_LIMIT = 256 };

static struct needed_change parse_change(char *word)
{
    char *old_name = strchr(word, '=') + 1;
    if (text_starts(word, "need="))
        return (struct needed_change){NULL, old_name};
    char *divider = strchr(old_name, '=');
    if (divider)
        *divider = 0;
    return (struct needed_change){old_name, divider ? divider + 1 : NULL};
}

static bool parse_edit(char **words, struct object_edit *edit,
                       struct needed_change changes[CHANGE_LIMIT], struct error *err)
{
    edit->needed_changes = changes;
    for (; *words; words++) {
        if (text_starts(*words, "rename=") || text_starts(*words, "remove=")
            || text_starts(*words, "need=")) {
            if (edit->needed_change_count == CHANGE_LIMIT)
                return error_set(err, "too many changes");
            changes[edit->needed_change_count++] = parse_change(*words);
            continue;
        }
        if (text_starts(*words, "soname=")) {
            edit->soname = strchr(*words, '=') + 1;
            continue;
        }
        if (text_equal(*words, "clear-execstack")) {
            edit->clear_execstack = true;
            continue;
        }
        edit->set_path = true;
        if (text_starts(*words, "rpath="))
            edit->tag = PATH_TAG_RPATH;
        else if (text_starts(*words, "runpath="))
            edit->tag = PATH_TAG_RUNPATH;
        else if (!text_equal(*words, "no-path"))
            return error_set(err, "unknown edit %s", *words);
        edit->path = edit->tag == PATH_TAG_NONE ? NULL : strchr(*words, '=') + 1;
    }
    return true;
}

static bool edit_file(struct source *source, const char *output, char **words, struct error *err)
{
    struct object_edit edit = {0};
    struct needed_change changes[CHANGE_LIMIT];
    struct patch patch = {0};
    struct source patched;
    bool fragile = false;
    bool ok = parse_edit(words, &edit, changes, err)
           && object_edit_make_patch(source, &edit, &patch, &fragile, err)
           && object_edit_verify(source, &edit, &patch, err);
    patch_open_source(&patched, source, &patch);
    ok = ok && save(&patched, output, err);
    size_t overwritten = 0;
    for (size_t i = 0; i < patch.count; i++)
        overwritten += patch.overwrites[i].bytes.size;
    if (ok)
        printf("{\"fragile\": %s, \"overwritten\": %zu, \"appended\": %zu}\n",
               fragile ? "true" : "false", overwritten, patch.tail.size);
    source_close(&patched);
    patch_release(&patch);
    return ok;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool forward(struct source *source, const char *input, const char *output, const char *rpath,
                    struct error *err)
{
    struct arena arena = {0};
    struct buffer bytes = {0};
    struct object_facts facts;
    struct source generated;
    bool ok = object_facts_read(&facts, source, &arena, err)
           && forwarder_generate(&(struct forwarder){facts.architecture, base_name(output),
                                                     base_name(input), rpath,
                                                     facts.version_definitions},
                                 &bytes, err);
    source_open_slice(&generated, buffer_slice(&bytes));
    ok = ok && save(&generated, output, err);
    buffer_release(&bytes);
    arena_release(&arena);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    struct error err;
    struct source source = {0};
    bool ok = source_open_file(&source, argv[2], &err)
           && (text_equal(argv[1], "forward") ? forward(&source, argv[2], argv[3], argv[4], &err)
                                              : edit_file(&source, argv[3], argv + 4, &err));
    if (!ok)
        fprintf(stderr, "%s: %s\n", argv[2], err.message);
    source_close(&source);
    return ok ? 0 : 1;
}
