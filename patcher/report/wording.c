/* A field in braces is a detail of finding/details.h, or one of these:
 *
 *   {library}                     as it is
 *   {size} {all_sizes}            its `bytes` and `all_bytes`
 *   {version_need} {newer_tag}    what is too new for a tag, and the way out
 *   {stack} {vendor}              of its stack
 *   {found} {others}              where those files are
 *   {demangled} {symbols}         {symbol} as in the source; and with how many more
 *   {release} {unmet}             of {found}'s distribution; the requirement that it breaks
 *   {first} {second}              those modules, as they are imported
 *   {first_file}                  the name of the first
 *   {tls_reserve}                 a static TLS reserve for {tls_wanted} bytes
 *   {winner}                      {found}, and how it won
 *   {contest}                     {winner}, and the {others} that it hides */
#include "patcher/report/wording.h"

#include <assert.h>

#include "patcher/advice/places.h"
#include "patcher/base/buffer.h"
#include "patcher/base/demangle.h"
#include "patcher/base/text.h"
#include "patcher/report/bundle_text.h"

#define HOST_COPY_WINS "this machine's copy is loaded in place of the one meant"
#define ONLY_THROUGH_ENVIRONMENT "found only because LD_LIBRARY_PATH is set"
#define OTHER_MAJOR                                                                                \
    "this build needs {stack} {major_wanted}, and found {stack} {major_offered}", "{found}",       \
        "install it for {stack} {major_wanted}, or use a build for {stack} {major_offered}"
#define OUT_OF_SPLIT_REACH "out of reach where lib and lib64 are separate folders", "{found}"
#define OLD_INTERFACE                                                                              \
    "built for {built_for}, and the installed {needed_for} refuses such builds", NULL,             \
        "build it again, or go back to {built_for}"
#define BY_NAME_FROM_PYTHON                                                                        \
    "installed, but Python asks for it by name, and the loader does not look there", "{others}"
#define WANTS_EXECUTABLE_STACK                                                                     \
    "asks for an executable stack, which glibc 2.41 and later refuse", NULL, NULL,                 \
        CLEARED_STACK_CAVEAT
#define BREAKS_SYSTEM_FILE                                                                         \
    "this copy is loaded first, and lacks the {demangled} that the system's {first_file} needs",   \
        "{contest}", "remove this copy, so that the system's is loaded"
#define TOO_OLD "too old: it lacks version {version}", "{winner}"
#define FIRST_FILE_IS(what)                                                                        \
    "the first file of that name is " what, "{found}",                                             \
        "replace that file with the real library, or remove it"
#define UNDECLARED "comes from a distribution that is not in Requires-Dist", "{found}"
#define HOLDS_LIBRARIES "holds shared libraries, but says Root-Is-Purelib: true", NULL
#define NO_EFFECT(option, why)                                                                     \
    option " {option}={option_value} had no effect: " why, NULL, "check its spelling"
#define REQUIRE_IT "add '{line}' to the project's dependencies, or pass --add-requirements"
#define MISFITS                                                                                    \
    "Requires-Dist has '{misfit_line}', and those releases lack it", "{found}",                    \
        "replace that line with '{line}'"
#define EARNED_TAG "give the wheel the tag that it earns, as `wheelfix --bundle` does"
#define BEYOND_TAG "imports {symbol} of {exporter}, which some hosts of {tag} lack", NULL
#define NEEDS_LEVEL                                                                                \
    "needs an x86-64-v{level_wanted} processor, which no platform tag promises", NULL
#define BUILT_FOR_MORE                                                                             \
    "needs {reason}, which {tag} does not promise", NULL, "build it with a toolchain for that tag"
#define NOT_STABLE                                                                                 \
    "tagged abi3, but uses what the stable ABI lacks: {symbols}", NULL,                            \
        "build it with Py_LIMITED_API, or build a wheel for each Python"
#define STABLE_TOO_LATE                                                                            \
    "tagged cp3{needed_for}-abi3, but uses what came into the stable ABI as late as "              \
    "3.{built_for}: {symbols}",                                                                    \
        NULL, "tag it cp3{built_for}-abi3, or build it with Py_LIMITED_API set for 3.{needed_for}"
#define NO_CODE                                                                                    \
    "{package} has no GPU code that runs on {gpus}", "code for {built_for}",                       \
        "install a build of {package} for that card"
#define DROPPED                                                                                    \
    "CUDA {major_wanted} does not run on {gpus}", NULL, "install a build for CUDA {major_offered}"
#define OLD_FOR_CUDA                                                                               \
    "CUDA {major_wanted} needs NVIDIA driver {driver_wanted}, and the driver is {driver}", NULL,   \
        "update the driver, or install a build for CUDA {major_offered}"
#define OLD_FOR_PTX                                                                                \
    "on {gpus}, {package} has only PTX, which needs NVIDIA driver {driver_wanted}, and the "       \
    "driver is {driver}",                                                                          \
        "code for {built_for}", "update the driver, or install a build of {package} for that card"
#define LEAVE_COMPAT                                                                               \
    "{found}", "take its folder off LD_LIBRARY_PATH or out of ld.so.conf, so that the driver's "   \
               "own library is loaded"
#define INSTALL_DRIVER NULL, "install the driver to use a GPU; no wheel holds it"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const struct wording WORDINGS[FINDING_KIND_COUNT] = {
    [FINDING_OFF_PATH_INSTALLED] = {"installed, but no search path leads to it", "{others}"},
    [FINDING_OFF_PATH_IN_WHEEL] = {"in the wheel, but no search path leads to it", "{others}"},
    [FINDING_OFF_PATH_IN_OTHER_WHEEL] =
        {"another wheel installs it, but no search path leads there", "{others}"},
    [FINDING_OFF_PATH_IN_PREFIX] = {"in the environment's lib, but no search path leads to it",
                                    "{others}"},
    [FINDING_OFF_PATH_FOR_PYTHON] = {BY_NAME_FROM_PYTHON},
    [FINDING_MAY_BE_OFF_PATH_FOR_PYTHON] = {BY_NAME_FROM_PYTHON},
    [FINDING_SPLIT_LAYOUT] = {OUT_OF_SPLIT_REACH},
    [FINDING_SPLIT_LAYOUT_UNLIKELY] = {OUT_OF_SPLIT_REACH},
    [FINDING_OTHER_NAME] = {"exists only under another name", "{others}"},
    [FINDING_OTHER_NAME_OF_DRIVER] = {"exists only under another name",
                                      "the driver installs {stands_for}"},
    [FINDING_OTHER_NAME_ON_HOST] = {HOST_COPY_WINS, "{contest}"},
    [FINDING_OTHER_NAME_IN_ENVIRONMENT] = {ONLY_THROUGH_ENVIRONMENT, "{winner}"},
    [FINDING_ALIAS_LEADS_NOWHERE] =
        {"an alias from an earlier repair stands for {stands_for}, which is gone", "{others}"},
    [FINDING_ALIAS_LACKS_VERSION] = {"an alias from an earlier repair lacks version {version}",
                                     "{found}"},
    [FINDING_ALIAS_LACKS_VERSIONS] =
        {"an alias from an earlier repair lacks version {version}, which an older glibc insists on",
         "{found}"},
    [FINDING_ONLY_OTHER_MAJOR] = {OTHER_MAJOR},
    [FINDING_LOADS_OTHER_MAJOR] = {OTHER_MAJOR},
    [FINDING_FRAMEWORK_OF_OTHER_MAJOR] = {"this build needs {stack} {major_wanted}, and "
                                          "{other_package} is built for {stack} {major_offered}",
                                          NULL, "use a build for {stack} {major_offered}"},
    [FINDING_NOT_INSTALLED] = {"not installed"},
    [FINDING_GONE_FROM_RECORD] = {"gone, although the RECORD of {package} lists it"},
    [FINDING_GONE_BUNDLED] = {"a bundled library, by its name, but it is not there"},
    [FINDING_SHADOWED_VERSION] = {"the copy that wins lacks version {version}", "{contest}",
                                  "upgrade or remove the copy that wins"},
    [FINDING_SHADOWED_SYMBOL] = {"the copy that wins lacks symbol {symbol}", "{contest}",
                                 "upgrade or remove the copy that wins"},
    [FINDING_OLD_C_LIBRARY] = {TOO_OLD, "use a newer system, or a build for an older one"},
    [FINDING_OLD_COMPILER_RUNTIME] = {TOO_OLD, "install a newer release of that library"},
    [FINDING_OLD_LIBRARY] = {TOO_OLD, "install a newer release of that library"},
    [FINDING_NO_VERSION_TABLE] =
        {"it has no symbol versions at all, and glibc ends a process that asks it for one",
         "{found}", "install the build of that library which the file was linked to"},
    [FINDING_SYMBOL_NOWHERE] = {"undefined symbol {symbols}, which nothing that it loads defines",
                                NULL,
                                "use a build that matches the installed libraries, or link it to "
                                "the one that has the symbol"},
    [FINDING_SYMBOL_OF_OTHER_RELEASE] =
        {"undefined symbol {symbols}; the file was built for another release of this library",
         "{found}{release}",
         "use a build for this release, or install the release that it was built for"},
    [FINDING_SYMBOL_OF_SOME_RELEASE] =
        {"undefined symbol {symbols}; the file was built for another release of this library, "
         "or is not linked to the library that has the symbol",
         "{found}{release}",
         "use the release that it was built for, or link it to the library that has the symbol"},
    [FINDING_SYMBOL_OF_UNMET_RELEASE] =
        {"undefined symbol {symbols}; {unmet}", "{found}",
         "use a build for this release, or install the release that it was built for"},
    [FINDING_SYMBOL_OF_OLD_ABI] = {"undefined symbol {symbols}; the file was built for the old C++ "
                                   "ABI, and this library for the new (cxx11) one",
                                   "{found}{release}",
                                   "use a build made with -D_GLIBCXX_USE_CXX11_ABI=1"},
    [FINDING_SYMBOL_OF_NEW_ABI] = {"undefined symbol {symbols}; the file was built for the new "
                                   "(cxx11) C++ ABI, and this library for the old one",
                                   "{found}{release}",
                                   "use a build made with -D_GLIBCXX_USE_CXX11_ABI=0"},
    [FINDING_SYMBOL_OF_OTHER_PYTHON] =
        {"undefined symbol {symbols}; the file was built for another Python", "{found}",
         "use a build for this Python"},
    [FINDING_SYMBOL_NOT_LINKED] = {"undefined symbol {symbols}; this library has it, but the file "
                                   "is not linked to it, and it is not loaded with RTLD_GLOBAL",
                                   "{found}",
                                   "link the file to that library, or load the library first with "
                                   "ctypes.CDLL(path, ctypes.RTLD_GLOBAL)"},
    [FINDING_STATIC_TLS] =
        {"cannot allocate memory in static TLS block: it needs {tls_wanted} bytes, "
         "and {tls_left} are left",
         "{found}",
         "set GLIBC_TUNABLES=glibc.rtld.optional_static_tls={tls_reserve}, or "
         "use a build without -ftls-model=initial-exec"},
    [FINDING_STATIC_TLS_ALIGNMENT] =
        {"cannot allocate memory in static TLS block: it is aligned to {tls_wanted} bytes, and the "
         "loader allows {tls_left}",
         "{found}", "use a build without -ftls-model=initial-exec, or name it in LD_PRELOAD"},
    [FINDING_STATIC_TLS_ON_MUSL] =
        {"it uses initial-exec TLS, which musl refuses in a library that is opened", "{found}",
         "use a build without -ftls-model=initial-exec, or name it in LD_PRELOAD"},
    [FINDING_REFUSED_HEADER] = {"the loader refuses it: {reason}", "{found}",
                                "install or build it again"},
    [FINDING_REFUSED_SYSTEM] = {"the loader refuses it: it is for another operating system",
                                "{found}", "use a build for Linux"},
    [FINDING_REFUSED_NO_OPEN] = {"it was linked with -z nodlopen, so Python cannot open it",
                                 "{found}",
                                 "use a build without that flag, or name it in LD_PRELOAD"},
    [FINDING_REFUSED_RELR] =
        {"the loader refuses it: it has DT_RELR, and does not ask for GLIBC_ABI_DT_RELR", "{found}",
         "link it with -z pack-relative-relocs, or without packed relocations"},
    [FINDING_REFUSED_PROCESSOR] =
        {"built for x86-64-v{level_wanted}, and this processor is x86-64-v{level_offered}",
         "{found}", "use a build for an older processor"},
    [FINDING_MODULE_FOR_OTHER_PYTHON] =
        {"built for {built_for}, so {needed_for} does not import it", NULL,
         "use a build for {needed_for}"},
    [FINDING_MODULE_FOR_OTHER_BUILD] =
        {"built for another kind of interpreter, so {needed_for} does not import it", NULL,
         "use a build for {needed_for}"},
    [FINDING_MODULE_FOR_OTHER_SYSTEM] = {"built for {built_for}, so Python does not import it here",
                                         NULL, "use a build for this system"},
    [FINDING_MODULE_FOR_MUSL] = {"built for musl, as on Alpine, and this Python uses glibc", NULL,
                                 "use a manylinux build"},
    [FINDING_MODULE_FOR_GLIBC] = {"built for glibc, and this Python uses musl", NULL,
                                  "use a musllinux build"},
    [FINDING_MODULE_WITHOUT_HOOK] =
        {"{package} imports it, but it exports no PyInit function of its name", NULL,
         "build it again under this name"},
    [FINDING_ENTRY_POINT_GONE] = {"gone, although the RECORD of {package} lists it", NULL,
                                  "build the wheel again: the file was lost on the way"},
    [FINDING_MODULE_FOR_OLD_INTERFACE] = {OLD_INTERFACE},
    [FINDING_LIBRARY_FOR_OLD_INTERFACE] = {OLD_INTERFACE},
    [FINDING_EDITABLE_NOT_BUILT] =
        {"{package} was installed as editable with native code, and its project now has none", NULL,
         "install it again"},
    [FINDING_GONE_FROM_CONDA] = {"gone, although the conda package {package} lists it"},
    [FINDING_CUT_SHORT] = {"cut short or overwritten: it is not the file that {package} installed",
                           NULL, "install it again"},
    [FINDING_LIBRARY_REPLACED] =
        {"not the size that {package} installed, so it may lack what Python calls", NULL,
         "install it again, unless it was only stripped"},
    [FINDING_ENTRY_POINT_DAMAGED] =
        {"{package} loads it, but it is damaged, or is no library for Linux", NULL,
         "install or build it again"},
    [FINDING_IMPORT_ORDER] = {"{second} fails if {first} is imported before it, since that loads a "
                              "copy without {demangled}",
                              "{contest}", "import {second} first"},
    [FINDING_DISPLACES_QT] = {"after `import {package}`, an application of {other_package} takes "
                              "these Qt plug-ins for its own, and aborts"},
    [FINDING_TRACED_FAILURE] = {"the code that was run could not load it", NULL,
                                "install it, or put its folder on LD_LIBRARY_PATH"},
    [FINDING_TRACED_OUT_OF_REACH] =
        {"the code that was run could not load it, and the file that asks "
         "is not one that a repair changes",
         "{others}", "put its folder on LD_LIBRARY_PATH"},
    [FINDING_TRACED_SYMBOL] = {"the traced command could not bind {demangled}", NULL,
                               "use a build that matches the installed libraries"},
    [FINDING_BREAKS_SYSTEM_FILE] = {BREAKS_SYSTEM_FILE},
    [FINDING_MAY_BREAK_SYSTEM_FILE] = {BREAKS_SYSTEM_FILE},
    [FINDING_NO_SUCH_MODULE] =
        {"this environment has no module {package}", NULL,
         "check the spelling, and that it is installed here; the current folder is not searched"},
    [FINDING_NAME_OF_DISTRIBUTION] = {"{package} is installed, but is imported as {line}", NULL,
                                      "pass --import {line}"},
    [FINDING_MODULES_NOT_IMPORTED] =
        {"import {package} loads none of its extension modules, so they were not checked", NULL,
         "name a submodule, or check without --import"},
    [FINDING_IMPORT_RAISED] = {"import {package} fails, and no native code is seen to be the cause",
                               "{quote}",
                               "run python -c 'import {package}' to see the whole traceback"},
    [FINDING_IMPORT_ENDED] = {"import {package} ends the interpreter", "{quote}",
                              "run python -X faulthandler -c 'import {package}' to see where"},
    [FINDING_IMPORT_TIMED_OUT] = {"import {package} was stopped", "{quote}",
                                  "allow more time with --timeout, or find what it waits for"},
    [FINDING_ILLEGAL_INSTRUCTION] =
        {"import {package} dies of an illegal instruction, so the code is likely built for a newer "
         "processor",
         "{quote}", "use a build for an older processor, or build it from source on this machine"},
    [FINDING_NATIVE_CODE_LOST] =
        {"import {package} goes on without this file, which the loader refuses", "{quote}",
         "install the package again, or use another build of it"},
    [FINDING_REQUIREMENT_ABSENT] = {"{package} requires {line}, which is not installed"},
    [FINDING_REPAIR_TAKEN_BACK] =
        {"a repair was taken back, since import {package} had worked and failed after it",
         "{quote}", "leave the package as it is, or use another build of it"},
    [FINDING_TRACE_IS_EMPTY] =
        {"the traced command started no program that uses glibc's loader, so nothing was learnt",
         NULL, "trace a command that starts Python; musl's loader cannot be traced"},
    [FINDING_TRACE_FAILED_OTHERWISE] = {"the traced command failed with status {exit_status}, for "
                                        "a reason that is not the loader's",
                                        "{quote}", "run the command by itself to see why"},
    [FINDING_TRACE_WAS_KILLED] = {"the traced command failed with signal {exit_status}, for a "
                                  "reason that is not the loader's",
                                  "{quote}", "run the command by itself to see why"},
    [FINDING_LOST_EDITABLE] =
        {"an editable install whose project could not be followed, and so was not checked", NULL,
         "name the package's folder as a target too"},
    [FINDING_UNKNOWN_INTERPRETER] =
        {"built for {built_for}; no interpreter is known, so that was not checked", NULL,
         "name the interpreter with --python"},
    [FINDING_UNCHECKED_SYMBOLS] = {"symbols from libraries that were not given are not checked",
                                   NULL, "name the wheels that hold them with --with"},
    [FINDING_AMBIGUOUS_PROVIDER] =
        {"no search path leads to it, and several libraries could be meant", "{others}",
         "choose one with --add-path or --alias"},
    [FINDING_FOUND_NOT_ELF] = {FIRST_FILE_IS("not an ELF file")},
    [FINDING_FOUND_DAMAGED] = {FIRST_FILE_IS("damaged: {reason}")},
    [FINDING_FOUND_OTHER_SYSTEM] = {FIRST_FILE_IS("for another operating system")},
    [FINDING_FOUND_NO_LIBRARY] = {FIRST_FILE_IS("not a shared library")},
    [FINDING_FOUND_OTHER_MACHINE] = {"found only for {built_for}, and needed for {needed_for}",
                                     "{found}", "install its {needed_for} build"},
    [FINDING_FOREIGN_FILE] = {"built for {built_for}, not for {needed_for}", NULL,
                              "use a build for {needed_for}"},
    [FINDING_MISSING_ON_HOST] = {"not found", NULL, "install the system package that holds it"},
    [FINDING_MISSING_FOR_PYTHON] = {"Python asks for it by name, and it is not found", NULL,
                                    "install the system package that holds it"},
    [FINDING_MISSING_FROM_CONDA_RELEASE] =
        {"conda's {package} {needed_for} has another release of it, and a package requires {line}"},
    [FINDING_MISSING_FROM_WHEEL] = {"neither in the wheel nor guaranteed by its platform tag", NULL,
                                    "bundle it with --bundle, name its wheel with --with, or "
                                    "--exclude it if hosts provide it"},
    [FINDING_MISSING_BUT_UNRELATED] = {"found only where nothing says that it is the one meant",
                                       "{others}",
                                       "if it is the right library, lead there with --add-path"},
    [FINDING_FRAMEWORK_WITHOUT_STACK] =
        {"{package} is built for {stack}, and {other_package} for the CPU alone", NULL,
         "install the CPU build of {package} from where {other_package} came, or the {stack} build "
         "of "
         "{other_package}"},
    [FINDING_MISSING_FROM_RELEASE] = {"the installed {package} has another release of this library",
                                      "{found}", "use a build for that release"},
    [FINDING_HOST_COPY_WINS] = {HOST_COPY_WINS, "{contest}"},
    [FINDING_ONLY_THROUGH_ENVIRONMENT] = {ONLY_THROUGH_ENVIRONMENT, "{winner}"},
    [FINDING_UNDECLARED_INSTALLED] =
        {UNDECLARED, "keep that distribution installed: pip does not know that it is needed"},
    [FINDING_UNDECLARED_IN_WHEEL] = {UNDECLARED, REQUIRE_IT
                                     "; if users install it themselves, --ignore this code"},
    [FINDING_REQUIREMENT_LACKING] = {UNDECLARED, REQUIRE_IT
                                     "; if users install it themselves, --exclude the library"},
    [FINDING_REQUIREMENT_MISFITS] = {MISFITS},
    [FINDING_DECLARATION_MISFITS] = {MISFITS},
    [FINDING_FILE_CONFLICT] =
        {"{package} has overwritten files of {other_package}", NULL,
         "uninstall both, then install the one that you need ({other_package} is broken as it is)"},
    [FINDING_DRIVER_STUB] = {"a stub for linking stands in the driver's place", "{winner}",
                             "take the stub off the search path, and install the {vendor} driver"},
    [FINDING_DRIVER_COPIES] = {"the driver is there twice, as on WSL, and a process can load both",
                               "{found}", "make {stands_for} a symbolic link to {library}"},
    [FINDING_CRASHES_WITHOUT_DRIVER] =
        {"once it can load, it crashes on a host with no {vendor} driver", NULL,
         "install the driver, or do not ask for the GPU on such a host"},
    [FINDING_EXECUTABLE_STACK] = {WANTS_EXECUTABLE_STACK},
    [FINDING_REFUSED_STACK] = {WANTS_EXECUTABLE_STACK},
    [FINDING_PURELIB_BINARIES] = {HOLDS_LIBRARIES},
    [FINDING_PURELIB_TAGGED_ANY] =
        {HOLDS_LIBRARIES, "give the wheel a Linux platform tag in place of `any`, then repair it"},
    [FINDING_PURELIB_DIVIDED] =
        {HOLDS_LIBRARIES,
         "move the files of .data/purelib to the root, whose package they share, then repair it"},
    [FINDING_SHARED_PACKAGE] =
        {"{folder}/ moves to platlib, where it can hide the part that other wheels leave in "
         "purelib",
         NULL,
         "repair every wheel that installs into {folder}/, and any purelib wheel that points at "
         "them; or pass --keep-purelib"},
    [FINDING_GLIBC_BEYOND_TAG] =
        {"needs glibc 2.{glibc_wanted}, but the wheel's tag promises 2.{glibc_offered}",
         "{version_need}", EARNED_TAG},
    [FINDING_VERSION_BEYOND_TAG] = {"needs {version_need}, which {tag} does not promise", NULL,
                                    EARNED_TAG},
    [FINDING_SYMBOL_BEYOND_TAG] = {BEYOND_TAG, EARNED_TAG},
    [FINDING_LIBRARY_BEYOND_TAG] = {"only a newer tag than {tag} guarantees it", NULL, EARNED_TAG},
    [FINDING_LEVEL_BEYOND_TAG] = {NEEDS_LEVEL},
    [FINDING_VERSION_PREVENTS_TAG] = {"{tag} is out of reach: it does not promise {version_need}",
                                      NULL, "build on an older system{newer_tag}"},
    [FINDING_SYMBOL_PREVENTS_TAG] = {BEYOND_TAG, "link that library statically{newer_tag}"},
    [FINDING_LEVEL_PREVENTS_TAG] = {NEEDS_LEVEL,
                                    "build for plain x86-64, or pass --disable-isa-ext-check"},
    [FINDING_NOTHING_TO_TAG] =
        {"the wheel holds no ELF file for a machine that its tag allows", NULL,
         "if it is meant to be pure Python, tag it `any` and pass --allow-pure-python-wheel"},
    [FINDING_BUILD_BEYOND_TAG] = {BUILT_FOR_MORE},
    [FINDING_BUILD_PREVENTS_TAG] = {BUILT_FOR_MORE},
    [FINDING_UNSTABLE_BEYOND_TAG] = {NOT_STABLE},
    [FINDING_UNSTABLE_PREVENTS_TAG] = {NOT_STABLE},
    [FINDING_NEWER_ABI_BEYOND_TAG] = {STABLE_TOO_LATE},
    [FINDING_NEWER_ABI_PREVENTS_TAG] = {STABLE_TOO_LATE},
    [FINDING_SPARE_BUILD] =
        {"built for another C library than the tag's, so nothing is bundled for it"},
    [FINDING_UNINSTALLABLE] = {"pip or PyPI would refuse the wheel: {reason}", NULL,
                               "mend the project's metadata or layout, and build the wheel again"},
    [FINDING_SYMBOL_NOT_IN_PYTHON] =
        {"undefined symbol {demangled}; the file was built for another Python", "{path}",
         "build it with the headers of this Python"},
    [FINDING_MPI_NEEDS_CHOICE] =
        {"an MPI works only with its own launcher and plug-ins, so it is not bundled unasked", NULL,
         "pass --exclude {library} to use the host's MPI, or --include {library} and add its "
         "plug-ins with --add-file"},
    [FINDING_LEFT_TO_HOST] =
        {"left to the host, since a copy would clash with the host's graphics libraries", NULL,
         "tell users to install their system's libglvnd"},
    [FINDING_BUILT_IN_PATH] =
        {"the copy looks for its {contents} where this machine has them, and others may not",
         "{path}", "add them with --add-file if the package needs them, and have it set {setting}"},
    [FINDING_BUILT_IN_PATH_GIVEN] = {"the copy does not know that the wheel holds its {contents}",
                                     "{path}", "have the package set {setting}"},
    [FINDING_NO_LICENCE] =
        {"no package of this machine gives a licence for what is bundled here", NULL,
         "find out its terms, and put their text among the project's licence files"},
    [FINDING_NOBODY_TO_INCLUDE_FOR] =
        {"--include '{option}' had no effect: the wheel has no ELF file that could lead to a copy",
         NULL, "add the library with --add-file, and open it by its path"},
    [FINDING_OPENED_BY_PYTHON_NOWHERE] =
        {"the import opens it by this name, and neither the wheel nor this machine has it", NULL,
         "put its folder on LD_LIBRARY_PATH and pass --include {library}, or --exclude it if hosts "
         "provide it"},
    [FINDING_NOTHING_TO_INCLUDE] =
        {"--include '{option}' had no effect: no library of this machine matches", NULL,
         "check its spelling, or put the library's folder on LD_LIBRARY_PATH"},
    [FINDING_COPY_PASSED_OVER] = {"this machine has two builds of it, and {stands_for} is bundled",
                                  "the other is {path}"},
    [FINDING_WAY_TO_EXCLUDED] =
        {"the search path keeps {entry}, since it leads to the excluded {stands_for}"},
    [FINDING_OPENED_BY_PYTHON_HERE] =
        {"Python code opens it by this name, and only this machine is known to have it", "{path}",
         "pass --include {library}, or --exclude it if hosts provide it"},
    [FINDING_FOUND_BY_PYTHON_HERE] =
        {"Python code seeks it with find_library, and only this machine is known to have it",
         "{path}",
         "pass --include {library} and open it by that name or by its path, since find_library "
         "sees no copy; or --exclude it if hosts provide it"},
    [FINDING_TAKEN_BY_NAME] = {"the bundled wheel still takes it from this machine", "{path}",
                               "have the code open the copy of --include {library} by its path, or "
                               "--exclude it if hosts provide it"},
    [FINDING_TAKEN_BY_PATH] = {"the bundled wheel still takes it from this machine, by its path",
                               "{path}",
                               "add it with --add-file and have the code open that copy, or "
                               "--exclude it if hosts have it there"},
    [FINDING_IMPORT_FAILS_AS_BUILT] = {"import {package} fails, both before and after bundling",
                                       "{quote}",
                                       "make it work as it was built; if it needs another package, "
                                       "install that for --python or name its wheel with --with"},
    [FINDING_IMPORT_FAILS_ONCE_BUNDLED] =
        {"import {package} works as the wheel was built, and fails once it is bundled", "{quote}",
         "add what a copied library seeks beside itself with --add-file, or --exclude that "
         "library"},
    [FINDING_IMPORT_PROVES_NOTHING] =
        {"the imports load none of the wheel's native code, so they prove nothing", NULL,
         "name an extension module with --import, and use a --python that has no editable install "
         "of it"},
    [FINDING_OUT_OF_PYTHONS_REACH] =
        {"bundled, but Python code opens it by this name before any module could load it", NULL,
         "open the copy by its path, or import one of the package's extension modules first"},
    [FINDING_NOT_ON_BUILD_MACHINE] = {"not found on this machine, so it cannot be bundled",
                                      "nothing in {folder}",
                                      "put its folder on LD_LIBRARY_PATH, name its wheel with "
                                      "--with or --python, or --exclude it if hosts provide it"},
    [FINDING_CANNOT_BE_BUNDLED] = {"cannot be bundled for a file that cannot be edited", NULL,
                                   "move that file into the package, or --exclude the library"},
    [FINDING_EMBEDS_PYTHON] =
        {"left to the host, although many builds of Python lack it", NULL,
         "start the interpreter instead of embedding it, or tell users that they need it"},
    [FINDING_BUNDLED_DRIVER] =
        {"a copy of the driver, which works only with the very same release on the host", NULL,
         "build the wheel again and repair it with `wheelfix --bundle`, which leaves the driver "
         "out"},
    [FINDING_BUNDLED_FROM_PACKAGE] =
        {"bundled from an installed Python package, so a process may load it twice", "{folder}",
         "require that package and name its environment with --python, or --include the library if "
         "a copy is meant"},
    [FINDING_BUNDLED_FROM_CATALOG] =
        {"another wheel could supply it; such copies take {all_sizes}",
         "{size} of {library}, which {package} has",
         "require that distribution, and repair the build with `wheelfix --bundle`"},
    [FINDING_SEVERAL_COPIES] =
        {"packed several times; the spare copies take {all_sizes}", "{size} of {library}",
         "pass --merge-copies, or pack it once, under the name that its users ask for"},
    [FINDING_EXCLUDED_REPAIR] =
        {"--exclude names it, so it gets no search path to the wheel that has it", "{others}",
         "drop that --exclude, or pass --bundle"},
    [FINDING_EMPTY_ENTRY] = {"the search path has an empty entry, which means the current folder"},
    [FINDING_RELATIVE_ENTRY] =
        {"the search path holds '{entry}', which depends on the current folder"},
    [FINDING_ABSOLUTE_ENTRY] = {"the search path holds the absolute folder {entry}"},
    [FINDING_UNUSABLE_FOLDER_NAME] =
        {"the way to it has a ':' or a '$', which a search path cannot hold", "{others}",
         "rename that folder"},
    [FINDING_UNSAFE_REPAIR] =
        {"left unrepaired, since a new entry would change which file this name loads",
         "{found} now; {others_or_nothing} after a repair",
         "if that is what you want, ask for the entry with --add-path"},
    [FINDING_FRAGILE_EDIT] = {"its program headers had to move, so stripping it now may break it",
                              NULL, "strip before the repair, not after"},
    [FINDING_DAMAGED_FILE] = {"left alone: {reason}", NULL,
                              "install or build it again, if it is meant to load"},
    [FINDING_UNREADABLE_FILE] = {"could not be opened, and so was not checked", NULL,
                                 "run wheelfix as a user who can read it"},
    [FINDING_UNREADABLE_RECORD] =
        {"this RECORD cannot be used, so the owners of its files are guessed: {reason}", NULL,
         "run wheelfix as a user who can read it, or install that distribution again"},
    [FINDING_EMPTY_RECORD] = {"this RECORD is empty, so a lost file would not be noticed", NULL,
                              "install that distribution again"},
    [FINDING_UNREADABLE_METADATA] =
        {"this metadata cannot be used, so what {package} requires is unknown: {reason}", NULL,
         "run wheelfix as a user who can read it, or install that distribution again"},
    [FINDING_UNREADABLE_TAGS] =
        {"this WHEEL cannot be used, so a build for another system may go unnoticed: {reason}",
         NULL, "run wheelfix as a user who can read it, or install that distribution again"},
    [FINDING_UNREADABLE_SOURCE] =
        {"larger than 16 MiB or not readable, so what it imports was not followed", NULL,
         "run the import with --import"},
    [FINDING_UNREADABLE_REQUIREMENT] =
        {"{package} has a requirement that cannot be understood, and so is left out: {line}"},
    [FINDING_STALE_RECORD] =
        {"the input's RECORD does not describe these files as they are", NULL,
         "if you did not change them, get the wheel again; a repair lists them as they are"},
    [FINDING_GARBLED_RECORD] =
        {"the input's RECORD does not vouch for the files: {reason}", NULL,
         "if you did not change it, get the wheel again; a repair writes a new RECORD"},
    [FINDING_SIGNATURE_DROPPED] =
        {"the signature is left out, since it cannot match the new RECORD", NULL,
         "sign the repaired wheel"},
    [FINDING_HOLDS_ENVIRONMENT] =
        {"the folder holds an environment, whose files were judged as loose ones", NULL,
         "name {folder} instead"},
    [FINDING_HOLDS_NOTHING] = {"the folder has no wheel, no site folder and no ELF file of its own",
                               NULL, "check the path"},
    [FINDING_INTERPRETER_GONE] =
        {"its interpreter, {needed_for}, is a link that leads nowhere", NULL,
         "create the environment again, or check it on the machine that it was made for"},
    [FINDING_SITE_OF_FORMER_PYTHON] =
        {"the packages for {built_for} are no longer used, since the interpreter is {needed_for}",
         NULL, "remove their folder"},
    [FINDING_INTERPRETER_CHANGED] =
        {"the packages were installed for {built_for}, and the interpreter is now {needed_for}",
         NULL, "create the environment again, and install its packages"},
    [FINDING_IS_INTERPRETER] = {"only the interpreter itself was looked at, not its packages", NULL,
                                "name it with --python"},
    [FINDING_PATH_MATCHES_NO_FILE] = {NO_EFFECT("--add-path", "no ELF file matches")},
    [FINDING_PATH_IS_UNUSABLE] = {NO_EFFECT("--add-path", "the way there has a ':' or a '$'")},
    [FINDING_ALIAS_IS_UNWANTED] = {NO_EFFECT("--alias",
                                             "no file wants the name, and none is the target")},
    [FINDING_ALIAS_NAME_IS_TAKEN] = {NO_EFFECT("--alias", "another file has that name")},
    [FINDING_OPTION_MATCHES_NO_ENTRY] = {"--drop-path '{option}' had no effect: no entry matches"},
    [FINDING_OPTION_MATCHES_NO_NAME] =
        {"--exclude '{option}' had no effect: no file asks for such a library"},
    [FINDING_OPTION_MATCHES_NO_FINDING] = {"--ignore '{option}' had no effect: no finding matches"},
    [FINDING_OPTION_MATCHES_NO_STACK] =
        {"--clear-execstack had no effect: no file asks for an executable stack"},
    [FINDING_NOT_STRIPPED] = {"not stripped, since that would drop the data at the file's end"},
    [FINDING_CHANGED_SINCE_REPAIR] =
        {"changed since the repair, and so left alone", NULL,
         "nothing after an upgrade; otherwise install its distribution again"},
    [FINDING_NO_CODE_FOR_GPU] = {NO_CODE},
    [FINDING_NO_CODE_FOR_SOME_GPUS] = {NO_CODE},
    [FINDING_NO_CODE_IN_FILE] = {"part of {package} has no GPU code that runs on {gpus}"},
    [FINDING_GPU_DROPPED] = {DROPPED},
    [FINDING_SOME_GPUS_DROPPED] = {DROPPED},
    [FINDING_CUDA_BEYOND_DRIVER] = {OLD_FOR_CUDA},
    [FINDING_SOME_CUDA_BEYOND_DRIVER] = {OLD_FOR_CUDA},
    [FINDING_PTX_BEYOND_DRIVER] = {OLD_FOR_PTX},
    [FINDING_PTX_BEYOND_DRIVER_ON_SOME] = {OLD_FOR_PTX},
    [FINDING_DRIVER_MISMATCH] =
        {"the NVIDIA driver's library is {driver}, and its kernel module is {module_version}",
         "{found}",
         "restart the machine if the driver was updated; otherwise remove that copy of the "
         "library"},
    [FINDING_COMPAT_REFUSES_MODULE] = {"the forward-compatibility driver {driver} does not work "
                                       "with kernel module {module_version}",
                                       LEAVE_COMPAT},
    [FINDING_COMPAT_REFUSES_CARD] = {"the forward-compatibility driver does not work on {gpus}",
                                     LEAVE_COMPAT},
    [FINDING_DRIVER_UNKNOWN] =
        {"the NVIDIA driver was not checked, since it does not tell its version", "{found}",
         "name it with --driver"},
    [FINDING_GPUS_UNKNOWN] = {"this machine's cards were not checked: {reason}", NULL,
                              "name them with --gpu"},
    [FINDING_GPU_CODE_UNKNOWN] = {"its GPU code was not checked: {reason}"},
    [FINDING_DRIVER_OF_HOST] = {"comes with the host's {vendor} driver", INSTALL_DRIVER},
    [FINDING_NO_DRIVER] = {"no {vendor} driver is installed", INSTALL_DRIVER},
    [FINDING_LOADED_FIRST] = {"another module loads it first"},
    [FINDING_OPTIONAL_LIBRARY] = {"optional, and not found"},
    [FINDING_SEVERAL_PYTHONS] = {"the new entries name several Python versions, so a split prefix "
                                 "that holds more than one can mix their libraries",
                                 NULL,
                                 "name the version that you install to with --python-version"},
};

/* As it is imported. */
static const char *module_describe(const struct file *module, struct arena *arena)
{
    const char *path = module->owner ? module->listed_name : module->name;
    char *name = arena_substring(arena, path,
                                 strlen(path) - strlen(module->name) + strcspn(module->name, "."));
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

static const char *place_field(const struct finding *finding, const char *field,
                               struct arena *arena)
{
    const char *others = places_describe(finding->world, &finding->others, arena);
    if (text_starts(field, "others"))
        return *others || text_equal(field, "others") ? others : "nothing";
    const char *place = place_describe(finding->world, finding->found, arena);
    if (!text_equal(field, "found") && finding->found_in_environment)
        place = arena_printf(arena, "%s, through LD_LIBRARY_PATH", place);
    return text_equal(field, "contest") && *others
             ? arena_printf(arena, "%s; it hides %s", place, others)
             : place;
}

/* NULL for a field that is not about a symbol or a module. */
static const char *binding_field(const struct finding *finding, const char *field,
                                 struct arena *arena)
{
    const struct distribution *provider = finding->found ? finding->found->owner : NULL;
    const char *version = provider ? provider->metadata.version : NULL;
    if (text_equal(field, "symbols") && finding->symbol_count > 1)
        return arena_printf(arena, "%s and %u more", demangle(arena, finding->symbol),
                            finding->symbol_count - 1);
    if (text_equal(field, "symbols") || text_equal(field, "demangled"))
        return demangle(arena, finding->symbol);
    if (text_equal(field, "release"))
        return version ? arena_printf(arena, ", release %s", version) : "";
    if (text_equal(field, "unmet"))
        return arena_printf(arena, "%s requires %s%s, and %s is installed",
                            finding->unmet_of->metadata.name, finding->unmet->name,
                            finding->unmet->specifier, version);
    if (text_equal(field, "tls_reserve"))
        return arena_printf(arena, "%llu",
                            2ULL * finding->tls_wanted + DEFAULT_OPTIONAL_STATIC_TLS);
    if (text_equal(field, "first_file"))
        return finding->first->name;
    if (text_equal(field, "first") || text_equal(field, "second"))
        return module_describe(text_equal(field, "first") ? finding->first : finding->second,
                               arena);
    return NULL;
}

static const char *version_need(const struct finding *finding, struct arena *arena)
{
    const char *text = finding->version;
    if (finding->symbol)
        text = arena_printf(arena, "%s@%s", finding->symbol, text);
    return finding->found && finding->subjects.count > 1
             ? arena_printf(arena, "%s, for %s", text, finding->found->listed_name)
             : text;
}

static const char *field_value(const struct finding *finding, const char *field,
                               struct arena *arena)
{
    const char *value = finding_detail(finding, field, arena);
    value = value ? value : binding_field(finding, field, arena);
    if (value)
        return value;
    if (text_equal(field, "library"))
        return finding->library;
    if (text_equal(field, "size"))
        return size_describe(finding->bytes, arena);
    if (text_equal(field, "all_sizes"))
        return size_describe(finding->all_bytes, arena);
    if (text_equal(field, "version_need"))
        return version_need(finding, arena);
    if (text_equal(field, "newer_tag"))
        return finding->best_tag ? arena_printf(arena, ", or pass --plat %s", finding->best_tag)
                                 : "";
    if (text_equal(field, "stack") || text_equal(field, "vendor"))
        return text_equal(field, "stack") ? finding->stack->name : finding->stack->vendor;
    return place_field(finding, field, arena);
}

/* NULL if nothing is left. */
static const char *fill_in(const char *template, const struct finding *finding, struct arena *arena)
{
    struct buffer text = {0};
    for (const char *at = template; at && *at;) {
        size_t length = strcspn(at, *at == '{' ? "}" : "{");
        if (*at == '{')
            buffer_append_string(
                &text, field_value(finding, arena_substring(arena, at + 1, length++ - 1), arena));
        else
            buffer_append(&text, at, length);
        at += length;
    }
    const char *result = text.size ? arena_string(arena, buffer_text(&text)) : NULL;
    buffer_release(&text);
    return result;
}

struct wording wording_of(const struct finding *finding, struct arena *arena)
{
    const struct wording *row = &WORDINGS[finding->kind];
    assert(row->cause);
    struct wording wording = {
        fill_in(row->cause, finding, arena), fill_in(row->found, finding, arena),
        fill_in(row->fix, finding, arena), fill_in(row->caveat, finding, arena)};
    if (finding->is_preloaded)
        wording.cause =
            arena_printf(arena, "%s; it works only if Python code loads it first", wording.cause);
    if (finding->is_other_build)
        wording = (struct wording){
            arena_printf(arena, "%s, for a build that is not used, since another works",
                         wording.cause),
            wording.found};
    if (finding->is_unused)
        wording.cause = arena_printf(arena, "%s, for files that no module loads", wording.cause);
    return wording;
}
