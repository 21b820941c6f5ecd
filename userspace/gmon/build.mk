# SPDX-License-Identifier: GPL-2.0-only
# libev5prof-gmon, which needs only the C library.

GMON_SONAME := libev5prof-gmon.so.1
GMON_SHARED := $(OUT)/lib/$(GMON_SONAME)
GMON_LINK := $(OUT)/lib/libev5prof-gmon.so
GMON_ARCHIVE := $(OUT)/lib/libev5prof-gmon.a
GMON_MAP := userspace/gmon/exports.map
GMON_SYMBOLS := $(shell sed -n 's/^\t\([a-z_0-9]*\);$$/\1/p' $(GMON_MAP))

# From these the linker keeps only what allocates nothing.
GMON_BORROWED := $(patsubst %,userspace/lib/%.c,base/error base/map base/quantity base/text base/util \
	sources/names sources/perf_names profile/gmon_file profile/gmon_symbols device/device device/diagnose \
	device/place device/rings) kmod/model/sources.c kmod/model/pmctr.c kmod/model/pmctr_driver.c
GMON_SOURCES := $(filter-out %/loader.c,$(wildcard userspace/gmon/*.c)) $(GMON_BORROWED)
GMON_OBJ := $(OUT)/obj/gmon
GMON_OBJECTS := $(GMON_SOURCES:%.c=$(GMON_OBJ)/%.o) $(GMON_OBJ)/mcount.o
GMON_LOADER := $(GMON_OBJ)/userspace/gmon/loader.o
# Nothing may instrument the runtime, or mix its code with mcount's slow path.
GMON_FLAGS = $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(filter-out -p -pg,$(CFLAGS)) -fPIC -DEV5_PER_THREAD= \
	-fvisibility=hidden -ffunction-sections -fdata-sections -fno-lto -fno-sanitize=all -MMD -MP

tools: $(GMON_LINK) $(GMON_ARCHIVE)

$(GMON_OBJ)/userspace/gmon/calls.o: GMON_FLAGS += -mgeneral-regs-only -ffreestanding

$(GMON_OBJ)/%.o: %.c userspace/gmon/build.mk
	@mkdir -p $(@D)
	$(CC) $(GMON_FLAGS) -c -o $@ $<

$(GMON_OBJ)/mcount.o: userspace/gmon/mcount_$(TOOL_ARCH).S userspace/gmon/build.mk
	@mkdir -p $(@D)
	$(CC) $(GMON_FLAGS) -c -o $@ $<

# It is never unloaded, since its fork and exit handlers and its thread would outlive it.
$(GMON_SHARED): $(GMON_OBJECTS) $(GMON_LOADER) $(GMON_MAP)
	@mkdir -p $(@D)
	$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -pthread -o $@ $(filter %.o,$^) \
		-Wl,-soname,$(GMON_SONAME),--version-script,$(GMON_MAP),--gc-sections \
		-Wl,-z,defs,-z,now,-z,nodelete,--as-needed -ldl

$(GMON_LINK): $(GMON_SHARED)
	ln -sf $(GMON_SONAME) $@

# One object, so that the archive too shows only the exported names.
$(GMON_ARCHIVE): $(GMON_OBJECTS) $(GMON_MAP)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib -o $(GMON_OBJ)/ev5prof-gmon.o $(filter %.o,$^) -Wl,--gc-sections \
		$(addprefix -u ,$(filter-out dl% $(if $(filter arm64,$(TOOL_ARCH)),__fentry__),$(GMON_SYMBOLS)))
	$(CROSS_COMPILE)objcopy $(addprefix -G ,$(GMON_SYMBOLS)) $(GMON_OBJ)/ev5prof-gmon.o
	@rm -f $@
	$(AR) rcs $@ $(GMON_OBJ)/ev5prof-gmon.o

-include $(GMON_OBJECTS:.o=.d) $(GMON_LOADER:.o=.d)
