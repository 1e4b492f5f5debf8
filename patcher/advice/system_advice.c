/* Some distributions carry one build for each major of a library, such as libcore4.so to
 * libcore8.so for FFmpeg 4 to 8, and use whichever loads. Such builds have names that differ only
 * in their digits. The line then installs one major: the newest that this system surely has. */
#include "patcher/advice/system_advice.h"

#include "patcher/base/text.h"

enum { MOST_FAMILIES = 4 };

/* What one distribution lacks. */
struct order {
    struct {
        LIST_OF(const struct finding *);
    } findings;
    struct map best; /* from the name of a set of builds to a fix for the best of them */

    bool is_written, uses_conda;
    struct shell_commands commands;
    struct strings families, doubtful;
};

static struct order *order_for(struct system_adviser *self, const struct finding *finding)
{
    struct id id = {(uintptr_t)finding->root->owner, finding->severity * 2U + finding->fixed};
    return id_map_ensure(self->installers->arena, &self->orders, id, sizeof(struct order));
}

/* Where the majors start in a family such as "FFmpeg 6" or "FFmpeg 5 or 6"; else its end. */
static const char *majors_of(const char *family)
{
    while (*family && !(family[0] == ' ' && text_is_digit(family[1])))
        family++;
    return family;
}

static const char *without_major(const char *family, struct arena *arena)
{
    return arena_substring(arena, family, (size_t)(majors_of(family) - family));
}

static bool serves_major_of(const char *family, const char *other, struct arena *arena)
{
    struct strings majors = strings_split(arena, majors_of(family), ' ');
    return text_equal(family, other)
        || (*majors_of(other) && strings_contain(&majors, majors_of(other) + 1));
}

static const char *builds_name(const struct finding *finding, struct arena *arena)
{
    char *name = arena_printf(arena, "%s %s", without_major(finding->fix.package.family, arena),
                              finding->root->name);
    char *end = name;
    for (const char *at = name; *at; at++)
        if (!text_is_digit(*at))
            *end++ = *at;
    *end = '\0';
    return name;
}

static int merit(const struct finding *finding)
{
    enum availability availability = finding->fix.package.availability;
    /* A library that two majors share does not say that the system has either whole. */
    if (strstr(finding->fix.package.family, " or "))
        return 0;
    return availability == AVAILABILITY_PRESENT ? 3 : 1 + (availability == AVAILABILITY_UNSURE);
}

void system_advice_gather(struct system_adviser *adviser, const struct finding *finding)
{
    struct arena *arena = adviser->installers->arena;
    struct order *order = order_for(adviser, finding);
    LIST_PUSH(arena, &order->findings, finding);
    const char *builds = builds_name(finding, arena);
    const struct finding *best = map_get(&order->best, builds);
    if (!best || merit(finding) > merit(best)
        || (merit(finding) == merit(best)
            && strverscmp(finding->fix.package.family, best->fix.package.family) > 0))
        map_put(arena, &order->best, builds, finding);
}

/* The finding whose package makes this one's needless, or else this one. */
static const struct finding *stand_in(const struct order *order, const struct finding *finding,
                                      struct arena *arena)
{
    const struct finding *best = map_get(&order->best, builds_name(finding, arena));
    bool is_other_build =
        !text_equal(best->root->name, finding->root->name)
        && !serves_major_of(finding->fix.package.family, best->fix.package.family, arena);
    return is_other_build ? best : finding;
}

static void write_order(struct system_adviser *self, struct order *order)
{
    struct arena *arena = self->installers->arena;
    struct strings names[MANAGER_COUNT] = {{0}};
    LIST_EACH (finding, &order->findings) {
        const struct system_fix *package = &(*finding)->fix.package;
        if (!package->name || stand_in(order, *finding, arena) != *finding)
            continue;
        strings_add_once(arena, &names[package->manager], package->name);
        strings_add_once(arena, &order->families, without_major(package->family, arena));
        if (package->availability == AVAILABILITY_UNSURE)
            strings_add_once(arena, &order->doubtful, package->family);
    }
    const struct finding *first = order->findings.items[0];
    for (enum package_manager manager = MANAGER_APT; manager <= MANAGER_CONDA; manager++) {
        strings_sort(&names[manager]);
        if (names[manager].count)
            installer_add_system_commands(self->installers, first->world, first->root->target,
                                          manager, &names[manager], &order->commands);
    }
    order->uses_conda = names[MANAGER_CONDA].count > 0;
    order->is_written = true;
}

static const char *family_list(struct strings families, struct arena *arena)
{
    size_t count = families.count;
    families.count = MIN_OF(count, (size_t)MOST_FAMILIES);
    return arena_printf(arena, "%s%s", strings_join(arena, &families, ", "),
                        count > families.count ? " and more" : "");
}

bool system_advice_give(struct system_adviser *adviser, const struct finding *finding,
                        struct wording *wording)
{
    struct arena *arena = adviser->installers->arena;
    struct order *order = order_for(adviser, finding);
    if (!order->is_written)
        write_order(adviser, order);
    const struct system_fix *package = &stand_in(order, finding, arena)->fix.package;
    wording->cause =
        arena_printf(arena, "%s; this system lacks %s", wording->cause,
                     package->name ? family_list(order->families, arena) : package->family);
    if (!package->name) {
        wording->fix = arena_printf(
            arena,
            package->availability == AVAILABILITY_ABSENT
                ? "this release of the system has no package of %s: use a build for what it has, "
                  "or a conda environment"
                : "install %s with the system's package manager",
            package->family);
        return false;
    }
    wording->fix = NULL;
    LIST_EACH (command, &order->commands)
        LIST_PUSH(arena, &wording->commands, *command);
    if (order->doubtful.count)
        wording->caveat = arena_printf(
            arena, "only some releases of this system, or an extra repository, have %s",
            family_list(order->doubtful, arena));
    return order->uses_conda;
}
