// SPDX-License-Identifier: GPL-2.0-only
/* Multiplies two matrices, in square blocks of BLOCK rows. The tutorial in Documentation/alpha.rst profiles it. */
#include <stdio.h>

#define SIZE	200
#ifndef BLOCK
#define BLOCK	SIZE
#endif

static double a[SIZE][SIZE], b[SIZE][SIZE], c[SIZE][SIZE];

static __attribute__((noipa)) void multiply(int first_j, int first_k)
{
	for (int i = 0; i < SIZE; i++) {
		for (int j = first_j; j < first_j + BLOCK; j++) {
			double sum = c[i][j];

			for (int k = first_k; k < first_k + BLOCK; k++)
				sum += a[i][k] * b[k][j];
			c[i][j] = sum;
		}
	}
}

int main(void)
{
	for (int i = 0; i < SIZE; i++) {
		for (int j = 0; j < SIZE; j++) {
			a[i][j] = i + j;
			b[i][j] = i - j;
		}
	}
	for (int j = 0; j < SIZE; j += BLOCK)
		for (int k = 0; k < SIZE; k += BLOCK)
			multiply(j, k);
	printf("%g\n", c[SIZE - 1][SIZE - 1]);
	return 0;
}
