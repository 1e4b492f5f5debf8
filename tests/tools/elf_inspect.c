/* Prints what elfedit reads from files, for tests to compare with readelf.
 *
 *     elf_inspect facts|imports|symbols|held|uses FILE...
 *     elf_inspect unbound glibc|musl FILE SCOPE...
 *     elf_inspect export NAME FILE...
 *     elf_inspect section NAME FILE...
 *
 * Each line is a key and its values, separated by tabs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "elfedit/dynamic_symbols.h"
#include "elfedit/facts.h"
#include "patcher/base/text.h"

static void print_text(const char *key, const char *text)
{
    if (text)
        printf("%s\t%s\n", key, text);
}

static void print_list(const char *key, const struct strings *list)
{
    LIST_EACH (item, list)
        print_text(key, *item);
}

static bool print_facts(struct source *source, struct error *err)
{
    static const char *const kinds[] = {"other", "library", "program"};
    static const char *const stacks[] = {"not-executable", "executable", "unstated"};
    struct arena arena = {0};
    struct object_facts facts;
    bool ok = object_facts_read(&facts, source, &arena, err);
    if (ok) {
        printf("architecture\t%u\t%s\t%u\n", facts.architecture.bits,
               facts.architecture.big_endian ? "big" : "little", facts.architecture.machine);
        print_text("kind", kinds[facts.kind]);
        print_text("interpreter", facts.interpreter);
        print_text("soname", facts.soname);
        print_text("rpath", facts.rpath);
        print_text("runpath", facts.runpath);
        print_text("stack", stacks[facts.stack]);
        print_text("flag", facts.no_default_folders ? "nodeflib" : NULL);
        print_text("flag", facts.no_open ? "noopen" : NULL);
        print_text("flag", facts.bind_now ? "now" : NULL);
        print_text("flag", facts.uses_static_tls ? "static-tls" : NULL);
        print_text("table", facts.has_version_table ? "VERSYM" : NULL);
        print_text("table", facts.uses_relr ? "RELR" : NULL);
        printf("tls\t%" PRIu64 "\t%" PRIu64 "\n", facts.tls_size, facts.tls_align);
        printf("isa\t%u\n", facts.isa_level);
        print_list("filter", &facts.filters);
        print_list("auxiliary", &facts.auxiliaries);
        print_list("needed", &facts.needed);
        print_list("defines", &facts.version_definitions);
        print_list("dlopen", &facts.dlopen_notes);
        LIST_EACH (need, &facts.version_needs)
            printf("needs\t%s\t%s\n", need->file, need->version);
    }
    if (facts.flaw)
        printf("flaw\t%s\t%s\n", header_flaw_describe(facts.flaw),
               header_flaw_stops_musl(facts.flaw) ? "both" : "glibc");
    arena_release(&arena);
    return ok;
}

static void print_symbol(void *context, const struct symbol *symbol)
{
    (void)context;
    printf("%s\t%s\t%s\t%s\t%s\n", symbol->defined ? "export" : "import", symbol->name,
           symbol->version ? symbol->version : "", symbol->version_file ? symbol->version_file : "",
           symbol->weak ? "weak" : "strong");
}

static bool print_held(struct source *source, struct error *err)
{
    struct dynamic_symbols *symbols = dynamic_symbols_read(source, err);
    if (!symbols)
        return false;
    size_t count;
    const struct symbol_import *imports = dynamic_symbols_imports(symbols, &count);
    for (const struct symbol_import *import = imports; count-- > 0; import++)
        print_symbol(NULL, &(struct symbol){import->name, import->version, import->version_file,
                                            false, import->weak});
    dynamic_symbols_visit_exports(symbols, print_symbol, NULL);
    dynamic_symbols_close(symbols);
    return true;
}

static bool print_uses(struct source *source, struct error *err)
{
    struct dynamic_symbols *symbols = dynamic_symbols_read(source, err);
    if (!symbols)
        return false;
    uint8_t *uses = memory_alloc(dynamic_symbols_count(symbols) + 1, 1);
    bool ok = symbol_uses_read(source, uses, dynamic_symbols_count(symbols), err);
    size_t count;
    const struct symbol_import *imports = dynamic_symbols_imports(symbols, &count);
    printf("(own block)\t%u\n", uses[0]);
    for (size_t i = 0; i < count; i++)
        printf("%s\t%u\n", imports[i].name, uses[imports[i].index]);
    free(uses);
    dynamic_symbols_close(symbols);
    return ok;
}

/* Prints the strong imports of the first file that none of the others defines. */
static bool print_unbound(bool musl, char **paths, size_t path_count)
{
    struct dynamic_symbols **files = memory_alloc(path_count, sizeof(void *));
    struct error err;
    size_t opened = 0;
    while (opened < path_count && (files[opened] = dynamic_symbols_map(paths[opened], &err)))
        opened++;
    size_t count = 0;
    const struct symbol_import *imports = NULL;
    print_text("file", paths[0]);
    if (opened == path_count)
        imports = dynamic_symbols_imports(files[0], &count);
    else
        fprintf(stderr, "%s: %s\n", paths[opened], err.message);
    for (size_t i = 0; i < count; i++) {
        bool bound = imports[i].weak;
        for (size_t file = 1; file < path_count && !bound; file++)
            bound = dynamic_symbols_define(files[file], &imports[i], musl);
        print_text("unbound", bound ? NULL : imports[i].name);
    }
    for (size_t i = 0; i < opened; i++)
        dynamic_symbols_close(files[i]);
    free(files);
    return opened == path_count;
}

static bool inspect(const char *command, const char *name, struct source *source, struct error *err)
{
    uint64_t offset;
    uint64_t size;
    if (text_equal(command, "facts"))
        return print_facts(source, err);
    if (text_equal(command, "imports"))
        return symbols_visit_imports(source, print_symbol, NULL, err);
    if (text_equal(command, "symbols"))
        return symbols_visit_all(source, print_symbol, NULL, err);
    if (text_equal(command, "held"))
        return print_held(source, err);
    if (text_equal(command, "uses"))
        return print_uses(source, err);
    if (text_equal(command, "export"))
        print_text("exported", symbols_export(source, name) ? "yes" : "no");
    else if (!text_equal(command, "section"))
        return error_set(err, "unknown command %s", command);
    else if (object_find_section(source, name, &offset, &size))
        printf("section\t%" PRIu64 "\t%" PRIu64 "\n", offset, size);
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if (argc > 3 && text_equal(argv[1], "unbound"))
        return !print_unbound(text_equal(argv[2], "musl"), argv + 3, (size_t)argc - 3);
    bool named = text_equal(argv[1], "export") || text_equal(argv[1], "section");
    int status = 0;
    for (int i = named ? 3 : 2; i < argc; i++) {
        struct error err;
        struct source source = {0};
        print_text("file", argv[i]);
        if (!source_open_file(&source, argv[i], &err)
            || !inspect(argv[1], argv[2], &source, &err)) {
            fprintf(stderr, "%s: %s\n", argv[i], err.message);
            status = 1;
        }
        source_close(&source);
    }
    return status;
}
