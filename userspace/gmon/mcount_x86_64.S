/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The -pg entry points. They change r11 and the flags, and no other register. */
#include <cet.h>

#include "calls.h"

.macro save registers:vararg
.irp register, \registers
	push	\register
	.cfi_adjust_cfa_offset 8
.endr
.endm

.macro restore registers:vararg
.irp register, \registers
	pop	\register
	.cfi_adjust_cfa_offset -8
.endr
.endm

/* @caller is where the profiled function has its return address, after three pushes. */
.macro entry name, caller
	.globl	\name
	.type	\name, @function
	.p2align 4
\name:
	.cfi_startproc
	_CET_ENDBR
	cmpb	$0, calls_on(%rip)
	je	3f
	save	%rdi, %rsi, %rax
	mov	\caller, %rdi
	mov	24(%rsp), %rsi
	and	calls_caller_mask(%rip), %rdi
	mov	calls_table@gottpoff(%rip), %r11
	mov	%fs:(%r11), %r11
	test	%r11, %r11
	jz	5f
	mov	%rdi, %rax
	imul	.Lhash_factor(%rip), %rax
	add	%rsi, %rax
	imul	.Lhash_factor(%rip), %rax
	shr	$HASH_SHIFT, %rax
1:	and	TABLE_MASK(%r11), %rax
	cmp	%rsi, TABLE_SLOTS + SLOT_CALLEE(%r11, %rax)
	jne	4f
	cmp	%rdi, TABLE_SLOTS + SLOT_CALLER(%r11, %rax)
	jne	4f
	/* One instruction, so no signal can come between its load and its store. */
	incq	TABLE_SLOTS + SLOT_CALLS(%r11, %rax)
	.cfi_remember_state
2:	restore	%rax, %rsi, %rdi
3:	ret
	.cfi_restore_state
4:	cmpq	$0, TABLE_SLOTS + SLOT_CALLEE(%r11, %rax)
	lea	SLOT_BYTES(%rax), %rax
	jne	1b
5:	call	add_arc
	jmp	2b
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
	entry	mcount, 8(%rbp)
	entry	__fentry__, 32(%rsp)
	.globl	_mcount
	.set	_mcount, mcount

/* Compilers do not align the stack for mcount. */
	.type	add_arc, @function
add_arc:
	.cfi_startproc
	save	%rcx, %rdx, %r8, %r9, %r10, %rbp
	.cfi_rel_offset %rbp, 0
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	and	$-16, %rsp
	call	calls_add
	mov	%rbp, %rsp
	.cfi_def_cfa_register %rsp
	restore	%rbp
	.cfi_restore %rbp
	restore	%r10, %r9, %r8, %rdx, %rcx
	ret
	.cfi_endproc
	.size	add_arc, . - add_arc

	.section .rodata
	.p2align 3
.Lhash_factor:
	.quad	HASH_FACTOR

	.section .note.GNU-stack, "", @progbits
