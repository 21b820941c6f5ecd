// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis/value_load.h"

bool ev5_has_values(const struct ev5_profile *profile)
{
	return ev5_rows(profile, EV5_SITES) > 1 || ev5_rows(profile, EV5_VALUE_GAPS) > 1 ||
	       ev5_profile_fact(profile, EV5_FACT_CONFIG_FLAGS)->number &
	       (EV5PROF_CONFIG_USER_VALUES | EV5PROF_CONFIG_KERNEL_VALUES);
}

/* A table for each row of the operands. */
static struct ev5_value_table *read_tables(const struct ev5_profile *profile)
{
	struct ev5_value_table *tables = ev5_alloc(ev5_rows(profile, EV5_OPERANDS), sizeof(*tables));

	for (size_t id = 1; id < ev5_rows(profile, EV5_OPERANDS); id++) {
		tables[id].operand = *ev5_operand_at(profile, id);
		tables[id].values.unlisted = tables[id].operand.unlisted_value;
		tables[id].strides.unlisted = tables[id].operand.unlisted_stride;
	}
	for (size_t id = 1; id < ev5_rows(profile, EV5_VALUES); id++) {
		const struct ev5_value *row = ev5_value_at(profile, id);
		struct ev5_value_table *table = &tables[row->operand];
		struct ev5_summary *summary = row->is_stride ? &table->strides : &table->values;

		*ev5_push(summary) = (struct ev5_candidate){ row->value, row->count, row->count + row->error };
		ev5_summary_cut(summary, EV5_SUMMARY_SLOTS);
	}
	return tables;
}

static struct ev5_site_values *site_for(struct ev5_value_profile *values, struct ev5_view *view,
					const struct ev5_site *row)
{
	u64 address = ev5_view_address(view, row->location);
	u64 *id = ev5_map_at(&values->site_at, ev5_location_at(&view->profile, row->location)->object,
			     address);

	if (!*id) {
		*ev5_push(&values->sites) = (struct ev5_site_values){
			{ row->source, row->location, row->instruction }, address
		};
		*id = values->sites.count;
	}
	return &values->sites.at[*id - 1];
}

static void add_table(struct ev5_site_values *site, const struct ev5_value_table *table)
{
	const struct ev5_operand *operand = &table->operand;
	struct ev5_value_table *sum;

	ev5_each(known, &site->tables)
		if (known->operand.name == operand->name)
			return ev5_value_table_merge(known, table);
	sum = ev5_push(&site->tables);
	*sum = (struct ev5_value_table){
		.operand = {
			.name = operand->name,
			/* A later version may know more types. */
			.type = operand->type < EV5_OPERAND_TYPES ? operand->type : EV5_BITS,
			.bits = operand->bits,
		}
	};
	ev5_value_table_merge(sum, table);
}

static void combine_tables(struct ev5_value_profile *values, struct ev5_view *view)
{
	const struct ev5_profile *profile = &view->profile;
	struct ev5_value_table *tables = read_tables(profile);

	for (size_t id = 0; id < ev5_rows(profile, EV5_OPERANDS); id++) {
		const struct ev5_site *site = ev5_site_at(profile, tables[id].operand.site);

		if (site->source == view->source)
			add_table(site_for(values, view, site), &tables[id]);
		ev5_value_table_free(&tables[id]);
	}
	free(tables);
	ev5_each(site, &values->sites) {
		ev5_each(table, &site->tables) {
			ev5_summary_rank(&table->values);
			ev5_summary_rank(&table->strides);
		}
	}
}

void ev5_values_load(struct ev5_value_profile *values, struct ev5_view *view)
{
	const struct ev5_profile *profile = &view->profile;
	const struct ev5_sums *sums = &view->sums[view->source];
	u64 all = sums->samples + sums->filtered_samples, explained = 0;

	*values = (struct ev5_value_profile){};
	for (size_t id = 1; id < ev5_rows(profile, EV5_SITES); id++) {
		const struct ev5_site *site = ev5_site_at(profile, id);

		if (site->source == view->source) {
			site_for(values, view, site)->site.samples += site->samples;
			explained += site->samples;
		}
	}
	for (size_t id = 1; id < ev5_rows(profile, EV5_VALUE_GAPS); id++) {
		const struct ev5_value_gap *gap = ev5_value_gap_at(profile, id);

		if (gap->source == view->source && gap->cause < EV5_VALUE_GAP_CAUSES) {
			values->gaps[gap->cause] += gap->samples;
			explained += gap->samples;
		}
	}
	values->unwritten = all - ev5_min(explained, all);
	combine_tables(values, view);
}

const struct ev5_site_values *ev5_values_at(const struct ev5_value_profile *values, u64 object,
					    u64 address)
{
	u64 id = ev5_map_get(&values->site_at, object, address);

	return id ? &values->sites.at[id - 1] : NULL;
}

void ev5_value_profile_free(struct ev5_value_profile *values)
{
	ev5_each(site, &values->sites) {
		ev5_each(table, &site->tables)
			ev5_value_table_free(table);
		free(site->tables.at);
	}
	free(values->sites.at);
	ev5_map_free(&values->site_at);
}
