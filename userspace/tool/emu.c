// SPDX-License-Identifier: GPL-2.0-only
#include "emu.h"
#include "part.h"
#include "recording_options.h"

enum { OPTION_DECIMAL = OPTION_FIRST_AFTER_RECORDING };

/* An error leaves no file. */
static int run_replay(struct ev5_session *session, const struct ev5_trace *trace)
{
	ev5_profile_set_text(ev5_session_profile(session), EV5_FACT_COMMAND,
			     ev5_words("ev5prof emu replay %s", trace->lines.name).text);
	return ev5_session_start(session) ?: ev5_session_run(session, NULL) ?: ev5_session_stop(session) ?:
	       ev5_session_finish(session) ?: ev5_session_publish(session);
}

static int replay(const struct ev5_recording *recording, struct ev5_trace *trace)
{
	struct ev5_session *session = NULL;
	struct ev5_account totals = {};
	struct ev5_producer *producer;
	int err = ev5_replay_open(&producer, &recording->sampling, trace) ?:
		  ev5_session_open(&session, producer, recording->output, NULL) ?: run_replay(session, trace);

	if (!err)
		totals = ev5_session_account(session, 0);
	err = ev5_session_close(session) ?: err;
	ev5_producer_close(producer);
	if (!err)
		say_totals(&totals, recording->output);
	return err;
}

static int emu_replay(int argc, char **argv)
{
	static const struct option options[] = {
		SAMPLING_OPTIONS, SINK_OPTIONS, { "decimal", no_argument, NULL, OPTION_DECIMAL }, {}
	};
	struct ev5_recording recording = { .sampling.start_flags = EV5PROF_START_INSIST_JITTER };
	struct ev5_trace trace;
	bool decimal = false;
	int option, err;

	while ((option = next_option(argc, argv, "s:o:", options)) != OPTION_END) {
		if (option == OPTION_DECIMAL)
			decimal = true;
		else if (take_sink_option(&recording, option))
			return -1;
	}
	if (expect_arguments(argc, argv, 1, 1) || check_sinks(&recording.sampling) ||
	    ev5_trace_open(&trace, argv[optind], decimal))
		return -1;
	err = complete_sampling(&recording) ?: replay(&recording, &trace);
	ev5_lines_close(&trace.lines);
	return err;
}

static int emu_run(int argc, char **argv)
{
	struct ev5_trace script;
	int err;

	if (parse_flag(argc, argv, NULL, NULL) || expect_arguments(argc, argv, 1, 1) ||
	    ev5_trace_open(&script, argv[optind], false))
		return -1;
	err = ev5_run_script(&script, stdout);
	ev5_lines_close(&script.lines);
	return err;
}

static const char *const names[] = { "read", "write", "rates", "replay", "run", "exec" };

static int (*const parts[])(int argc, char **argv) = {
	emu_read, emu_write, emu_rates, emu_replay, emu_run, emu_exec,
};

static int run(int argc, char **argv)
{
	int part = parse_part(&argc, &argv, names, COUNT_OF(names));

	return part < 0 ? -1 : parts[part](argc, argv);
}

const struct command emu_command = {
	"emu", "run an Alpha program on a modelled 21164, or drive its register",
	"emu exec|read|write|rates|replay|run ... (see --help)\n\n"
	"  exec [-s SOURCE[@INTERVAL]]... [-g [--max-depth N]] [--values] [--no-jitter] [-o FILE]\n"
	"       [--stat] [--json] [--device] [--sysroot DIR] -- PROGRAM [ARG]...\n"
	"      profile an Alpha Linux program on a model of the core, with no module and no\n"
	"      root; --stat prints every event's total, and --device feeds the module\n"
	"  read [-C CPUS] [--json]\n"
	"      decode each CPU's register, muxes, requests, count and reload\n"
	"  write PMCTR [MUX1 MUX2] [-C CPUS] [--clear BITS]\n"
	"      set the register, while no source runs\n"
	"  rates [EVENT=RATE]... [--json]\n"
	"      show or set the synthetic events per cycle, such as loads=0.25\n"
	"  replay TRACE|- [-s SOURCE[@INTERVAL]]... [-o FILE] [--user|--kernel] [--decimal]\n"
	"         [--aggregate [--table SIZE] | --zoom 0xSTART-0xEND [--bucket BYTES]] [--ring SIZE]\n"
	"      make a profile of lines like '0x120001000 user loads 300'; needs feed=manual\n"
	"  run SCRIPT|-\n"
	"      run trace lines, 'write PMCTR [MUX1 MUX2]' and 'clear BITS' on the model\n"
	"      alone, with no module, and print its state after each\n\n"
	"Examples:\n"
	"  ev5prof emu exec -g -s dcache-misses --stat -- ./matrix\n"
	"  ev5prof emu read -C 0\n"
	"  ev5prof emu rates loads=0.25\n"
	"  ev5prof emu replay -s load-instructions@256 boot.trace\n", run
};
