#include "patcher/resolve/supply.h"

#include "patcher/base/text.h"
#include "patcher/resolve/declarations.h"

static bool is_python(const char *name)
{
    const char *version = text_after(name, "libpython");
    return version && text_is_digit(*version);
}

bool supply_is_own(const struct model *model, const struct file *file, const char *name)
{
    for (struct file_cursor it = view_files_owned(&model->view, file->owner, name);
         file_cursor_next(&it);)
        if (text_equal(it.file->name, name))
            return true;
    return false;
}

/* A stack's libraries always come from their wheels. Those of the rest of the catalog, such as an
 * OpenMP runtime, are just as often bundled, and an interpreter's environment holds all sorts of
 * things: there, only a requirement says that the wheel counts on them. */
static bool is_counted_on(struct model *model, const struct file *file, const struct file *library)
{
    const char *name = library->name;
    bool is_named = library->owner && !library->target->is_from_interpreter;
    return is_named
        || (catalog_knows_library(model->catalog, name) && catalog_stack_of(model->catalog, name))
        || declaration_for(model, file, library).state != DECLARATION_LACKING;
}

static const struct file *find_supplier(struct model *model, const struct file *file,
                                        const char *name)
{
    struct loaded alone = {.file = file, .origin = file->folder};
    const struct file *reached =
        search_run(&model->ldso, &(struct query){.name = name, .requester = &alone}).found;
    if (reached && reached->owner == file->owner)
        return reached;
    struct provider provider = provider_find(model, file, name);
    LIST_EACH (library, &provider.files)
        if ((*library)->owner == file->owner || is_counted_on(model, file, *library))
            return *library;
    /* No search finds a hashed name in another distribution, but an entry may lead to one. */
    return reached && reached->owner && is_counted_on(model, file, reached) ? reached : NULL;
}

struct supply supply_of(struct model *model, const struct policy *policy, const struct file *file,
                        const char *name)
{
    const struct settings *settings = model->settings;
    if (policy && policy_guarantees(policy, name) && !supply_is_own(model, file, name))
        return (struct supply){.kind = SUPPLY_TAG};
    if (catalog_roles(model->catalog, name) & ROLE_DRIVER
        || catalog_driver_meant_by(model->catalog, name))
        return (struct supply){.kind = SUPPLY_DRIVER};
    const struct file *supplier = find_supplier(model, file, name);
    if (supplier && supplier->owner == file->owner)
        return (struct supply){SUPPLY_OWN, supplier};
    if (is_python(name))
        return (struct supply){.kind = SUPPLY_PYTHON};
    if (strings_match(&settings->bundling.included, name))
        return (struct supply){.kind = SUPPLY_INCLUDED};
    if (supplier)
        return (struct supply){SUPPLY_WHEEL, supplier};
    return (struct supply){.kind = strings_match(&settings->excluded, name) ? SUPPLY_EXCLUDED
                                                                            : SUPPLY_NONE};
}

bool supply_needs_path(struct model *model, const struct file *file, const char *name)
{
    return model->settings->bundling.is_on && world_judges(model->world, file)
        && supply_of(model, NULL, file, name).kind == SUPPLY_WHEEL;
}

bool supply_is_vouched_for(struct model *model, const struct file *file, const char *name)
{
    bool is_excluded = strings_match(&model->settings->excluded, name);
    if (!model->settings->bundling.is_on || !file->owner || !(is_excluded || is_python(name)))
        return is_excluded;
    enum supply_kind kind = supply_of(model, NULL, file, name).kind;
    return kind != SUPPLY_WHEEL && kind != SUPPLY_OWN;
}
