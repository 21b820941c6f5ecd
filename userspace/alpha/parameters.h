/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The numbers of the timing model. Documentation/alpha.rst has the source of each fact. */
#ifndef ALPHA_PARAMETERS_H
#define ALPHA_PARAMETERS_H

/* Sure: from manuals, and from measurements that others have published. */
#define ALPHA_BLOCK_BYTES		16
#define ALPHA_LINE_BYTES		32
#define ALPHA_ICACHE_LINES		256
#define ALPHA_DCACHE_LINES		256
#define ALPHA_REFILL_LINES		4
#define ALPHA_SCACHE_BYTES		(96 << 10)
#define ALPHA_SCACHE_WAYS		3
#define ALPHA_ITB_ENTRIES		48
#define ALPHA_DTB_ENTRIES		64
#define ALPHA_MAF_ENTRIES		6
#define ALPHA_WRITE_ENTRIES		6
#define ALPHA_LOAD_CYCLES		2
#define ALPHA_STORE_REPLAY_CYCLES	7
/* From a store to the cycle in which no load issues, and from E0's or FA's lost cycle to the result that takes it. */
#define ALPHA_STORE_SHADOW		2
#define ALPHA_MULTIPLY_WRITE_CYCLES	2
#define ALPHA_DIVIDE_WRITE_CYCLES	5

/* Remembered from the literature, and not verified. */
#define ALPHA_PREDICTORS		2048
#define ALPHA_RETURN_ENTRIES		12
#define ALPHA_MISPREDICT_CYCLES		5
#define ALPHA_SCACHE_LINE_BYTES		64
#define ALPHA_SCACHE_CYCLES		8
#define ALPHA_SCACHE_BUSY_CYCLES	2
#define ALPHA_MERGED_LOADS		4
#define ALPHA_DRAIN_CYCLES		64

/* The board. The first two latencies are from a load to its use. */
#define ALPHA_CLOCK_MHZ			500
#define ALPHA_BCACHE_BYTES		(4 << 20)
#define ALPHA_BCACHE_CYCLES		(ALPHA_SCACHE_CYCLES + 12)
#define ALPHA_MEMORY_CYCLES		120

/* Guesses. */
#define ALPHA_FETCH_LEAD		2
#define ALPHA_FIRST_PREDICTION		1
#define ALPHA_REFILL_CYCLES		1
#define ALPHA_REPLAY_CYCLES		7
/* The instruction is back just as data from the Scache is. */
#define ALPHA_LDU_REPLAY_CYCLES		(ALPHA_SCACHE_CYCLES - ALPHA_LOAD_CYCLES)
#define ALPHA_FILL_TO_USE_CYCLES	1
#define ALPHA_BCACHE_BUSY_CYCLES	8
#define ALPHA_MEMORY_BUSY_CYCLES	50
#define ALPHA_MB_CYCLES			ALPHA_BCACHE_CYCLES
#define ALPHA_TB_MISS_CYCLES		25
#define ALPHA_PAL_CYCLES		10
#define ALPHA_UNALIGNED_CYCLES		300
#define ALPHA_LONG_STALL_CYCLES		15
/* The 21164 has none of these instructions. */
#define ALPHA_MEDIA_CYCLES		2
#define ALPHA_TRANSFER_CYCLES		4
#define ALPHA_SQRTS_CYCLES		18
#define ALPHA_SQRTT_CYCLES		33

#endif
