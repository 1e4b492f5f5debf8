/* Folders that earlier releases of wheelfix repaired: the first release wrote format 1, and the
 * last of 0.1 format 2. They wrote the journals and the RECORDs below, and users have others like
 * them: never change these bytes. */
#include <stdio.h>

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

/* Two repairs, of which the second corrected what was there. */
static const char journal_2[] =
    "wheelfix journal 2\n"
    "folder pkg/new\n"
    "add pkg/new/alias.so pkg-1.dist-info/RECORD 8 "
    "bcdfc41d3169da818169ab6b956ea0f0f13abc6112f32145ea46cf36d875af86\n"
    "edit pkg/plain.so pkg-1.dist-info/RECORD 25 "
    "851ecea6c61a56f268de6d1a648223058780b5de6c51050529c5606ad27a931a 13 1500000171 1247\n"
    "bytes 0 706c61696e\n"
    "record pkg-1.dist-info/RECORD "
    "4fe6300cff5d9f016395cc7a9d8a7b7f0b77f4d265a09826de7864f1e1a0e79c 1500000079 1230\n"
    "row pkg/plain.so pkg/plain.so,sha256=hR7OpsYaVvJo3m0aZIIjBYeAtd5sUQUFKcVgatJ6kxo,25 "
    "pkg/plain.so,sha256=p,13\n"
    "row pkg/new/alias.so pkg/new/alias.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8 -\n"
    "replace pkg/stale.so pkg-1.dist-info/RECORD 11 "
    "fe32608c9ef5b6cf7e3f946480253ff76f24f4ec0678f3d0f07f9844cbff9601 old%20content 1500000052 "
    "1167\n"
    "remove pkg/old/gone.so pkg-1.dist-info/RECORD 644 a%20stale%20alias 1500000025 1250\n"
    "record pkg-1.dist-info/RECORD "
    "358493c7a41546d5c43d32a7cdca03a38b27562dd2d194699548fb8e1b95dbfe 1798692388 920358306\n"
    "cut pkg/old/gone.so 174 pkg/old/gone.so,sha256=shipped,13%0d%0a\n"
    "row pkg/stale.so pkg/stale.so,sha256=_jJgjJ71ts9-P5RkgCU_928k9OwGePPQ8H-YRMv_lgE,11 "
    "pkg/stale.so,sha256=shipped,11\n"
    "emptied pkg/old 755\n"
    "end 484598727d5c5e7ebd43b4cacb38ec95953dae43527b931d9aae7b669f1193a6\n";

static const char record_2[] =
    "pkg/plain.so,sha256=hR7OpsYaVvJo3m0aZIIjBYeAtd5sUQUFKcVgatJ6kxo,25\r\n"
    "pkg/hard.so,sha256=h,19\r\n"
    "pkg/soft.so,sha256=s,19\r\n"
    "../../../bin/tool,sha256=t,9\r\n"
    "pkg-1.dist-info/RECORD,,\r\n"
    "pkg/stale.so,sha256=_jJgjJ71ts9-P5RkgCU_928k9OwGePPQ8H-YRMv_lgE,11\r\n"
    "pkg/new/alias.so,sha256=vN_EHTFp2oGBaatrlW6g8PE6vGES8yFF6kbPNth1r4Y,8\r\n";

/* Returns the tree as it was before the repairs. */
static const char *repair_in_format_2(const struct scene *scene)
{
    scene_ship(scene, "pkg/old/gone.so", "a stale alias");
    scene_ship(scene, "pkg/stale.so", "old content");
    assert_int_equal(chmod(SITE "/pkg/old", 0755), 0);
    assert_int_equal(chmod(SITE "/pkg/old/gone.so", 0644), 0);
    const char *before = scene_snapshot(scene->arena, ".", true);
    scene_write(scene, "pkg/plain.so", "PLAIN library with a tail");
    assert_int_equal(chmod(SITE "/pkg/plain.so", 0640), 0);
    scene_write(scene, "pkg/new/alias.so", "an alias");
    scene_write(scene, "pkg/stale.so", "new content");
    assert_int_equal(remove(SITE "/pkg/old/gone.so"), 0);
    assert_int_equal(remove(SITE "/pkg/old"), 0);
    scene_write(scene, RECORD, record_2);
    scene_write(scene, JOURNAL, journal_2);
    return before;
}

static void format_2_is_undone(void **state)
{
    struct scene scene = scene_install(*state);
    const char *before = repair_in_format_2(&scene);
    assert_string_equal(
        scene_undo_as_foreseen(&scene),
        "restored pkg/plain.so; records " RECORD
        "; removed pkg/new/alias.so; skipped ; put back pkg/old/gone.so pkg/stale.so");
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

static void format_2_is_built_on_and_all_is_undone(void **state)
{
    struct scene scene = scene_install(*state);
    const char *before = repair_in_format_2(&scene);
    scene_edit(&scene, "pkg/plain.so", 6, "LIBRARY", "!");
    scene_replace(&scene, "pkg/stale.so", "newer content");
    scene_remove(&scene, "pkg/new/alias.so");
    assert_true(scene_apply(&scene));
    size_t entries = (size_t)(strstr(journal_2, "\nend ") - journal_2);
    assert_memory_equal(scene_read(&scene, JOURNAL), journal_2, entries);

    assert_true(scene_undo(&scene));
    assert_string_equal(scene_snapshot(*state, ".", true), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(its_repair_is_undone),
        SANDBOX_TEST(its_repair_is_built_on_and_corrected_and_all_is_undone),
        SANDBOX_TEST(format_2_is_undone),
        SANDBOX_TEST(format_2_is_built_on_and_all_is_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
