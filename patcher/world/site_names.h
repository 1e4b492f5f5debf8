/* The names by which a site folder and the metadata in it are known. */
#ifndef WHEELFIX_WORLD_SITE_NAMES_H
#define WHEELFIX_WORLD_SITE_NAMES_H

#include "patcher/base/text.h"

static inline bool is_site_folder_name(const char *name)
{
    return text_equal(name, "site-packages") || text_equal(name, "dist-packages");
}

static inline bool is_metadata_name(const char *name)
{
    return text_ends(name, ".dist-info") || text_ends(name, ".egg-info");
}

#endif
