#include "patcher/loader/cuda_major.h"

#include "patcher/inventory/library_name.h"
#include "patcher/loader/callers.h"

struct poll {
    unsigned major;
    bool split;
};

static void vote(struct poll *poll, unsigned major)
{
    poll->split |= major && poll->major && major != poll->major;
    poll->major = major ? major : poll->major;
}

static unsigned unanimous(struct poll poll)
{
    return poll.split ? 0 : poll.major;
}

static unsigned major_of_name(struct loader *loader, const char *name)
{
    return name ? catalog_major_of_library(loader->catalog,
                                           library_name_unhashed(loader->scene->arena, name))
                : 0;
}

static unsigned major_in_file(struct loader *loader, struct object *object)
{
    const struct object_facts *facts = &object->binary->facts;
    unsigned major = major_of_name(loader, facts->soname ? facts->soname : object->name);
    struct poll needed = {0};
    LIST_EACH (name, &facts->needed)
        vote(&needed, major_of_name(loader, *name));
    major = major ? major : unanimous(needed);
    if (!major && object->origin == ORIGIN_TARGET)
        major = caller_of(object->binary, loader->catalog, loader->scene->arena)->cuda_major;
    return major;
}

static unsigned major_of_package(struct loader *loader, struct package *package)
{
    if (package->knows_cuda_major)
        return package->cuda_major;
    struct poll files = {0};
    LIST_EACH (object, &package->objects)
        vote(&files, major_in_file(loader, *object));
    struct poll requirements = {0};
    LIST_EACH (requirement, &package->distribution->metadata.requirements)
        vote(&requirements, catalog_major_of_distribution(loader->catalog, requirement->name));

    unsigned major = package->distribution->improvised
                       ? 0
                       : catalog_major_of_distribution(loader->catalog, package->name);
    major = major ? major : unanimous(files);
    package->cuda_major = major ? major : unanimous(requirements);
    package->knows_cuda_major = true;
    return package->cuda_major;
}

static unsigned major_of_runtime_in(struct loader *loader, const char *folder)
{
    struct poll poll = {0};
    LIST_EACH (row, &loader->catalog->libraries)
        if (catalog_roles(loader->catalog, row->name) & ROLE_CUDA_RUNTIME
            && scene_find(loader->scene, folder, row->name))
            vote(&poll, row->cuda_major);
    return unanimous(poll);
}

unsigned cuda_major_of(struct loader *loader, struct object *object)
{
    if (object->promise)
        return object->promise->cuda_major;
    if (!object->knows_cuda_major) {
        unsigned major = major_in_file(loader, object);
        if (!major)
            major = object->package ? major_of_package(loader, object->package)
                                    : major_of_runtime_in(loader, object->folder);
        object->cuda_major = major;
        object->knows_cuda_major = true;
    }
    return object->cuda_major;
}
