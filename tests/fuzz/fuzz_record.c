/* Any bytes as RECORD. Rows must lie in order inside the text, and whatever path and hash were read
 * must survive being written and read again. The rows are also matched with a small wheel's. */
#include "patcher/base/text.h"
#include "tests/support/fuzz_require.h"
#include "wheel/members.h"
#include "wheel/record_match.h"
#include "wheel/state.h"

static void require_round_trip(const struct record_row *row, struct arena *arena)
{
    struct buffer text = {0};
    struct record_hash hash;
    bool hashed = record_hash_parse(&hash, row->hash);
    if (hashed)
        record_append_hashed_row(&text, row->path, &hash, 7, "\r\n");
    else
        record_append_row(&text, row->path, NULL, 0, "\n");

    struct record again;
    record_parse(&again, buffer_slice(&text), arena);
    REQUIRE(again.count == 1 && again.items[0].columns == 3 && again.items[0].end == text.size);
    REQUIRE(text_equal(again.items[0].path, row->path));
    struct record_hash same;
    REQUIRE(record_hash_parse(&same, again.items[0].hash) == hashed);
    REQUIRE(!hashed
            || (same.algorithm == hash.algorithm
                && memcmp(same.bytes, hash.bytes, sizeof hash.bytes) == 0));
    buffer_release(&text);
}

static void match_with_a_wheel(struct slice text)
{
    struct entry entries[] = {{.name = "a/"},
                              {.name = "a/b.py", .stream.size = 1},
                              {.name = "a/c,d.py"},
                              {.name = "a-1.dist-info/RECORD"}};
    struct wheel_state state = {.archive = {.entries = entries, .count = ARRAY_COUNT(entries)},
                                .record_index = 3,
                                .record_name = entries[3].name};
    struct wheel wheel = {.state = &state};
    struct error err;
    REQUIRE(members_list(&wheel, &err) && record_match(&wheel, text, &err));
    LIST_EACH (name, &wheel.gone_files)
        REQUIRE(wheel_find_member(&wheel, *name) == NO_MEMBER);
    arena_release(&state.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct record record;
    record_parse(&record, (struct slice){data, size}, &arena);
    size_t reached = 0;
    LIST_EACH (row, &record) {
        REQUIRE(reached <= row->start && row->start < row->end && row->end <= size);
        reached = row->end;
        require_round_trip(row, &arena);
    }
    match_with_a_wheel((struct slice){data, size});
    arena_release(&arena);
    return 0;
}
