/* Whether the file that a name leads to is the right one. */
#include "patcher/base/text.h"
#include "patcher/diagnosis/advice.h"
#include "patcher/diagnosis/examiner.h"
#include "patcher/diagnosis/symbol_gap.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/entries.h"
#include "patcher/loader/promises.h"

static struct object *winner_of(const struct inquiry *inquiry)
{
    return inquiry->link->loaded->object;
}

static bool is_from_environment(const struct inquiry *inquiry)
{
    return inquiry->link->loaded->via == VIA_ENVIRONMENT;
}

static const char *describe_winner(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const char *place = advice_place(examiner->scene, winner_of(inquiry));
    return is_from_environment(inquiry)
             ? arena_printf(examiner->arena, "%s, through LD_LIBRARY_PATH", place)
             : place;
}

static const char *describe_contest(const struct inquiry *inquiry, const struct objects *losers)
{
    return arena_printf(inquiry->examiner->arena, "%s; it hides %s", describe_winner(inquiry),
                        advice_places(inquiry->examiner->scene, losers));
}

/* What the copy that wins lacks and `other` has, as "version X" or "symbol X"; or NULL. */
static const char *find_lack(const struct inquiry *inquiry, const struct object *other)
{
    struct examiner *examiner = inquiry->examiner;
    const struct link *link = inquiry->link;
    const struct object *winner = winner_of(inquiry);
    if (other->promise || binary_is_known_equal(other->binary, winner->binary))
        return NULL;
    if (link->missing_version)
        return object_missing_version(inquiry->requester, link->name, other)
                 ? NULL
                 : arena_printf(examiner->arena, "version %s", link->missing_version);

    const char *symbol = symbol_gap_find(&inquiry->trial->process, inquiry->requester, winner,
                                         other, examiner->arena);
    return symbol ? arena_printf(examiner->arena, "symbol %s", symbol) : NULL;
}

/* Whether an entry, with DT_RPATH if need be, would be tried before the way that won. */
static bool entry_would_win(const struct inquiry *inquiry)
{
    const struct link *link = inquiry->link;
    if (is_from_environment(inquiry))
        return !inquiry->trial->process.musl;
    return link->loaded->via == VIA_CACHE || link->loaded->via == VIA_DEFAULT;
}

static bool report_if_shadowed(const struct inquiry *inquiry, struct object *other,
                               const struct supply *supply)
{
    const char *lack = other ? find_lack(inquiry, other) : NULL;
    if (!lack)
        return false;
    struct objects hidden = {&other, 1, 1};
    struct finding finding = {
        .code = CODE_SHADOWED,
        .severity = inquiry_severity(inquiry, EVIDENCE_PROVIDER),
        .cause = arena_printf(inquiry->examiner->arena, "the copy that wins lacks %s", lack),
        .found = describe_contest(inquiry, &hidden),
        .fix = is_from_environment(inquiry) ? "take that folder off LD_LIBRARY_PATH"
                                            : "upgrade or remove the copy that wins"};
    if (supply && entry_would_win(inquiry))
        inquiry_report_curable(inquiry, finding, supply, is_from_environment(inquiry));
    else
        inquiry_report(inquiry, finding);
    return true;
}

static bool check_shadowing(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const struct link *link = inquiry->link;
    if (link->opening)
        return false;
    struct objects namesakes = scene_named(examiner->scene, link->name);
    if (namesakes.count > (winner_of(inquiry)->package != NULL)) {
        struct supply supply = supply_find_file(examiner->loader, inquiry->requester, link->name);
        LIST_EACH (provider, &supply.providers)
            if (report_if_shadowed(inquiry, *provider, supply.kind == SUPPLY_FILE ? &supply : NULL))
                return true;
    }
    if (!link->missing_version && !is_from_environment(inquiry))
        return false;
    struct query query = process_query(&inquiry->trial->process, link);
    query.besides = winner_of(inquiry);
    struct object *next = search_run(examiner->loader, &query).found;
    return next && next->binary->facts.kind == OBJECT_LIBRARY
        && report_if_shadowed(inquiry, next, NULL);
}

static bool check_version(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const struct link *link = inquiry->link;
    if (!link->missing_version)
        return false;
    unsigned roles = catalog_roles(examiner->catalog, link->name);
    struct finding finding = {
        .code = roles & (ROLE_C_LIBRARY | ROLE_COMPILER_RUNTIME) ? CODE_SYSTEM_TOO_OLD
                                                                 : CODE_MISSING_VERSION,
        .severity = inquiry_severity(inquiry, winner_of(inquiry)->package ? EVIDENCE_PROVIDER
                                                                          : EVIDENCE_NONE),
        .cause =
            arena_printf(examiner->arena, "too old: it lacks version %s", link->missing_version),
        .found = describe_winner(inquiry),
        .fix = roles & ROLE_C_LIBRARY ? "use a newer system, or a build for an older one"
                                      : "install a newer release of that library"};
    inquiry_report(inquiry, finding);
    return true;
}

static bool check_cuda_major(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    struct object *winner = winner_of(inquiry);
    if (winner->package == inquiry->requester->package
        || !cuda_majors_clash(examiner->loader, inquiry->requester, winner))
        return false;
    struct supply supply = supply_find(examiner->loader, inquiry->requester, inquiry->link->name);
    if (supply.kind && winner->origin == ORIGIN_HOST)
        return false; /* check_host_copy has the cure */
    if (inquiry->link->opening && inquiry->link->opening->optional)
        return true;
    inquiry_report_other_major(inquiry, winner, SEVERITY_WARNING);
    return true;
}

static bool is_about_catalog(const struct inquiry *inquiry)
{
    const struct catalog *catalog = inquiry->examiner->catalog;
    struct arena *arena = inquiry->examiner->arena;
    const char *name = inquiry->link->name;
    return catalog_knows_library(catalog, name) || catalog_driver_meant_by(catalog, name)
        || (text_ends(name, ".so")
            && catalog_names(catalog, arena_printf(arena, "%s.[0-9]*", name), 0, arena).count);
}

/* A copy that this machine happens to have must not hide that the one meant is out of reach. */
static bool check_host_copy(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const struct link *link = inquiry->link;
    const struct object *winner = winner_of(inquiry);
    bool is_outsider = winner->origin == ORIGIN_HOST || is_from_environment(inquiry);
    if (!is_outsider || !is_about_catalog(inquiry))
        return false;
    struct supply supply = supply_find(examiner->loader, inquiry->requester, link->name);
    if (supply.kind != SUPPLY_FILE && supply.kind != SUPPLY_ALIAS)
        return false;
    bool is_provider =
        supply.providers.count && binary_is_same(supply.providers.items[0]->binary, winner->binary);
    const struct object *own = search_own_path(examiner->loader, inquiry->requester, link->name);
    bool has_way = own && own->package;
    bool way_is_beaten = link->loaded->via == VIA_RPATH || link->loaded->via == VIA_RUNPATH;
    if (is_provider && (has_way || way_is_beaten))
        return false;

    struct finding finding = {
        .code = supply.kind == SUPPLY_ALIAS && !has_way ? CODE_OTHER_NAME : CODE_HOST_COPY,
        .severity = SEVERITY_WARNING,
        .cause = is_provider ? "found only because LD_LIBRARY_PATH is set"
                             : "this machine's copy is loaded in place of the one meant",
        .found = is_provider || supply.host_name ? describe_winner(inquiry)
                                                 : describe_contest(inquiry, &supply.providers)};
    if (!has_way && !way_is_beaten) {
        inquiry_report_curable(inquiry, finding, &supply, false);
        return true;
    }
    finding.fix = is_from_environment(inquiry)
                    ? "take that folder off LD_LIBRARY_PATH"
                    : "remove the entry that leads there with --drop-path, and repair";
    inquiry_report(inquiry, finding);
    return true;
}

static void check_driver(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const struct object *driver = winner_of(inquiry);
    if (object_is_driver_stub(examiner->catalog, driver)) {
        inquiry_report(inquiry,
                       (struct finding){.code = CODE_DRIVER_STUB,
                                        .severity = SEVERITY_WARNING,
                                        .cause = "a stub for linking stands in the driver's place",
                                        .found = describe_winner(inquiry),
                                        .fix = "take the stub off the search path, and install the "
                                               "NVIDIA driver"});
        return;
    }
    const char *short_name = library_name_unversioned(examiner->arena, inquiry->link->name);
    const struct object *twin = scene_find(examiner->scene, driver->folder, short_name);
    if (twin && !binary_is_same(twin->binary, driver->binary)
        && text_equal(twin->binary->facts.soname, inquiry->link->name)
        && !object_is_driver_stub(examiner->catalog, twin))
        inquiry_report(
            inquiry,
            (struct finding){
                .code = CODE_DRIVER_COPIES,
                .severity = SEVERITY_WARNING,
                .cause = "the driver is there twice, as on WSL, and a process can load both",
                .found = advice_place(examiner->scene, twin),
                .fix = arena_printf(examiner->arena, "make %s a symbolic link to %s", short_name,
                                    inquiry->link->name)});
}

static void check_declared(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const struct object *winner = winner_of(inquiry);
    struct package *package = inquiry->requester->package;
    if (!package || package->distribution->improvised || inquiry->link->answer.via == VIA_LOADED
        || inquiry->link->answer.path_owner != inquiry->requester)
        return;
    const char *provider = winner->promise ? winner->promise->distribution : NULL;
    if (winner->package && !winner->package->distribution->improvised
        && !scene_relates(examiner->scene, package, winner->package))
        provider = winner->package->name;
    if (!provider || package_declares(examiner->scene, package, provider))
        return;
    bool is_installed = !examiner->scene->wheel;
    bool is_expected = (inquiry->link->opening && inquiry->link->opening->optional)
                    || (is_installed && inquiry->requester->binary->is_forwarder);
    inquiry_report(
        inquiry,
        (struct finding){
            .code = CODE_UNDECLARED_REQUIREMENT,
            .severity = is_expected ? SEVERITY_NOTE : SEVERITY_WARNING,
            .cause = "comes from a distribution that is not in Requires-Dist",
            .found = advice_place(examiner->scene, winner),
            .fix = is_installed
                     ? "keep that distribution installed: pip does not know that it is needed"
                     : "require that distribution; if users install it themselves, --ignore this "
                       "code"});
}

static bool may_be_in_other_half(const struct object *file, const struct object *library)
{
    if (!file->halves || !library->halves)
        return file->halves != library->halves;
    return !(file->halves & library->halves)
        || (file->halves == HALF_PLATLIB && library->halves & HALF_PURELIB);
}

static void check_split_layout(const struct inquiry *inquiry)
{
    struct examiner *examiner = inquiry->examiner;
    const struct answer *answer = &inquiry->link->answer;
    struct object *owner = answer->path_owner;
    if (!examiner->scene->wheel || !owner
        || !rules_allow_change(examiner->rules, examiner->scene, owner)
        || (owner->package == answer->found->package && owner->halves == answer->found->halves)
        || entry_missing_twins(examiner->loader, owner, answer->entry, false).count == 0)
        return;
    inquiry_report(
        inquiry,
        (struct finding){.code = CODE_SPLIT_LAYOUT,
                         .severity = may_be_in_other_half(owner, answer->found)
                                       ? inquiry_severity(inquiry, EVIDENCE_PROVIDER)
                                       : SEVERITY_WARNING,
                         .repairable = true,
                         .cause = "out of reach where lib and lib64 are separate folders",
                         .found = advice_place(examiner->scene, answer->found),
                         .fix = advice_repair(examiner->scene, examiner->rules, owner, NULL)});
}

void examine_resolved(const struct inquiry *inquiry)
{
    if (catalog_roles(inquiry->examiner->catalog, inquiry->link->name) & ROLE_DRIVER) {
        check_driver(inquiry);
    } else if (!check_shadowing(inquiry) && !check_version(inquiry) && !check_cuda_major(inquiry)
               && !check_host_copy(inquiry)) {
        check_declared(inquiry);
        check_split_layout(inquiry);
    }
}
