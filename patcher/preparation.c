#include "patcher/preparation.h"

#include "patcher/world/classify.h"
#include "patcher/world/described_host.h"

static bool find_targets(struct run *run, struct error *err)
{
    struct request *request = &run->request;
    struct interpreter python = {0};
    if (request->python && !interpreter_ask(&python, request->python, &run->arena, err))
        return false;
    if (request->python && request->settings.python_folders.count == 0)
        LIST_PUSH(&run->arena, &request->settings.python_folders, python.python_folder);
    request->settings.bundling.python = python.executable;
    request->settings.bundling.python_folder = python.python_folder;
    python.supplies_wheels = request->settings.bundling.is_on;
    return targets_classify(&run->targets, &request->targets, &request->alongside,
                            request->python ? &python : NULL, &run->arena, err);
}

/* Where no wheel is named, --plat describes the host, and nothing is bundled. */
static bool describe_host(struct run *run, struct error *err)
{
    struct request *request = &run->request;
    struct bundling *bundling = &request->settings.bundling;
    bool is_meant = bundling->tag && !bundling->is_named;
    LIST_EACH (target, &run->targets)
        is_meant &= (*target)->context_only || (*target)->type != TARGET_WHEEL;
    if (!is_meant)
        return true;
    if (request->trace || request->python || request_imports(request))
        return error_set(err,
                         "--plat describes another machine, so nothing can be run on this one");
    if (request->settings.python_folders.count > 1)
        return error_set(err, "--plat on a folder takes one --python-version");
    run->described = described_policy(bundling->tag, &run->arena, err);
    *bundling = (struct bundling){0};
    return run->described != NULL;
}

/* One that was given and that means nothing for what is installed, or NULL. */
static const char *option_for_wheels(const struct settings *settings)
{
    if (settings->bundling.is_on)
        return "--bundle";
    if (settings->merge_copies)
        return "--merge-copies";
    return settings->add_requirements ? "--add-requirements" : NULL;
}

static bool check_usage(const struct request *request, const struct target *target,
                        struct error *err)
{
    const char *complaint = NULL;
    bool imports = request_imports(request);
    const char *option = option_for_wheels(&request->settings);
    if (target->type != TARGET_WHEEL) {
        if (option)
            return error_set(err, "%s is for wheels, and %s is not one", option, target->path);
        if (imports && !target->interpreter)
            complaint = "no interpreter is known for it; name one with --python";
    } else if (request->command == COMMAND_UNDO) {
        complaint = "only a repair in place can be undone, and this is a wheel";
    } else if (request->trace) {
        complaint = "--trace is for what is installed, and this is a wheel";
    } else if (imports && !request->settings.bundling.is_on) {
        complaint = "--import is for what is installed, or for --bundle, and this is a wheel";
    } else if (imports && !request->python) {
        complaint = "name the interpreter that is to import it with --python";
    }
    return !complaint || error_set(err, "%s: %s", target->path, complaint);
}

static bool list_outcomes(struct run *run, struct error *err)
{
    const struct request *request = &run->request;
    run->destinations = (struct destinations){.wheel_dir = request->wheel_dir,
                                              .build_tag = request->build_tag,
                                              .targets = &run->targets,
                                              .arena = &run->arena};
    LIST_EACH (target, &run->targets) {
        struct outcome outcome = {.target = *target};
        if ((*target)->context_only)
            continue;
        if (!check_usage(request, *target, err))
            return false;
        if (request->command == COMMAND_REPAIR
            && !destinations_assign(&run->destinations, *target, &outcome.output, err))
            return false;
        LIST_PUSH(&run->arena, &run->outcomes, outcome);
    }
    return run->outcomes.count || error_set(err, "--python %s has no site folder", request->python);
}

bool run_prepare(struct run *run, const struct request *request, struct error *err)
{
    run->request = *request;
    return catalog_load(&run->catalog, request->catalog_folder, &run->arena, err)
        && find_targets(run, err) && describe_host(run, err) && list_outcomes(run, err);
}

bool run_prepare_again(struct run *run, struct error *err)
{
    run_forget(run);
    return find_targets(run, err) && list_outcomes(run, err);
}
