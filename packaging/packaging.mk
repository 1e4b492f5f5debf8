# Installing, and the portable wheels. The Makefile includes this.
PREFIX ?= /usr/local
DIST ?= dist
MACHINES ?= x86_64 aarch64
PORTABLE ?= $(BUILD)/portable

PROGRAM_AT := bin/wheelfix
MANUAL_AT := share/man/man1/wheelfix.1
BASH_AT := share/bash-completion/completions/wheelfix
ZSH_AT := share/zsh/site-functions/_wheelfix
installed = "$(DESTDIR)$(PREFIX)/$1"

.PHONY: install uninstall dist test-musl FORCE

install: $(BUILD)/wheelfix ## install the program, man page and completions (PREFIX, DESTDIR)
	install -D -m 755 $< $(call installed,$(PROGRAM_AT))
	install -D -m 644 packaging/wheelfix.1 $(call installed,$(MANUAL_AT))
	install -D -m 644 packaging/completions/wheelfix.bash $(call installed,$(BASH_AT))
	install -D -m 644 packaging/completions/wheelfix.zsh $(call installed,$(ZSH_AT))

uninstall: ## remove what make install installed
	rm -f $(foreach file,$(PROGRAM_AT) $(MANUAL_AT) $(BASH_AT) $(ZSH_AT),$(call installed,$(file)))

$(PORTABLE)/%/wheelfix: FORCE | needs-dist
	+@packaging/static.sh $(@D) $*

dist: $(MACHINES:%=$(PORTABLE)/%/wheelfix) $(VENV_READY) ## build the portable wheels and the sdist (MACHINES=x86_64)
	$(IN_VENV) packaging/release.sh $(DIST) $(MACHINES:%=$(PORTABLE)/%)
	@ls -1 $(DIST)/wheelfix-$(VERSION)*

# These meet what differs between C libraries: error texts, options, patterns, sorting, threads
# and the host's own libraries.
MUSL_TESTS := bad_wheels command_line findings in_place loader_agreement odd_names \
	reports targets terminal wheel_output wheel_search_paths
MUSL_BUILD = $(PORTABLE)/$(shell uname -m)

test-musl: needs-test $(MUSL_BUILD)/wheelfix $(VENV_READY) ## run the command's tests with the static musl build
	$(IN_VENV) WHEELFIX_BUILD=$(MUSL_BUILD) python -m pytest $(ALL_CORES) \
		$(call e2e_files,$(MUSL_TESTS)) $(ARGS)
