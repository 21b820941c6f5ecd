# SPDX-License-Identifier: GPL-2.0-only
obj-m := ev5prof.o
ccflags-y := -I$(src)/uapi -I$(src)/kmod -I$(src)/kmod/arch/$(SRCARCH)
ccflags-y += -DEV5PROF_VERSION='$(shell sed -n "s/^PACKAGE_VERSION=//p" $(src)/dkms.conf)'

lack := $(shell kernel_source_dir=$(objtree) bash $(src)/dkms.conf 2>&1)
ifneq ($(lack),)
$(error $(lack))
endif

include $(src)/kmod/features.mk

model := equivalents interval pmctr pmctr_driver sources
machine := pmu stack
hal := control counter gate holds overflow program throttle
backend := emu emu_feed emu_rate pmu pmu_create pmu_events pmu_trial
sink := link pages ranges ring rules sample table unwind user_stack
dev := client configure deliver file follow hook ioctl notice rights sinks spell target waiters wall wall_collect wall_hooks

ev5prof-y := kmod/main.o $(model:%=kmod/model/%.o) $(machine:%=kmod/arch/$(SRCARCH)/%.o) \
	$(hal:%=kmod/hal/%.o) $(backend:%=kmod/backend/%.o) $(sink:%=kmod/sink/%.o) $(dev:%=kmod/dev/%.o)
