/* A folder that the first release of wheelfix repaired. That release wrote the journal and the
 * RECORDs below, and users have others like them: never change these bytes. */
#include "patcher/base/text.h"
#include "tests/support/in_place_scene.h"

/* It added rows to whatever had the name RECORD. */
#define JUNK "junk-1.dist-info/RECORD"

static const char journal[] =
    "wheelfix journal 1\n"
    "folder pkg/new\n"
    "folder pkg/new/deep\n"
    "add junk.so junk-1.dist-info/RECORD 8 "
    "bcdfc41d3169da818169ab6b956ea0f0f13abc6112f32145ea46cf36d875af86\n"
    "add pkg/new/deep/alias.so pkg-1.dist-info/RECORD 8 "
    "bcdfc41d3169da818169ab6b956ea0f0f13abc6112f32145ea46cf36d875af86\n"
    "edit pkg/plain.so pkg-1.dist-info/RECORD 25 "
    "851ecea6c61a56f268de6d1a648223058780b5de6c51050529c5606ad27a931a 13 1500000171 1247\n"
    "bytes 0 706c61696e\n"
    "edit ../../../bin/tool pkg-1.dist-info/RECORD 9 "
    "80af80514379aee243a3b8b6be31d9afe9460fb24cb67d4fb952c364f04bfc3f 9 1500000214 1158\n"
    "bytes 2 70726f6772616d\n"
    "record junk-1.dist-info/RECORD "
    "edff58f2a441868dc58c35d06f2b1c86e12e12bedfaa793a49c227672f77566e 1500000237 1255\n"
    "row junk.so junk.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8 -\n"
    "record pkg-1.dist-info/RECORD "
    "24e1f3cc1d3ebacc79095bebfee52dc4f5dfce6dc4fc86aeadb75ce5d70eac15 1500000036 1225\n"
    "row pkg/plain.so pkg/plain.so,sha256=hR7OpsYaVvJo3m0aZIIjBYeAtd5sUQUFKcVgatJ6kxo,25 "
    "pkg/plain.so,sha256=p,13\n"
    "row ../../../bin/tool "
    "../../../bin/tool,sha256=gK-AUUN5ruJDo7i2vjHZr-lGD7JMtn1PuVLDZPBL_D8,9 "
    "../../../bin/tool,sha256=t,9\n"
    "row pkg/new/deep/alias.so "
    "pkg/new/deep/alias.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8 -\n"
    "end 3d1a1fe1635bbb2fe2d7f3527a443b04ec82df09f8f47fd050fed2708cb9ca35\n";

static const char record[] =
    "pkg/plain.so,sha256=hR7OpsYaVvJo3m0aZIIjBYeAtd5sUQUFKcVgatJ6kxo,25\r\n"
    "pkg/hard.so,sha256=h,19\r\n"
    "pkg/soft.so,sha256=s,19\r\n"
    "../../../bin/tool,sha256=gK-AUUN5ruJDo7i2vjHZr-lGD7JMtn1PuVLDZPBL_D8,9\r\n"
    "pkg-1.dist-info/RECORD,,\r\n"
    "pkg/new/deep/alias.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8\r\n";

static const char junk[] = "junk\n"
                           "junk.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8\n";

/* Returns the tree as it was before the repair. */
static const char *repair_as_the_first_release(const struct scene *scene)
{
    scene_write(scene, JUNK, "junk\n");
    const char *before = scene_snapshot(scene->arena, ".", true);
    scene_write(scene, "pkg/plain.so", "PLAIN library with a tail");
    scene_write(scene, SCRIPT, "a PROGRAM");
    assert_int_equal(chmod(SITE "/pkg/plain.so", 0640), 0);
    assert_int_equal(chmod("env/bin/tool", 0555), 0);
    scene_write(scene, "pkg/new/deep/alias.so", "an alias");
    scene_write(scene, "junk.so", "an alias");
    scene_write(scene, RECORD, record);
    scene_write(scene, JUNK, junk);
    scene_write(scene, JOURNAL, journal);
    return before;
}

static void its_repair_is_undone(void **state)
{
    struct scene scene = scene_install(*state);
    const char *before = repair_as_the_first_release(&scene);
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored " SCRIPT " pkg/plain.so; records " JUNK " " RECORD
                        "; removed junk.so pkg/new/deep/alias.so; skipped ");
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void its_repair_is_built_on_and_corrected_and_all_is_undone(void **state)
{
    struct scene scene = scene_install(*state);
    const char *before = repair_as_the_first_release(&scene);
    scene_edit(&scene, "pkg/plain.so", 6, "LIBRARY", "!");
    scene_add(&scene, "pkg/second.so", "another alias");
    assert_true(scene_apply(&scene));
    size_t entries = (size_t)(strstr(journal, "\nend ") - journal);
    assert_memory_equal(scene_read(&scene, JOURNAL), journal, entries);

    scene_remove(&scene, "pkg/new/deep/alias.so");
    assert_true(scene_apply(&scene));
    assert_true(text_starts(scene_read(&scene, JOURNAL), "wheelfix journal 2\n"));
    assert_string_equal(scene_undo_as_foreseen(&scene),
                        "restored " SCRIPT " pkg/plain.so; records " JUNK " " RECORD
                        "; removed junk.so pkg/second.so; skipped ");
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(its_repair_is_undone),
        SANDBOX_TEST(its_repair_is_built_on_and_corrected_and_all_is_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
