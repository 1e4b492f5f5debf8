#include "patcher/report/json_report.h"

#include <jansson.h>

#include "patcher/report/escape.h"

enum { SCHEMA = 1 };

static json_t *checked(json_t *value)
{
    if (!value)
        memory_exhausted();
    return value;
}

static json_t *text(const char *bytes)
{
    if (!bytes)
        return json_null();
    struct buffer valid = {0};
    escape_to_utf8(&valid, bytes);
    json_t *value = checked(json_string(buffer_text(&valid)));
    buffer_release(&valid);
    return value;
}

static void append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        memory_exhausted();
}

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        memory_exhausted();
}

static json_t *describe_finding(const struct finding *finding)
{
    struct buffer message = {0};
    if (finding->library)
        buffer_printf(&message, "%s: ", finding->library);
    buffer_append_string(&message, finding->cause);
    if (finding->found)
        buffer_printf(&message, " (%s)", finding->found);
    if (finding->caveat)
        buffer_printf(&message, "; %s", finding->caveat);
    json_t *files = json_array();
    LIST_EACH (file, &finding->files)
        append(files, text(*file));

    json_t *object = json_object();
    set(object, "code", text(finding_code_word(finding->code)));
    set(object, "severity", text(severity_word(finding->severity)));
    set(object, "library", text(finding->library ? finding->library : ""));
    set(object, "files", files);
    set(object, "message", text(buffer_text(&message)));
    set(object, "fix", text(finding->fix ? finding->fix : ""));
    set(object, "fixed", json_boolean(finding->fixed));
    buffer_release(&message);
    return object;
}

static json_t *describe_change(const struct change *change)
{
    static const char *const kinds[] = {"search-path", "alias", "purelib", "execstack", "record"};
    static const char *const tags[] = {NULL, "rpath", "runpath"};
    json_t *object = json_object();
    set(object, "kind", text(kinds[change->kind]));
    set(object, "file", text(change->file));
    set(object, "old", text(change->old));
    set(object, "new", text(change->new));
    if (change->old_tag || change->new_tag) {
        set(object, "old_tag", text(tags[change->old_tag]));
        set(object, "tag", text(tags[change->new_tag]));
    }
    return object;
}

static json_t *describe_tree(const struct outcome *outcome)
{
    json_t *rows = json_array();
    struct arena scratch = {0};
    struct map seen = {0};
    LIST_EACH (branch, &outcome->tree) {
        if (!branch->needed_by)
            continue;
        const char *via = branch->path ? via_word(branch->via) : NULL;
        const char *key = arena_printf(&scratch, "%s\n%s\n%s\n%s", branch->needed_by, branch->name,
                                       via ? branch->path : "", via ? via : "");
        if (map_get(&seen, key))
            continue;
        map_put(&scratch, &seen, key, key);
        json_t *row = json_object();
        set(row, "needed_by", text(branch->needed_by));
        set(row, "name", text(branch->name));
        set(row, "path", text(branch->path));
        set(row, "via", text(via));
        set(row, "opened", json_boolean(branch->opened));
        append(rows, row);
    }
    arena_release(&scratch);
    return rows;
}

static json_t *describe_target(const struct outcome *outcome, bool with_tree, bool dry_run)
{
    static const char *const types[] = {"wheel", "site", "folder", "file"};
    static const char *const statuses[] = {"unchanged", "repaired",      "would-repair",
                                           "restored",  "would-restore", "failed"};
    json_t *findings = json_array();
    LIST_EACH (finding, &outcome->findings)
        append(findings, describe_finding(*finding));
    json_t *changes = json_array();
    LIST_EACH (change, &outcome->changes)
        append(changes, describe_change(change));

    json_t *object = json_object();
    set(object, "path", text(outcome->target->path));
    set(object, "type", text(types[outcome->target->type]));
    set(object, "status", text(statuses[outcome->status]));
    set(object, "output", text(dry_run ? NULL : outcome->output));
    set(object, "error", text(outcome->error));
    set(object, "findings", findings);
    set(object, "changes", changes);
    if (with_tree)
        set(object, "resolved", describe_tree(outcome));
    return object;
}

void report_as_json(FILE *stream, const struct outcomes *outcomes, bool with_tree, bool dry_run)
{
    json_t *targets = json_array();
    LIST_EACH (outcome, outcomes)
        append(targets, describe_target(outcome, with_tree, dry_run));
    json_t *document = json_object();
    set(document, "schema", json_integer(SCHEMA));
    set(document, "version", text(WHEELFIX_VERSION));
    set(document, "targets", targets);
    json_dumpf(document, stream, JSON_INDENT(2) | JSON_PRESERVE_ORDER);
    fputc('\n', stream);
    json_decref(document);
}
