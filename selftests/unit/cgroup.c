// SPDX-License-Identifier: GPL-2.0-only
/* Containers and units in the paths of cgroups, and reports by them. */
#include "analysis/cgroup.h"
#include "reports.h"

#define ID	"0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD	"kubepods-burstable-pod2c48913c_b29f_11e7_9350_020000000001.slice"

static void each_runtime_shows_its_container(void **state)
{
	static const char *const paths[][3] = {
		{ "/", "", "" },
		{ "/system.slice/nginx.service", "", "nginx.service" },
		{ "/user.slice/user@1000.service/app.slice/vte.scope", "", "vte.scope" },
		{ "/docker/" ID, ID, "" },
		{ "/system.slice/docker-" ID ".scope/init", ID, "docker-" ID ".scope" },
		{ "/kubepods.slice/" POD "/cri-containerd-" ID ".scope", ID, "cri-containerd-" ID ".scope" },
		{ "/system.slice/containerd.service/" POD ":cri-containerd:" ID, ID, "containerd.service" },
		{ "/machine.slice/libpod-conmon-" ID ".scope", "", "libpod-conmon-" ID ".scope" },
		{ "/lxc.payload.web-1/system.slice/cron.service", "web-1", "cron.service" },
	};

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		assert_string_equal(ev5_cgroup_container(paths[i][0]).text, paths[i][1]);
		assert_string_equal(ev5_cgroup_unit(paths[i][0]).text, paths[i][2]);
	}
}

static void a_cgroup_is_chosen_as_people_know_it(void **state)
{
	static const char *const meant[] = { "/", "/a.slice", "/a.slice/", "/sys/fs/cgroup/a.slice", "a.slice", "a.slice/b", "b", "0123456789ab" };
	static const char *const others[] = { "/b", "/a", "a", "/sys/fs/cgroup/b", "0123", "slice" };

	for (size_t i = 0; i < COUNT_OF(meant); i++)
		assert_true(ev5_cgroup_is_in("/a.slice/b/docker-" ID ".scope", meant[i]));
	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_false(ev5_cgroup_is_in("/a.slice/b/docker-" ID ".scope", others[i]));
}

static void make_file(const char *path, const char *cgroup, u64 samples)
{
	begin(path, "host", 1);
	set_fact(EV5_FACT_CONFIG_FLAGS, *cgroup ? EV5PROF_CONFIG_CGROUP : 0);
	ev5_thread_at(&maker.profile, maker.thread)->cgroup = ev5_text_id(&maker.profile, cgroup);
	hit(program("/a", "01"), 16, "f", samples);
	make_close(&maker);
}

static void a_merge_keeps_a_thread_apart_by_its_cgroups(void **state)
{
	make_file("a", "/one.service", 3);
	make_file("b", "/docker/" ID, 2);
	make_file("c", "", 1);
	report(EV5_BY_CGROUP, FILES("a", "b", "c"));
	assert_rows("unit", "one.service=3 null=2 null=1");
	assert_at("/rows/1/container", ID);
	assert_at("/rows/2/cgroup", "[unknown]");
	*ev5_push(&options.cgroups) = "docker";
	report(EV5_BY_SYMBOL, FILES("a", "b"));
	assert_rows("symbol", "f=2");
	*ev5_push(&options.cgroups) = "docker";
	assert_fails(try_report(EV5_BY_SYMBOL, FILES("c")), "has no cgroups");
}

RUN_TESTS(T(each_runtime_shows_its_container), T(a_cgroup_is_chosen_as_people_know_it),
	  IN_FOLDER(a_merge_keeps_a_thread_apart_by_its_cgroups))
