#include "patcher/catalog/system_packages.h"

#include <string.h>

#include "tests/support/base_kit.h"

#define BOOKWORM "NAME=\"Debian GNU/Linux\"\nVERSION_CODENAME=bookworm\nID=debian\n"
#define TRIXIE "ID=debian\r\nVERSION_CODENAME='trixie'\r\n"
#define MINT "ID=linuxmint\nID_LIKE=\"ubuntu debian\"\nVERSION_CODENAME=xia\nUBUNTU_CODENAME=noble"
#define FUTURE "ID=debian\nVERSION_CODENAME=future\n"

static void every_row_is_whole_and_can_be_found(void **state)
{
    struct system_packages packages = system_packages_load(*state);
    assert_true(packages.count >= 120);
    LIST_EACH (package, &packages) {
        assert_ptr_equal(system_packages_find(&packages, package->library), package);
        assert_null(package->names[MANAGER_UNKNOWN]);
        size_t named = 0;
        for (size_t manager = 0; manager < MANAGER_COUNT; manager++) {
            const char *name = package->names[manager];
            named += name != NULL;
            if (name && (!*name || strpbrk(name, " ?@")))
                fail_msg("%s has the name \"%s\"", package->library, name);
        }
        assert_true(named > 0 && *package->family);
        for (size_t i = 1; i < package->apt_names.count; i++)
            if (package->apt_names.items[i].first <= package->apt_names.items[i - 1].last)
                fail_msg("the releases of %s overlap, or are out of order", package->library);
    }
    assert_null(system_packages_find(&packages, "libGL.so"));
    assert_string_equal(system_packages_find(&packages, "libavutil.so.58")->family, "FFmpeg 6");
}

static void the_release_picks_the_name(void **state)
{
    static const struct {
        const char *library, *os_release;
        enum package_manager manager;
        enum availability availability;
        const char *name;
    } cases[] = {
        {"libGL.so.1", FUTURE, MANAGER_APT, AVAILABILITY_PRESENT, "libgl1"},
        {"libglib-2.0.so.0", BOOKWORM, MANAGER_APT, AVAILABILITY_PRESENT, "libglib2.0-0"},
        {"libglib-2.0.so.0", TRIXIE, MANAGER_APT, AVAILABILITY_PRESENT, "libglib2.0-0t64"},
        {"libglib-2.0.so.0", MINT, MANAGER_APT, AVAILABILITY_PRESENT, "libglib2.0-0t64"},
        {"libglib-2.0.so.0", FUTURE, MANAGER_APT, AVAILABILITY_UNSURE, "libglib2.0-0t64"},
        {"libglib-2.0.so.0", NULL, MANAGER_APT, AVAILABILITY_UNSURE, "libglib2.0-0t64"},
        {"libavcodec.so.59", BOOKWORM, MANAGER_APT, AVAILABILITY_PRESENT, "libavcodec59"},
        {"libavcodec.so.59", TRIXIE, MANAGER_APT, AVAILABILITY_ABSENT, "-"},
        {"libavcodec.so.62", TRIXIE, MANAGER_APT, AVAILABILITY_ABSENT, "-"},
        {"libavcodec.so.62", FUTURE, MANAGER_APT, AVAILABILITY_UNSURE, "libavcodec62"},
        {"libssl.so.1.1", BOOKWORM, MANAGER_APT, AVAILABILITY_ABSENT, "-"},
        {"libssl.so.3", "ID=alpine", MANAGER_APK, AVAILABILITY_UNSURE, "so:libssl.so.3"},
        {"libssl.so.3", BOOKWORM, MANAGER_DNF, AVAILABILITY_UNSURE, "libssl.so.3()(64bit)"},
        {"libgomp.so.1", "ID=fedora", MANAGER_DNF, AVAILABILITY_PRESENT, "libgomp"},
        {"libavcodec.so.60", BOOKWORM, MANAGER_CONDA, AVAILABILITY_PRESENT, "ffmpeg=6"},
        {"libmpi.so.12", "ID=fedora", MANAGER_DNF, AVAILABILITY_NO_NAME, "-"},
        {"libGL.so.1", "ID=arch", MANAGER_UNKNOWN, AVAILABILITY_NO_NAME, "-"},
    };
    struct system_packages packages = system_packages_load(*state);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        const struct system_package *package = system_packages_find(&packages, cases[i].library);
        struct package_choice choice =
            system_packages_choose(&packages, package, cases[i].manager, cases[i].os_release);
        assert_string_equal(choice.name ? choice.name : "-", cases[i].name);
        assert_int_equal(choice.availability, cases[i].availability);
    }
}

static void os_release_names_the_manager(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        enum package_manager manager;
    } cases[] = {
        {BOOKWORM, MANAGER_APT},
        {TRIXIE, MANAGER_APT},
        {MINT, MANAGER_APT},
        {"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n", MANAGER_DNF},
        {"NAME=\"Alpine Linux\"\n  ID=alpine \n", MANAGER_APK},
        {"ID_LIKE=debian\nID=fedora\n", MANAGER_DNF},
        {"ID=debian\nID=alpine\n", MANAGER_APK},
        {"# ID=debian\nVARIANT_ID=fedora\nID=notdebian\n", MANAGER_UNKNOWN},
        {"ID=\nID_LIKE=\"", MANAGER_UNKNOWN},
        {"", MANAGER_UNKNOWN},
        {NULL, MANAGER_UNKNOWN},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        if (package_manager_of(cases[i].text) != cases[i].manager)
            fail_msg("case %zu gives manager %d", i, (int)package_manager_of(cases[i].text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(every_row_is_whole_and_can_be_found),
        SANDBOX_TEST(the_release_picks_the_name),
        SANDBOX_TEST(os_release_names_the_manager),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
