#include "patcher/apply/deliver.h"

#include <inttypes.h>
#include <unistd.h>

#include "patcher/apply/in_place.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/settings/settings.h"
#include "patcher/world/classify.h"
#include "wheel/rewrite.h"

/* What would stop a write, as far as that can be seen without one. */
static bool check_output(const char *output, struct arena *arena, struct error *err)
{
    if (folder_exists(output))
        return error_set(err, "%s: a folder has that name", output);
    const char *nearest = path_folder(arena, output);
    struct stat status;
    while (lstat(nearest, &status) != 0 && !text_equal(nearest, path_folder(arena, nearest)))
        nearest = path_folder(arena, nearest);
    if (!folder_exists(nearest))
        return error_set(err, "%s: not a folder", nearest);
    return access(nearest, W_OK | X_OK) == 0 || error_set_errno(err, "%s: cannot write", nearest);
}

/* The names of temporary files come round again. */
static const char *stripped_identity(const struct file *file, struct arena *arena)
{
    struct id id = file_bytes_id(file);
    return arena_printf(arena, "stripped %" PRIx64 " %" PRIx64, id.first, id.second);
}

static void take_product(struct wheel_changes *changes, const struct product *product,
                         struct arena *arena)
{
    const struct file *file = product->file;
    const char *source = product_source(product);
    bool is_replaced = product->kind == PRODUCT_REMOVAL || (source && !file->is_bundled);
    if (is_replaced)
        LIST_PUSH(arena, &changes->removals, file->member);
    else if (product->replaced)
        LIST_PUSH(arena, &changes->removals, product->replaced->member);
    if (product->kind == PRODUCT_NEW_FILE || source)
        LIST_PUSH(arena, &changes->additions,
                  (struct new_member){.name = file->listed_name,
                                      .content = buffer_slice(&product->content),
                                      .path = source,
                                      .identity = product->stripped.temporary
                                                    ? stripped_identity(file, arena)
                                                    : NULL,
                                      .patch = source ? &product->patch : NULL,
                                      .mode = file->is_given ? file->status.st_mode & 0777 : 0});
    else if (product->kind == PRODUCT_PATCH)
        LIST_PUSH(arena, &changes->patches, (struct member_patch){file->member, &product->patch});
    if (file->moved_from && !source)
        LIST_PUSH(arena, &changes->moves, (struct member_move){file->member, file->listed_name});
}

static void take_wheel_edit(struct wheel_changes *changes, const struct edit *edit,
                            struct arena *arena)
{
    if (edit->kind == EDIT_ADD_REQUIREMENT)
        LIST_PUSH(arena, &changes->new_requirements, edit->text);
    if (edit->kind == EDIT_ADD_DOCUMENT || edit->kind == EDIT_ADD_LAUNCHER)
        LIST_PUSH(
            arena, &changes->additions,
            (struct new_member){.name = edit->text,
                                .content = {(const uint8_t *)edit->value, strlen(edit->value)},
                                .mode = edit->kind == EDIT_ADD_DOCUMENT ? 0644 : 0755});
    if (edit->kind == EDIT_ADD_DATA || edit->kind == EDIT_ADD_LICENCE)
        LIST_PUSH(arena, &changes->additions,
                  (struct new_member){.name = edit->text, .path = edit->value, .mode = edit->mode});
    if (edit->kind == EDIT_ADD_LICENCE)
        LIST_PUSH(arena, &changes->new_licences, strchr(strchr(edit->text, '/') + 1, '/') + 1);
}

bool deliver_wheel(const struct delivery *delivery, const struct products *products,
                   const char *output, bool *changed, struct error *err)
{
    const struct view *view = products->view;
    struct arena *arena = view->arena;
    const struct wheel *wheel = &view->world->wheel->wheel;
    struct wheel_changes changes = {.make_platlib = view->index.made_platlib,
                                    .build_tag = delivery->build_tag,
                                    .compression_level = delivery->compression_level,
                                    .timestamp = delivery->timestamp,
                                    .packed = delivery->packed,
                                    .dates_all = view->index.aimed_tag != NULL};
    LIST_EACH (product, products)
        take_product(&changes, product, arena);
    LIST_EACH (edit, &view->plan)
        take_wheel_edit(&changes, edit, arena);
    struct wheel_name name = wheel->name;
    name.platforms = view->index.new_tags;
    changes.new_name = name.platforms.count ? &name : NULL;
    *changed = wheel_rewrite_changes_bytes(wheel, &changes);
    if (!output)
        return true;

    const char *input = view->world->wheel->path;
    const char *folder = path_folder(arena, output);
    bool is_own_folder = file_is_same(folder, path_folder(arena, input));
    bool is_renamed = !text_equal(path_name(input), path_name(output));
    if (is_own_folder && !is_renamed && !*changed)
        return true;
    if (delivery->dry_run)
        return check_output(output, arena, err);
    return folder_create(folder, err)
        && wheel_rewrite(wheel, &changes, output, delivery->workers, err);
}

bool deliver_may_undo(const struct target *target, bool force, struct error *err)
{
    return force || !target->leaves_argument
        || error_set(err,
                     "%s: nothing was changed, because a link leads out of %s to %s; name that "
                     "folder, or pass --force",
                     target->path, target->argument, target->root);
}

static bool check_permission(const struct delivery *delivery, const struct target *target,
                             struct arena *arena, struct error *err)
{
    if (delivery->force || !target_needs_force(target))
        return true;
    if (!deliver_may_undo(target, false, err))
        return false;
    const char *inner = target_inner_environment(target, arena);
    if (inner)
        return error_set(err,
                         "%s: nothing was changed, because it is not a site folder; name the "
                         "environment %s, or pass --force",
                         target->path, inner);
    return error_set(
        err, "%s: nothing was changed, because %s; pass --force to repair it anyway", target->path,
        target->type == TARGET_SITE || target->site ? "the system's package manager owns it"
                                                    : "it is not a site folder");
}

static struct file_change change_for(const struct product *product, struct arena *arena)
{
    const struct file *old = product->replaced ? product->replaced : product->file;
    struct file_change change = {.path = product->file->path,
                                 .patch = product->kind == PRODUCT_PATCH ? &product->patch : NULL,
                                 .removes = product->kind == PRODUCT_REMOVAL,
                                 .replaces = product->replaced != NULL,
                                 .seen = old->status,
                                 .content = buffer_slice(&product->content),
                                 .records = old->records};
    /* A file that no RECORD lists is not ours to add to one, unless it is new. */
    if (old->kind == FILE_ADDED && old->owner->record)
        LIST_PUSH(arena, &change.records, old->owner->record);
    return change;
}

bool deliver_in_place(const struct delivery *delivery, const struct target *target,
                      const struct products *products, bool *changed, struct error *err)
{
    struct arena scratch = {0};
    struct file_changes changes = {0};
    LIST_EACH (product, products)
        if (product->file->target == target)
            LIST_PUSH(&scratch, &changes, change_for(product, &scratch));
    *changed = changes.count > 0;
    bool ok = !*changed
           || (check_permission(delivery, target, &scratch, err)
               && in_place_check(target->root, &changes, err)
               && (delivery->dry_run
                   || in_place_apply(target->root, &changes, delivery->workers, err)));
    arena_release(&scratch);
    return ok;
}
