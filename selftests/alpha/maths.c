// SPDX-License-Identifier: GPL-2.0-only
/* Prints the bits and exceptions of libm's functions, in each rounding mode. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

#define BOTH(name)	{ #name, name, name##f }
#define COUNT_OF(array)	(sizeof(array) / sizeof((array)[0]))

static const struct {
	const char *name;
	double (*of_double)(double x);
	float (*of_float)(float x);
} functions[] = {
	BOTH(sin), BOTH(cos), BOTH(tan), BOTH(asin), BOTH(acos), BOTH(atan), BOTH(sinh), BOTH(cosh), BOTH(tanh), BOTH(asinh),
	BOTH(acosh), BOTH(atanh), BOTH(exp), BOTH(exp2), BOTH(expm1), BOTH(log), BOTH(log2), BOTH(log10), BOTH(log1p), BOTH(sqrt),
	BOTH(cbrt), BOTH(erf), BOTH(erfc), BOTH(tgamma), BOTH(lgamma), BOTH(j0), BOTH(y1), BOTH(rint), BOTH(floor), BOTH(round),
};

static const double arguments[] = {
	0, -0.0, 1, -1, 0.1, 0.5, -0.75, 2.5, 3.141592653589793, 10, -37.3, 170.5, 709.9, -745, 1e22, 1e-30, 1e-308, 1e-320, INFINITY, NAN,
};

int main(void)
{
	static const int modes[] = { FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO };

	for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
		for (size_t i = 0; i < COUNT_OF(functions) * COUNT_OF(arguments); i++) {
			double x = arguments[i % COUNT_OF(arguments)], wide;
			int raised;

			fesetround(modes[mode]);
			feclearexcept(FE_ALL_EXCEPT);
			wide = functions[i / COUNT_OF(arguments)].of_double(x);
			raised = fetestexcept(FE_ALL_EXCEPT);
			printf("%s(%g) = %a %x %a %.20Lg\n", functions[i / COUNT_OF(arguments)].name, x, wide, raised,
			       functions[i / COUNT_OF(arguments)].of_float(x), powl(wide, 0.3L));
		}
	}
	return 0;
}
