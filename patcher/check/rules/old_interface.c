#include "patcher/check/rules/old_interface.h"

#include "patcher/advice/installs.h"
#include "patcher/base/text.h"
#include "patcher/catalog/interfaces.h"
#include "patcher/import/modules.h"
#include "patcher/resolve/embedded.h"
#include "wheel/metadata/specifier.h"

enum build { BUILD_UNRELATED, BUILD_OLD, BUILD_NEW };

/* A table of pointers reaches a module in a capsule. */
static bool opens_capsules(struct model *model, const struct file *file)
{
    const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, file);
    size_t count = 0;
    const struct symbol_import *imports = symbols ? dynamic_symbols_imports(symbols, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (text_equal(imports[i].name, "PyCapsule_GetPointer"))
            return true;
    return false;
}

static enum build build_of(const struct file *file, const struct interface *interface)
{
    const char *patterns[] = {interface->any_build, interface->new_build};
    struct arena scratch = {0};
    struct source source = {0};
    struct strings found = {0};
    struct error ignored;
    enum build build = BUILD_UNRELATED;
    if (file_open(file, &source, &ignored)
        && embedded_find_strings(&source, &(struct strings){patterns, 2, 2}, &found, &scratch))
        LIST_EACH (text, &found)
            build = MAX_OF(build, catalog_pattern_matches(interface->new_build, *text) ? BUILD_NEW
                                                                                       : BUILD_OLD);
    source_close(&source);
    arena_release(&scratch);
    return build;
}

/* A module asks for the table as it is imported. When a library does so cannot be seen. */
static void report(struct check *check, const struct file *file, const struct interface *interface,
                   const struct distribution *provider)
{
    struct model *model = check->model;
    bool fails = file->is_module;
    struct route route = fails ? route_to_module(&check->roots, file) : (struct route){0};
    rule_report(
        &(struct rule_context){.check = check, .model = model, .file = file, .route = route},
        (struct finding){
            .kind = fails ? FINDING_MODULE_FOR_OLD_INTERFACE : FINDING_LIBRARY_FOR_OLD_INTERFACE,
            .built_for = interface->old_name,
            .needed_for = provider->metadata.version,
            .fix = install_release_within(model, file, provider, interface->old_versions)});
}

/* The distribution of the interface, if its installed release refuses old builds. */
static const struct distribution *refuser_for(struct model *model, const struct distribution *user,
                                              const struct interface *interface)
{
    const struct distribution *provider =
        world_find_distribution(model->world, user, interface->distribution);
    return provider && provider != user && provider->metadata.version
                && specifiers_allow(interface->versions, provider->metadata.version)
             ? provider
             : NULL;
}

/* A module that uses only the types has none of the strings, but its import tells. */
static void inspect_symptom(struct check *check, const struct root *root,
                            const struct interface *interface)
{
    const struct observed_load *load = root->seen ? root->seen->load : NULL;
    if (!load || !load->message || load != observation_last_failed_load(root->seen->observation)
        || !strstr(load->message, interface->symptom))
        return;
    const struct distribution *provider = refuser_for(check->model, root->file->owner, interface);
    if (provider && build_of(root->file, interface) == BUILD_UNRELATED)
        report(check, root->file, interface, provider);
}

static void inspect_user(struct check *check, const struct distribution *user,
                         const struct interface *interface)
{
    struct model *model = check->model;
    const struct distribution *provider = refuser_for(model, user, interface);
    if (!provider)
        return;
    for (struct file_cursor it = view_files_owned(&model->view, user, NULL);
         file_cursor_next(&it);) {
        bool is_used = it.file->is_module ? module_is_picked(model, it.file)
                                          : roots_module_reaches(&check->roots, it.file);
        if (!is_used || !world_judges(model->world, it.file) || !opens_capsules(model, it.file))
            continue;
        enum build build = build_of(it.file, interface);
        /* A distribution is built in one go, so the rest of it need not be read. */
        if (build == BUILD_NEW)
            return;
        if (build == BUILD_OLD)
            report(check, it.file, interface, provider);
    }
}

void inspect_interfaces(struct check *check)
{
    struct interfaces interfaces = interfaces_load(check->model->arena);
    LIST_EACH (target, check->model->world->targets)
        LIST_EACH (distribution, &(*target)->distributions)
            LIST_EACH (interface, &interfaces)
                inspect_user(check, *distribution, interface);
    LIST_EACH (root, &check->roots)
        LIST_EACH (interface, &interfaces)
            inspect_symptom(check, *root, interface);
}
