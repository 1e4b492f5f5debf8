#include "patcher/report/json_report.h"

#include <jansson.h>

#include "patcher/base/escape.h"
#include "patcher/report/gpu_report.h"
#include "patcher/report/message.h"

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

static json_t *describe_commands(const struct shell_commands *commands)
{
    json_t *lists = json_array();
    LIST_EACH (command, commands) {
        json_t *words = json_array();
        LIST_EACH (word, &command->words)
            append(words, text(*word));
        append(lists, words);
    }
    return lists;
}

static json_t *describe_finding(const struct message *told, const struct strings *arguments,
                                struct arena *arena)
{
    const struct finding *finding = told->finding;
    const struct wording *words = &told->words;
    struct buffer message = {0};
    if (finding->library)
        buffer_printf(&message, "%s: ", finding->library);
    buffer_append_string(&message, words->cause);
    if (words->found)
        buffer_printf(&message, " (%s)", words->found);
    if (words->reason)
        buffer_printf(&message, "; %s", words->reason);
    if (words->caveat)
        buffer_printf(&message, "; %s", words->caveat);
    json_t *files = json_array();
    LIST_EACH (file, &told->files)
        append(files, text(*file));

    json_t *object = json_object();
    set(object, "code", text(finding_code_word(finding_code(finding))));
    set(object, "severity", text(severity_word(finding->severity)));
    set(object, "library", text(finding->library ? finding->library : ""));
    set(object, "files", files);
    set(object, "message", text(buffer_text(&message)));
    set(object, "fix", text(told->fix ? told->fix : ""));
    set(object, "commands", describe_commands(&words->commands));
    set(object, "import", text(finding->import));
    set(object, "reach", text(reach_word(finding->reach)));
    set(object, "cause", text(cause_word(finding->cause)));
    if (told->doubtful_import) {
        struct shell_command command = import_command(
            &(struct strings){&(const char *){told->doubtful_import}, 1, 1}, arguments, arena);
        set(object, "confirm", text(command_line(&command, arena)));
    }
    set(object, "fixed", json_boolean(finding->fixed));
    if (finding->all_bytes)
        set(object, "bytes", json_integer((json_int_t)finding->bytes));
    buffer_release(&message);
    return object;
}

static json_t *describe_change(const struct change *change)
{
    static const char *const kinds[] = {"search-path", "alias",   "purelib", "execstack", "record",
                                        "requirement", "bundled", "needed",  "stripped",  "tag",
                                        "sbom",        "added",   "licence", "moved"};
    static const char *const tags[] = {NULL, "rpath", "runpath"};
    json_t *object = json_object();
    set(object, "kind", text(kinds[change->kind]));
    set(object, "file", text(change->file));
    set(object, "old", text(change->old));
    set(object, "new", text(change->new));
    if (change->kind == CHANGE_BUNDLED)
        set(object, "size", json_integer((json_int_t)change->size));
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
        set(row, "opened", json_boolean(branch->kind == DEPENDENCY_DLOPEN));
        if (branch->kind == DEPENDENCY_FILTER || branch->kind == DEPENDENCY_AUXILIARY)
            set(row, "filter", text(branch->kind == DEPENDENCY_FILTER ? "standard" : "auxiliary"));
        append(rows, row);
    }
    arena_release(&scratch);
    return rows;
}

static json_t *describe_left_out(const struct bundle *bundle)
{
    static const char *const reasons[] = {
        [SUPPLY_TAG] = "tag",     [SUPPLY_DRIVER] = "driver",     [SUPPLY_PYTHON] = "python",
        [SUPPLY_WHEEL] = "wheel", [SUPPLY_EXCLUDED] = "excluded", [SUPPLY_HOST] = "host"};
    json_t *rows = json_array();
    LIST_EACH (left, &bundle->left_out) {
        json_t *row = json_object();
        set(row, "library", text(left->name));
        set(row, "reason", text(reasons[left->why]));
        set(row, "distribution", text(left->distribution));
        append(rows, row);
    }
    return rows;
}

static json_t *describe_imports(const struct observations *observations)
{
    static const char *const statuses[] = {"ok", "failed", "timed-out"};
    json_t *rows = json_array();
    LIST_EACH (observation, observations) {
        LIST_EACH (import, &(*observation)->imports) {
            json_t *row = json_object();
            set(row, "name", text(import->name));
            set(row, "status", text(statuses[import->status]));
            set(row, "message", text(import->message ? import->message : ""));
            append(rows, row);
        }
    }
    return rows;
}

static json_t *describe_target(const struct outcome *outcome, const struct strings *arguments,
                               bool with_tree, bool dry_run)
{
    static const char *const types[] = {"wheel", "site", "folder", "file"};
    static const char *const statuses[] = {"unchanged",     "repaired", "would-repair", "restored",
                                           "would-restore", "withheld", "failed"};
    json_t *findings = json_array();
    struct arena scratch = {0};
    struct messages messages = messages_of(&outcome->findings, arguments, &scratch);
    LIST_EACH (message, &messages)
        append(findings, describe_finding(message, arguments, &scratch));
    arena_release(&scratch);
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
    set(object, "imports", describe_imports(&outcome->observations));
    if (outcome->target->type == TARGET_WHEEL)
        set(object, "best_tag", text(outcome->best_tag));
    if (outcome->gpu)
        set(object, "gpu", gpu_summary_json(outcome->gpu));
    if (outcome->bundle)
        set(object, "left_out", describe_left_out(outcome->bundle));
    if (with_tree)
        set(object, "resolved", describe_tree(outcome));
    return object;
}

void report_as_json(FILE *stream, const struct outcomes *outcomes, const struct strings *arguments,
                    bool with_tree, bool dry_run)
{
    json_t *targets = json_array();
    LIST_EACH (outcome, outcomes)
        append(targets, describe_target(outcome, arguments, with_tree, dry_run));
    json_t *document = json_object();
    set(document, "schema", json_integer(SCHEMA));
    set(document, "version", text(WHEELFIX_VERSION));
    set(document, "targets", targets);
    json_dumpf(document, stream, JSON_INDENT(2) | JSON_PRESERVE_ORDER);
    fputc('\n', stream);
    json_decref(document);
}
