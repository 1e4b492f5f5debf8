#include "patcher/check/rules/gpu_fit.h"

#include "patcher/advice/gpu_builds.h"
#include "patcher/check/gpu_usage.h"
#include "patcher/gpu/machine.h"

struct scene {
    struct check *check;
    struct model *model;
    const struct gpu_table *table;
    struct gpu_usage usage;
    const struct nvidia_driver *driver; /* NULL if there is none */
    unsigned branch;
    struct gpu_cards cards;
    bool needs_every_card; /* they were named. Of a machine's own, one will do. */
    struct map refused;    /* the architectures that some package was found not to run on */
};

static struct finding about(const struct scene *scene, enum finding_kind kind,
                            const struct file *file)
{
    const struct nvidia_driver *driver = scene->driver;
    struct finding finding = {.kind = kind,
                              .world = scene->model->world,
                              .target = file->target,
                              .root = file,
                              .driver = driver ? driver->version : NULL};
    finding_add_file(&finding, file, scene->model->arena);
    return finding;
}

static void report(const struct scene *scene, struct finding finding)
{
    settings_report(scene->model->settings, &scene->check->findings, finding, scene->model->arena);
}

static const char *name_of(const struct file *file)
{
    bool is_loose = file->owner->improvised && file->target->type != TARGET_SITE;
    return is_loose ? file->target->path : file->owner->metadata.name;
}

static const struct driver_row *newest_driver(const struct scene *scene)
{
    return &scene->table->drivers.items[scene->table->drivers.count - 1];
}

static const char *driver_wanted(const struct scene *scene, unsigned branch)
{
    return branch
             ? arena_printf(scene->model->arena, "%u or newer", branch)
             : arena_printf(scene->model->arena, "newer than %u", newest_driver(scene)->branch);
}

static struct fix other_build(const struct scene *scene, const struct file *file)
{
    return gpu_build_fix(scene->model, file, &scene->cards, scene->branch);
}

/* The cards and their code */

static void report_cards(struct scene *scene, const struct gpu_package *package,
                         const struct gpu_cards *cards, enum gpu_fit fit, bool is_fatal)
{
    struct arena *arena = scene->model->arena;
    struct strings names = gpu_target_names(package, true, arena);
    names = names.count ? names : gpu_target_names(package, false, arena);
    unsigned branch = 1; /* 0 once a card needs a newer one than the table has */
    LIST_EACH (card, cards) {
        map_add(&scene->check->arena, &scene->refused, card->architecture);
        unsigned own = gpu_package_oldest_driver(scene->table, package, card);
        branch = own && branch ? MAX_OF(branch, own) : 0;
    }
    enum finding_kind kind = is_fatal ? FINDING_NO_CODE_FOR_GPU : FINDING_NO_CODE_FOR_SOME_GPUS;
    if (fit == FIT_NEEDS_DRIVER)
        kind = is_fatal ? FINDING_PTX_BEYOND_DRIVER : FINDING_PTX_BEYOND_DRIVER_ON_SOME;
    struct finding finding = about(scene, kind, package->items[0].file);
    finding.subjects = (struct subjects){0};
    LIST_EACH (member, package)
        if (member->decides)
            finding_add_file(&finding, member->file, arena);
    finding.package = name_of(package->items[0].file);
    finding.gpus = gpu_cards_describe(cards, arena);
    finding.built_for = strings_join(arena, &names, ", ");
    finding.driver_wanted = driver_wanted(scene, branch);
    if (fit == FIT_NONE)
        finding.fix = other_build(scene, package->items[0].file);
    report(scene, finding);
}

/* `cards` are those that the package as a whole was not found to fail on. */
static void note_file(struct scene *scene, const struct gpu_file *member,
                      const struct gpu_cards *cards)
{
    struct arena *arena = scene->model->arena;
    struct gpu_cards unfit = {0};
    bool is_unknown = false;
    LIST_EACH (card, cards) {
        enum gpu_fit fit = gpu_code_fit(scene->table, member->code, card, scene->branch);
        is_unknown |= fit == FIT_UNKNOWN;
        if (fit < FIT_UNKNOWN && member->code->vendors & card->vendor)
            LIST_PUSH(arena, &unfit, *card);
    }
    if (is_unknown) {
        struct finding finding = about(scene, FINDING_GPU_CODE_UNKNOWN, member->file);
        finding.reason =
            member->code->trouble ? member->code->trouble : "some of it is of an unknown kind";
        report(scene, finding);
    }
    if (unfit.count) {
        struct finding finding = about(scene, FINDING_NO_CODE_IN_FILE, member->file);
        finding.package = name_of(member->file);
        finding.gpus = gpu_cards_describe(&unfit, arena);
        report(scene, finding);
    }
}

static void judge_package(struct scene *scene, const struct gpu_package *package)
{
    struct gpu_cards failing[FIT_UNKNOWN] = {{0}};
    struct gpu_cards others = {0};
    LIST_EACH (card, &scene->cards) {
        /* Many machines have AMD's graphics beside NVIDIA's card. */
        if (!scene->needs_every_card && !(package->vendors & card->vendor))
            continue;
        enum gpu_fit fit = gpu_package_fit(scene->table, package, card, scene->branch);
        struct gpu_cards *list = fit < FIT_UNKNOWN ? &failing[fit] : &others;
        LIST_PUSH(&scene->check->arena, list, *card);
    }
    for (enum gpu_fit fit = FIT_NONE; fit < FIT_UNKNOWN; fit++)
        if (failing[fit].count)
            report_cards(scene, package, &failing[fit], fit,
                         scene->needs_every_card || !others.count);
    LIST_EACH (member, package)
        note_file(scene, member, &others);
}

/* The CUDA majors */

/* One way in which a major can fail. */
struct major_rule {
    bool (*fails)(const struct scene *scene, unsigned major);
    void (*report)(const struct scene *scene, const struct cuda_use *use, bool is_fatal);
};

static void report_major(const struct scene *scene, const struct cuda_use *use,
                         struct finding finding)
{
    finding.major_wanted = use->major;
    finding.fix = other_build(scene, use->file);
    /* One with a fix of its own is not to be merged with the others. */
    finding.package = finding.fix.name;
    report(scene, finding);
}

static bool is_beyond_driver(const struct scene *scene, unsigned major)
{
    return !driver_runs_cuda(scene->table, scene->branch, major);
}

static void report_old_driver(const struct scene *scene, const struct cuda_use *use, bool is_fatal)
{
    struct finding finding = about(
        scene, is_fatal ? FINDING_CUDA_BEYOND_DRIVER : FINDING_SOME_CUDA_BEYOND_DRIVER, use->file);
    finding.driver_wanted = driver_wanted(scene, driver_oldest_for_cuda(scene->table, use->major));
    finding.major_offered = MIN_OF(use->major, newest_driver(scene)->cuda_major);
    while (is_beyond_driver(scene, finding.major_offered))
        finding.major_offered--;
    report_major(scene, use, finding);
}

static bool is_dropped(const struct scene *scene, const struct gpu_card *card, unsigned major)
{
    return card->vendor == GPU_NVIDIA
        && card->capability < cuda_oldest_capability(scene->table, major);
}

static bool drops_a_card(const struct scene *scene, unsigned major)
{
    LIST_EACH (card, &scene->cards)
        if (is_dropped(scene, card, major))
            return true;
    return false;
}

/* A card for which some package has no code has been told of already. */
static void report_dropped_cards(const struct scene *scene, const struct cuda_use *use,
                                 bool is_fatal)
{
    struct gpu_cards dropped = {0};
    LIST_EACH (card, &scene->cards) {
        if (!is_dropped(scene, card, use->major))
            is_fatal &= scene->needs_every_card || card->vendor != GPU_NVIDIA;
        else if (!map_get(&scene->refused, card->architecture))
            LIST_PUSH(&scene->check->arena, &dropped, *card);
    }
    if (!dropped.count)
        return;
    struct finding finding =
        about(scene, is_fatal ? FINDING_GPU_DROPPED : FINDING_SOME_GPUS_DROPPED, use->file);
    finding.gpus = gpu_cards_describe(&dropped, scene->model->arena);
    finding.major_offered = MIN_OF(use->major, newest_driver(scene)->cuda_major);
    while (drops_a_card(scene, finding.major_offered))
        finding.major_offered--;
    report_major(scene, use, finding);
}

/* Each major that a required import loads has to work. Without one, some installed runtime has to.
 * Any other distribution may hold builds for several majors, of which one has to work. */
static void judge_majors(const struct scene *scene, struct major_rule rule)
{
    struct id_map settled = {0}; /* the owners that need no more said of them */
    LIST_EACH (use, &scene->usage.uses) {
        bool fails = rule.fails(scene, use->major);
        if (use->is_required && fails)
            rule.report(scene, use, true);
        if (use->is_required || !fails)
            id_map_add(&scene->check->arena, &settled, ID(use->file->owner));
    }
    const struct cuda_uses *runtimes = &scene->usage.runtimes;
    bool nothing_works = runtimes->count && !settled.count;
    LIST_EACH (runtime, runtimes)
        nothing_works &= rule.fails(scene, runtime->major);
    for (size_t i = 0; nothing_works && i < runtimes->count; i++)
        rule.report(scene, &runtimes->items[i], true);
    /* A wheel is asked about by itself, and so is as good as required. */
    LIST_EACH (use, &scene->usage.uses)
        if (!id_map_get(&settled, ID(use->file->owner)))
            rule.report(scene, use, nothing_works || scene->model->world->wheel);
}

/* The driver itself */

static void judge_driver(const struct scene *scene, const struct file *user)
{
    const struct nvidia_driver *driver = scene->driver;
    struct gpu_cards refusing = {0};
    bool has_other = false;
    LIST_EACH (card, &scene->cards) {
        if (card->model && strings_match(&scene->table->no_compat, card->model))
            LIST_PUSH(scene->model->arena, &refusing, *card);
        else
            has_other |= card->vendor == GPU_NVIDIA;
    }
    bool is_forward = driver->is_compat && driver->module_version
                   && driver_branch_of(driver->module_version) != driver->branch;

    struct finding finding = about(scene, FINDING_DRIVER_UNKNOWN, user);
    if (driver->refuses_module)
        finding.kind = driver->is_compat ? FINDING_COMPAT_REFUSES_MODULE : FINDING_DRIVER_MISMATCH;
    else if (is_forward && refusing.count && !has_other)
        finding.kind = FINDING_COMPAT_REFUSES_CARD;
    else if (driver->version)
        return;
    finding.subjects = (struct subjects){0};
    finding.found = driver->library;
    finding.module_version = driver->module_version;
    finding.gpus = gpu_cards_describe(&refusing, scene->model->arena);
    report(scene, finding);
}

/* A file that would call NVIDIA's driver, or NULL. */
static const struct file *cuda_user(const struct gpu_usage *usage)
{
    if (usage->uses.count)
        return usage->uses.items[0].file;
    LIST_EACH (package, &usage->packages)
        if ((*package)->vendors & GPU_NVIDIA)
            return (*package)->items[0].file;
    return usage->runtimes.count ? usage->runtimes.items[0].file : NULL;
}

static void add_cards(struct scene *scene, const struct gpu_cards *cards)
{
    LIST_EACH (card, cards)
        LIST_PUSH(&scene->check->arena, &scene->cards, *card);
}

static void add_nvidia_cards(struct scene *scene, const struct file *user)
{
    const struct nvidia_answer *answer = machine_nvidia_cards(scene->model);
    add_cards(scene, &answer->cards);
    if (answer->trouble) {
        struct finding finding = about(scene, FINDING_GPUS_UNKNOWN, user);
        finding.subjects = (struct subjects){0};
        finding.reason = answer->trouble;
        report(scene, finding);
    }
}

static bool does_everything_run(const struct scene *scene)
{
    LIST_EACH (use, &scene->usage.uses)
        if (is_beyond_driver(scene, use->major) || drops_a_card(scene, use->major))
            return false;
    LIST_EACH (package, &scene->usage.packages)
        LIST_EACH (member, *package)
            LIST_EACH (card, &scene->cards)
                if (member->code->vendors & card->vendor
                    && gpu_code_fit(scene->table, member->code, card, scene->branch) != FIT_RUNS)
                    return false;
    return true;
}

void inspect_gpu_fit(struct check *check)
{
    struct model *model = check->model;
    struct scene scene = {.check = check, .model = model, .cards = machine_named_cards(model)};
    scene.needs_every_card = scene.cards.count > 0;
    const struct file *library = machine_is_asked(model) ? gpu_driver_library(check) : NULL;
    bool asks_for_cards = machine_is_asked(model) && !scene.cards.count;
    if (asks_for_cards)
        add_cards(&scene, machine_amd_cards(model));
    if (!scene.cards.count && !library && !model->settings->driver)
        return;

    scene.table = machine_table(model);
    scene.usage = gpu_usage_of(check, false);
    const struct file *user = cuda_user(&scene.usage);
    scene.driver = user ? machine_driver(model, library) : NULL;
    scene.branch = scene.driver ? scene.driver->branch : 0;
    if (user && library && asks_for_cards && scene.usage.vendors & GPU_NVIDIA)
        add_nvidia_cards(&scene, user);

    /* What is required is costly to find out, and matters only if something does not run. */
    if (!does_everything_run(&scene))
        scene.usage = gpu_usage_of(check, true);
    if (scene.driver)
        judge_driver(&scene, user);
    LIST_EACH (package, &scene.usage.packages)
        judge_package(&scene, *package);
    judge_majors(&scene, (struct major_rule){is_beyond_driver, report_old_driver});
    judge_majors(&scene, (struct major_rule){drops_a_card, report_dropped_cards});
}
