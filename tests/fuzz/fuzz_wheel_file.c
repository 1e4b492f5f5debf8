/* Any bytes as WHEEL and as variant.json, and their first line as a file name. An edit must take
 * effect for both pip and uv, a second run must find nothing to change, and a chosen name must be a
 * valid one. */
#include "patcher/base/text.h"
#include "tests/support/fuzz_require.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/naming.h"
#include "wheel/metadata/wheel_file.h"

static void require_settled(struct slice text, bool make_platlib, const char *build_tag)
{
    struct buffer tidy = {0};
    struct buffer edited = {0};
    header_tidy(text, &wheel_file_format, &tidy);
    wheel_file_edit(buffer_slice(&tidy), make_platlib, build_tag, &edited);
    REQUIRE(ascii_same(buffer_slice(&edited), text));
    buffer_release(&edited);
    buffer_release(&tidy);
}

static void try_edit(struct slice text, bool make_platlib, const char *build_tag,
                     struct arena *arena)
{
    struct buffer edited = {0};
    wheel_file_edit(text, make_platlib, build_tag, &edited);
    REQUIRE(wheel_file_purelib(buffer_slice(&edited))
            == (make_platlib ? PURELIB_FALSE : wheel_file_purelib(text)));
    struct wheel_name name;
    wheel_file_read_tags(buffer_slice(&edited), &name, arena);
    REQUIRE(!build_tag || text_equal(name.build, build_tag));
    require_settled(buffer_slice(&edited), make_platlib, build_tag);
    buffer_release(&edited);
}

static void try_tags(struct slice text, struct arena *arena)
{
    struct strings tags = strings_split(arena, "py3-none-x py3-none-y", ' ');
    struct buffer once = {0};
    struct buffer twice = {0};
    wheel_file_set_tags(text, &tags, &once);
    wheel_file_set_tags(buffer_slice(&once), &tags, &twice);
    REQUIRE(ascii_same(buffer_slice(&once), buffer_slice(&twice)));
    struct wheel_name name;
    REQUIRE(wheel_file_read_tags(buffer_slice(&once), &name, arena));
    REQUIRE(text_equal(strings_join(arena, &name.platforms, " "), "x y"));
    REQUIRE(wheel_file_purelib(buffer_slice(&once)) == wheel_file_purelib(text));
    buffer_release(&twice);
    buffer_release(&once);
}

static void try_name(const char *file_name, const char *dist_info, struct slice text,
                     struct arena *arena)
{
    struct wheel_name name;
    struct wheel_name again;
    struct error err;
    struct name_evidence evidence = {dist_info, text, text};
    if (!wheel_name_choose(&name, file_name, &evidence, arena, &err))
        return;
    const char *chosen = wheel_name_format(&name, arena);
    REQUIRE(wheel_name_choose(&again, chosen, &evidence, arena, &err));
    REQUIRE(text_equal(wheel_name_format(&again, arena), chosen));
    REQUIRE(wheel_name_parse(&again, chosen, arena));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = {data, size};
    struct arena arena = {0};
    struct buffer tidy = {0};
    header_tidy(input, &wheel_file_format, &tidy);
    try_edit(buffer_slice(&tidy), false, NULL, &arena);
    try_edit(buffer_slice(&tidy), true, NULL, &arena);
    try_edit(buffer_slice(&tidy), false, "7a", &arena);
    try_edit(buffer_slice(&tidy), true, "7a", &arena);
    try_tags(buffer_slice(&tidy), &arena);

    const char *line = ascii_copy(&arena, ascii_between(input, 0, ascii_line_end(input, 0)));
    try_name(line, "a_b-1.0.dist-info", buffer_slice(&tidy), &arena);
    try_name("x.whl", arena_printf(&arena, "%s.dist-info", line), buffer_slice(&tidy), &arena);
    buffer_release(&tidy);
    arena_release(&arena);
    return 0;
}
