#include "patcher/bundle/sbom.h"

#include <jansson.h>
#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"

/* As a part of a package URL. It also makes any file name fit for JSON. */
static const char *encoded(const char *text, struct arena *arena)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-~:/";
    struct buffer out = {0};
    for (; *text; text++)
        if (strchr(plain, *text))
            buffer_append(&out, text, 1);
        else
            buffer_printf(&out, "%%%02X", (unsigned char)*text);
    const char *result = arena_string(arena, buffer_text(&out));
    buffer_release(&out);
    return result;
}

static json_t *checked(json_t *value)
{
    if (!value)
        memory_exhausted();
    return value;
}

static json_t *text_of(const char *bytes, struct arena *arena)
{
    json_t *valid = json_string(bytes);
    return valid ? valid : checked(json_string(encoded(bytes, arena)));
}

static json_t *property(const char *name, const char *value, struct arena *arena)
{
    return checked(json_pack("{ss so}", "name", name, "value", text_of(value, arena)));
}

static json_t *properties_of(const struct addition *addition, struct arena *arena)
{
    json_t *properties = checked(json_array());
    json_array_append_new(
        properties, property("wheelfix:original-name", path_name(addition->origin->path), arena));
    char hex[2 * sizeof addition->digest->bytes + 1];
    for (size_t i = 0; addition->digest && i < sizeof addition->digest->bytes; i++)
        snprintf(hex + 2 * i, 3, "%02x", addition->digest->bytes[i]);
    if (addition->digest)
        json_array_append_new(properties, property("wheelfix:original-sha256", hex, arena));
    return properties;
}

static const char *url_of(const struct package *package, const char *system, struct arena *arena)
{
    const char *vendor = text_equal(package->type, "conda")
                           ? ""
                           : arena_printf(arena, "%s/", encoded(system, arena));
    return arena_printf(arena, "pkg:%s/%s%s@%s", package->type, vendor,
                        encoded(package->name, arena), encoded(package->version, arena));
}

static json_t *describe(const struct addition *addition, const char *system, struct arena *arena)
{
    const struct package *package = addition->origin->package;
    json_t *component = checked(json_pack(
        "{ss so so so}", "type", "library", "bom-ref", text_of(addition->file->listed_name, arena),
        "name", text_of(package ? package->name : path_name(addition->origin->path), arena),
        "properties", properties_of(addition, arena)));
    if (package && package->version) {
        json_object_set_new(component, "version", text_of(package->version, arena));
        json_object_set_new(component, "purl", text_of(url_of(package, system, arena), arena));
    }
    if (package && package->licence)
        json_object_set_new(
            component, "licenses",
            checked(json_pack("[{s{so}}]", "license", "name", text_of(package->licence, arena))));
    return component;
}

/* A later run that bundles more must not replace the account of an earlier one. */
static const char *free_name(const struct world *world)
{
    for (unsigned attempt = 1;; attempt++) {
        const char *number = attempt > 1 ? arena_printf(world->arena, "-%u", attempt) : "";
        struct file member = {.listed_name =
                                  arena_printf(world->arena, "%s/sboms/wheelfix%s.cdx.json",
                                               world->wheel->wheel.dist_info, number)};
        if (!world->operations->is_taken(world, &member))
            return member.listed_name;
    }
}

static const char *document_for(const struct target *wheel, json_t *components, struct arena *arena)
{
    const char *name = wheel->distributions.items[0]->metadata.name;
    const char *version = wheel->wheel.name.version;
    const char *url =
        arena_printf(arena, "pkg:pypi/%s@%s", encoded(name, arena), encoded(version, arena));
    json_t *references = checked(json_array());
    for (size_t i = 0; i < json_array_size(components); i++)
        json_array_append(references, json_object_get(json_array_get(components, i), "bom-ref"));
    json_t *document = checked(json_pack(
        "{ss ss si s{s[{ss ss}] s{ss ss so so ss}} so s[{ss so}]}", "bomFormat", "CycloneDX",
        "specVersion", "1.4", "version", 1, "metadata", "tools", "name", "wheelfix", "version",
        WHEELFIX_VERSION, "component", "type", "library", "bom-ref", url, "name",
        text_of(name, arena), "version", text_of(version, arena), "purl", url, "components",
        components, "dependencies", "ref", url, "dependsOn", references));
    char *text = json_dumps(document, JSON_INDENT(2) | JSON_PRESERVE_ORDER);
    if (!text)
        memory_exhausted();
    const char *result = arena_printf(arena, "%s\n", text);
    free(text);
    json_decref(document);
    return result;
}

void sbom_plan(struct bundler *bundler, const struct additions *additions)
{
    struct model *model = bundler->model;
    struct arena *arena = model->arena;
    if (additions->count == 0)
        return;
    const char *system = packages_system_id(bundler->machine->real_disk, arena);
    json_t *components = checked(json_array());
    LIST_EACH (addition, additions)
        json_array_append_new(components, describe(addition, system, arena));
    view_apply(&model->view,
               (struct edit){.kind = EDIT_ADD_DOCUMENT,
                             .text = free_name(model->world),
                             .value = document_for(model->world->wheel, components, arena)});
}
