#include "patcher/advice/gpu_builds.h"

#include <elf.h>

#include "patcher/advice/conflicts.h"
#include "patcher/base/text.h"
#include "patcher/gpu/fit.h"
#include "patcher/gpu/machine.h"
#include "wheel/metadata/specifier.h"

static bool runs_on(const struct gpu_table *table, const struct build_row *row,
                    const struct gpu_card *card, unsigned branch)
{
    LIST_EACH (capability, &row->cubins) {
        struct gpu_target cubin = {.form = GPU_FORM_CUBIN, .capability = *capability};
        if (gpu_target_fit(table, &cubin, card, branch) == FIT_RUNS)
            return true;
    }
    return false;
}

static bool installs_here(const struct model *model, const struct build_row *row,
                          const struct file *file)
{
    const struct host *host = model->world->host;
    const char *folder = file->target->python_folder;
    const char *python = folder ? text_after(folder, "python") : NULL;
    return world_is_on_this_machine(model->world) && host->glibc_minor >= row->glibc_minor
        && file->facts.architecture.machine == EM_X86_64 && python
        && text_is_digit(python[strlen(python) - 1]) && specifiers_allow(row->pythons, python);
}

struct fix gpu_build_fix(struct model *model, const struct file *file,
                         const struct gpu_cards *cards, unsigned branch)
{
    const struct gpu_table *table = machine_table(model);
    const struct distribution *owner = file->owner;
    LIST_EACH (row, &table->builds) {
        bool suits = text_equal(row->distribution, owner->metadata.name) && owner->metadata.version
                  && installs_here(model, row, file)
                  && driver_runs_cuda(table, branch, row->cuda_major);
        LIST_EACH (card, cards)
            suits = suits
                 && (runs_on(table, row, card, branch)
                     /* The machine may have AMD's graphics besides. */
                     || (card->vendor == GPU_AMD && cards->count > 1
                         && !model->settings->gpus.count));
        const char *versions = arena_printf(model->arena, "==%s", row->version);
        /* An installer takes 2.9.1+cu130 for 2.9.1, and would do nothing. */
        if (!suits || specifiers_allow(versions, owner->metadata.version))
            continue;
        struct proposal proposal = {owner, row->distribution, versions, NULL};
        return (struct fix){.kind = FIX_GPU_BUILD,
                            .file = file,
                            .distribution = owner,
                            .name = row->distribution,
                            .versions = versions,
                            .conflict = proposal_vet(model, &proposal).conflict};
    }
    return (struct fix){0};
}

void advise_gpu_build(struct installers *installers, const struct finding *finding,
                      struct wording *wording)
{
    struct arena *arena = installers->arena;
    const struct fix *fix = &finding->fix;
    const struct distribution *installed = fix->distribution;
    const char *wanted = arena_printf(arena, "%s%s", fix->name, fix->versions);
    bool was_built_here = installed->origin.address && !installed->origin.is_archive;
    if (was_built_here || installer_conda_package(installers, installed))
        return;
    if (fix->conflict.by) {
        wording->fix =
            arena_printf(arena, "%s, such as %s with the release of %s that goes with it",
                         wording->fix, wanted, fix->conflict.by->metadata.name);
        return;
    }
    struct shell_command command = installer_pip(finding->world, installed, arena);
    command_add(&command, arena, wanted, NULL);
    LIST_PUSH(arena, &wording->commands, command);
}
