#include "patcher/world/file.h"

#include "elfedit/symbols.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/python/module_name.h"

enum { LARGEST_ALIAS = 64 * 1024 };

void file_set_place(struct file *file, const char *path, struct arena *arena)
{
    file->path = path;
    file->folder = path_folder(arena, path);
    file->name = path_name(path);
}

struct file *file_invent(enum file_kind kind, const char *path,
                         const struct architecture *architecture, struct arena *arena)
{
    struct file *file = ARENA_NEW(arena, struct file);
    file->kind = kind;
    file->as_read = file;
    file->listed_name = path;
    file_set_place(file, path, arena);
    if (architecture) {
        file->facts.architecture = *architecture;
        file->facts.kind = OBJECT_LIBRARY;
    }
    return file;
}

static struct search_path search_path_read(const struct object_facts *facts, struct arena *arena)
{
    const char *text = facts->runpath ? facts->runpath : facts->rpath;
    struct search_path path = {.tag = PATH_TAG_NONE};
    if (text)
        path.tag = facts->runpath ? PATH_TAG_RUNPATH : PATH_TAG_RPATH;
    if (text && *text)
        path.entries = strings_split(arena, text, ':');
    return path;
}

static bool exports_module_hook(struct file *file, struct source *source, struct arena *arena)
{
    if (!text_ends(file->name, ".so"))
        return false;
    const char *stem = arena_substring(arena, file->name, strcspn(file->name, "."));
    struct strings hooks = module_hooks(stem, path_name(file->folder), arena);
    LIST_EACH (hook, &hooks) {
        if (symbols_export(source, *hook)) {
            file->has_only_export_hook = text_starts(*hook, "PyModExport");
            return true;
        }
    }
    return false;
}

static bool is_alias(const struct file *file, struct source *source)
{
    uint64_t offset;
    uint64_t size;
    return source->size <= LARGEST_ALIAS && file->facts.needed.count == 1
        && text_equal(file->facts.soname, file->name)
        && object_find_section(source, ".dynamic", &offset, &size)
        && !object_find_section(source, ".text", &offset, &size)
        && !object_find_section(source, ".rodata", &offset, &size);
}

bool file_parse(struct file *file, struct source *source, struct arena *arena, struct error *err)
{
    if (!object_facts_read(&file->facts, source, arena, err)) {
        file->facts = (struct object_facts){0};
        file->damage = arena_string(arena, err->message);
        return !source->broken;
    }
    file->search_path = search_path_read(&file->facts, arena);
    file->is_alias = file->target && is_alias(file, source);
    file->is_module = file->target && file->facts.kind == OBJECT_LIBRARY
                   && exports_module_hook(file, source, arena);
    return true;
}

struct file *file_from_disk(const struct target *target, const char *path, struct arena *arena)
{
    struct stat name;
    struct stat status;
    if (lstat(path, &name) != 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;

    struct source source = {0};
    struct error err;
    char magic[4];
    struct file *file = NULL;
    if (source_open_file(&source, path, &err) && source_read(&source, 0, magic, sizeof magic, &err)
        && memcmp(magic, OBJECT_MAGIC, sizeof magic) == 0) {
        file =
            file_invent(target ? FILE_TARGET : FILE_HOST, arena_string(arena, path), NULL, arena);
        file->target = target;
        file->listed_name = target ? path_relative(arena, target->root, path) : file->path;
        file->disk_path = file->path;
        file->status = status;
        file->is_link = S_ISLNK(name.st_mode);
        file_parse(file, &source, arena, &err);
    }
    source_close(&source);
    return file;
}

static bool is_member(const struct file *file)
{
    return file->kind == FILE_TARGET && !file->disk_path && file->target->wheel.state;
}

bool file_is_real(const struct file *file)
{
    return file->disk_path || is_member(file);
}

bool file_open(const struct file *file, struct source *source, struct error *err)
{
    if (file->disk_path)
        return source_open_file(source, file->disk_path, err);
    if (!is_member(file))
        return error_set(err, "%s: not a real file", file->listed_name);
    return wheel_open_member(&file->target->wheel, file->member, source, err);
}

struct id file_content_id(const struct file *file)
{
    return file->disk_path ? (struct id){file->status.st_ino, file->status.st_dev}
                           : (struct id){(uintptr_t)file->as_read, UINT64_MAX};
}

bool files_are_one(const struct file *a, const struct file *b)
{
    struct id first = file_content_id(a);
    struct id second = file_content_id(b);
    return first.first == second.first && first.second == second.second;
}

struct id file_bytes_id(const struct file *file)
{
    struct id id = file_content_id(file);
    if (is_member(file))
        memcpy(&id, wheel_member_digest(&file->target->wheel, file->member)->bytes, sizeof id);
    return id;
}

bool files_are_known_equal(const struct file *a, const struct file *b)
{
    return files_are_one(a, b)
        || (is_member(a) && is_member(b)
            && digest_equal(wheel_member_digest(&a->target->wheel, a->member),
                            wheel_member_digest(&b->target->wheel, b->member)));
}

const struct file *file_behind_link(const struct file *file)
{
    return file->link_to ? file->link_to : file;
}

const char *file_soname(const struct file *file)
{
    return file->facts.soname ? file->facts.soname : file->name;
}

bool file_is_built_for_musl(const struct file *file)
{
    LIST_EACH (name, &file->facts.needed)
        if (text_starts(*name, "libc.musl-") || text_equal(*name, "libc.so"))
            return true;
    return false;
}

bool distribution_has_file(const struct distribution *distribution, const struct file *file)
{
    return file->owner == distribution
        || (distribution->record && strings_contain(&file->records, distribution->record));
}

bool target_covers(const struct target *target, const struct file *file)
{
    return target->root && file->disk_path && path_inside(target->resolved, file->disk_path);
}
