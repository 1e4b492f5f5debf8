# Installing, and the portable wheel. The Makefile includes this.
PREFIX ?= /usr/local
DIST ?= dist
PORTABLE ?= $(BUILD)/portable

PROGRAM_AT := bin/wheelfix
MANUAL_AT := share/man/man1/wheelfix.1
BASH_AT := share/bash-completion/completions/wheelfix
ZSH_AT := share/zsh/site-functions/_wheelfix
installed = "$(DESTDIR)$(PREFIX)/$1"

.PHONY: install uninstall dist

install: $(BUILD)/wheelfix ## install the program, man page and completions (PREFIX, DESTDIR)
	install -D -m 755 $< $(call installed,$(PROGRAM_AT))
	install -D -m 644 packaging/wheelfix.1 $(call installed,$(MANUAL_AT))
	install -D -m 644 packaging/completions/wheelfix.bash $(call installed,$(BASH_AT))
	install -D -m 644 packaging/completions/wheelfix.zsh $(call installed,$(ZSH_AT))

uninstall: ## remove what make install installed
	rm -f $(foreach file,$(PROGRAM_AT) $(MANUAL_AT) $(BASH_AT) $(ZSH_AT),$(call installed,$(file)))

# This takes a minute, so it is redone only when the script's text changes.
$(PORTABLE)/ready: packaging/libraries.sh
	cmp -s $< $@ || { rm -rf $(PORTABLE) && $< $(PORTABLE) && cp $< $@; }

# The objects depend on the flags in bundle.sh.
$(PORTABLE)/objects/ready: packaging/bundle.sh $(PORTABLE)/ready
	rm -rf $(@D) && mkdir $(@D) && touch $@

dist: $(PORTABLE)/objects/ready $(VENV_READY) ## build a manylinux wheel that needs only glibc 2.17
	+packaging/bundle.sh $(PORTABLE) $(DIST)
	WHEELFIX_BUNDLE="$(abspath $(PORTABLE))/bundle" $(VENV)/bin/python -m pip wheel --quiet \
		--disable-pip-version-check --no-deps --wheel-dir $(DIST) .
	@ls -1 $(DIST)/wheelfix-$(VERSION)-*
