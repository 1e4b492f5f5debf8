#include "elfedit/facts.h"

#include <limits.h>

#include "elfedit/flaw_search.h"
#include "elfedit/image.h"
#include "elfedit/notes.h"
#include "elfedit/versions.h"

/* Real files have a few hundred bytes of notes. Segments past this total are not searched. */
enum { NOTES_LIMIT = 1 << 20 };

static bool read_text(struct image *image, uint64_t offset, size_t size, struct arena *arena,
                      const char **text, struct error *err)
{
    struct slice bytes;
    if (!image_view(image, offset, size, &bytes, err))
        return false;
    *text = arena_substring(arena, (const char *)bytes.data, bytes.size);
    return true;
}

static bool read_interpreter(struct object_facts *facts, struct image *image, struct arena *arena,
                             struct error *err)
{
    const GElf_Phdr *segment = segments_find(&image->segments, PT_INTERP);
    if (!segment)
        return true;
    size_t size = (size_t)MIN_OF(segment->p_filesz, (uint64_t)PATH_MAX);
    return read_text(image, segment->p_offset, size, arena, &facts->interpreter, err)
        || error_prefix(err, "cannot read the interpreter's name");
}

/* A property is a type, a size and a value. This one's value has a bit for each level. */
static unsigned isa_level_of(struct image *image, const struct note *properties)
{
    static const uint32_t x86_isa_needed = 0xc0008002;
    struct error ignored;
    uint32_t words[3];
    if (image->header.e_machine != EM_X86_64 && image->header.e_machine != EM_386)
        return 0;
    for (uint64_t at = 0;
         range_fits(at, sizeof words, properties->size)
         && image_read(image, ELF_T_WORD, properties->offset + at, words, 3, &ignored);
         at += 2 * sizeof *words + align_up(words[1], codec_size(image->codec, ELF_T_ADDR)))
        if (words[0] == x86_isa_needed)
            for (unsigned level = 4; level > 0; level--)
                if (words[2] >> (level - 1) & 1)
                    return level;
    return 0;
}

static bool read_notes(struct object_facts *facts, struct image *image, struct arena *arena,
                       struct error *err)
{
    uint64_t budget = MIN_OF(image->source->size, (uint64_t)NOTES_LIMIT);
    LIST_EACH (segment, &image->segments) {
        if (segment->p_type != PT_NOTE || segment->p_filesz > budget)
            continue;
        budget -= segment->p_filesz;
        struct note note;
        for (uint64_t position = 0; notes_next(image, segment, &position, &note);) {
            const char *text;
            if (note_is(&note, "GNU", NOTE_GNU_PROPERTIES))
                facts->isa_level = isa_level_of(image, &note);
            if (!note_is(&note, "FDO", NOTE_FDO_DLOPEN))
                continue;
            if (!read_text(image, note.offset, (size_t)note.size, arena, &text, err))
                return false;
            LIST_PUSH(arena, &facts->dlopen_notes, text);
        }
    }
    return true;
}

static void request_tag(struct image *image, int64_t tag, const char **text,
                        struct string_requests *requests)
{
    const GElf_Dyn *entry = dynamic_find(&image->dynamic, tag);
    if (entry)
        LIST_PUSH(&image->arena, requests, (struct string_request){entry->d_un.d_val, text});
}

static void request_each(struct image *image, int64_t tag, struct strings *names,
                         struct arena *arena, struct string_requests *requests)
{
    /* The list gets its full length first, since the requests point into it. */
    LIST_EACH (entry, &image->dynamic)
        if (entry->d_tag == tag)
            LIST_PUSH(arena, names, NULL);
    const char **next = names->items;
    LIST_EACH (entry, &image->dynamic)
        if (entry->d_tag == tag)
            LIST_PUSH(&image->arena, requests, (struct string_request){entry->d_un.d_val, next++});
}

static bool read_names(struct object_facts *facts, struct image *image, struct arena *arena,
                       struct error *err)
{
    struct versions versions = {0};
    struct string_requests requests = {0};
    if (!versions_read(image, &versions, err))
        return false;
    facts->flaw = header_flaw_find(image, &versions);
    versions_request_strings(image, &versions, &requests);
    request_tag(image, DT_SONAME, &facts->soname, &requests);
    request_tag(image, DT_RPATH, &facts->rpath, &requests);
    request_tag(image, DT_RUNPATH, &facts->runpath, &requests);
    request_each(image, DT_NEEDED, &facts->needed, arena, &requests);
    request_each(image, DT_FILTER, &facts->filters, arena, &requests);
    request_each(image, DT_AUXILIARY, &facts->auxiliaries, arena, &requests);
    if (!image_read_strings(image, &requests, arena, err))
        return false;

    LIST_EACH (version, &versions) {
        if (version->role == VERSION_DEFINED)
            LIST_PUSH(arena, &facts->version_definitions, version->name);
        else if (version->role == VERSION_NEEDED)
            LIST_PUSH(arena, &facts->version_needs,
                      (struct version_need){version->file, version->name, version->weak});
    }
    return true;
}

static enum stack_request stack_of(const struct image *image)
{
    const GElf_Phdr *stack = segments_find(&image->segments, PT_GNU_STACK);
    if (!stack)
        return STACK_UNSTATED;
    return stack->p_flags & PF_X ? STACK_EXECUTABLE : STACK_NOT_EXECUTABLE;
}

static void read_flags(struct object_facts *facts, const struct dynamic_entries *dynamic)
{
    uint64_t flags = dynamic_value(dynamic, DT_FLAGS);
    uint64_t more = dynamic_value(dynamic, DT_FLAGS_1);
    facts->no_default_folders = more & DF_1_NODEFLIB;
    facts->no_open = more & DF_1_NOOPEN;
    facts->bind_now = flags & DF_BIND_NOW || more & DF_1_NOW || dynamic_find(dynamic, DT_BIND_NOW);
    facts->uses_static_tls = flags & DF_STATIC_TLS;
    facts->has_version_table = dynamic_find(dynamic, DT_VERSYM) != NULL;
    facts->uses_relr = dynamic_find(dynamic, DT_RELR) != NULL;
}

static bool read_facts(struct object_facts *facts, struct image *image, struct arena *arena,
                       struct error *err)
{
    facts->architecture = (struct architecture){.bits = image->codec.wide ? 64 : 32,
                                                .big_endian = image->codec.big_endian,
                                                .os_abi = image->header.e_ident[EI_OSABI],
                                                .machine = image->header.e_machine,
                                                .flags = image->header.e_flags};
    facts->kind = image->kind;
    if (image->kind == OBJECT_OTHER) {
        struct object_facts noted = {0};
        struct error ignored;
        read_notes(&noted, image, arena, &ignored);
        facts->isa_level = noted.isa_level;
        return true;
    }
    read_flags(facts, &image->dynamic);
    const GElf_Phdr *tls = segments_find(&image->segments, PT_TLS);
    facts->tls_size = tls ? tls->p_memsz : 0;
    facts->tls_align = tls ? tls->p_align : 0;
    facts->stack = stack_of(image);
    return read_interpreter(facts, image, arena, err) && read_notes(facts, image, arena, err)
        && read_names(facts, image, arena, err);
}

bool object_facts_read(struct object_facts *facts, struct source *source, struct arena *arena,
                       struct error *err)
{
    struct image image;
    *facts = (struct object_facts){.size = source->size};
    bool ok = image_open(&image, source, err) && read_facts(facts, &image, arena, err);
    enum header_flaw flaw = image.fatal_flaw;
    if (image_finish(&image, ok, err))
        return true;
    *facts = (struct object_facts){
        .architecture = facts->architecture, .size = source->size, .flaw = flaw};
    return false;
}

static const GElf_Shdr *find_section(struct image *image, const char *name)
{
    struct error ignored;
    struct sections sections;
    if (!image_read_sections(image, &sections, &ignored) || sections.names == 0)
        return NULL;
    const GElf_Shdr *names = &sections.items[sections.names];
    if (!range_fits(names->sh_offset, names->sh_size, image->source->size))
        return NULL;
    size_t size = strlen(name) + 1;
    /* One read that serves every comparison, for any table of ordinary size. */
    struct slice text;
    if (!image_view(image, names->sh_offset, (size_t)MIN_OF(names->sh_size, (uint64_t)1 << 20),
                    &text, &ignored))
        return NULL;
    LIST_EACH (section, &sections)
        if (range_fits(section->sh_name, size, names->sh_size)
            && image_view(image, names->sh_offset + section->sh_name, size, &text, &ignored)
            && memcmp(text.data, name, size) == 0)
            return section;
    return NULL;
}

bool object_find_section(struct source *source, const char *name, uint64_t *offset, uint64_t *size)
{
    struct image image;
    struct error ignored;
    const GElf_Shdr *section =
        image_open_header(&image, source, &ignored) ? find_section(&image, name) : NULL;
    bool found = section && section->sh_type != SHT_NOBITS && section->sh_size
              && range_fits(section->sh_offset, section->sh_size, source->size);
    if (found) {
        *offset = section->sh_offset;
        *size = section->sh_size;
    }
    image_release(&image);
    return found;
}
