// SPDX-License-Identifier: GPL-2.0-only
/* Prints the cycles that each of GMP's routines takes for a limb, by RPCC, and the figure that GMP publishes for the 21164. */
#include <stdint.h>
#include <stdio.h>

#define FEW	96
#define MANY	192
#define ROUNDS	20

typedef unsigned long (routine)();

routine __gmpn_copyi, __gmpn_copyd, __gmpn_com, __gmpn_sec_tabselect, __gmpn_lshift, __gmpn_rshift, __gmpn_add_n, __gmpn_sub_n,
	__gmpn_mul_1, __gmpn_addmul_1, __gmpn_submul_1, __gmpn_bdiv_dbm1c, __gmpn_sqr_diag_addlsh1, __gmpn_addlsh1_n, __gmpn_addlsh2_n,
	__gmpn_mod_34lsub1, __gmpn_modexact_1c_odd, __gmpn_divexact_by3c;

const unsigned char __gmp_binvert_limb_table[128] = { 1 };

/* Together they fit the Dcache. */
static struct { uint64_t result[MANY], a[MANY], b[MANY]; } data __attribute__((aligned(8192)));

enum shape { ONE, TWO, TABLE, SQUARE, REDUCE };

static const struct row {
	const char *name;
	routine *run;
	enum shape shape;
	double published;
} rows[] = {
#define ROW(name, shape, published)	{ #name, __gmpn_##name, shape, published }
	ROW(copyi, ONE, 1.75), ROW(copyd, ONE, 1.75), ROW(com, ONE, 2), ROW(sec_tabselect, TABLE, 2.25), ROW(lshift, ONE, 3.25),
	ROW(rshift, ONE, 3.25), ROW(add_n, TWO, 4.75), ROW(sub_n, TWO, 4.75), ROW(mul_1, ONE, 18), ROW(addmul_1, ONE, 18),
	ROW(submul_1, ONE, 18), ROW(bdiv_dbm1c, ONE, 18), ROW(sqr_diag_addlsh1, SQUARE, 10.2), ROW(addlsh1_n, TWO, 6.25),
	ROW(addlsh2_n, TWO, 6), ROW(mod_34lsub1, REDUCE, 2.67), ROW(modexact_1c_odd, REDUCE, 30), ROW(divexact_by3c, ONE, 11.5),
};

static __attribute__((noipa)) unsigned int time_once(const struct row *row, long limbs)
{
	const uint64_t arguments[][5] = {
		[ONE] = { (uint64_t)data.result, (uint64_t)data.a, limbs, 1, 0 },
		[TWO] = { (uint64_t)data.result, (uint64_t)data.a, (uint64_t)data.b, limbs },
		[TABLE] = { (uint64_t)data.result, (uint64_t)data.a, 4, limbs / 4, 1 },
		[SQUARE] = { (uint64_t)data.result, (uint64_t)data.a, (uint64_t)data.b, limbs / 2 },
		[REDUCE] = { (uint64_t)data.a, limbs, 3, 0 },
	};
	const volatile uint64_t *given = arguments[row->shape];
	uint64_t a0 = given[0], a1 = given[1], a2 = given[2], a3 = given[3], a4 = given[4];
	routine *run = *(routine *const volatile *)&row->run;
	unsigned int began;

	/* A store does not bring its line into the Dcache, so all is read first. */
	for (size_t i = 0; i < sizeof(data) / sizeof(uint64_t); i++)
		((volatile uint64_t *)&data)[i];
	asm volatile("mb; ldq $31, 0($30)");
	began = __builtin_alpha_rpcc();
	run(a0, a1, a2, a3, a4);
	return __builtin_alpha_rpcc() - began;
}

static unsigned int least_time(const struct row *row, long limbs)
{
	unsigned int least = -1;

	for (int round = 0; round < ROUNDS; round++) {
		unsigned int cycles = time_once(row, limbs);

		least = cycles < least ? cycles : least;
	}
	return least;
}

int main(void)
{
	for (const struct row *row = rows; row < rows + sizeof(rows) / sizeof(*rows); row++)
		printf("{ \"name\": \"%s\", \"cycles\": %.3f, \"published\": %g }\n", row->name,
		       (double)(least_time(row, MANY) - least_time(row, FEW)) / (MANY - FEW), row->published);
	return 0;
}
