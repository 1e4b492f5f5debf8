/* Any bytes as METADATA and as requires.txt. Names must come out normalised, tidying the text must
 * settle at once and keep its meaning, and an added requirement must be found. */
#include "patcher/base/text.h"
#include "tests/support/fuzz_require.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/file_name.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/metadata.h"

static void require_normal(const char *name, struct arena *arena)
{
    REQUIRE(!name || text_equal(name, distribution_name_normalize(arena, name)));
}

static void require_sound(const struct metadata *metadata, struct arena *arena)
{
    require_normal(metadata->name, arena);
    LIST_EACH (requirement, &metadata->requirements) {
        REQUIRE(*requirement->name && !strpbrk(requirement->specifier, " );"));
        REQUIRE(*requirement->marker || !requirement->marker_extras.count);
        require_normal(requirement->name, arena);
        LIST_EACH (extra, &requirement->marker_extras)
            require_normal(*extra, arena);
        LIST_EACH (extra, &requirement->extras)
            require_normal(*extra, arena);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct buffer once = {0};
    struct buffer twice = {0};
    header_tidy((struct slice){data, size}, &metadata_format, &once);
    header_tidy(buffer_slice(&once), &metadata_format, &twice);
    REQUIRE(ascii_same(buffer_slice(&once), buffer_slice(&twice)));

    struct metadata raw;
    struct metadata tidy;
    metadata_parse(&raw, (struct slice){data, size}, &arena);
    metadata_parse(&tidy, buffer_slice(&once), &arena);
    require_sound(&raw, &arena);
    REQUIRE(text_equal(raw.name, tidy.name) && text_equal(raw.version, tidy.version));
    REQUIRE(raw.requirements.count == tidy.requirements.count);
    REQUIRE(metadata_allows_python(&raw, 9) == metadata_allows_python(&tidy, 9));

    struct buffer edited = {0};
    struct metadata more;
    const char *added = "added>=1";
    metadata_edit(buffer_slice(&once), &(struct strings){&added, 1, 1}, &edited);
    metadata_parse(&more, buffer_slice(&edited), &arena);
    REQUIRE(text_equal(more.name, tidy.name) && text_equal(more.version, tidy.version));
    REQUIRE(more.requirements.count == tidy.requirements.count + 1);
    REQUIRE(text_equal(more.requirements.items[tidy.requirements.count].text, added));

    struct metadata egg = {0};
    metadata_add_requires_txt(&egg, (struct slice){data, size}, &arena);
    require_sound(&egg, &arena);

    buffer_release(&edited);
    buffer_release(&twice);
    buffer_release(&once);
    arena_release(&arena);
    return 0;
}
