/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EV5_EMBED_H
#define EV5_EMBED_H

/* Defines @name as one string of @files, a list with commas, which are in @folder of the source. */
#define EV5_EMBED(name, folder, files)						\
	extern const char (name)[] __attribute__((visibility("hidden")));		\
	asm(".pushsection .rodata." #name ", \"a\"\n"				\
	    ".globl " #name "\n.hidden " #name "\n" #name ":\n"			\
	    ".irp file, " files "\n.incbin \"" folder "/\\file\"\n.endr\n"	\
	    ".byte 0\n.popsection")

#endif
