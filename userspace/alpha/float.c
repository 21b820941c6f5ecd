// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * IEEE arithmetic, by the host's. An instruction with /s gives what Linux would complete it to. Where the
 * architecture leaves a choice, as of a NaN's bits, it is QEMU's.
 */
#include <fenv.h>
#include <math.h>

#include "alpha/cpu.h"

#define SIGN		(1ULL << 63)
#define EXPONENT	(0x7ffULL << 52)
#define FRACTION	((1ULL << 52) - 1)
#define QUIET		(1ULL << 51)
#define TRUE_VALUE	0x4000000000000000ULL
#define BIAS		1023

struct operation {
	enum alpha_op op;
	unsigned int qualifiers;
	unsigned int rounding;
	u64 a;
	u64 b;
	/* Each enum alpha_exception. */
	unsigned int raised;
};

union number {
	u64 bits;
	double real;
	u32 single_bits;
	float single;
};

static bool is_nan(u64 bits)
{
	return (bits & ~SIGN) > EXPONENT;
}

static bool is_signalling(u64 bits)
{
	return is_nan(bits) && !(bits & QUIET);
}

static bool is_denormal(u64 bits)
{
	return !(bits & EXPONENT) && bits & FRACTION;
}

static bool is_ordinary(u64 bits)
{
	return (bits & EXPONENT) != EXPONENT && !is_denormal(bits);
}

static double real(u64 bits)
{
	union number number = { bits };

	return number.real;
}

static float single(u64 bits)
{
	union number number = { .single_bits = alpha_narrow_single(bits) };

	return number.single;
}

static u64 of_real(double value)
{
	union number number = { .real = value };

	return number.bits;
}

static u64 of_single(float value)
{
	union number number = { .single = value };

	return alpha_widen_single(number.single_bits);
}

/* Never inlined, so that the compiler cannot move it across a change of the rounding mode. */
static __attribute__((noinline)) u64 calculate(enum alpha_op op, u64 a, u64 b)
{
	asm volatile("");
	switch (op) {
	case ALPHA_ADDS:	return of_single(single(a) + single(b));
	case ALPHA_SUBS:	return of_single(single(a) - single(b));
	case ALPHA_MULS:	return of_single(single(a) * single(b));
	case ALPHA_DIVS:	return of_single(single(a) / single(b));
	case ALPHA_SQRTS:	return of_single(sqrtf(single(b)));
	case ALPHA_ADDT:	return of_real(real(a) + real(b));
	case ALPHA_SUBT:	return of_real(real(a) - real(b));
	case ALPHA_MULT:	return of_real(real(a) * real(b));
	case ALPHA_DIVT:	return of_real(real(a) / real(b));
	case ALPHA_SQRTT:	return of_real(sqrt(real(b)));
	case ALPHA_CVTTS:	return of_single((float)real(b));
	case ALPHA_CVTST:	return of_real(single(b));
	case ALPHA_CVTQS:	return of_single((float)(s64)b);
	default:		return of_real((double)(s64)b);
	}
}

/* The host's flags are slow to reach. */
static u64 calculate_with_flags(struct operation *operation)
{
	static const int modes[] = { FE_TOWARDZERO, FE_DOWNWARD, FE_TONEAREST, FE_UPWARD };
	static const int flags[] = { FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT };
	int raised;
	u64 result;

	feclearexcept(FE_ALL_EXCEPT);
	fesetround(modes[operation->rounding]);
	result = calculate(operation->op, operation->a, operation->b);
	raised = fetestexcept(FE_ALL_EXCEPT);
	fesetround(FE_TONEAREST);
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		operation->raised |= !!(raised & flags[i]) << i;
	return result;
}

static bool takes_singles(enum alpha_op op)
{
	return op == ALPHA_ADDS || op == ALPHA_SUBS || op == ALPHA_MULS || op == ALPHA_DIVS || op == ALPHA_SQRTS || op == ALPHA_CVTST;
}

/* Of two, a quiet one goes before a signalling one, and then the larger. */
static u64 choose_nan(const struct operation *operation)
{
	u64 a = operation->a, b = operation->b;
	u64 rank_a = is_nan(a) ? a << 1 | !(a & SIGN) : 0, rank_b = is_nan(b) ? b << 1 | !(b & SIGN) : 0;
	u64 chosen = (rank_a | rank_b ? rank_a > rank_b ? a : b : EXPONENT) | QUIET;

	return operation->op == ALPHA_CVTTS ? alpha_widen_single(alpha_narrow_single(chosen)) : chosen;
}

/* Whether the nearest result cannot have raised anything but "inexact". The least normal numbers may have been tiny. */
static bool is_harmless(const struct operation *operation, u64 result)
{
	u64 exponent = (result & EXPONENT) >> 52;

	if (result << 1)
		return exponent > 1 && exponent < 0x7ff && exponent != BIAS - 126;
	return operation->op <= ALPHA_SUBT || !(operation->b << 1) || (operation->op <= ALPHA_DIVT && !(operation->a << 1));
}

static u64 round_result(const struct alpha_cpu *cpu, struct operation *operation, bool minds_inexact)
{
	bool flushes = !(operation->qualifiers & ALPHA_WITH_UNDERFLOW) ||
		       (cpu->fpcr & ALPHA_FPCR_UNDERFLOW_TO_ZERO) == ALPHA_FPCR_UNDERFLOW_TO_ZERO;
	u64 result;

	if (operation->rounding == ALPHA_NEAREST && !minds_inexact) {
		result = calculate(operation->op, operation->a, operation->b);
		if (is_harmless(operation, result))
			return result;
	}
	result = calculate_with_flags(operation);
	if (is_nan(result))
		return choose_nan(operation);
	if (!flushes || operation->op == ALPHA_CVTST || !(is_denormal(result) || operation->raised & ALPHA_UNDERFLOW))
		return result;
	operation->raised &= ~(ALPHA_UNDERFLOW | ALPHA_INEXACT);
	return result & SIGN;
}

static u64 compare(struct operation *operation)
{
	double a = real(operation->a), b = real(operation->b);
	bool is_unordered = is_nan(operation->a) || is_nan(operation->b);

	if (is_signalling(operation->a) || is_signalling(operation->b) || (is_unordered && operation->op >= ALPHA_CMPTLT))
		operation->raised = ALPHA_INVALID;
	switch (operation->op) {
	case ALPHA_CMPTUN:	return is_unordered * TRUE_VALUE;
	case ALPHA_CMPTEQ:	return (a == b) * TRUE_VALUE;
	case ALPHA_CMPTLT:	return (a < b) * TRUE_VALUE;
	default:		return (a <= b) * TRUE_VALUE;
	}
}

/* What does not fit keeps its low bits, which is how programs convert to unsigned. */
static u64 to_integer(struct operation *operation)
{
	static double (*const rounders[])(double) = { trunc, floor, rint, ceil };
	double value = real(operation->b), whole = rounders[operation->rounding](value);
	u64 shift = ((operation->b & EXPONENT) >> 52) - BIAS - 52, magnitude;

	if (!isfinite(value)) {
		operation->raised = ALPHA_INVALID;
		return 0;
	}
	if (whole >= -0x1p63 && whole < 0x1p63) {
		operation->raised = whole != value ? ALPHA_INEXACT : 0;
		return (s64)whole;
	}
	operation->raised = ALPHA_INTEGER_OVERFLOW | ALPHA_INEXACT;
	magnitude = shift < 64 ? ((operation->b & FRACTION) | 1ULL << 52) << shift : 0;
	return value < 0 ? -magnitude : magnitude;
}

/* Without /s the hardware takes no infinity, NaN or denormal, except that it compares infinities. */
static bool take_operand(const struct alpha_cpu *cpu, const struct operation *operation, u64 *bits)
{
	if (takes_singles(operation->op))
		*bits = alpha_widen_single(alpha_narrow_single(*bits));
	if (is_ordinary(*bits))
		return true;
	if (!(operation->qualifiers & ALPHA_WITH_COMPLETION))
		return operation->op >= ALPHA_CMPTUN && (*bits & ~SIGN) == EXPONENT;
	if (is_denormal(*bits) && cpu->fpcr & ALPHA_FPCR_DENORMALS_AS_ZERO)
		*bits &= SIGN;
	return true;
}

/* @noted are the exceptions that it is to note in the FPCR. */
static u64 compute(const struct alpha_cpu *cpu, struct operation *operation, unsigned int noted)
{
	if (operation->op == ALPHA_CVTQL) {
		operation->raised = operation->b != (u64)(s32)operation->b ? ALPHA_INTEGER_OVERFLOW | ALPHA_INEXACT : 0;
		return (operation->b & 0xc0000000) << 32 | (operation->b & 0x3fffffff) << 29;
	}
	if (operation->op >= ALPHA_CMPTUN)
		return compare(operation);
	if (operation->op == ALPHA_CVTTQ)
		return to_integer(operation);
	return round_result(cpu, operation, noted & (~cpu->fpcr >> ALPHA_FPCR_STATUS | cpu->trapping) & ALPHA_INEXACT);
}

static enum alpha_trap do_arithmetic(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, struct operation *operation)
{
	enum alpha_op op = operation->op;
	unsigned int given = operation->qualifiers;
	unsigned int enabled = ALPHA_INVALID | ALPHA_DIVISION_BY_ZERO | ALPHA_OVERFLOW |
			       (given & ALPHA_WITH_UNDERFLOW ? ALPHA_UNDERFLOW | ALPHA_INTEGER_OVERFLOW : 0) |
			       (given & ALPHA_WITH_INEXACT && op != ALPHA_CVTST ? ALPHA_INEXACT : 0);
	bool completes = given & ALPHA_WITH_COMPLETION, takes_integer = op == ALPHA_CVTQS || op == ALPHA_CVTQT;
	unsigned int noted = completes || takes_integer ? enabled : ALPHA_EXCEPTIONS;
	u64 result;

	cpu->raised = ALPHA_INVALID;
	if (!takes_integer && op != ALPHA_CVTQL && !(take_operand(cpu, operation, &operation->a) && take_operand(cpu, operation, &operation->b)))
		return ALPHA_ARITHMETIC_TRAP;
	result = compute(cpu, operation, noted);
	cpu->fpcr |= (u64)(operation->raised & noted) << ALPHA_FPCR_STATUS;
	cpu->raised = operation->raised & enabled & (completes ? cpu->trapping : enabled);
	if (cpu->raised)
		return ALPHA_ARITHMETIC_TRAP;
	cpu->registers[instruction->c] = result;
	return ALPHA_NO_TRAP;
}

/* The operations that only move bits. @c is what the result's register holds. */
static u64 move(const struct alpha_cpu *cpu, enum alpha_op op, u64 a, u64 b, u64 c)
{
	switch (op) {
	case ALPHA_CPYS:	return (a & SIGN) | (b & ~SIGN);
	case ALPHA_CPYSN:	return (~a & SIGN) | (b & ~SIGN);
	case ALPHA_CPYSE:	return (a & ~FRACTION) | (b & FRACTION);
	case ALPHA_FCMOVEQ:
		return alpha_float_sign(a) ? c : b;
	case ALPHA_FCMOVNE:
		return alpha_float_sign(a) ? b : c;
	case ALPHA_FCMOVLT:
		return alpha_float_sign(a) < 0 ? b : c;
	case ALPHA_FCMOVGE:
		return alpha_float_sign(a) >= 0 ? b : c;
	case ALPHA_FCMOVLE:
		return alpha_float_sign(a) <= 0 ? b : c;
	case ALPHA_FCMOVGT:
		return alpha_float_sign(a) > 0 ? b : c;
	case ALPHA_CVTLQ:	return (s32)alpha_narrow_single(b);
	case ALPHA_ITOFS:	return alpha_widen_single(a);
	case ALPHA_FTOIS:	return (s32)alpha_narrow_single(a);
	case ALPHA_MF_FPCR:	return cpu->fpcr;
	default:		return a;
	}
}

enum alpha_trap alpha_execute_float(struct alpha_cpu *cpu, const struct alpha_instruction *instruction)
{
	struct operation operation = {
		instruction->op, alpha_qualifiers(instruction->word), alpha_qualifiers(instruction->word) & ALPHA_ROUNDING,
		cpu->registers[instruction->a], cpu->registers[instruction->b],
	};

	if (operation.rounding == ALPHA_DYNAMIC)
		operation.rounding = cpu->fpcr >> ALPHA_FPCR_ROUNDING & ALPHA_ROUNDING;
	if (operation.op <= ALPHA_CMPTLE || operation.op == ALPHA_CVTQL)
		return do_arithmetic(cpu, instruction, &operation);
	if (operation.op == ALPHA_MT_FPCR)
		cpu->fpcr = operation.a >> 32 << 32;
	cpu->registers[instruction->c] = move(cpu, operation.op, operation.a, operation.b, cpu->registers[instruction->c]);
	return ALPHA_NO_TRAP;
}
