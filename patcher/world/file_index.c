#include "patcher/world/file_index.h"

#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"

static const struct files NO_FILES;

static struct id owner_id(const struct distribution *owner, const char *name)
{
    return (struct id){(uintptr_t)owner, name ? text_hash(name) | 1 : 0};
}

static void append(struct files *files, const struct file *file, struct arena *arena)
{
    LIST_PUSH(arena, files, file);
}

static void add_by(struct file_index *index, enum file_key key, const char *text,
                   const struct file *file, struct arena *arena)
{
    if (text)
        append(map_ensure(arena, &index->by_key[key], text, sizeof(struct files)), file, arena);
}

void file_index_add(struct file_index *index, const struct file *file, struct arena *arena)
{
    add_by(index, BY_PATH, file->path, file, arena);
    if (!file->owner)
        return;
    add_by(index, BY_NAME, file->name, file, arena);
    add_by(index, BY_SONAME, file->facts.soname, file, arena);
    add_by(index, BY_STEM, library_name_stem(arena, file->name), file, arena);
    add_by(index, BY_FOLDER, file->folder, file, arena);
    if (file->is_module)
        add_by(index, BY_MODULE,
               arena_substring(arena, file->path,
                               (size_t)(file->name - file->path) + strcspn(file->name, ".")),
               file, arena);
    append(&index->owned, file, arena);
    const char *const names[] = {NULL, file->name};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        append(id_map_ensure(arena, &index->by_owner, owner_id(file->owner, names[i]),
                             sizeof(struct files)),
               file, arena);
}

const struct files *file_index_find(const struct file_index *index, enum file_key key,
                                    const char *text)
{
    const struct files *files = map_get(&index->by_key[key], text);
    return files ? files : &NO_FILES;
}

const struct files *file_index_owned(const struct file_index *index,
                                     const struct distribution *owner, const char *name)
{
    const struct files *files = id_map_get(&index->by_owner, owner_id(owner, name));
    return files ? files : &NO_FILES;
}
