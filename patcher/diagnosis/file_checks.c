/* What can be wrong with one file, whatever it needs. */
#include "patcher/diagnosis/advice.h"
#include "patcher/diagnosis/examiner.h"
#include "patcher/loader/search.h"

enum { FIRST_GLIBC_REFUSING_EXECUTABLE_STACKS = 41 };

static enum severity severity_of_foreign(struct examiner *examiner, const struct object *object)
{
    if (object->binary->target->type == TARGET_FILE)
        return SEVERITY_ERROR;
    /* Some distributions carry builds for several machines, and pick one at run time. */
    LIST_EACH (sibling, &object->package->objects)
        if ((*sibling)->binary->facts.kind != OBJECT_OTHER
            && (*sibling)->binary->is_module >= object->binary->is_module
            && !object_is_foreign(examiner->loader, *sibling))
            return SEVERITY_NOTE;
    return object->binary->is_module ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static void report_foreign(struct examiner *examiner, struct object *object)
{
    struct arena *arena = examiner->arena;
    const char *expected =
        architecture_name(expected_architecture(examiner->loader, object), arena);
    examiner_report(
        examiner, object,
        (struct finding){
            .code = CODE_WRONG_ARCHITECTURE,
            .severity = severity_of_foreign(examiner, object),
            .cause = arena_printf(arena, "built for %s, not for %s",
                                  architecture_name(&object->binary->facts.architecture, arena),
                                  expected),
            .fix = arena_printf(arena, "use a build for %s", expected)});
}

static void check_stack(struct examiner *examiner, struct object *object)
{
    if (!object_wants_executable_stack(object))
        return;
    const struct host *host = examiner->loader->host;
    bool is_refused = host && host->glibc_minor >= FIRST_GLIBC_REFUSING_EXECUTABLE_STACKS
                   && examiner->diagnosis->trials.reached_by_module[object->index];
    examiner_report(
        examiner, object,
        (struct finding){.code = CODE_EXECUTABLE_STACK,
                         .severity = is_refused ? SEVERITY_ERROR : SEVERITY_WARNING,
                         .cause = "asks for an executable stack, which glibc 2.41 and later refuse",
                         .option = "--clear-execstack"});
}

/* A pattern that matches `text` and nothing else. */
static const char *pattern_for(struct arena *arena, const char *text)
{
    char *pattern = arena_alloc(arena, strlen(text) + 1, 2);
    for (char *end = pattern; *text; *end++ = *text++)
        if (strchr("[*?\\", *text))
            *end++ = '\\';
    return pattern;
}

static void check_entry(struct examiner *examiner, struct object *object, const char *entry)
{
    if (entry[0] == '$')
        return;
    bool is_absolute = entry[0] == '/';
    const char *option =
        arena_printf(examiner->arena, "--drop-path %s",
                     shell_quote(examiner->arena, pattern_for(examiner->arena, entry)));
    struct finding finding = {
        .code = is_absolute ? CODE_ABSOLUTE_PATH_ENTRY : CODE_EMPTY_PATH_ENTRY,
        .severity = is_absolute && !examiner->scene->wheel ? SEVERITY_NOTE : SEVERITY_WARNING,
        .cause = arena_printf(examiner->arena,
                              is_absolute ? "the search path holds the absolute folder %s"
                                          : "the search path holds '%s', which depends on the "
                                            "current folder",
                              entry),
        .option = option};
    if (!*entry)
        finding.cause = "the search path has an empty entry, which means the current folder";
    examiner_report(examiner, object, finding);
}

static void check_owners(struct examiner *examiner, const struct object *object)
{
    LIST_EACH (loser, &object->binary->overwritten) {
        const char *winner = object->package->name;
        const char *other = (*loser)->metadata.name;
        examiner_report(
            examiner, object,
            (struct finding){
                .code = CODE_FILE_CONFLICT,
                .severity = SEVERITY_WARNING,
                .cause =
                    arena_printf(examiner->arena, "%s has overwritten files of %s", winner, other),
                .fix = arena_printf(examiner->arena,
                                    "uninstall both, then install the one that you need (%s is "
                                    "broken as it is)",
                                    other)});
    }
}

static bool host_has_driver(struct examiner *examiner, struct object *object)
{
    struct loaded alone = {.object = object, .origin = object->folder};
    LIST_EACH (role, &examiner->catalog->roles) {
        if (role->roles & ROLE_DRIVER) { /* the first is the driver proper */
            struct query query = {.name = role->name, .requester = &alone};
            return search_run(examiner->loader, &query).found != NULL;
        }
    }
    return false;
}

static void check_need_for_driver(struct examiner *examiner, struct object *object)
{
    if (catalog_roles(examiner->catalog, object->name) & ROLE_CRASHES_WITHOUT_DRIVER
        && !host_has_driver(examiner, object))
        examiner_report(examiner, object,
                        (struct finding){
                            .code = CODE_CRASHES_WITHOUT_DRIVER,
                            .severity = SEVERITY_WARNING,
                            .cause = "once it can load, it crashes on a host with no NVIDIA driver",
                            .fix = "install the driver, or do not ask for the GPU on such a host"});
}

void examine_file(struct examiner *examiner, struct object *object)
{
    const struct binary *binary = object->binary;
    const char *damage = binary->damage ? binary->damage : binary->uneditable;
    if (damage)
        examiner_report(
            examiner, object,
            (struct finding){.code = CODE_DAMAGED_FILE,
                             .severity = SEVERITY_WARNING,
                             .cause = arena_printf(examiner->arena, "left alone: %s", damage),
                             .fix = "install or build it again, if it is meant to load"});
    check_owners(examiner, object);
    if (binary->facts.kind == OBJECT_OTHER)
        return;
    if (object_is_foreign(examiner->loader, object)) {
        report_foreign(examiner, object);
        return;
    }
    check_stack(examiner, object);
    LIST_EACH (entry, &object->linkage.entries)
        check_entry(examiner, object, *entry);
    check_need_for_driver(examiner, object);
}
