/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libev5prof: ask about sources, profile parts of the calling program, and read
 * profiles. Build with 'pkg-config --cflags --libs libev5prof'.
 *
 * A function that fails returns -1 or NULL, and ev5prof_error() says why. A string
 * or row lasts as long as the object that it came from. Objects are independent, and
 * each is for one thread at a time unless a function says otherwise.
 *
 * The library installs no signal handler, prints nothing and never exits. If memory
 * runs out, the call fails with ENOMEM.
 */
#ifndef LIBEV5PROF_H
#define LIBEV5PROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An open /dev/ev5prof. */
struct ev5prof_device;
/* A source's state at the time of a query. */
struct ev5prof_source_info;
/* A recording of the calling process. */
struct ev5prof_recorder;
/* A profile's samples of one source, added up by one key. */
struct ev5prof_report;
/* The samples that share a key. */
struct ev5prof_row;

/**
 * ev5prof_version() - the release of the library in use
 * Return: a text such as "1.0.0".
 */
const char *ev5prof_version(void);

/**
 * ev5prof_error() - why the calling thread's latest failed call failed
 * Return: one line with the cause and the way out, valid until that thread's next call.
 */
const char *ev5prof_error(void);

/**
 * ev5prof_device_open() - open the device
 * Return: the device, or NULL if the module is absent, of another ABI or closed to the caller.
 */
struct ev5prof_device *ev5prof_device_open(void);

/**
 * ev5prof_device_close() - close the device
 * @device: it, or NULL
 */
void ev5prof_device_close(struct ev5prof_device *device);

/**
 * ev5prof_device_get_backend() - what counts the events
 * @device: the device
 * Return: "pmu" or "emu".
 */
const char *ev5prof_device_get_backend(const struct ev5prof_device *device);

/**
 * ev5prof_device_query() - ask about a source
 * @device: the device
 * @source: a name or number as the tool takes it: "time", "19", "perf:page-faults"
 * Return: its state, for the caller to free, or NULL. An unsupported source has a state too.
 */
struct ev5prof_source_info *ev5prof_device_query(struct ev5prof_device *device, const char *source);

/**
 * ev5prof_device_set_interval() - store a source's interval, for the whole machine
 * @device: a device opened with CAP_PERFMON
 * @source: as for ev5prof_device_query()
 * @interval: the request, in the source's unit: 100 ns for time, else events
 * @granted: receives the interval that the counter can give; may be NULL
 * Return: 0 or -1.
 */
int ev5prof_device_set_interval(struct ev5prof_device *device, const char *source,
				uint64_t interval, uint64_t *granted);

/**
 * ev5prof_source_info_free() - free the result of a query
 * @info: it, or NULL
 */
void ev5prof_source_info_free(struct ev5prof_source_info *info);

/**
 * ev5prof_source_info_get_name() - the source's own name
 * @info: a query's result
 * Return: the name that 'ev5prof list' shows.
 */
const char *ev5prof_source_info_get_name(const struct ev5prof_source_info *info);

/**
 * ev5prof_source_info_get_obstacle() - why this machine cannot count the source
 * @info: a query's result
 * Return: the reason in words, or NULL if it can.
 */
const char *ev5prof_source_info_get_obstacle(const struct ev5prof_source_info *info);

/**
 * ev5prof_source_info_get_interval() - the stored interval
 * @info: a query's result
 * Return: the interval of a start that brings none, in the source's unit.
 */
uint64_t ev5prof_source_info_get_interval(const struct ev5prof_source_info *info);

/**
 * ev5prof_source_info_is_running() - whether anyone holds the source
 * @info: a query's result
 * Return: true if so.
 */
bool ev5prof_source_info_is_running(const struct ev5prof_source_info *info);

/**
 * ev5prof_source_info_is_synthetic() - whether the emulator makes the source's events up
 * @info: a query's result
 * Return: true if so.
 */
bool ev5prof_source_info_is_synthetic(const struct ev5prof_source_info *info);

/**
 * enum ev5prof_stacks - how a recorder finds callers
 * @EV5PROF_STACKS_NONE: it does not; the default
 * @EV5PROF_STACKS_FP: by frame pointers, with a mark wherever one may be lost
 * @EV5PROF_STACKS_DWARF: by unwind tables, for code without frame pointers
 * @EV5PROF_STACKS_AUTO: by both, frame by frame, as the tool's -g does; right for any code
 */
enum ev5prof_stacks {
	EV5PROF_STACKS_NONE,
	EV5PROF_STACKS_FP,
	EV5PROF_STACKS_DWARF,
	EV5PROF_STACKS_AUTO,
};

/**
 * ev5prof_recorder_new() - prepare to record this process: its threads and later children
 * @path: the profile to write. The start keeps an existing file as PATH.old.
 * Return: a recorder that can be started once, or NULL if @path is empty.
 */
struct ev5prof_recorder *ev5prof_recorder_new(const char *path);

/**
 * ev5prof_recorder_free() - free a recorder, stopping it first if it runs
 * @recorder: it, or NULL
 */
void ev5prof_recorder_free(struct ev5prof_recorder *recorder);

/**
 * ev5prof_recorder_add_source() - choose what to sample, up to three times
 * @recorder: a recorder that has not been started; with no source it samples time
 * @source: SOURCE or SOURCE@INTERVAL, as for 'ev5prof record -s': "time@250us"
 * Return: 0 or -1.
 */
int ev5prof_recorder_add_source(struct ev5prof_recorder *recorder, const char *source);

/**
 * ev5prof_recorder_set_stacks() - choose whether and how to record callers
 * @recorder: a recorder that has not been started
 * @stacks: the method
 * Return: 0 or -1.
 */
int ev5prof_recorder_set_stacks(struct ev5prof_recorder *recorder, enum ev5prof_stacks stacks);

/**
 * ev5prof_recorder_start() - begin to sample
 * @recorder: a recorder; if it was paused beforehand, it starts paused
 *
 * A thread named "ev5prof", with every signal blocked, writes the file from now on.
 *
 * Return: 0, or -1, after which it may be started again.
 */
int ev5prof_recorder_start(struct ev5prof_recorder *recorder);

/**
 * ev5prof_recorder_pause() - keep no samples, of any thread, until a resume
 * @recorder: a recorder that has not been stopped
 *
 * This is quick. The counters go on, so that regions shorter than the
 * interval get their fair share. Pauses do not nest. Between the start and the stop,
 * any threads may pause and resume at once.
 *
 * Return: 0 or -1.
 */
int ev5prof_recorder_pause(struct ev5prof_recorder *recorder);

/**
 * ev5prof_recorder_resume() - keep samples again
 * @recorder: a recorder that has not been stopped
 * Return: 0 or -1.
 */
int ev5prof_recorder_resume(struct ev5prof_recorder *recorder);

/**
 * ev5prof_recorder_stop() - end the sampling, name the functions and complete the file
 * @recorder: a recorder that was started
 * Return: 0, or -1 if anything failed since the start. What was written by then can be read.
 */
int ev5prof_recorder_stop(struct ev5prof_recorder *recorder);

/**
 * ev5prof_report_open() - read a profile, as 'ev5prof report' does
 * @path: the profile, or a perf.data
 * @source: a recorded source, or NULL for the first
 * @by: "symbol", "object", "line", "address", "process", "thread", "cpu", "cgroup", "command",
 *      "time", "state" or "waker"; NULL is "symbol"
 * Return: the report, or NULL. A cut file opens up to its last whole chunk, with a note.
 */
struct ev5prof_report *ev5prof_report_open(const char *path, const char *source, const char *by);

/**
 * ev5prof_report_close() - free a report and its rows
 * @report: it, or NULL
 */
void ev5prof_report_close(struct ev5prof_report *report);

/**
 * ev5prof_report_get_recorded_source() - list the sources that the profile has
 * @report: a report
 * @index: from zero
 * Return: a name, or NULL after the last.
 */
const char *ev5prof_report_get_recorded_source(const struct ev5prof_report *report, size_t index);

/**
 * ev5prof_report_get_samples() - the samples in all rows
 * @report: a report
 * Return: their number.
 */
uint64_t ev5prof_report_get_samples(const struct ev5prof_report *report);

/**
 * ev5prof_report_get_lost() - the samples that were taken and could not be kept
 * @report: a report
 * Return: their number.
 */
uint64_t ev5prof_report_get_lost(const struct ev5prof_report *report);

/**
 * ev5prof_report_is_synthetic() - whether the emulator made the source's events up
 * @report: a report
 * Return: true if so. Such shares say nothing of the real event.
 */
bool ev5prof_report_is_synthetic(const struct ev5prof_report *report);

/**
 * ev5prof_report_get_note() - list what a reader should know: gaps, damage, changed files
 * @report: a report
 * @index: from zero
 * Return: a line of text, or NULL after the last.
 */
const char *ev5prof_report_get_note(const struct ev5prof_report *report, size_t index);

/**
 * ev5prof_report_get_row() - walk the rows, the largest share first
 * @report: a report
 * @index: from zero
 * Return: a row, or NULL after the last.
 */
struct ev5prof_row *ev5prof_report_get_row(struct ev5prof_report *report, size_t index);

/**
 * ev5prof_row_get_label() - a part of the row's key
 * @row: a row
 * @name: as in the rows of 'ev5prof report --json': "symbol", "object", "path", "line",
 *        "address", "process", "pid", "thread", "tid", "cpu" and so on
 *
 * Names come from the profiled program, and may hold control characters.
 *
 * Return: the text, or NULL if this row has no such label, or with errno ENOMEM if memory ran out.
 */
const char *ev5prof_row_get_label(struct ev5prof_row *row, const char *name);

/**
 * ev5prof_row_get_samples() - the samples that fell in the row itself
 * @row: a row
 * Return: their number.
 */
uint64_t ev5prof_row_get_samples(const struct ev5prof_row *row);

/**
 * ev5prof_row_get_percent() - the row's own share of the events
 * @row: a row
 * Return: 0 to 100.
 */
double ev5prof_row_get_percent(const struct ev5prof_row *row);

/**
 * ev5prof_row_get_margin() - the sampling error of that share
 * @row: a row
 * Return: half the width of its 95% confidence interval, in points.
 */
double ev5prof_row_get_margin(const struct ev5prof_row *row);

/**
 * ev5prof_row_get_total_percent() - the share of the row and all that it calls
 * @row: a row
 * Return: 0 to 100; NaN unless the profile has stacks and the report is by symbol or object.
 */
double ev5prof_row_get_total_percent(const struct ev5prof_row *row);

#ifdef __cplusplus
}
#endif

#endif
