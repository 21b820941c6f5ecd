// SPDX-License-Identifier: GPL-2.0-only
/* The session and the resolver, under a producer whose events a test writes out. */
#include <unistd.h>

#include "session/load.h"
#include "session/state.h"
#include "told.h"

#define SHELL	10
#define CODE	0x10000
#define PAGE	0x1000

static struct ev5_producer producer;
static struct ev5_lookups lookups;
static struct ev5_session *session;
static struct ev5_profile *profile;
static u64 now;
/* Where the next session writes, or NULL. */
static const char *output;

static int give_nothing(struct ev5_producer *from, bool all)
{
	return EV5_EXHAUSTED;
}

static void close_nothing(struct ev5_producer *from)
{
}

static void tell(struct ev5_change change)
{
	change.time = ++now;
	change.tid = change.tid ?: change.pid;
	change.parent_tid = change.parent_tid ?: change.parent_pid;
	producer.consumer->change(producer.consumer, &change);
}

static void forks(u32 parent, u32 pid)
{
	tell((struct ev5_change){ .kind = EV5_CHANGE_FORK, pid, .parent_pid = parent });
}

static void clones(u32 pid, u32 tid)
{
	tell((struct ev5_change){ .kind = EV5_CHANGE_FORK, pid, tid, pid });
}

static void exits(u32 pid, u32 tid)
{
	tell((struct ev5_change){ .kind = EV5_CHANGE_EXIT, pid, tid });
}

static void maps(u32 pid, char *path, u64 start, u64 size, u64 offset)
{
	tell((struct ev5_change){ .kind = EV5_CHANGE_MAP, pid, .start = start, size, offset, .name = path });
}

/* The program has four pages at CODE. */
static void execs(u32 pid, char *path)
{
	tell((struct ev5_change){ .kind = EV5_CHANGE_EXEC, pid, .name = basename(path) });
	maps(pid, path, CODE, 4 * PAGE, 0);
}

/* It lasts for some more calls. */
static const struct ev5prof_sample *sample_of(u32 pid, u32 tid, u64 pc)
{
	static u64 room[8][sizeof(struct ev5prof_sample) / sizeof(u64)];
	struct ev5prof_sample sample = {
		{ sizeof(sample), EV5PROF_RECORD_SAMPLE, 0, ++now }, pc, 100, pid, tid, .mode = EV5PROF_MODE_USER,
	};

	return memcpy(room[now % 8], &sample, sizeof(sample));
}

static void give(const void *record)
{
	const char *end = (const char *)record + ((const struct ev5prof_record *)record)->size;

	producer.consumer->records(producer.consumer, &(struct ev5_batch){ record, end, UINT64_MAX });
}

static void thread_runs(u32 pid, u32 tid, u64 pc)
{
	give(sample_of(pid, tid, pc));
}

static void runs(u32 pid, u64 pc)
{
	thread_runs(pid, pid, pc);
}

/* Gives what the module's table has counted from the @first sample until now. */
static void counted(const struct ev5prof_sample *first, u64 count)
{
	u64 record[(sizeof(struct ev5prof_entry) + sizeof(*first)) / sizeof(u64)];
	struct ev5prof_entry *entry = (void *)record;

	*entry = (struct ev5prof_entry){ { sizeof(record), EV5PROF_RECORD_ENTRY, 0, ++now }, count };
	memcpy(entry->sample, first, sizeof(*first));
	give(record);
}

static void accounts(struct ev5_account account)
{
	account.source = 1;
	producer.consumer->account(producer.consumer, &account);
}

static bool is_no_leader(u32 pid, u32 tid)
{
	return tid != SHELL;
}

/* A shell runs, and is followed with all that it starts. */
static void begin(bool aggregates)
{
	static const struct ev5_producer_ops ops = { .give = give_nothing, .close = close_nothing };

	lookups = (struct ev5_lookups){ .is_gone = is_no_leader };
	producer = (struct ev5_producer){ &ops, &lookups, .arch = ev5_native_arch(), .source_count = 1,
					  .aggregates = aggregates, .running = 1 };
	ev5_profile_init(&producer.head);
	ev5_profile_add(&producer.head, EV5_SOURCES, &(struct ev5_source){ ev5_text_id(&producer.head, "time") });
	assert_int_equal(ev5_session_open(&session, &producer, output, &(struct ev5_loading){ .apart = true }), 0);
	assert_int_equal(ev5_session_start(session), 0);
	profile = ev5_session_profile(session);
	now = 0;
	tell((struct ev5_change){ .kind = EV5_CHANGE_BORN, SHELL });
	execs(SHELL, "/sh");
}

static int end(void **state)
{
	ev5_session_close(session);
	ev5_producer_close(&producer);
	if (output)
		unlink(output);
	output = NULL;
	return 0;
}

#define assert_samples(wanted)						\
	do {								\
		assert_int_equal(ev5_session_settle(session), 0);	\
		assert_string_equal(told(profile), wanted);		\
	} while (0)

static void a_child_has_its_parents_code_until_it_execs(void **state)
{
	begin(false);
	forks(SHELL, 11);
	runs(11, CODE + 1);
	execs(11, "/cc");
	runs(11, CODE + 1);
	runs(SHELL, CODE + 1);
	assert_samples("sh:sh+1 cc:cc+1 sh:sh+1");
}

static void an_exec_leaves_none_of_the_old_mappings(void **state)
{
	begin(false);
	maps(SHELL, "/plugin", 2 * CODE, PAGE, 0);
	runs(SHELL, 2 * CODE + 2);
	execs(SHELL, "/cc");
	runs(SHELL, 2 * CODE + 2);
	assert_samples("sh:plugin+2 cc:[unknown]+20002");
}

static void threads_share_mappings_and_children_do_not(void **state)
{
	begin(false);
	clones(SHELL, 11);
	forks(SHELL, 12);
	tell((struct ev5_change){ .kind = EV5_CHANGE_RENAME, SHELL, 11, .name = "worker" });
	maps(SHELL, "/late", 2 * CODE, PAGE, 0);
	thread_runs(SHELL, 11, 2 * CODE + 3);
	runs(SHELL, 2 * CODE + 3);
	runs(12, 2 * CODE + 3);
	assert_samples("worker:late+3 sh:late+3 sh:[unknown]+20003");
}

static void a_reused_id_gets_its_new_parents_code(void **state)
{
	begin(false);
	forks(SHELL, 11);
	execs(11, "/cc");
	exits(11, 11);
	/* A task still runs for a while after its exit has been told. */
	runs(11, CODE + 4);
	forks(SHELL, 11);
	runs(11, CODE + 4);
	assert_samples("cc:cc+4 sh:sh+4");
}

static void a_stranger_with_a_reused_id_gets_no_old_name(void **state)
{
	begin(false);
	forks(SHELL, 11);
	runs(11, CODE + 5);
	exits(11, 11);
	forks(99, 11);
	runs(11, CODE + 5);
	assert_samples("sh:sh+5 [unknown]:[unknown]+10005");
}

static void a_threads_id_may_become_a_processes(void **state)
{
	begin(false);
	clones(SHELL, 11);
	exits(SHELL, 11);
	forks(SHELL, 11);
	execs(11, "/cc");
	runs(11, CODE + 6);
	runs(SHELL, CODE + 6);
	assert_samples("cc:cc+6 sh:sh+6");
}

static void a_mapping_replaces_just_what_it_covers(void **state)
{
	begin(false);
	runs(SHELL, CODE + PAGE);
	maps(SHELL, "/patch", CODE + PAGE, PAGE, 8 * PAGE);
	for (u64 page = 0; page < 3; page++)
		runs(SHELL, CODE + page * PAGE + !page);
	maps(SHELL, "//anon", CODE, 3 * PAGE, 0);
	runs(SHELL, CODE + PAGE);
	runs(SHELL, CODE + 3 * PAGE);
	assert_samples("sh:sh+1000 sh:sh+1 sh:patch+8000 sh:sh+2000 sh:[anon]+11000 sh:sh+3000");
}

static void counts_from_before_a_replacement_are_ambiguous(void **state)
{
	const struct ev5prof_sample *replaced, *spared;

	begin(true);
	replaced = sample_of(SHELL, SHELL, CODE + 7);
	spared = sample_of(SHELL, SHELL, CODE + PAGE);
	maps(SHELL, "/patch", CODE, PAGE, 0);
	counted(replaced, 5);
	counted(spared, 3);
	counted(sample_of(SHELL, SHELL, CODE + 7), 2);
	assert_samples("sh:[ambiguous]*5 sh:sh+1000*3 sh:patch+7*2");
}

static void describe_as_make(u32 pid, ev5_change_handler *handler, void *context)
{
	handler(context, &(struct ev5_change){ .kind = EV5_CHANGE_RENAME, pid, pid, .name = "make" });
	handler(context, &(struct ev5_change){ .kind = EV5_CHANGE_MAP, pid, pid, .start = CODE, PAGE, .name = "/make" });
}

static void after_a_gap_processes_are_looked_up_anew(void **state)
{
	begin(false);
	lookups.describe = describe_as_make;
	runs(SHELL, CODE + 8);
	tell((struct ev5_change){ .kind = EV5_CHANGE_GAP });
	runs(SHELL, CODE + 8);
	runs(SHELL, CODE + PAGE);
	assert_samples("sh:sh+8 make:make+8 make:[unknown]+11000");
	assert_true(has_note(profile, "were lost"));
}

static void a_process_that_was_never_told_is_looked_up(void **state)
{
	begin(false);
	lookups.describe = describe_as_make;
	runs(77, CODE + 9);
	assert_samples("make:make+9");
}

static void ended_processes_are_forgotten(void **state)
{
	begin(false);
	for (u32 pid = 100; pid < 200; pid++) {
		forks(SHELL, pid);
		exits(pid, pid);
	}
	producer.consumer->caught_up(producer.consumer, now);
	assert_int_equal(ev5_session_status(session).processes, 101);
	producer.consumer->caught_up(producer.consumer, now + 10 * NS_PER_S);
	assert_int_equal(ev5_session_status(session).processes, 1);
}

static void accounts_add_up_over_cpus_and_keep_each_state(void **state)
{
	struct ev5_account sum;

	begin(false);
	accounts((struct ev5_account){ .cpu = 3, .states = 1U << EV5PROF_CPU_OFFLINE, .taken = 1, .kept = 1 });
	accounts((struct ev5_account){ .cpu = 3, .taken = 10, .kept = 6, .outside = 3, .lost_full = 1, .missed = 2 });
	accounts((struct ev5_account){ .cpu = 0, .taken = 5, .kept = 4, .lost_nested = 1 });
	assert_int_equal(ev5_session_stop(session), 0);
	assert_int_equal(ev5_session_finish(session), 0);
	sum = ev5_session_account(session, 1);
	assert_memory_equal(&sum, (&(struct ev5_account){ 0, 0, 1U << EV5PROF_CPU_OFFLINE, 15, 10, 3, 1, 1, 2 }), sizeof(sum));
	assert_int_equal(ev5_rows(profile, EV5_ACCOUNTS), 1 + 2);
}

static void a_source_that_was_silent_fails_the_session(void **state)
{
	begin(false);
	accounts((struct ev5_account){ .states = 1U << EV5PROF_CPU_SILENT });
	assert_int_equal(ev5_session_stop(session), 0);
	assert_fails(ev5_session_finish(session), "time");
}

static void a_renewed_profile_has_the_samples_that_it_got_and_the_old_tasks(void **state)
{
	begin(true);
	counted(sample_of(SHELL, SHELL, CODE + 1), 4);
	/* Two more are still in the module's table. */
	accounts((struct ev5_account){ .taken = 7, .kept = 6, .lost_full = 1 });
	assert_samples("sh:sh+1*4");
	assert_int_equal(ev5_session_account(session, 1).taken, 5);
	ev5_session_renew(session);
	counted(sample_of(SHELL, SHELL, CODE + 2), 2);
	assert_samples("sh:sh+2*2");
	assert_int_equal(ev5_session_account(session, 1).taken, 2);
	assert_int_equal(ev5_session_stop(session), 0);
	assert_false(has_note(&producer.head, "differ"));
}

static void counts_that_never_came_are_noted(void **state)
{
	begin(true);
	counted(sample_of(SHELL, SHELL, CODE), 4);
	accounts((struct ev5_account){ .taken = 7, .kept = 7 });
	assert_int_equal(ev5_session_stop(session), 0);
	assert_true(has_note(&producer.head, "differ by 3 samples"));
}

static void tasks_whose_exit_is_never_told_are_forgotten_too(void **state)
{
	begin(false);
	clones(SHELL, 11);
	/* The second thread does this, and takes the leader's id. */
	execs(SHELL, "/cc");
	forks(SHELL, 12);
	tell((struct ev5_change){ .kind = EV5_CHANGE_GAP });
	runs(13, CODE);
	assert_int_equal(ev5_session_status(session).tasks, 4);
	for (u64 second = 1; second < 10; second++) {
		ev5_resolver_retire(&session->resolver, second * NS_PER_S);
		producer.consumer->caught_up(producer.consumer, second * NS_PER_S);
	}
	assert_int_equal(ev5_session_status(session).tasks, 1);
}

static void a_full_profile_counts_what_it_refuses_until_it_is_renewed(void **state)
{
	begin(true);
	counted(sample_of(SHELL, SHELL, CODE + 1), 4);
	ev5_session_limit(session, 1);
	assert_int_equal(ev5_session_flush(session), 0);
	counted(sample_of(SHELL, SHELL, CODE + 1), 3);
	runs(SHELL, CODE + 2);
	assert_samples("sh:sh+1*4");
	assert_int_equal(ev5_session_account(session, 1).lost_full, 4);
	assert_true(has_note(profile, "was full"));
	ev5_session_renew(session);
	runs(SHELL, CODE + 2);
	assert_samples("sh:sh+2");
}

/* Half a second passes, in which the shell has one more sample. */
static void tick(u64 samples)
{
	producer.start_ns -= NS_PER_S / 2;
	runs(SHELL, CODE + 1);
	accounts((struct ev5_account){ .taken = samples, .kept = samples });
	assert_int_equal(ev5_session_flush(session), 0);
}

static void begin_file(bool aggregates)
{
	static char path[32];

	sprintf(path, "/tmp/ev5prof-test.%d", getpid());
	output = path;
	begin(aggregates);
	producer.start_ns = ev5_now();
	assert_int_equal(ev5_session_publish(session), 0);
}

static u64 samples_in_file(size_t *accounts_rows)
{
	struct ev5_profile stored;
	u64 samples = 0;

	assert_int_equal(ev5_profile_load(&stored, output, &(struct ev5_loading){}), 0);
	assert_true(has_note(&stored, "is incomplete"));
	ev5_each(bucket, &stored.buckets)
		samples += bucket->samples;
	*accounts_rows = ev5_rows(&stored, EV5_ACCOUNTS);
	ev5_profile_free(&stored);
	return samples;
}

static void a_killed_recorder_of_counts_loses_five_seconds_at_most(void **state)
{
	size_t rows;

	begin_file(true);
	for (u64 ticks = 1; ticks <= 2000; ticks++) {
		tick(ticks);
		assert_in_range(samples_in_file(&rows), ticks - ev5_min(ticks, 10), ticks);
	}
	assert_in_range(rows, 20, 40);
}

static void an_hour_of_accounts_takes_no_memory_and_few_rows(void **state)
{
	size_t rows;

	begin_file(false);
	for (u64 ticks = 1; ticks <= 7200; ticks++)
		tick(ticks);
	assert_int_equal(ev5_rows(profile, EV5_ACCOUNTS), 1);
	assert_int_equal(samples_in_file(&rows), 7200);
	assert_in_range(rows, 200, 400);
}

#define S(test)	cmocka_unit_test_teardown(test, end)

RUN_TESTS(S(a_child_has_its_parents_code_until_it_execs), S(an_exec_leaves_none_of_the_old_mappings),
	  S(threads_share_mappings_and_children_do_not), S(a_reused_id_gets_its_new_parents_code),
	  S(a_stranger_with_a_reused_id_gets_no_old_name), S(a_threads_id_may_become_a_processes),
	  S(a_mapping_replaces_just_what_it_covers), S(counts_from_before_a_replacement_are_ambiguous),
	  S(after_a_gap_processes_are_looked_up_anew), S(a_process_that_was_never_told_is_looked_up),
	  S(ended_processes_are_forgotten), S(accounts_add_up_over_cpus_and_keep_each_state),
	  S(a_source_that_was_silent_fails_the_session),
	  S(a_renewed_profile_has_the_samples_that_it_got_and_the_old_tasks), S(counts_that_never_came_are_noted),
	  S(tasks_whose_exit_is_never_told_are_forgotten_too), S(a_full_profile_counts_what_it_refuses_until_it_is_renewed),
	  S(a_killed_recorder_of_counts_loses_five_seconds_at_most), S(an_hour_of_accounts_takes_no_memory_and_few_rows))
