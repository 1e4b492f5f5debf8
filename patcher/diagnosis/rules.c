#include "patcher/diagnosis/rules.h"

#include <fnmatch.h>

#include "patcher/base/path.h"

bool pattern_matches_file(const char *pattern, const char *file)
{
    return fnmatch(pattern, file, 0) == 0 || fnmatch(pattern, path_name(file), 0) == 0;
}

static bool is_ignored(const struct rules *rules, enum finding_code code, const char *file)
{
    LIST_EACH (ignored, &rules->ignored)
        if (ignored->code == code
            && (!ignored->files || (file && pattern_matches_file(ignored->files, file))))
            return true;
    return false;
}

bool rules_report(const struct rules *rules, struct findings *findings, struct finding finding,
                  struct arena *arena)
{
    struct strings kept = {0};
    LIST_EACH (file, &finding.files)
        if (!is_ignored(rules, finding.code, *file))
            LIST_PUSH(arena, &kept, *file);
    if (is_ignored(rules, finding.code, finding.library) || (finding.files.count && !kept.count))
        return false;
    finding.files = kept;
    findings_add(findings, &finding, arena);
    return true;
}

bool target_prefix_holds(const struct target *target, const char *path)
{
    return target->type == TARGET_SITE && target->prefix && path_inside(target->prefix, path);
}

bool rules_allow_change(const struct rules *rules, const struct scene *scene, struct object *object)
{
    object = object_real(object);
    const struct binary *binary = object->binary;
    if (object->origin != ORIGIN_TARGET || !scene_judges(scene, object)
        || binary->facts.kind == OBJECT_OTHER || binary->uneditable)
        return false;
    if (scene->wheel)
        return object->halves || binary->facts.kind == OBJECT_PROGRAM;
    return path_inside(binary->target->root, object->path)
        || (rules->force && target_prefix_holds(binary->target, object->path));
}

bool target_needs_force(const struct target *target)
{
    if (target->type != TARGET_SITE)
        return target->type != TARGET_WHEEL;
    return path_inside("/usr", target->root) && !path_inside("/usr/local", target->root);
}
