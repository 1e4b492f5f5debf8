#include "patcher/advice/system_advice.h"

#include "tests/support/world_kit.h"

struct lack {
    const char *root, *family, *package;
    enum availability availability;
};

/* The advice for the first of what one distribution lacks. */
static struct wording advise(struct arena *arena, enum package_manager manager, bool as_root,
                             const struct lack *lacks)
{
    struct host host = {.user_is_root = as_root};
    struct world world = {.host = &host};
    struct system_adviser adviser = {.installers = &(struct installers){.arena = arena}};
    const struct finding *first = NULL;
    for (; lacks->root; lacks++) {
        struct finding *finding = ARENA_NEW(arena, struct finding);
        *finding = (struct finding){
            .world = &world,
            .root = file_invent(FILE_TARGET, lacks->root, NULL, arena),
            .fix.package = {manager, lacks->availability, lacks->package, lacks->family}};
        system_advice_gather(&adviser, finding);
        first = first ? first : finding;
    }
    struct wording wording = {.cause = "not found"};
    system_advice_give(&adviser, first, &wording);
    wording.fix = commands_line(wording.fix, &wording.commands, arena);
    return wording;
}

static void one_line_installs_all_that_is_lacking(void **state)
{
    static const struct lack lacks[] = {{"/m.so", "OpenGL", "gl", AVAILABILITY_PRESENT},
                                        {"/m.so", "GLib", "a()", AVAILABILITY_PRESENT},
                                        {"/n.so", "GLib", "a()", AVAILABILITY_PRESENT},
                                        {0}};
    assert_text(advise(*state, MANAGER_APT, false, lacks).fix,
                "sudo apt-get update && sudo apt-get install -y 'a()' gl");
    assert_text(advise(*state, MANAGER_DNF, true, lacks).fix, "dnf install -y 'a()' gl");
    struct wording wording = advise(*state, MANAGER_APK, true, lacks);
    assert_text(wording.fix, "apk add 'a()' gl");
    assert_text(wording.cause, "not found; this system lacks OpenGL, GLib");
    assert_null(wording.caveat);
}

static void of_several_builds_the_one_that_the_system_has_is_served(void **state)
{
    static const struct lack lacks[] = {{"/core4.so", "FFmpeg 4", NULL, AVAILABILITY_ABSENT},
                                        {"/core5.so", "FFmpeg 5", "codec59", AVAILABILITY_PRESENT},
                                        {"/core5.so", "FFmpeg 5", "util57", AVAILABILITY_PRESENT},
                                        {"/core8.so", "FFmpeg 8", "codec62", AVAILABILITY_UNSURE},
                                        {0}};
    struct wording wording = advise(*state, MANAGER_APK, true, lacks);
    assert_text(wording.fix, "apk add codec59 util57");
    assert_text(wording.cause, "not found; this system lacks FFmpeg");
    assert_non_null(advise(*state, MANAGER_APK, true, lacks + 3).caveat);
}

static void a_library_that_two_majors_share_goes_with_either(void **state)
{
    static const struct lack lacks[] = {
        {"/core5.so", "FFmpeg 5", NULL, AVAILABILITY_ABSENT},
        {"/core5.so", "FFmpeg 5 or 6", "resample4", AVAILABILITY_PRESENT},
        {"/core6.so", "FFmpeg 6", "codec60", AVAILABILITY_PRESENT},
        {0}};
    struct wording wording = advise(*state, MANAGER_APK, true, lacks);
    assert_text(wording.fix, "apk add codec60 resample4");
    assert_text(wording.cause, "not found; this system lacks FFmpeg");
}

static void another_modules_major_is_no_fix(void **state)
{
    static const struct lack lacks[] = {{"/old.so", "OpenSSL 1.1", NULL, AVAILABILITY_ABSENT},
                                        {"/new.so", "OpenSSL 3", "ssl3", AVAILABILITY_PRESENT},
                                        {0}};
    struct wording wording = advise(*state, MANAGER_APT, true, lacks);
    assert_int_equal(wording.commands.count, 0);
    assert_non_null(strstr(wording.fix, "no package of OpenSSL 1.1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(one_line_installs_all_that_is_lacking),
        SANDBOX_TEST(of_several_builds_the_one_that_the_system_has_is_served),
        SANDBOX_TEST(a_library_that_two_majors_share_goes_with_either),
        SANDBOX_TEST(another_modules_major_is_no_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
