#include "elfedit/versions.h"

/* Twice what 15-bit numbers can tell apart. Chains may share records, so without a limit a small
 * file could describe billions. */
enum { VERSION_LIMIT = 65536 };

static bool add(struct image *image, struct versions *versions, struct version version,
                struct error *err)
{
    if (versions->count == VERSION_LIMIT)
        return error_set(err, "there are more than %d", VERSION_LIMIT);
    version.number &= VERSION_NUMBER_MASK;
    LIST_PUSH(&image->arena, versions, version);
    return true;
}

static bool read_definition(struct image *image, const GElf_Verdef *definition, uint64_t offset,
                            struct versions *versions, struct error *err)
{
    struct version version = {
        .role = definition->vd_flags & VER_FLG_BASE ? VERSION_BASE : VERSION_DEFINED,
        .number = definition->vd_ndx,
    };
    offset += definition->vd_aux;
    for (unsigned i = 1;; i++) {
        GElf_Verdaux name;
        if (!image_read(image, ELF_T_VDAUX, offset, &name, 1, err))
            return false;
        version.name_index = name.vda_name;
        if (!add(image, versions, version, err))
            return false;
        if (name.vda_next == 0 || i >= definition->vd_cnt)
            return true;
        version.role = VERSION_PARENT;
        offset += name.vda_next;
    }
}

/* Like the loader, this and read_needs follow the links and ignore the stated counts. */
static bool read_definitions(struct image *image, struct versions *versions, struct error *err)
{
    uint64_t offset;
    if (!image_locate_table(image, DT_VERDEF, &offset, err))
        return false;
    for (;;) {
        GElf_Verdef definition;
        if (!image_read(image, ELF_T_VDEF, offset, &definition, 1, err)
            || !read_definition(image, &definition, offset, versions, err))
            return false;
        if (definition.vd_next == 0)
            return true;
        offset += definition.vd_next;
    }
}

static bool read_need(struct image *image, const GElf_Verneed *need, uint64_t offset,
                      struct versions *versions, struct error *err)
{
    uint64_t need_offset = offset;
    for (offset += need->vn_aux;;) {
        GElf_Vernaux item;
        if (!image_read(image, ELF_T_VNAUX, offset, &item, 1, err))
            return false;
        struct version version = {.role = VERSION_NEEDED,
                                  .number = item.vna_other,
                                  .weak = item.vna_flags & VER_FLG_WEAK,
                                  .name_index = item.vna_name,
                                  .file_index = need->vn_file,
                                  .need_offset = need_offset};
        if (!add(image, versions, version, err))
            return false;
        if (item.vna_next == 0)
            return true;
        offset += item.vna_next;
    }
}

static bool read_needs(struct image *image, struct versions *versions, struct error *err)
{
    uint64_t offset;
    if (!image_locate_table(image, DT_VERNEED, &offset, err))
        return false;
    for (bool first = true;; first = false) {
        GElf_Verneed need;
        if (!image_read(image, ELF_T_VNEED, offset, &need, 1, err)
            || !read_need(image, &need, offset, versions, err))
            return false;
        versions->unknown_format |= first && need.vn_version != VER_NEED_CURRENT;
        if (need.vn_next == 0)
            return true;
        offset += need.vn_next;
    }
}

bool versions_read(struct image *image, struct versions *versions, struct error *err)
{
    if (dynamic_find(&image->dynamic, DT_VERDEF) && !read_definitions(image, versions, err))
        return error_prefix(err, "cannot read the version definitions");
    if (dynamic_find(&image->dynamic, DT_VERNEED) && !read_needs(image, versions, err))
        return error_prefix(err, "cannot read the version needs");
    return true;
}

void versions_request_strings(struct image *image, struct versions *versions,
                              struct string_requests *requests)
{
    LIST_EACH (version, versions) {
        LIST_PUSH(&image->arena, requests,
                  (struct string_request){version->name_index, &version->name});
        if (version->role == VERSION_NEEDED)
            LIST_PUSH(&image->arena, requests,
                      (struct string_request){version->file_index, &version->file});
    }
}

bool version_names_read(struct image *image, struct version_names *names, struct arena *arena,
                        struct error *err)
{
    struct versions versions = {0};
    struct string_requests requests = {0};
    if (!versions_read(image, &versions, err))
        return false;
    versions_request_strings(image, &versions, &requests);
    if (!image_read_strings(image, &requests, arena, err))
        return false;
    LIST_EACH (version, &versions)
        names->count = MAX_OF(names->count, version->number + (size_t)1);
    names->items = arena_alloc(arena, names->count, sizeof *names->items);
    LIST_EACH (version, &versions)
        if (version->number > VER_NDX_GLOBAL
            && (version->role == VERSION_DEFINED || version->role == VERSION_NEEDED))
            names->items[version->number] = (struct version_name){version->name, version->file};
    return true;
}
