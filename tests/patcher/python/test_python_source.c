#include "patcher/python/source.h"

#include "patcher/base/buffer.h"
#include "tests/support/base_kit.h"

struct example {
    const char *text, *expected;
};

/* "..a(p,q)" for an import and "load:CDLL(libx.so)" for a load, each followed by its flags. */
static const char *steps_of(const char *text, struct arena *arena)
{
    struct python_source source;
    struct loading_calls calls = loading_calls_load(arena);
    python_source_read(&source, slice_of_string(text), &calls, arena);
    struct strings words = {0};
    LIST_EACH (step, &source) {
        const char *names = strings_join(arena, &step->names, ",");
        LIST_PUSH(arena, &words,
                  arena_printf(arena, "%s%.*s%s%s%s%s%s%s%s%s%s",
                               step->kind != STEP_IMPORT ? "load:" : "", (int)step->level, ".....",
                               step->module, step->is_prefix ? "*" : "",
                               *names ? arena_printf(arena, "(%s)", names) : "",
                               step->is_global ? "+global" : "", step->guarded ? "+guarded" : "",
                               step->only_if_absent ? "+absent" : "", step->conditional ? "?" : "",
                               step->deferred ? "@" : "", step->deferred ? step->function : ""));
    }
    return strings_join(arena, &words, " ");
}

static void expect_steps(const struct example *examples, struct arena *arena)
{
    for (; examples->text; examples++)
        assert_string_equal(steps_of(examples->text, arena), examples->expected);
}

static void imports_come_apart(void **state)
{
    static const struct example examples[] = {
        {"import a.b as c, d", "a.b d"},
        {"from ..x import p as r, q", "..x(p,q)"},
        {"from .import m\nfrom ... a . b import *", ".(m) ...a.b(*)"},
        {"from a import (\n  b,  # import no\n  c,\n)", "a(b,c)"},
        {"\xef\xbb\xbfimport a\r\nimport \\\r\n  b; import c;\rimport d", "a b c d"},
        {"importlib.import_module('a.b'); __import__(\"c\")", "a.b c"},
        {"import_module('.m', __name__); import_module('.m', package='p')", ".m p.m"},
        {"import_module(f'codec.m{n}'); import_module('c.m%d' % n)", "codec.m* c.m*"},
        {"import_module('c.m' + n); import_module(n); import_module(f'{n}.x')", "c.m*"},
        {"import_module(f'{__name__}.m'); import_module(__package__ + '.n')", ".m .n"},
        {"raise A from b\nyield from c\nx.import_module()\nimport\nfrom", ""},
        {0},
    };
    expect_steps(examples, *state);
}

static void strings_and_comments_hide_code(void **state)
{
    static const struct example examples[] = {
        {"'''\nimport no\n\\''' '''\n# import no\nimport a", "a"},
        {"x = rb'\\'; import no'; import a", "a"},
        {"x = f\"{d[\"; import no\"]:'>{w}} {{\"; import a", "a"},
        {"x = Rf'\\{y}#'; import a", "a"},
        {"x = 'left open\nimport a", "a"},
        {"x = 'a\\\r\nimport no'\nimport a", "a"},
        {0},
    };
    expect_steps(examples, *state);
}

static void guards_are_handlers_that_do_not_raise(void **state)
{
    static const struct example examples[] = {
        {"try: import a\nexcept ImportError: import b\nelse: import c\nfinally: import d",
         "a+guarded b? c? d"},
        {"try:\n\timport a\nexcept (KeyError, Exception):\n\tpass\nimport b", "a+guarded b"},
        {"try: import a\nexcept ImportError as e: raise X from e\nelse: import b", "a b"},
        {"try: import a\nexcept KeyError: pass", "a"},
        {"try: import a\nfinally: pass", "a"},
        {"try: import a\nexcept ImportError: raise\nexcept: pass", "a"},
        {"try: import a\nexcept ModuleNotFoundError: pass", "a+guarded+absent"},
        {"try: import a\nexcept:\n if debug: raise", "a+guarded"},
        {"try: import a\nexcept ImportError as e:\n if 'x' not in str(e): raise", "a"},
        {"try: import a\nexcept:\n if x: raise A\n else: raise B", "a"},
        {"try:\n try: import a\n except: raise\nexcept: pass", "a+guarded"},
        {"try: import a; CDLL(x)\nexcept OSError: pass", "a load:CDLL+guarded"},
        {"with contextlib.suppress(ImportError): import a\nwith b: import c", "a+guarded c"},
        {0},
    };
    expect_steps(examples, *state);
}

static void branches_that_cannot_run_are_left_out(void **state)
{
    static const struct example examples[] = {
        {"if x: import a\nelse: import b\nfor i in j: import c\nwhile k: import d", "a? b? c? d?"},
        {"match x:\n case 1: import a\n case _:\n  import b\nimport c", "a? b? c"},
        {"if typing.TYPE_CHECKING:\n import no\nelse:\n import a", "a"},
        {"if __name__ == '__main__':\n if x: import no\nimport a", "a"},
        {"if sys.platform == 'win32': import no\nelif sys.platform.startswith('linux'): import a\n"
         "else: import no",
         "a"},
        {"if os.name != 'nt': import a\nif platform.system() in ('Darwin', 'Linux'): import b",
         "a b"},
        {"if x and (_IS_WINDOWS or is_macos()): import no\nif x or WINDOWS: import a", "a?"},
        {"if windows: import a\nif kind == 'win': import b", "a? b?"},
        {"def f():\n if not IS_WINDOWS: return\n import no\nf()\nimport a", "a"},
        {"def f():\n if x: return\n import a\nf()", "a?"},
        {"if x: import a\nelif y: import a, b\nelse: import a, b", "a? a? b? a b?"},
        {"if x: import a\nelif y: raise E\nelse: import a", "a? a"},
        {"if x: from . import a\nelse: from . import b", ".(a)? .(b)?"},
        {"if sys.platform.find('win') == -1: import a", "a?"},
        {"if sys.platform.startswith(('lin', 'darwin')): import a", "a?"},
        {"if hasattr(sys, 'setdlopenflags'): import a\nelse: import no", "a"},
        {"import a\n__lazy_modules__ = ['b']\nimport b", "a b?"},
        {0},
    };
    expect_steps(examples, *state);
}

static void a_function_runs_at_its_first_call(void **state)
{
    static const struct example examples[] = {
        {"def f():\n import b\n g()\ndef g(): import c; f()\nimport a\nf(); f()\nimport d",
         "a b c d"},
        {"def _g(): import b\nasync def f(): _g()\nimport a", "a b@f"},
        {"def f(): import a\ntry: f()\nexcept: pass\nf()", "a+guarded a"},
        {"def f(): import b\ndef g(): import a\nf(g())", "a b"},
        {"class C:\n import a\n def __init__(self): self.m()\n def m(self): import b\n"
         " def n(self): import c\nC()",
         "a b c@n"},
        {"class C:\n def get(self): import a\nd.get()", "a@get"},
        {"def d(f): import a\n@d\ndef f(): import b", "a b@f"},
        {"x = g(lambda: import_module('b'), import_module('a'))", "a b@"},
        {0},
    };
    expect_steps(examples, *state);
}

static void loads_know_their_literals_and_flags(void **state)
{
    static const struct example examples[] = {
        {"ctypes.CDLL(__path__[0] + '/lib/libcore.so')", "load:ctypes.CDLL(libcore.so)"},
        {"x = import.CDLL('liba.so'); y = a.import.b.CDLL('libb.so')",
         "load:CDLL(liba.so) load:b.CDLL(libb.so)"},
        {"from ctypes import CDLL as import\nx = import('liba.so')", "ctypes(CDLL)"},
        {"M = os.RTLD_NOW | os.RTLD_GLOBAL\nCDLL('liba.so', mode=M); PyDLL('libb.so')",
         "load:CDLL(liba.so)+global load:PyDLL(libb.so)"},
        {"def f(name):\n if isfile(p := join(d, name)): CDLL(p)\nfor n in ('liba', 'libb'): f(n)",
         "load:CDLL(liba,libb)?"},
        {"def p(): return f'{d}/libx{n}.so'\ndef q(): n = 'other'\ntorch.ops.load_library(p())",
         "load:torch.ops.load_library(libx)"},
        {"def load_library(): CDLL('liba.so')\nload_library()", "load:CDLL(liba.so)"},
        {"load_nvidia_dynamic_lib('cufft')", "load:load_nvidia_dynamic_lib(cufft)+global"},
        {"old = sys.getdlopenflags()\nsys.setdlopenflags(old | os.RTLD_GLOBAL)\nimport a\n"
         "CDLL(x)\nsys.setdlopenflags(old)\nimport b",
         "a+global load:CDLL b"},
        {0},
    };
    expect_steps(examples, *state);
}

static void literals_are_what_could_name_a_library(void **state)
{
    struct python_source source;
    struct loading_calls calls = loading_calls_load(*state);
    python_source_read(&source,
                       slice_of_string("'docstring'\n"
                                       "x = ['_C', 'a', 'two words', 'lib/libz.so.1', '_C']\n"
                                       "y = f'{a/b}/libav{n}.so', 'libq.so.%d', 'libc.so.*[0-9]'\n"
                                       "if os.name == 'nt': z = 'z.dll'\n"
                                       "CDLL('libl.so'); CDLL('libg.so', RTLD_GLOBAL)"),
                       &calls, *state);
    assert_string_equal(strings_join(*state, &source.literals, " "),
                        "_C libz.so.1 libav libq.so. libc.so. libl.so libg.so");
    assert_string_equal(strings_join(*state, &source.local_literals, " "), "libl.so");
    assert_string_equal(strings_join(*state, &source.global_literals, " "), "libg.so");
}

static void deep_nesting_does_not_exhaust_the_stack(void **state)
{
    static const char *const repeated[] = {"(", "f'{", "not ", "lambda:", "(x:=", "CDLL("};
    for (size_t i = 0; i < ARRAY_COUNT(repeated); i++) {
        struct buffer text = {0};
        buffer_append_string(&text, "import a\nif ");
        for (int n = 0; n < 100000; n++)
            buffer_append_string(&text, repeated[i]);
        buffer_append_string(&text, "x: pass");
        assert_string_equal(steps_of(buffer_text(&text), *state), "a");
        buffer_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(imports_come_apart),
        SANDBOX_TEST(strings_and_comments_hide_code),
        SANDBOX_TEST(guards_are_handlers_that_do_not_raise),
        SANDBOX_TEST(branches_that_cannot_run_are_left_out),
        SANDBOX_TEST(a_function_runs_at_its_first_call),
        SANDBOX_TEST(loads_know_their_literals_and_flags),
        SANDBOX_TEST(literals_are_what_could_name_a_library),
        SANDBOX_TEST(deep_nesting_does_not_exhaust_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
