#include "patcher/apply/deliver.h"

#include <unistd.h>

#include "patcher/apply/in_place.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/diagnosis/rules.h"
#include "patcher/inventory/classify.h"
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

bool deliver_wheel(const struct delivery *delivery, const struct scene *scene,
                   const struct products *products, const char *output, bool *changed,
                   struct error *err)
{
    struct arena *arena = scene->arena;
    const struct wheel *wheel = &scene->wheel->wheel;
    struct wheel_changes changes = {.make_platlib = scene->made_platlib,
                                    .build_tag = delivery->build_tag,
                                    .timestamp = delivery->timestamp};
    LIST_EACH (product, products) {
        const struct binary *binary = product->object->binary;
        if (product->object->origin == ORIGIN_ALIAS)
            LIST_PUSH(arena, &changes.additions,
                      (struct new_member){binary->name, buffer_slice(&product->content)});
        else
            LIST_PUSH(arena, &changes.patches,
                      (struct member_patch){binary->member, &product->patch});
    }
    *changed = wheel_rewrite_changes_bytes(wheel, &changes);

    const char *input = scene->wheel->path;
    const char *folder = path_folder(arena, output);
    bool is_own_folder = file_is_same(folder, path_folder(arena, input));
    bool is_renamed = !text_equal(path_name(input), path_name(output));
    if (is_own_folder && !is_renamed && !*changed)
        return true;
    if (delivery->dry_run)
        return check_output(output, arena, err);
    if (!folder_create(folder, err)
        || !wheel_rewrite(wheel, &changes, output, delivery->workers, err))
        return false;
    /* Where letter case does not count, two names can be one file. */
    return !is_own_folder || !is_renamed || file_is_same(input, output) || unlink(input) == 0
        || error_set_errno(err, "%s: repaired as %s, but cannot be removed", input, output);
}

static bool check_permission(const struct delivery *delivery, const struct target *target,
                             struct arena *arena, struct error *err)
{
    if (delivery->force || !target_needs_force(target))
        return true;
    const char *inner = target_inner_environment(target, arena);
    if (inner)
        return error_set(err,
                         "%s: nothing was changed, because it is not a site folder; name the "
                         "environment %s, or pass --force",
                         target->path, inner);
    return error_set(err, "%s: nothing was changed, because %s; pass --force to repair it anyway",
                     target->path,
                     target->type == TARGET_SITE ? "the system's package manager owns it"
                                                 : "it is not a site folder");
}

bool deliver_in_place(const struct delivery *delivery, const struct target *target,
                      const struct products *products, bool *changed, struct error *err)
{
    struct arena scratch = {0};
    struct file_changes changes = {0};
    LIST_EACH (product, products) {
        const struct object *object = product->object;
        struct file_change change = {
            .path = object->path,
            .patch = object->origin == ORIGIN_ALIAS ? NULL : &product->patch,
            .seen = object->binary->status,
            .content = buffer_slice(&product->content),
            /* A file that RECORD does not list is not ours to add to it, unless it is new. */
            .record = object->origin == ORIGIN_ALIAS || object->binary->recorded_hash
                        ? object->binary->owner->record
                        : NULL};
        if (object->binary->target == target)
            LIST_PUSH(&scratch, &changes, change);
    }
    *changed = changes.count > 0;
    bool ok = !*changed
           || (check_permission(delivery, target, &scratch, err)
               && in_place_check(target->root, &changes, err)
               && (delivery->dry_run
                   || in_place_apply(target->root, &changes, delivery->workers, err)));
    arena_release(&scratch);
    return ok;
}
