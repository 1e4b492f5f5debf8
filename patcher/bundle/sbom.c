#include "patcher/bundle/sbom.h"

#include <jansson.h>
#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/bundle/owners.h"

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

static json_t *describe_copy(const struct copy *copy, const struct owned_file *origin,
                             const char *system, struct arena *arena)
{
    const char *hex = "";
    for (size_t i = 0; i < sizeof copy->digest.bytes; i++)
        hex = arena_printf(arena, "%s%02x", hex, copy->digest.bytes[i]);
    const char *name = path_name(origin->path);
    json_t *component =
        checked(json_pack("{ss so so s[{ss so} {ss ss}]}", "type", "library", "bom-ref",
                          text_of(copy->file->listed_name, arena), "name",
                          text_of(origin->package ? origin->package : name, arena), "properties",
                          "name", "wheelfix:original-name", "value", text_of(name, arena), "name",
                          "wheelfix:original-sha256", "value", hex));
    if (origin->version) {
        json_object_set_new(component, "version", text_of(origin->version, arena));
        json_object_set_new(
            component, "purl",
            text_of(arena_printf(arena, "pkg:%s/%s/%s@%s", origin->type, encoded(system, arena),
                                 encoded(origin->package, arena), encoded(origin->version, arena)),
                    arena));
    }
    return component;
}

/* A later run that bundles more must not replace the account of an earlier one. */
static const char *free_name(const struct world *world)
{
    for (unsigned result = 1;; result++) {
        const char *number = result > 1 ? arena_printf(world->arena, "-%u", result) : "";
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

void sbom_add(struct model *model, const struct survey *survey, const struct disk *disk)
{
    struct arena *arena = model->arena;
    struct survey added = {0};
    struct owned_files origins = {0};
    LIST_EACH (copy, &survey->copies) {
        if (view_first(&model->view, BY_PATH, (*copy)->file->path) != (*copy)->file)
            continue;
        LIST_PUSH(arena, &added.copies, *copy);
        LIST_PUSH(arena, &origins, (struct owned_file){.path = (*copy)->file->disk_path});
    }
    if (origins.count == 0)
        return;
    owners_find(&origins, disk, arena);
    const char *system = owners_system_id(disk, arena);
    json_t *components = checked(json_array());
    for (size_t i = 0; i < origins.count; i++)
        json_array_append_new(
            components, describe_copy(added.copies.items[i], &origins.items[i], system, arena));
    view_apply(&model->view,
               (struct edit){.kind = EDIT_ADD_DOCUMENT,
                             .text = free_name(model->world),
                             .value = document_for(model->world->wheel, components, arena)});
}
