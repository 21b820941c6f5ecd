# SPDX-License-Identifier: GPL-2.0-only
# The assembler reads these, so the compiler's own list of dependencies lacks them.

$(call objects,userspace/lib/export/html.c): $(wildcard userspace/lib/export/page/*)
