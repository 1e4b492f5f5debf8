BUILD ?= build
VERSION := $(shell cat VERSION)
CFLAGS ?= -O2 -g
PACKAGES := libelf libzip zlib nettle jansson

ISAL ?= $(shell pkg-config --exists libisal && echo yes || echo no)
ifeq ($(ISAL),yes)
PACKAGES += libisal
FEATURES := -DWHEELFIX_HAVE_ISAL
endif

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wvla -Wformat=2 -Wmissing-prototypes
COMPILE_FLAGS = -std=c11 -pthread -I. -I$(BUILD) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DWHEELFIX_VERSION='"$(VERSION)"' $(FEATURES) $(WARNINGS) \
	$(shell pkg-config --cflags $(PACKAGES)) $(CPPFLAGS)
LIBRARIES = -pthread $(shell pkg-config --libs $(PACKAGES))

MAIN := patcher/cli/main.c
SOURCES := $(filter-out $(MAIN),$(wildcard elfedit/*.c wheel/*.c patcher/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/libwheelfix.a
UNIT_SOURCES := $(wildcard tests/*/test_*.c tests/patcher/*/test_*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
SUPPORT_ARCHIVE := $(BUILD)/libsupport.a
TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
CATALOG := $(patsubst %.tsv,$(BUILD)/%.inc,$(wildcard patcher/loader/catalog/*.tsv))

$(BUILD)/wheelfix: $(MAIN:%.c=$(BUILD)/%.o) $(ARCHIVE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.inc: %.tsv
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/patcher/loader/catalog.o: $(CATALOG)

$(ARCHIVE): $(OBJECTS)
$(SUPPORT_ARCHIVE): $(SUPPORT_OBJECTS)
$(ARCHIVE) $(SUPPORT_ARCHIVE):
	rm -f $@ && $(AR) rcs $@ $^

# NAME.wrap, beside a test, lists the functions that the test replaces.
wraps = $(foreach name,$(if $(wildcard $1.wrap),$(shell cat $1.wrap)),-Wl,--wrap=$(name))

$(UNIT_TESTS) $(TOOLS): $(BUILD)/%: $(BUILD)/%.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(CC) $(CFLAGS) $(LDFLAGS) $(call wraps,$*) -o $@ $^ $(LIBRARIES) -lcmocka -ldeflate

$(FUZZERS): $(BUILD)/%: $(BUILD)/%.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES) -ldeflate

-include $(shell find $(BUILD)/elfedit $(BUILD)/wheel $(BUILD)/patcher $(BUILD)/tests -name '*.d' 2>/dev/null)
