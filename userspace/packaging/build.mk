# SPDX-License-Identifier: GPL-2.0-only
# Installing and packaging. Documentation/install.rst lists the variables.

PACKAGING := userspace/packaging
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/ev5prof
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
UNITDIR ?= $(PREFIX)/lib/systemd/system
# DKMS looks only in /usr/src, which a private prefix has no business in.
DKMSDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),/usr,$(PREFIX))/src
# Its --help makes manual pages, so a cross-build must name one that runs here.
HELP_TOOL ?= $(TOOL)

.PHONY: man install uninstall deb
MAN := $(OUT)/man

man: $(MAN)/man1/ev5prof.1
$(MAN)/man1/ev5prof.1: $(PACKAGING)/manpages $(HELP_TOOL) $(wildcard Documentation/*.rst)
	@rm -rf $(MAN)
	$< $(HELP_TOOL) $(VERSION) $(MAN) || { rm -rf $(MAN); exit 1; }

HAS_DOCUTILS = $(shell /usr/bin/python3 -c 'import docutils; print(1)' 2>/dev/null)
PLACES := DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR DOCDIR UDEVDIR UNITDIR DKMSDIR
installer = $(foreach name,$(PLACES) VERSION OUT,$(name)='$($(name))') $(PACKAGING)/installer

install: tools
	+@$(if $(HAS_DOCUTILS),$(MAKE) -s man,echo >&2 "No python3-docutils, so no manual pages.")
	@$(installer) install

uninstall:
	@$(installer) uninstall

deb:
	@$(PACKAGING)/make-deb $(VERSION)
