/* A view, its loader, and what the catalog and the metadata add to the bytes of its files: all that
 * a check or a plan consults. There is one for each world, and it lasts across every check of it.
 */
#ifndef WHEELFIX_RESOLVE_MODEL_H
#define WHEELFIX_RESOLVE_MODEL_H

#include "patcher/catalog/packages.h"
#include "patcher/ldso/binding.h"
#include "patcher/ldso/ldso.h"
#include "patcher/ldso/trace.h"
#include "patcher/resolve/callers.h"
#include "patcher/settings/settings.h"
#include "patcher/world/requirements.h"

struct model {
    const struct world *world;
    const struct catalog *catalog;
    const struct settings *settings;
    struct callers *callers;
    /* What was run. Set them after model_start. */
    struct traces traces;                    /* of --trace and of each import */
    const struct observations *observations; /* NULL without --import; see import/observation.h */
    struct arena *arena;

    struct view view;
    struct ldso ldso;
    struct requirements requirements;
    struct symbol_tables symbols;
    struct binder binder;
    struct package_facts package_facts;
    struct id_map refusals; /* by file: why the ELF editor refused it */
    const struct file
        *musl; /* with --bundle: the C library that the files were linked to, or NULL */

    /* What each folder has learnt. Only its own cache.h says what is inside. */
    struct resolve_cache *resolve_cache;
    struct gpu_cache *gpu_cache;
    struct import_cache *import_cache;
    struct advice_cache *advice_cache;
};

/* Whether a repair may edit this file. */
bool model_may_change(const struct model *model, const struct file *file);

/* The interpreter that would load the file, if one is known and is a program. */
const struct file *model_interpreter(const struct model *model, const struct file *file);

/* The architecture that the file would be loaded into; NULL if that is not known. */
const struct architecture *model_expected_architecture(const struct model *model,
                                                       const struct file *file);

/* Whether it is for a machine that could not load it. */
bool model_is_foreign(const struct model *model, const struct file *file);

/* With --bundle: whether it is a package's library or program for the other C library. Some
 * packages hold a build for each, and choose at run time. */
bool model_is_spare(const struct model *model, const struct file *file);

/* Whether a root can start from it. */
bool model_can_try(const struct model *model, const struct file *file);

#endif
