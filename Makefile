# Everything is built under $(BUILD). `make help` lists the targets.
BUILD ?= build
VERSION := $(shell cat VERSION)
CFLAGS ?= -O2 -g
PYTHON ?= python3
FUZZ_SECONDS ?= 60
PACKAGES := libelf libzip zlib libdeflate libzstd nettle jansson

# ISA-L inflates about twice as fast as zlib. ISAL=no builds without it.
ISAL ?= $(shell pkg-config --exists libisal 2>/dev/null && echo yes || echo no)
ifeq ($(ISAL),yes)
PACKAGES += libisal
FEATURES := -DWHEELFIX_HAVE_ISAL
endif

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wvla -Wformat=2 -Wmissing-prototypes
COMPILE_FLAGS = -std=c11 -pthread -I. -I$(BUILD) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DWHEELFIX_VERSION='"$(VERSION)"' $(FEATURES) $(WARNINGS) \
	$(shell pkg-config --cflags $(PACKAGES)) $(CPPFLAGS)
LIBRARIES = -pthread $(shell pkg-config --libs $(PACKAGES)) -liberty

MAIN := patcher/cli/main.c
SOURCES := $(filter-out $(MAIN),$(wildcard elfedit/*.c wheel/*.c wheel/*/*.c patcher/*.c patcher/*/*.c \
	patcher/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/libwheelfix.a
UNIT_SOURCES := $(filter-out $(IGNORED:%=tests/%/%),$(wildcard tests/*/test_*.c tests/*/*/test_*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
SUPPORT_ARCHIVE := $(BUILD)/libsupport.a
TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
CATALOG := $(patsubst %.tsv,$(BUILD)/%.inc,$(wildcard patcher/catalog/data/*.tsv))

.DELETE_ON_ERROR:
.PHONY: all help clean demo test test-programs test-unit test-one test-large test-real test-auditwheel bench sanitize \
	sanitize-address sanitize-thread fuzz fuzzers lint lint-c lint-layers lint-warnings lint-python \
	lint-shell format breadth

all: $(BUILD)/wheelfix ## build build/wheelfix (the default)

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

clean: ## remove everything that was built
	rm -rf $(BUILD) dist .mypy_cache .pytest_cache .ruff_cache

# Building

NEEDS := $(addprefix needs-,build dist demo test lint analyse bench)
.PHONY: $(NEEDS)
$(NEEDS): needs-%:
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PYTHON='$(PYTHON)' sh bootstrap --check $*

$(BUILD)/wheelfix: $(MAIN:%.c=$(BUILD)/%.o) $(ARCHIVE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c VERSION | needs-build
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The bytes of a file, for an array's initialiser.
embed = mkdir -p $(@D) && od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@
$(BUILD)/%.inc: %.tsv
	$(embed)
$(BUILD)/%.inc: %.py
	$(embed)

$(BUILD)/patcher/import/observation.o: $(BUILD)/patcher/import/observer.inc

$(filter $(BUILD)/patcher/catalog/%,$(OBJECTS)): $(CATALOG)

$(ARCHIVE): $(OBJECTS)
$(SUPPORT_ARCHIVE): $(SUPPORT_OBJECTS)
$(ARCHIVE) $(SUPPORT_ARCHIVE):
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

# NAME.wrap, beside a test, lists the functions that the test replaces.
wraps = $(foreach name,$(if $(wildcard $1.wrap),$(shell cat $1.wrap)),-Wl,--wrap=$(name))

$(UNIT_TESTS): $(BUILD)/tests/support/case_filter.o
$(UNIT_TESTS) $(TOOLS): $(BUILD)/%: $(BUILD)/%.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(CC) $(CFLAGS) $(LDFLAGS) $(call wraps,$*) -o $@ $^ $(LIBRARIES) -lcmocka

$(FUZZERS): $(BUILD)/%: $(BUILD)/%.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)

-include $(wildcard $(patsubst %.c,$(BUILD)/%.d,$(MAIN) $(SOURCES)) \
	$(SUPPORT_OBJECTS:.o=.d) $(addsuffix .d,$(UNIT_TESTS) $(TOOLS) $(FUZZERS)))

# Python tools. Builds with other flags share this one environment.

VENV ?= $(BUILD)/venv
VENV_READY := $(VENV)/requirements.txt
IN_VENV = PATH="$(abspath $(VENV))/bin:$$PATH" WHEELFIX_BUILD=$(BUILD)
PYTEST = $(IN_VENV) python -m pytest
e2e_files = $(wildcard $(1:%=tests/e2e/*/test_%.py))
# A file's tests stay in one process, so that their shared fixtures are built once.
ALL_CORES := -n auto --dist loadfile

$(VENV_READY): tests/requirements.txt | needs-demo
	$(PYTHON) -m venv --clear $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	cp $< $@

# Testing. ARGS goes to pytest, or to the benchmark.

demo: $(BUILD)/wheelfix $(VENV_READY) ## repair an example wheel: it fails before and loads after
	@$(IN_VENV) python -m fixtures.demo $(BUILD)/demo

test-programs: needs-test $(BUILD)/wheelfix $(UNIT_TESTS) $(TOOLS)

test-unit: needs-test $(UNIT_TESTS) ## run the cmocka tests
	@$(MAKE) --no-print-directory --keep-going $(UNIT_TESTS:=.run)

# A pass is one line of counts, and one more for each test that was skipped.
$(UNIT_TESTS:=.run): %.run:
	@$* >$*.log 2>&1 || { cat $*.log; exit 1; }
	@awk '/^\[  PASSED  \]/ { passed += $$4 } \
		/^\[  SKIPPED \] [^0-9]/ && !seen[$$4]++ { skipped = skipped "\n  skipped " $$4 } \
		END { print "$*: " passed + 0 " passed" skipped }' $*.log

test: test-programs test-unit $(VENV_READY) ## run the cmocka tests, then pytest (ARGS='-k alias')
	$(PYTEST) $(ALL_CORES) $(addprefix --ignore=tests/,$(IGNORED)) $(SELECTED) $(ARGS)

TEST_FILE = $(word 1,$(subst ::, ,$(TEST)))
TEST_PROGRAM = $(patsubst %.c,$(BUILD)/%,$(filter %.c,$(TEST_FILE)))

test-one: needs-test $(or $(TEST_PROGRAM),$(BUILD)/wheelfix $(TOOLS) $(VENV_READY)) ## run one C or Python file, or one test in it (TEST=FILE or TEST=FILE::NAME)
ifeq ($(TEST),)
	@echo 'name a test: make test-one TEST=FILE or TEST=FILE::NAME'; exit 2
else ifeq ($(TEST_PROGRAM),)
	$(PYTEST) '$(TEST)' $(ARGS)
else
	@WHEELFIX_CASE='$(word 2,$(subst ::, ,$(TEST)))' $(TEST_PROGRAM) >$(TEST_PROGRAM).log 2>&1; \
		status=$$?; cat $(TEST_PROGRAM).log; [ $$status = 0 ]
	@grep -q '^\[ RUN ' $(TEST_PROGRAM).log || { echo 'no test has that name'; exit 2; }
endif

test-large: test-programs $(VENV_READY) ## run the tests that need gigabytes of disk or minutes
	$(PYTEST) $(ALL_CORES) -m 'large and not real' $(ARGS)

test-real: $(BUILD)/wheelfix $(BUILD)/tests/tools/gpu_targets $(VENV_READY) ## download real wheels (15 GB) and repair them
	$(PYTEST) -m real -v $(ARGS)

test-auditwheel: $(BUILD)/wheelfix $(VENV_READY) ## replay auditwheel's own tests, and compare on random builds
	$(PYTEST) -m real tests/real/test_real_auditwheel.py tests/e2e/release/test_random_builds.py $(ARGS)

breadth: $(BUILD)/wheelfix $(VENV_READY) ## compare check with real imports of popular packages (ARGS=--help)
	@$(IN_VENV) python -m tests.breadth $(ARGS)

bench: needs-bench $(BUILD)/wheelfix $(BUILD)/tests/tools/floor $(VENV_READY) ## time wheelfix and its peers (ARGS=--help)
	@$(IN_VENV) python -m tests.bench $(ARGS)

# A sanitizer's default status, 1, is also one of wheelfix's own.
SANITIZER_OPTIONS := ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
	TSAN_OPTIONS=exitcode=99:halt_on_error=1
SANITIZER_FLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all
# Between them, these files reach each place that hands work to threads.
THREADED_TESTS := bad_wheels bundle in_place_safety installed_records odd_wheels second_stack \
	several_targets stale_aliases terminal wheel_output
# Takes a name, the sanitizers, the folders of tests in which they could find nothing, and the
# Python files to run if not all. A sanitized program is slow to start, so it gets fewer seeds.
sanitized = $(SANITIZER_OPTIONS) WHEELFIX_SANITIZER=$1 WHEELFIX_SEEDS=$(or $(WHEELFIX_SEEDS),0:12) \
	$(MAKE) BUILD=$(BUILD)/$1 VENV=$(VENV) CFLAGS='$(SANITIZER_FLAGS) -fsanitize=$2' \
	IGNORED='$3' SELECTED='$4' test

sanitize: ## run the tests under ASan with UBSan, then those of threads under TSan
	$(MAKE) sanitize-address
	$(MAKE) sanitize-thread

sanitize-address:
	+$(call sanitized,address,address -fsanitize=undefined,kit packaging scripts)

sanitize-thread:
	+$(call sanitized,thread,thread,elfedit,$(call e2e_files,$(THREADED_TESTS)))

FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD := $(BUILD)/fuzz

fuzz: $(addprefix fuzz-,$(FUZZ)) ## run each fuzzer for FUZZ_SECONDS (FUZZ='record splice' picks some)

fuzzers: needs-analyse
	$(MAKE) CC=clang BUILD=$(FUZZ_BUILD) \
		CFLAGS='$(SANITIZER_FLAGS) -fsanitize=fuzzer-no-link,address,undefined' \
		$(addprefix $(FUZZ_BUILD)/tests/fuzz/fuzz_,$(FUZZ))

# The corpus is kept, so that each run goes on from the last.
fuzz-%: fuzzers $(VENV_READY)
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(IN_VENV) python -m fixtures.seeds.$* $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/tests/fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=25 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$*

# Linting

files = $(sort $(patsubst ./%,%,$(shell find . \( -path ./build -o -path ./$(BUILD) -o -path ./dist \
	-o -name '.?*' ! -name .ci \) -prune -o -type f \( $1 \) -print)))
C_FILES = $(call files,-name '*.[ch]' -o -name '*.cc' -o -name '*.cpp')
SHELL_FILES = $(call files,-name '*.bash' -o -name '*.sh') \
	$(shell grep -lE '^.!.*[/ ](ba)?sh$$' $(call files,-perm -u+x ! -name '*.sh'))
TIDY_SOURCES := $(MAIN) $(SOURCES) $(UNIT_SOURCES) \
	$(wildcard tests/support/*.c tests/tools/*.c tests/fuzz/*.c)

lint: lint-c lint-layers lint-warnings lint-python lint-shell ## check formatting, types and static analysis

lint-c: needs-lint $(TIDY_SOURCES:%.c=$(BUILD)/%.tidy)
	@clang-format --dry-run --Werror $(C_FILES)

# The object file stands for the headers that the source includes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy | needs-lint
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(COMPILE_FLAGS) >$@ 2>&1 || { cat $@; exit 1; }
.SECONDARY: $(TIDY_SOURCES:%.c=$(BUILD)/%.o)

lint-layers: needs-lint
	@$(PYTHON) .ci/layers.py .

lint-warnings:
	$(MAKE) --silent BUILD=$(BUILD)/werror CFLAGS='$(CFLAGS) -Werror' all

lint-python: $(VENV_READY)
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	@$(VENV)/bin/mypy $(filter-out tests/%,$(call files,-name '*.py'))

lint-shell: needs-lint
	shellcheck $(SHELL_FILES)

format: needs-lint $(VENV_READY) ## format the C and Python code
	@clang-format -i $(C_FILES)
	$(VENV)/bin/ruff check --select I --fix --quiet .
	$(VENV)/bin/ruff format .

-include packaging/packaging.mk
