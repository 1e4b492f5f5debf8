#include "patcher/cli/option_table.h"

const struct option_spec OPTIONS[] = {
    {"import", OPTION_IMPORT, REPAIR | CHECK, "NAME[,NAME]",
     "run these imports, and judge only them (*)"},
    {"import-all", OPTION_IMPORT_ALL, REPAIR | CHECK, NULL,
     "run the import of every native package"},
    {"timeout", OPTION_TIMEOUT, REPAIR | CHECK, "SECONDS", "for each import (default: 120)"},
    {"trace", OPTION_TRACE, REPAIR | CHECK, "COMMAND", "run this, and learn what it really loads"},

    {"python", OPTION_PYTHON, EVERY, "EXE", "ask this interpreter for its site folders"},
    {"python-version", OPTION_PYTHON_VERSION, REPAIR | CHECK, "X.Y",
     "a version that a py3 or abi3 wheel is for (*)"},
    {"with", OPTION_WITH, REPAIR | CHECK, "PATH", "a wheel or folder installed alongside (*)"},
    {"exclude", OPTION_EXCLUDE, REPAIR | CHECK, "GLOB", "a library that the host provides (*)"},
    {"gpu", OPTION_GPU, REPAIR | CHECK, "ARCH", "a card to run on, such as sm_86; or none (*)"},
    {"driver", OPTION_DRIVER, REPAIR | CHECK, "VERSION", "the NVIDIA driver to run under"},
    {"plat", OPTION_PLAT, REPAIR | CHECK, "TAG", "bundle for this tag; or judge a folder for it"},

    {"wheel-dir", 'w', REPAIR, "DIR", "where repaired wheels go (default: wheelhouse)"},
    {"dry-run", 'n', EVERY, NULL, "print the plan and write nothing"},
    {"alias", OPTION_ALIAS, REPAIR, "NAME=TARGET", "add an alias that the rules would not (*)"},
    {"add-path", OPTION_ADD_PATH, REPAIR, "GLOB=DIR", "lead files to DIR under site-packages (*)"},
    {"drop-path", OPTION_DROP_PATH, REPAIR, "GLOB", "remove matching search-path entries (*)"},
    {"path-tag", OPTION_PATH_TAG, REPAIR, "TAG", "auto (default), runpath or rpath"},
    {"keep-purelib", OPTION_KEEP_PURELIB, REPAIR | CHECK, NULL, "leave Root-Is-Purelib as it is"},
    {"clear-execstack", OPTION_CLEAR_EXECSTACK, REPAIR, NULL,
     "clear requests for an executable stack"},
    {"build-tag", OPTION_BUILD_TAG, REPAIR, "N", "put a build tag on the output"},
    {"add-requirements", OPTION_ADD_REQUIREMENTS, REPAIR, NULL,
     "write the missing Requires-Dist lines"},
    {"merge-copies", OPTION_MERGE_COPIES, REPAIR, NULL, "keep one of several identical libraries"},
    {"force", OPTION_FORCE, EVERY, NULL, "also edit outside site folders, or under /usr"},

    {"bundle", OPTION_BUNDLE, REPAIR | CHECK, NULL, "also copy in libraries, and tag the wheel"},
    {"only-plat", OPTION_ONLY_PLAT, REPAIR | CHECK, NULL, "add no older tag that also fits"},
    {"no-update-tags", OPTION_NO_UPDATE_TAGS, REPAIR | CHECK, NULL,
     "bundle, but keep the wheel's tags"},
    {"include", OPTION_INCLUDE, REPAIR | CHECK, "GLOB", "bundle it, even if nothing links it (*)"},
    {"add-file", OPTION_ADD_FILE, REPAIR | CHECK, "SOURCE=DEST",
     "put a file or a folder into the wheel (*)"},
    {"ldpaths", OPTION_LDPATHS, REPAIR | CHECK, "DIRS",
     "bundle from these folders, not the system's"},
    {"lib-sdir", 'L', REPAIR | CHECK, "SUFFIX", "bundle into NAME + SUFFIX (default: .libs)"},
    {"strip", OPTION_STRIP, REPAIR, NULL, "run strip on the wheel's files"},
    {"zip-compression-level", 'z', REPAIR, "N", "0 to 9, for bundled libraries"},
    {"disable-isa-ext-check", OPTION_IGNORE_ISA, REPAIR | CHECK, NULL,
     "tag code that needs a newer processor"},
    {"allow-pure-python-wheel", OPTION_ALLOW_PURE, REPAIR | CHECK, NULL,
     "pass a wheel without ELF files through"},

    {"ignore", OPTION_IGNORE, EVERY, "CODE[:GLOB]", "drop a kind of finding (*)"},
    {"strict", OPTION_STRICT, EVERY, NULL, "warnings fail too"},
    {"tree", OPTION_TREE, CHECK, NULL, "with check: show how each library is found"},
    {"json", OPTION_JSON, EVERY, NULL, "print one JSON document"},
    {"quiet", 'q', EVERY, NULL, "print errors only"},
    {"verbose", 'v', EVERY, NULL, "print every finding, file and entry"},
    {"color", OPTION_COLOR, EVERY, "WHEN", "auto (default), always or never"},

    {"jobs", 'j', EVERY, "N", "use N threads (default: one per processor)"},
    {"help", 'h', EVERY, NULL, "print this help"},
    {"version", 'V', EVERY, NULL, "print the version"},
};

const size_t OPTION_COUNT = ARRAY_COUNT(OPTIONS);
_Static_assert(ARRAY_COUNT(OPTIONS) <= MOST_OPTIONS, "the parser has room for every option");

/* The help groups the options by job. A group starts at this one. */
static const struct {
    int id;
    const char *title;
} GROUPS[] = {
    {OPTION_IMPORT, "To run the code, and see what fails"},
    {OPTION_PYTHON, "To say where it will run"},
    {'w', "For a repair"},
    {OPTION_BUNDLE, "For a release"},
    {OPTION_IGNORE, "For the report"},
    {'j', "Other options"},
};

void options_print_help(FILE *stream)
{
    fputs("Make the libraries in Python wheels and environments find each other.\n\n"
          "Usage:\n"
          "  wheelfix [repair] [OPTIONS] TARGET...   repair wheels or environments\n"
          "  wheelfix check    [OPTIONS] TARGET...   say what will not load, and what to do\n"
          "  wheelfix undo     [OPTIONS] TARGET...   restore what was repaired in place\n\n"
          "A TARGET is a wheel, a site-packages folder, an environment's prefix, a folder\n"
          "of wheels, any other folder, or one ELF file. With check, undo or --import,\n"
          "the default is the active environment, or else .venv. An option with (*) may be\n"
          "repeated.\n",
          stream);
    for (size_t i = 0; i < ARRAY_COUNT(OPTIONS); i++) {
        const struct option_spec *spec = &OPTIONS[i];
        for (size_t group = 0; group < ARRAY_COUNT(GROUPS); group++)
            if (GROUPS[group].id == spec->id)
                fprintf(stream, "\n%s:\n", GROUPS[group].title);
        int width = spec->id < OPTION_WITH ? fprintf(stream, "  -%c, ", spec->id)
                                           : fprintf(stream, "      ");
        width += fprintf(stream, "--%s %s", spec->name, spec->value ? spec->value : "");
        fprintf(stream, "%*s%s\n", MAX_OF(30 - width, 2), "", spec->help);
    }
    fputs("\nExamples:\n"
          "  wheelfix check --import torch  find out why this import fails\n"
          "  wheelfix --import torch        repair what it needs, and show that it works\n"
          "  wheelfix undo                  put the environment back as it was\n"
          "  wheelfix check .venv           judge an environment without running any of it\n"
          "  wheelfix .venv                 repair all of that environment\n"
          "  wheelfix dist/*.whl            write repaired wheels to wheelhouse/\n"
          "  wheelfix --bundle dist/*.whl   also copy in libraries, and tag them for PyPI\n\n"
          "Exit status: 0 no error is left; 1 an error remains; 2 bad usage, unreadable\n"
          "input or a failed write.\n",
          stream);
}
