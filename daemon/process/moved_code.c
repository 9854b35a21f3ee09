#include "daemon/process/moved_code.h"

#include "libutil/clock.h"

#define SEARCH_INTERVAL (250 * OP_MILLISECOND)
// All searches together may take a twentieth of our time.
#define PRICE_OF_A_SEARCH 20

struct search {
	struct op_sink sink;
	struct op_process_table *processes;
	uint64_t address;
};

// The other mappings may be newer than the samples that are yet to be read.
static struct op_error *take_if_there(struct op_sink *sink, const struct op_record *record)
{
	const struct search *search = OP_CONTAINER(sink, struct search, sink);
	return search->address >= record->mapping.start && search->address < record->mapping.end ?
		       op_process_table_apply(search->processes, record) :
		       NULL;
}

struct op_error *op_find_moved_code(struct op_process_table *processes, struct op_source *source,
				    const struct op_record *sample)
{
	if (sample->sample.in_kernel || !source->ops->describe_mappings)
		return NULL;
	struct op_process **found = op_process_map_find(&processes->processes, sample->pid);
	struct op_process *process = found ? *found : NULL;
	if (!process || process->stage != OP_STAGE_RUNNING ||
	    sample->time < OP_MAX(process->search_after, processes->search_after) ||
	    op_address_space_find(process->space, sample->sample.address))
		return NULL;
	process->search_after = sample->time + SEARCH_INTERVAL;
	struct search search = { { take_if_there }, processes, sample->sample.address };
	uint64_t cost;
	OP_TRY(source->ops->describe_mappings(source, sample->pid, sample->tid, &search.sink,
					      &cost));
	processes->search_after = sample->time + PRICE_OF_A_SEARCH * cost;
	return NULL;
}
