#include "patcher/world/requirements.h"

#include "patcher/base/text.h"

struct closure {
    struct marker_environment environment;
    struct distributions members;
    struct id_map visited; /* by distribution, and by the hash of each extra asked of it */
    bool is_walked, knows_unmet;
    struct strings unmet;
};

/* A distribution, with one of the extras asked of it or NULL. */
struct visit {
    const struct distribution *distribution;
    const char *extra;
};

struct visits {
    LIST_OF(struct visit);
};

static struct closure *closure_of(struct requirements *self,
                                  const struct distribution *distribution)
{
    struct closure *closure = id_map_get(&self->closures, ID(distribution));
    if (!closure) {
        closure = id_map_ensure(self->arena, &self->closures, ID(distribution), sizeof *closure);
        closure->environment =
            self->world->operations->marker_environment(self->world, distribution->target);
    }
    return closure;
}

static void visit_once(struct requirements *self, struct closure *closure, struct visits *visits,
                       struct visit visit)
{
    struct id id = {(uintptr_t)visit.distribution, visit.extra ? text_hash(visit.extra) | 1 : 0};
    if (!id_map_add(self->arena, &closure->visited, id))
        return;
    LIST_PUSH(self->arena, visits, visit);
    if (!visit.extra)
        LIST_PUSH(self->arena, &closure->members, visit.distribution);
}

static struct closure *walk(struct requirements *self, const struct distribution *start)
{
    struct closure *closure = closure_of(self, start);
    if (closure->is_walked)
        return closure;
    closure->is_walked = true;
    struct visits visits = {0};
    visit_once(self, closure, &visits, (struct visit){start, NULL});
    for (size_t i = 0; i < visits.count; i++) {
        struct visit visit = visits.items[i];
        LIST_EACH (line, &visit.distribution->metadata.requirements) {
            const struct distribution *next =
                world_find_distribution(self->world, start, line->name);
            if (!next
                || requirement_applies(line, &closure->environment, visit.extra) == TRUTH_FALSE)
                continue;
            visit_once(self, closure, &visits, (struct visit){next, NULL});
            LIST_EACH (extra, &line->extras)
                visit_once(self, closure, &visits, (struct visit){next, *extra});
        }
    }
    return closure;
}

const struct distributions *requirements_closure(struct requirements *requirements,
                                                 const struct distribution *distribution)
{
    return &walk(requirements, distribution)->members;
}

bool requirements_reach(struct requirements *requirements, const struct distribution *distribution,
                        const struct distribution *other)
{
    if (distribution == other)
        return true;
    /* Most answers are in the distribution's own lines, and a deep closure is then not walked. */
    const struct closure *closure = closure_of(requirements, distribution);
    if (!closure->is_walked)
        LIST_EACH (line, &distribution->metadata.requirements)
            if (text_equal(line->name, other->metadata.name)
                && world_find_distribution(requirements->world, distribution, line->name) == other
                && requirement_applies(line, &closure->environment, NULL) != TRUTH_FALSE)
                return true;
    return id_map_get(&walk(requirements, distribution)->visited, ID(other)) != NULL;
}

bool requirements_may_apply(struct requirements *requirements,
                            const struct distribution *distribution, const struct requirement *line)
{
    const struct marker_environment *environment =
        &closure_of(requirements, distribution)->environment;
    LIST_EACH (extra, &line->marker_extras)
        if (requirement_applies(line, environment, *extra) != TRUTH_FALSE)
            return true;
    return requirement_applies(line, environment, NULL) != TRUTH_FALSE;
}

const struct requirement *requirements_declaration(struct requirements *requirements,
                                                   const struct distribution *distribution,
                                                   const char *name)
{
    const struct requirement *found = NULL;
    const struct distributions *members = requirements_closure(requirements, distribution);
    LIST_EACH (member, members) {
        LIST_EACH (line, &(*member)->metadata.requirements) {
            if (!text_equal(line->name, name)
                || !requirements_may_apply(requirements, distribution, line))
                continue;
            if (*line->specifier)
                return line;
            found = found ? found : line;
        }
    }
    return found;
}

const struct strings *requirements_unmet(struct requirements *requirements,
                                         const struct distribution *distribution)
{
    struct closure *closure = walk(requirements, distribution);
    if (closure->knows_unmet)
        return &closure->unmet;
    closure->knows_unmet = true;
    LIST_EACH (member, &closure->members)
        LIST_EACH (line, &(*member)->metadata.requirements)
            if (!world_find_distribution(requirements->world, distribution, line->name)
                && requirement_applies(line, &closure->environment, NULL) == TRUTH_TRUE)
                strings_add_once(requirements->arena, &closure->unmet, line->name);
    return &closure->unmet;
}
