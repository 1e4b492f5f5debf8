/* Any three lines as versions, specifier sets, requirements and tags. The order of versions must be
 * a total one, a join must allow just what both sets do, and knowing more of the environment must
 * never overturn a marker's answer. */
#include "patcher/base/text.h"
#include "tests/support/fuzz_require.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/requirement.h"
#include "wheel/metadata/specifier.h"
#include "wheel/metadata/tag.h"
#include "wheel/metadata/version.h"

static void try_versions(const char *a, const char *b, const char *c)
{
    REQUIRE(version_compare(a, a) == 0);
    REQUIRE((version_compare(a, b) < 0) == (version_compare(b, a) > 0));
    if (version_compare(a, b) <= 0 && version_compare(b, c) <= 0)
        REQUIRE(version_compare(a, c) <= 0);
}

static void try_specifiers(const char *a, const char *b, const char *version, struct arena *arena)
{
    const char *joined = specifiers_join(arena, a, b);
    bool overlap = specifiers_overlap(a, b);
    REQUIRE(overlap == specifiers_overlap(b, a) && overlap == specifiers_overlap(joined, ""));
    bool meets_both = specifiers_allow(a, version) && specifiers_allow(b, version);
    REQUIRE(overlap || !meets_both);
    REQUIRE(!version_is_valid(version) || specifiers_allow(joined, version) == meets_both);
}

static void try_requirement(const char *text, const char *extra, struct arena *arena)
{
    static const struct marker_environment steps[] = {
        {0}, {.python_version = "3.11"}, {"3.11", "3.11.7", "cpython", "x86_64"}};
    struct requirement requirement;
    if (!requirement_parse(&requirement, text, arena))
        return;
    enum truth before = TRUTH_UNKNOWN;
    for (size_t i = 0; i < ARRAY_COUNT(steps); i++) {
        enum truth truth = requirement_applies(&requirement, &steps[i], extra);
        REQUIRE(before == TRUTH_UNKNOWN || truth == before);
        before = truth;
    }
}

static void try_tag(const char *text)
{
    struct python_tag python;
    struct platform_tag platform;
    python_tag_parse(text, &python);
    platform_tag_parse(text, &platform);
    REQUIRE(python.minor <= TAG_NUMBER_LIMIT && platform.minor <= TAG_NUMBER_LIMIT);
    REQUIRE(!platform.machine || text_ends(text, platform.machine));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct strings lines =
        strings_split(&arena, ascii_copy(&arena, (struct slice){data, size}), '\n');
    if (lines.count >= 3) {
        try_versions(lines.items[0], lines.items[1], lines.items[2]);
        try_specifiers(lines.items[0], lines.items[1], lines.items[2], &arena);
        try_requirement(lines.items[0], lines.items[1], &arena);
        try_tag(lines.items[0]);
    }
    arena_release(&arena);
    return 0;
}
