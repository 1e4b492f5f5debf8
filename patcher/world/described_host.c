#include "patcher/world/described_host.h"

#include <elf.h>

#include "patcher/base/map.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

#define SYSTEM_FOLDER "/<system>"

struct described_disk {
    struct disk disk;
    const struct policy *policy;
    const struct known_architecture *architecture;
    const char *loader;
    struct strings roots;  /* of what is shown as it is */
    struct map *libraries; /* of the tag, by name, once each is asked for */
};

static const struct described_disk *whole(const struct disk *disk)
{
    return (const struct described_disk *)disk;
}

const struct policy *described_policy(const char *tag, struct arena *arena, struct error *err)
{
    const struct policy *policy = policy_find(policy_table_load(arena), tag, arena);
    if (policy && architecture_of_platform_tag(policy->tag))
        return policy;
    error_format(err, "--plat %s: expected a whole tag, such as manylinux2014_x86_64", tag);
    return NULL;
}

/* `real` has no links in it. The folders above a root count only with `or_above`. */
static bool lies_in_root(const struct described_disk *self, const char *real, bool or_above)
{
    LIST_EACH (root, &self->roots)
        if (path_inside(*root, real) || (or_above && path_inside(real, *root)))
            return true;
    return false;
}

static bool is_shown(const struct disk *disk, const char *path, bool or_above)
{
    struct arena scratch = {0};
    const char *real = REAL_DISK.resolve(&REAL_DISK, path, &scratch);
    bool shown = real && lies_in_root(whole(disk), real, or_above);
    arena_release(&scratch);
    return shown;
}

static enum disk_entry invented_entry(const struct described_disk *self, const char *path)
{
    const char *name = path_inside(SYSTEM_FOLDER, path);
    if (text_equal(path, self->loader) || (name && *name && policy_guarantees(self->policy, name)))
        return DISK_FILE;
    return text_equal(path, SYSTEM_FOLDER) || path_inside(path, self->loader) ? DISK_FOLDER
                                                                              : DISK_NOTHING;
}

static enum disk_entry inspect(const struct disk *disk, const char *path)
{
    enum disk_entry invented = invented_entry(whole(disk), path);
    return !invented && is_shown(disk, path, true) ? REAL_DISK.inspect(&REAL_DISK, path) : invented;
}

static const char *resolve(const struct disk *disk, const char *path, struct arena *arena)
{
    if (invented_entry(whole(disk), path))
        return arena_string(arena, path);
    return is_shown(disk, path, true) ? REAL_DISK.resolve(&REAL_DISK, path, arena) : NULL;
}

static struct file *system_library(const struct described_disk *self, const char *name,
                                   struct arena *arena)
{
    struct file *file = map_get(self->libraries, name);
    if (!file) {
        const char *path = text_equal(name, path_name(self->loader))
                             ? self->loader
                             : path_join(arena, SYSTEM_FOLDER, name);
        file = file_invent(FILE_HOST, path, &self->architecture->elf, arena);
        file->facts.soname = file->name;
        file->facts.has_version_table = true;
        /* To the loader, a library without any version has them all. */
        LIST_PUSH(arena, &file->facts.version_definitions, file->name);
        map_put(arena, self->libraries, file->name, file);
    }
    return file;
}

/* A tag that the table lacks may well promise more than the one before it, though not more than the
 * one after it. */
static bool may_have_version(const struct policy *policy, const struct version_need *need)
{
    if (policy->listed || text_starts(need->version, "GLIBC_2."))
        return policy_allows_version(policy, need->file, need->version);
    return !policy->next || policy_allows_version(policy->next, need->file, need->version);
}

/* A policy only answers questions, so a library gains each version that it may have when a file
 * that wants it is read. That is before the loader asks, so no answer ever changes. */
static void note_versions(const struct described_disk *self, const struct file *file,
                          struct arena *arena)
{
    LIST_EACH (need, &file->facts.version_needs)
        if (policy_guarantees(self->policy, need->file) && may_have_version(self->policy, need))
            strings_add_once(arena,
                             &system_library(self, need->file, arena)->facts.version_definitions,
                             need->version);
}

static const struct file *read_library(const struct disk *disk, const char *path,
                                       struct arena *arena)
{
    if (invented_entry(whole(disk), path) == DISK_FILE)
        return system_library(whole(disk), path_name(path), arena);
    const struct file *file =
        is_shown(disk, path, false) ? REAL_DISK.read_library(&REAL_DISK, path, arena) : NULL;
    if (file)
        note_versions(whole(disk), file, arena);
    return file;
}

static struct strings list(const struct disk *disk, const char *folder, struct arena *arena)
{
    return is_shown(disk, folder, false) ? REAL_DISK.list(&REAL_DISK, folder, arena)
                                         : (struct strings){0};
}

static bool read_bytes(const struct disk *disk, const char *path, size_t limit, struct buffer *out)
{
    return is_shown(disk, path, false) && REAL_DISK.read_bytes(&REAL_DISK, path, limit, out);
}

static void forget_this_machine(struct described_disk *self, struct target *target,
                                const char *python_folder, struct arena *arena)
{
    bool is_other_python = python_folder && !text_equal(python_folder, target->python_folder);
    if (is_other_python
        || (target->interpreter && !is_shown(&self->disk, target->interpreter, false)))
        target->interpreter = NULL;
    if (python_folder)
        target->python_folder = python_folder;
    target->in_venv.state = VENV_SOUND;
    size_t kept = 0;
    LIST_EACH (item, &target->files) {
        const struct file *file = *item;
        /* What an installer has linked to its cache is the package's all the same. */
        if (file->is_link && !file->records.count && !is_shown(&self->disk, file->path, false))
            continue;
        note_versions(self, file, arena);
        target->files.items[kept++] = *item;
    }
    target->files.count = kept;
}

/* The program that PyInstaller makes puts the folder with this file on LD_LIBRARY_PATH. The
 * libraries in it were copied there because the application needs them, and no source is left to
 * show that. So they count as if they had been named. */
static void add_frozen_folder(struct strings *folders, const struct target *target,
                              struct arena *arena)
{
    const char *candidates[] = {target->root, path_join(arena, target->root, "_internal")};
    for (size_t i = 0; i < ARRAY_COUNT(candidates); i++) {
        if (!REAL_DISK.inspect(&REAL_DISK, path_join(arena, candidates[i], "base_library.zip")))
            continue;
        strings_add_once(arena, folders, candidates[i]);
        LIST_EACH (file, &target->files)
            (*file)->is_named |= !(*file)->is_link && text_equal((*file)->folder, candidates[i]);
    }
}

void host_describe(struct host *host, const struct policy *policy, const char *python_folder,
                   const struct targets *targets, struct arena *arena)
{
    bool musl = policy->libc == POLICY_MUSL;
    struct described_disk *self = ARENA_NEW(arena, struct described_disk);
    *self = (struct described_disk){.disk = {inspect, resolve, read_library, list, read_bytes},
                                    .policy = policy,
                                    .libraries = ARENA_NEW(arena, struct map),
                                    .architecture = architecture_of_platform_tag(policy->tag)};
    self->loader = host_loader_path(&self->architecture->elf, musl, arena);
    struct strings folders = {0};
    LIST_EACH (item, targets) {
        const struct target *target = *item;
        const char *top = target->prefix ? target->prefix : target->site;
        if (top)
            strings_add_once(arena, &self->roots, top);
        if (target->root) {
            strings_add_once(arena, &self->roots, target->root);
            add_frozen_folder(&folders, target, arena);
        }
    }
    LIST_EACH (target, targets)
        forget_this_machine(self, *target, python_folder, arena);
    LIST_PUSH(arena, &folders, SYSTEM_FOLDER);
    *host = (struct host){.disk = &self->disk,
                          .policy = policy,
                          .architecture = self->architecture,
                          .glibc_minor = musl ? 0 : policy->minor,
                          .has_musl = musl,
                          .platform = self->architecture->name,
                          .processor_level = self->architecture->elf.machine == EM_X86_64,
                          .optional_static_tls = DEFAULT_OPTIONAL_STATIC_TLS,
                          .default_path = strings_join(arena, &folders, ":")};
}
