// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel leaves the HPET's first timer idle once the local timers run. Routed as an NMI,
 * it interrupts CPU 0 anywhere, as a PMU would. The other CPUs have an ordinary timer.
 */
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/module.h>

#include <asm/apicdef.h>
#include <asm/hpet.h>
#include <asm/irq_regs.h>
#include <asm/nmi.h>

#include "compat.h"
#include "pmi.h"

/* Where QEMU has them. */
#define HPET_ADDRESS		0xfed00000
#define HPET_PIN		2
#define IOAPIC_WINDOW		0x10
#define IOAPIC_ENTRY		(0x10 + 2 * HPET_PIN)
#define FS_PER_NS		1000000
#define SOONEST_NS		500

static unsigned long nmis;
module_param(nmis, ulong, 0444);

static void __iomem *hpet, *ioapic;
static u32 tick_fs, old_entry[2];
static DEFINE_PER_CPU(struct hrtimer, timers);

static void set_hpet(u64 ns)
{
	s64 wait = max_t(s64, ns - ktime_get_mono_fast_ns(), SOONEST_NS);
	u64 ticks = DIV_ROUND_UP((u64)min(wait, 60LL * NSEC_PER_SEC) * FS_PER_NS, tick_fs);

	writel(0, hpet + HPET_T0_CFG);
	if (ns == NEVER)
		return;
	writeq(readq(hpet + HPET_COUNTER) + ticks, hpet + HPET_T0_CMP);
	writel(HPET_TN_ENABLE | HPET_PIN << HPET_TN_ROUTE_SHIFT, hpet + HPET_T0_CFG);
}

void pmi_set(u64 ns)
{
	if (hpet && !smp_processor_id())
		set_hpet(ns);
	else if (ns == NEVER)
		hrtimer_try_to_cancel(this_cpu_ptr(&timers));
	else
		hrtimer_start(this_cpu_ptr(&timers), ns, HRTIMER_MODE_ABS_PINNED_HARD);
}

static int nmi_came(unsigned int type, struct pt_regs *regs)
{
	if (smp_processor_id())
		return NMI_DONE;
	nmis++;
	pmi_came(regs);
	return NMI_HANDLED;
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	if (get_irq_regs())
		pmi_came(get_irq_regs());
	else
		pmi_set(ktime_get_ns() + 10 * NSEC_PER_USEC);
	return HRTIMER_NORESTART;
}

static u32 swap_entry(unsigned int half, u32 value)
{
	u32 old;

	writel(IOAPIC_ENTRY + half, ioapic);
	old = readl(ioapic + IOAPIC_WINDOW);
	writel(value, ioapic + IOAPIC_WINDOW);
	return old;
}

static bool find_hpet(void)
{
	hpet = is_hpet_enabled() ? ioremap(HPET_ADDRESS, HPET_MMAP_SIZE) : NULL;
	ioapic = hpet ? ioremap(IO_APIC_DEFAULT_PHYS_BASE, PAGE_SIZE) : NULL;
	if (hpet && !ioapic) {
		iounmap(hpet);
		hpet = NULL;
	}
	return hpet;
}

int pmi_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_setup(per_cpu_ptr(&timers, cpu), timer_expired, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	if (!find_hpet())
		return 0;
	tick_fs = readl(hpet + HPET_PERIOD);
	set_hpet(NEVER);
	old_entry[1] = swap_entry(1, 0);
	old_entry[0] = swap_entry(0, APIC_DM_NMI);
	return register_nmi_handler(NMI_LOCAL, nmi_came, 0, "test_pmu");
}

void pmi_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(per_cpu_ptr(&timers, cpu));
	if (!hpet)
		return;
	set_hpet(NEVER);
	swap_entry(0, old_entry[0]);
	swap_entry(1, old_entry[1]);
	/* An NMI on its way must still find its handler. */
	msleep(20);
	unregister_nmi_handler(NMI_LOCAL, "test_pmu");
	iounmap(ioapic);
	iounmap(hpet);
}
