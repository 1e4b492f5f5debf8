#include "patcher/check/rules/abi3.h"

#include <limits.h>

#include "patcher/base/text.h"
#include "patcher/python/module_name.h"
#include "patcher/resolve/python_symbols.h"
#include "wheel/metadata/tag.h"

/* 0 if the wheel makes no such promise. */
static unsigned oldest_minor(const struct wheel *wheel)
{
    unsigned oldest = 0;
    LIST_EACH (item, &wheel->name.pythons) {
        struct python_tag tag;
        if (python_tag_parse(*item, &tag) && text_equal(tag.implementation, "cp") && tag.major == 3
            && tag.has_minor && (!oldest || tag.minor < oldest))
            oldest = tag.minor;
    }
    return strings_contain(&wheel->name.abis, "abi3") ? oldest : 0;
}

/* A module that is named for one Python is loaded by no other. */
static bool is_for_every_python(struct model *model, const struct file *file)
{
    struct module_name name;
    return file->facts.kind == OBJECT_LIBRARY && !model_is_foreign(model, file)
        && !(file->is_module && module_name_parse(&name, file->name, model->arena)
             && name.python_folder);
}

/* Names the worst symbol: one that is not stable at all, or else the newest. */
static bool find_breach(struct model *model, const struct file *file, unsigned oldest,
                        struct finding *finding)
{
    const struct stable_abi *abi = python_stable_abi(model);
    struct symbol_imports imports = python_symbols_taken(model, file);
    unsigned worst = oldest;
    LIST_EACH (import, &imports) {
        unsigned since = stable_abi_since(abi, (*import)->name);
        since = since || oldest > abi->newest ? since : UINT_MAX;
        finding->symbol_count += since > oldest;
        if (since > worst) {
            worst = since;
            finding->symbol = arena_string(model->arena, (*import)->name);
        }
    }
    bool is_release = model->settings->bundling.is_on;
    finding->needed_for = arena_printf(model->arena, "%u", oldest);
    if (worst == UINT_MAX) {
        finding->kind = is_release ? FINDING_UNSTABLE_PREVENTS_TAG : FINDING_UNSTABLE_BEYOND_TAG;
    } else {
        finding->kind = is_release ? FINDING_NEWER_ABI_PREVENTS_TAG : FINDING_NEWER_ABI_BEYOND_TAG;
        finding->built_for = arena_printf(model->arena, "%u", worst);
    }
    return worst > oldest;
}

struct findings abi3_breaches(struct model *model)
{
    struct findings breaches = {0};
    unsigned oldest = oldest_minor(&model->world->wheel->wheel);
    for (struct file_cursor it = view_all_files(&model->view); oldest && file_cursor_next(&it);) {
        struct finding finding = {.target = model->world->wheel};
        if (is_for_every_python(model, it.file) && find_breach(model, it.file, oldest, &finding)) {
            finding_add_file(&finding, it.file, model->arena);
            findings_add(&breaches, &finding, model->arena);
        }
    }
    return breaches;
}
