#include "patcher/world/view.h"

#include "patcher/base/path.h"
#include "tests/support/world_kit.h"

static const struct paper_file FILES[] = {
    {"pkg/module.so", .runpath = "old:twice:twice"},
    {.name = "pkg/libx.so"},
    {0},
};

enum { WORLD_KINDS = 2 };

/* Every test runs on both kinds of world. */
static struct paper_world *world_of_kind(struct arena *arena, int kind)
{
    const char *name = "pkg-1-cp311-cp311-linux_x86_64.whl";
    return kind ? paper_installed_world(arena, FILES)
                : paper_world(arena, paper_wheel(arena, name, ""), FILES);
}

static const char *path_text(struct arena *arena, const struct search_path *path)
{
    static const char *const tags[] = {"none", "rpath", "runpath"};
    return arena_printf(arena, "%s=%s", tags[path->tag], strings_join(arena, &path->entries, ":"));
}

static const char *names_in(struct arena *arena, const struct view *view)
{
    struct strings names = {0};
    for (struct file_cursor it = view_all_files(view); file_cursor_next(&it);)
        LIST_PUSH(arena, &names, it.file->name);
    return strings_join(arena, &names, " ");
}

static const struct file *add(struct view *view, const struct file *beside, const char *name)
{
    struct file *file = file_invent(FILE_ADDED, path_join(view->arena, beside->folder, name),
                                    &beside->facts.architecture, view->arena);
    file->target = beside->target;
    file->owner = beside->owner;
    view_apply(view, (struct edit){.kind = EDIT_ADD_FILE, .file = file});
    return file;
}

static void every_cut_of_a_plan_shows_what_its_edits_showed(void **state)
{
    static const struct {
        struct edit edit;
        const char *path;
        bool differs;
    } steps[] = {
        {{.kind = EDIT_ADD_ENTRY, .text = "new"}, "runpath=old:twice:twice:new", true},
        {{.kind = EDIT_DROP_ENTRY, .text = "new"}, "runpath=old:twice:twice", false},
        {{.kind = EDIT_SET_TAG, .tag = PATH_TAG_RPATH}, "rpath=old:twice:twice", true},
        {{.kind = EDIT_DROP_ENTRY, .text = "twice"}, "rpath=old", true},
        {{.kind = EDIT_DROP_ENTRY, .text = "old"}, "none=", true},
    };
    for (int kind = 0; kind < WORLD_KINDS; kind++) {
        struct paper_world *paper = world_of_kind(*state, kind);
        struct view *view = &paper->model.view;
        const struct file *module = paper_find(paper, "pkg/module.so");
        EACH_CASE (step, steps) {
            struct edit edit = step->edit;
            edit.file = module;
            view_apply(view, edit);
            assert_text(path_text(*state, view_search_path(view, module)), step->path);
            assert_text(path_text(*state, &module->search_path), "runpath=old:twice:twice");
        }
        for (size_t count = ARRAY_COUNT(steps); count > 0; count--) {
            view_truncate(view, count);
            assert_text(path_text(*state, view_search_path(view, module)), steps[count - 1].path);
            assert_int_equal(view_edits(view, module), steps[count - 1].differs);
        }
        view_truncate(view, 0);
        assert_ptr_equal(view_search_path(view, module), &module->search_path);
    }
}

static void an_added_file_brings_its_folder_and_takes_it_away_again(void **state)
{
    for (int kind = 0; kind < WORLD_KINDS; kind++) {
        struct paper_world *paper = world_of_kind(*state, kind);
        struct view *view = &paper->model.view;
        const struct file *library = paper_find(paper, "pkg/libx.so");
        unsigned before = view->generation;
        const struct file *added = add(view, library, "new/liby.so");
        assert_int_not_equal(view->generation, before);
        assert_ptr_equal(view_find_path(view, added->path), added);
        assert_ptr_equal(view_first(view, BY_NAME, "liby.so"), added);
        assert_ptr_equal(view_find_path(view, path_join(*state, added->folder, "../libx.so")),
                         library);
        assert_text(names_in(*state, view), "module.so libx.so liby.so");

        before = view->generation;
        view_truncate(view, 0);
        assert_int_not_equal(view->generation, before);
        assert_null(view_find_path(view, added->path));
        assert_null(view_first(view, BY_NAME, "liby.so"));
        assert_text(names_in(*state, view), "module.so libx.so");
    }
}

static void a_removed_file_is_hidden_although_it_is_still_on_the_disk(void **state)
{
    for (int kind = 0; kind < WORLD_KINDS; kind++) {
        struct paper_world *paper = world_of_kind(*state, kind);
        struct view *view = &paper->model.view;
        const struct file *old = paper_find(paper, "pkg/libx.so");
        view_apply(view, (struct edit){.kind = EDIT_REMOVE_FILE, .file = old});
        const struct file *replacement = add(view, old, old->name);
        assert_ptr_equal(view_find_path(view, old->path), replacement);
        assert_ptr_equal(view_removed_at(view, old->path), old);

        view_truncate(view, 1);
        assert_null(view_find_path(view, old->path));
        assert_text(names_in(*state, view), "module.so");

        view_truncate(view, 0);
        assert_ptr_equal(view_find_path(view, old->path), old);
        assert_null(view_removed_at(view, old->path));
    }
}

static void two_views_of_one_world_do_not_see_each_other(void **state)
{
    for (int kind = 0; kind < WORLD_KINDS; kind++) {
        struct paper_world *paper = world_of_kind(*state, kind);
        const struct file *module = paper_find(paper, "pkg/module.so");
        struct view *one = &paper->model.view;
        struct view other = {.world = one->world, .arena = *state};
        view_apply(one, (struct edit){.kind = EDIT_ADD_ENTRY, .file = module, .text = "one"});
        view_apply(&other, (struct edit){.kind = EDIT_ADD_ENTRY, .file = module, .text = "other"});
        view_apply(&other, (struct edit){.kind = EDIT_CLEAR_STACK, .file = module});
        assert_text(path_text(*state, view_search_path(one, module)),
                    "runpath=old:twice:twice:one");
        assert_false(view_clears_stack(one, module));
        assert_true(view_clears_stack(&other, module));
        assert_null(view_find_path(&other, add(one, module, "liby.so")->path));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(every_cut_of_a_plan_shows_what_its_edits_showed),
        SANDBOX_TEST(an_added_file_brings_its_folder_and_takes_it_away_again),
        SANDBOX_TEST(a_removed_file_is_hidden_although_it_is_still_on_the_disk),
        SANDBOX_TEST(two_views_of_one_world_do_not_see_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
