#include "patcher/bundle/proof.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/bundle/bundler.h"

static void report_failure(struct bundler *self, const struct observed_import *failure,
                           const struct observed_import *of_input)
{
    bool is_old = of_input && text_equal(of_input->name, failure->name);
    bundler_report(self, NULL,
                   (struct finding){.kind = failure->status == IMPORT_TIMED_OUT
                                              ? FINDING_IMPORT_TIMED_OUT
                                          : is_old ? FINDING_IMPORT_FAILS_AS_BUILT
                                                   : FINDING_IMPORT_FAILS_ONCE_BUNDLED,
                                    .package = failure->name,
                                    .quote = failure->message,
                                    .import = failure->name,
                                    .was_run = true});
}

/* LD_LIBRARY_PATH can put this machine's library before a copy that the file does reach. */
static bool is_promised(struct bundler *self, const struct real_load *load)
{
    struct model *model = self->model;
    const char *name = path_name(load->name);
    const char *path = load->asker == ASKED_BY_SCRIPT ? NULL : load->requester;
    const struct file *user = path ? view_find_path(&model->view, path) : NULL;
    if (strings_match(&model->settings->excluded, name)
        || strings_match(&model->settings->excluded, load->found)
        || (user && !strchr(load->name, '/') && search_own_path(&model->ldso, user, name)))
        return true;
    user = user ? user : view_first_file(&model->view);
    enum supply_kind kind = user ? supply_of(model, self->policy, user, name).kind : SUPPLY_NONE;
    return kind == SUPPLY_TAG || kind == SUPPLY_DRIVER || kind == SUPPLY_PYTHON
        || kind == SUPPLY_HOST || (kind == SUPPLY_WHEEL && !load->is_opened);
}

static void report_takings(struct bundler *self, const struct trial *trial)
{
    struct model *model = self->model;
    struct real_loads loads = {0};
    real_loads_add(&loads, trial, model);
    LIST_EACH (load, &loads) {
        if (load->asker == ASKED_BY_MACHINE || is_promised(self, load))
            continue;
        struct finding finding = {.kind = strchr(load->name, '/') ? FINDING_TAKEN_BY_PATH
                                                                  : FINDING_TAKEN_BY_NAME,
                                  .library = path_name(load->name),
                                  .relation = load->is_opened ? RELATION_OPENS : RELATION_NEEDS,
                                  .path = load->found,
                                  .was_run = true};
        LIST_PUSH(model->arena, &finding.subjects,
                  (struct subject){
                      NULL, path_relative(model->arena, model->world->site, load->requester)});
        bundler_report(self, NULL, finding);
    }
}

static bool loads_own_code(const struct trial *trial)
{
    LIST_EACH (observation, &trial->observations) {
        LIST_EACH (load, &(*observation)->loads)
            if (map_get(&trial->members, load->name) || map_get(&trial->members, load->script))
                return true;
        LIST_EACH (traced, &(*observation)->trace)
            if (traced->found && map_get(&trial->members, traced->found))
                return true;
    }
    return false;
}

void proof_report(struct model *model, const struct bundle *bundle, const struct trial *input,
                  const struct trial *result, struct findings *findings)
{
    struct bundler self = {.model = model, .findings = findings, .policy = bundle->policy};
    const struct observations *observations = &result->observations;
    for (size_t i = 0; i < observations->count; i++)
        if (observation_failure(observations->items[i]))
            report_failure(&self, observation_failure(observations->items[i]),
                           i < input->observations.count
                               ? observation_failure(input->observations.items[i])
                               : NULL);
    report_takings(&self, result);
    if (view_first_file(&model->view) && !observations_have_failure(observations)
        && !loads_own_code(result))
        bundler_report(&self, NULL, (struct finding){.kind = FINDING_IMPORT_PROVES_NOTHING});
}
