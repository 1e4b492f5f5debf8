#include "patcher/gpu/machine.h"

#include <stdlib.h>

#include "patcher/catalog/library_name.h"
#include "patcher/gpu/code/sections.h"

struct known_code {
    const struct gpu_code *code;
};

struct gpu_cache {
    const struct gpu_table *table;
    struct id_map codes;   /* by a file's content */
    struct id_map drivers; /* by library */
    bool knows_nvidia, knows_amd;
    struct nvidia_answer nvidia;
    struct gpu_cards amd;
};

static struct gpu_cache *cache_of(struct model *model)
{
    if (!model->gpu_cache)
        model->gpu_cache = ARENA_NEW(model->arena, struct gpu_cache);
    return model->gpu_cache;
}

const struct gpu_table *machine_table(struct model *model)
{
    struct gpu_cache *cache = cache_of(model);
    if (!cache->table)
        cache->table = gpu_table_load(model->arena);
    return cache->table;
}

const struct gpu_code *machine_code_of(struct model *model, const struct file *file)
{
    if (!file->disk_path || file->facts.kind == OBJECT_OTHER)
        return file->gpu_code;
    struct id_map *codes = &cache_of(model)->codes;
    struct known_code *known = id_map_get(codes, file_content_id(file));
    if (!known) {
        known = id_map_ensure(model->arena, codes, file_content_id(file), sizeof *known);
        struct source source = {0};
        struct error ignored;
        if (file_open(file, &source, &ignored))
            known->code = gpu_code_read(&source, model->arena);
        source_close(&source);
    }
    return known->code;
}

bool machine_is_vendor_library(struct model *model, const struct file *file)
{
    const char *name = library_name_unhashed(model->arena, file_soname(file));
    const char *package = file->owner ? file->owner->metadata.name : "";
    const struct gpu_table *table = machine_table(model);
    return !file->is_module
        && (strings_match(&table->vendor_libraries, name)
            || (catalog_knows_library(model->catalog, name)
                && catalog_stack_of(model->catalog, name))
            || strings_match(&table->vendor_packages, package)
            || catalog_distribution_has_stack(model->catalog, package));
}

bool machine_is_asked(const struct model *model)
{
    return world_is_on_this_machine(model->world)
        && !strings_contain(&model->settings->gpus, NO_GPU);
}

struct gpu_cards machine_named_cards(struct model *model)
{
    struct gpu_cards cards = {0};
    struct gpu_card card;
    LIST_EACH (name, &model->settings->gpus)
        if (gpu_card_parse(&card, *name, model->arena))
            gpu_cards_add(&cards, card, model->arena);
    return cards;
}

const struct nvidia_answer *machine_nvidia_cards(struct model *model)
{
    struct gpu_cache *cache = cache_of(model);
    if (!cache->knows_nvidia)
        cache->nvidia = nvidia_cards_ask(model->world->host->disk, model->arena);
    cache->knows_nvidia = true;
    return &cache->nvidia;
}

const struct nvidia_driver *machine_driver(struct model *model, const struct file *library)
{
    const char *named = model->settings->driver;
    if (!named && (!library || !machine_is_asked(model)))
        return NULL;
    struct id_map *drivers = &cache_of(model)->drivers;
    struct id id = ID(named ? (const void *)named : library);
    struct nvidia_driver *driver = id_map_get(drivers, id);
    if (driver)
        return driver;
    driver = id_map_ensure(model->arena, drivers, id, sizeof *driver);
    if (named)
        driver->version = named;
    else
        *driver = driver_identify(library, model->world->host->disk, model->arena);
    /* In WSL the library has no version, and there is no kernel module. */
    if (!driver->version && !driver->is_compat)
        driver->version = driver->module_version ? driver->module_version
                                                 : machine_nvidia_cards(model)->driver_version;
    driver->branch = driver->version ? driver_branch_of(driver->version) : 0;
    return driver;
}

const struct gpu_cards *machine_amd_cards(struct model *model)
{
    struct gpu_cache *cache = cache_of(model);
    if (!cache->knows_amd)
        cache->amd = amd_cards_read(model->world->host->disk, getenv("HSA_OVERRIDE_GFX_VERSION"),
                                    model->arena);
    cache->knows_amd = true;
    return &cache->amd;
}
