#include "patcher/resolve/supply.h"

#include "patcher/base/text.h"
#include "patcher/resolve/declarations.h"

static bool is_python(const char *name)
{
    const char *version = text_after(name, "libpython");
    return version && text_is_digit(*version);
}

static bool is_on_path_of(struct model *model, const struct file *user, const char *name)
{
    const struct file *found = search_own_path(&model->ldso, user, name);
    return found && found->owner == user->owner;
}

bool supply_is_own(struct model *model, const struct file *file, const char *name)
{
    if (!view_first(&model->view, BY_NAME, name))
        return false;
    if (is_on_path_of(model, file, name))
        return true;
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
        if ((view_search_path(&model->view, it.file)->tag == PATH_TAG_RPATH
             || strings_contain(&it.file->facts.needed, name))
            && is_on_path_of(model, it.file, name))
            return true;
    return false;
}

static bool is_of_stack(const struct model *model, const char *name)
{
    return catalog_knows_library(model->catalog, name) && catalog_stack_of(model->catalog, name);
}

bool supply_rests_on_extra(struct model *model, const struct file *file, const struct file *library)
{
    return !is_of_stack(model, library->name)
        && declaration_for(model, file, library).is_under_extra;
}

/* A stack's libraries always come from their wheels. Those of the rest of the catalog, such as an
 * OpenMP runtime, are just as often bundled, and an interpreter's environment holds all sorts of
 * things: there, only a requirement says that the wheel counts on them. Nobody installs a folder
 * that has no metadata. */
static bool is_counted_on(struct model *model, const struct file *file, const struct file *library)
{
    if (library->owner && library->owner->improvised)
        return false;
    bool is_named = library->owner && !library->target->is_from_interpreter;
    return is_named || is_of_stack(model, library->name)
        || (declaration_for(model, file, library).state != DECLARATION_LACKING
            && !supply_rests_on_extra(model, file, library));
}

static const struct file *find_supplier(struct model *model, const struct file *file,
                                        const char *name)
{
    const struct file *reached = search_own_path(&model->ldso, file, name);
    if (reached && reached->owner == file->owner)
        return reached;
    struct provider provider = provider_find(model, file, name);
    LIST_EACH (library, &provider.files)
        if ((*library)->owner == file->owner || is_counted_on(model, file, *library))
            return *library;
    /* No search finds a hashed name in another distribution, but an entry may lead to one. */
    return reached && reached->owner && is_counted_on(model, file, reached) ? reached : NULL;
}

bool supply_is_drivers(const struct catalog *catalog, const char *name)
{
    return catalog_roles(catalog, name) & ROLE_DRIVER || catalog_driver_meant_by(catalog, name);
}

struct supply supply_of(struct model *model, const struct policy *policy, const struct file *file,
                        const char *name)
{
    const struct settings *settings = model->settings;
    bool is_excluded = strings_match(&settings->excluded, name);
    if (policy && policy_guarantees(policy, name) && !supply_is_own(model, file, name))
        return (struct supply){.kind = SUPPLY_TAG};
    if (supply_is_drivers(model->catalog, name))
        return (struct supply){.kind = SUPPLY_DRIVER};
    const struct file *supplier = find_supplier(model, file, name);
    if (supplier && supplier->owner == file->owner)
        return (struct supply){SUPPLY_OWN, supplier};
    if (is_python(name))
        return (struct supply){.kind = is_excluded ? SUPPLY_EXCLUDED : SUPPLY_PYTHON};
    if (strings_match(&settings->bundling.included, name))
        return (struct supply){SUPPLY_INCLUDED, supplier};
    if (supplier)
        return (struct supply){SUPPLY_WHEEL, supplier};
    if (is_excluded)
        return (struct supply){.kind = SUPPLY_EXCLUDED};
    bool is_hosts = catalog_roles(model->catalog, name) & ROLE_HOST_ONLY;
    return (struct supply){.kind = is_hosts ? SUPPLY_HOST : SUPPLY_NONE};
}

bool supply_needs_path(struct model *model, const struct file *file, const char *name)
{
    return model->settings->bundling.is_on && world_judges(model->world, file)
        && supply_of(model, NULL, file, name).kind == SUPPLY_WHEEL;
}

bool supply_is_vouched_for(struct model *model, const struct file *file, const char *name)
{
    bool is_excluded = strings_match(&model->settings->excluded, name);
    if (!model->settings->bundling.is_on || !file->owner
        || !(is_excluded || is_python(name)
             || catalog_roles(model->catalog, name) & ROLE_HOST_ONLY))
        return is_excluded;
    enum supply_kind kind = supply_of(model, NULL, file, name).kind;
    return kind != SUPPLY_WHEEL && kind != SUPPLY_OWN;
}
