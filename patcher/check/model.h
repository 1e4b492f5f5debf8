/* A view, its loader, and what the catalog and the metadata add to the bytes of its files: all that
 * a check or a plan consults. There is one for each world, and it lasts across every check of it.
 */
#ifndef WHEELFIX_CHECK_MODEL_H
#define WHEELFIX_CHECK_MODEL_H

#include "patcher/catalog/extras.h"
#include "patcher/check/callers.h"
#include "patcher/check/rules.h"
#include "patcher/ldso/binding.h"
#include "patcher/ldso/ldso.h"
#include "patcher/ldso/trace.h"
#include "patcher/world/requirements.h"

/* Answers that hold only until the view's files change. */
struct view_memory {
    unsigned generation;
    struct map providers, folders;
};

struct model {
    const struct world *world;
    const struct catalog *catalog;
    const struct rules *rules;
    struct callers *callers;
    const struct trace *trace; /* NULL without --trace; set it after model_start */
    struct arena *arena;

    struct view view;
    struct ldso ldso;
    struct requirements requirements;
    struct symbol_tables symbols;
    struct binder binder;
    struct id_map refusals; /* by file: why the ELF editor refused it */

    /* Side tables, each private to the file named beside it. */
    struct id_map dlopen_calls;                                /* dlopen_calls.c */
    struct id_map majors;                                      /* stack_major.c */
    struct map promises, platform_libraries, promised_folders; /* promises.c */
    struct id_map declarations;                                /* declarations.c */
    struct extra_rows extras;                                  /* declared.c */
    struct map wheel_tops;                                     /* entries.c */
    struct map interests;                                      /* objections.c */
    struct system_packages system_packages;                    /* installs.c */
    struct strings c_symbols;                                  /* certainty.c */
    struct map scripts, import_sequences;                      /* imports.c */
    struct id_map import_roots, whole_imports, module_users;   /* imports.c */
    struct map package_samples;                                /* literals.c */
    struct id_map named_libraries;                             /* literals.c */
    struct id_map misfits;                                     /* modules.c */
    struct trace_index *trace_index;                           /* traced.c */
    struct id_map unmet_lines;                                 /* installs.c */
    struct id_map framework_ties;                              /* frameworks.c */
    struct view_memory view_memory;
};

/* The model must stay at its address. It uses the world's arena. */
void model_start(struct model *model, const struct world *world, const struct rules *rules,
                 struct callers *callers);

/* Safe on a zeroed struct. Findings and files stay valid. */
void model_release(struct model *model);

/* Emptied first, if the view's files have changed. */
struct view_memory *model_view_memory(struct model *model);

/* Whether a repair may edit this file. */
bool model_may_change(const struct model *model, const struct file *file);

/* The interpreter that would load the file, if one is known and is a program. */
const struct file *model_interpreter(const struct model *model, const struct file *file);

/* The architecture that the file would be loaded into; NULL if that is not known. */
const struct architecture *model_expected_architecture(const struct model *model,
                                                       const struct file *file);

/* Whether it is for a machine that could not load it. */
bool model_is_foreign(const struct model *model, const struct file *file);

/* Whether a trial can start from it. */
bool model_can_try(const struct model *model, const struct file *file);

#endif
