/* Prints what elfedit reads from files, for tests to compare with readelf.
 *
 *     elf_inspect facts|imports|symbols FILE...
 *     elf_inspect export NAME FILE...
 *     elf_inspect section NAME FILE...
 *
 * Each line is a key and its values, separated by tabs. */
#include <inttypes.h>
#include <stdio.h>

#include "elfedit/facts.h"
#include "elfedit/symbols.h"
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
        print_list("needed", &facts.needed);
        print_list("defines", &facts.version_definitions);
        print_list("dlopen", &facts.dlopen_notes);
        LIST_EACH (need, &facts.version_needs)
            printf("needs\t%s\t%s\n", need->file, need->version);
    }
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
