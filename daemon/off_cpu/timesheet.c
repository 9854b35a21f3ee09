#include "daemon/off_cpu/timesheet.h"

#include "libutil/clock.h"

#define CLASS_BITS 2
#define CLASSES_PER_DOUBLING (1U << CLASS_BITS)
#define STAND_IN_LIFETIME (2 * OP_SECOND)
#define ORPHAN_LIFETIME OP_SECOND
#define MOST_ORPHANS 1024

static void drop_stand_ins(struct op_timesheet *sheet, uint64_t time)
{
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(known, &sheet->stand_ins) {
		if (known->seen_at + STAND_IN_LIFETIME > time)
			sheet->stand_ins.items[kept++] = *known;
		else
			op_site_unref(known->site);
	}
	sheet->stand_ins.count = kept;
}

void op_timesheet_release(struct op_timesheet *sheet)
{
	drop_stand_ins(sheet, UINT64_MAX);
	op_stand_ins_release(&sheet->stand_ins);
	op_spells_release(&sheet->orphans);
	op_site_unref(sheet->stackless);
	op_task_unref(sheet->task);
}

struct op_error *op_timesheet_charge(struct op_timesheet *sheet, struct op_site *site,
				     const struct op_spell *spell)
{
	if (spell->to <= spell->from)
		return NULL;
	if (!site && !sheet->stackless)
		OP_TRY(op_site_new_bare(sheet->sites, OP_SITE_STACKLESS, spell->from, sheet->task,
					&sheet->stackless));
	site = site ? site : sheet->stackless;
	uint64_t turn = spell->woken_at ? OP_MIN(spell->woken_at, spell->to) : spell->to;
	turn = OP_MAX(turn, spell->from);
	OP_TRY(op_site_charge(sheet->sites, site,
			      (struct op_charge){ spell->from, turn, spell->cpu, spell->state }));
	return op_site_charge(sheet->sites, site,
			      (struct op_charge){ turn, spell->to, spell->cpu, OP_RUNNABLE });
}

static unsigned int class_of(const struct op_spell *spell)
{
	// How long a preempted thread waits has nothing to do with where it was.
	if (spell->state == OP_RUNNABLE)
		return 0;
	uint64_t length = OP_MAX(spell->length, OP_MICROSECOND);
	unsigned int doublings = 63 - __builtin_clzll(length);
	return doublings * CLASSES_PER_DOUBLING +
	       (length >> (doublings - CLASS_BITS)) % CLASSES_PER_DOUBLING;
}

// The nearest in length, within a factor of about two; of those, the latest.
static const struct op_stand_in *find_stand_in(const struct op_timesheet *sheet,
					       const struct op_spell *spell)
{
	const struct op_stand_in *best = NULL;
	unsigned int wanted = class_of(spell), least = CLASSES_PER_DOUBLING;
	OP_VECTOR_FOR_EACH(known, &sheet->stand_ins) {
		unsigned int distance = abs((int)known->length_class - (int)wanted);
		bool fits = known->state == spell->state ||
			    (spell->may_be_io && known->state == OP_IO_WAIT);
		if (distance > least || !fits ||
		    (best && distance == least && known->seen_at < best->seen_at))
			continue;
		best = known;
		least = distance;
	}
	return best;
}

static struct op_error *charge_stand_in(struct op_timesheet *sheet,
					const struct op_stand_in *stand_in, struct op_spell spell)
{
	spell.state = stand_in->state;
	op_journal_tally(sheet->sites->journal, OP_WEIGHTED_WAITING,
			 spell.to / OP_MICROSECOND - spell.from / OP_MICROSECOND);
	return op_timesheet_charge(sheet, stand_in->site, &spell);
}

struct op_error *op_timesheet_weigh(struct op_timesheet *sheet, const struct op_spell *spell)
{
	if (spell->to <= spell->from)
		return NULL;
	const struct op_stand_in *stand_in = find_stand_in(sheet, spell);
	if (stand_in)
		return charge_stand_in(sheet, stand_in, *spell);
	if (sheet->orphans.count >= MOST_ORPHANS)
		return op_timesheet_charge(sheet, NULL, spell);
	OP_TRY_ALLOC(op_spells_push(&sheet->orphans, *spell));
	return NULL;
}

static struct op_error *adopt_orphans(struct op_timesheet *sheet)
{
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(orphan, &sheet->orphans) {
		const struct op_stand_in *stand_in = find_stand_in(sheet, orphan);
		if (stand_in)
			OP_TRY(charge_stand_in(sheet, stand_in, *orphan));
		else
			sheet->orphans.items[kept++] = *orphan;
	}
	sheet->orphans.count = kept;
	return NULL;
}

struct op_error *op_timesheet_offer(struct op_timesheet *sheet, struct op_site *site,
				    const struct op_spell *spell)
{
	struct op_stand_in added = { site, spell->to, class_of(spell), spell->state };
	OP_VECTOR_FOR_EACH(known, &sheet->stand_ins) {
		if (known->length_class != added.length_class || known->state != added.state)
			continue;
		op_site_ref(site);
		op_site_unref(known->site);
		*known = added;
		return NULL;
	}
	OP_TRY_ALLOC(op_stand_ins_push(&sheet->stand_ins, added));
	op_site_ref(site);
	return adopt_orphans(sheet);
}

struct op_error *op_timesheet_age(struct op_timesheet *sheet, uint64_t time, bool gives_up)
{
	drop_stand_ins(sheet, time);
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(orphan, &sheet->orphans) {
		if (gives_up || orphan->from + ORPHAN_LIFETIME <= time)
			OP_TRY(op_timesheet_charge(sheet, NULL, orphan));
		else
			sheet->orphans.items[kept++] = *orphan;
	}
	sheet->orphans.count = kept;
	if (!kept)
		op_spells_release(&sheet->orphans);
	return NULL;
}

struct op_error *op_timesheet_rename(struct op_timesheet *sheet, struct op_task *task)
{
	OP_TRY(op_timesheet_age(sheet, UINT64_MAX, true));
	op_site_unref(OP_TAKE(sheet->stackless));
	op_task_unref(sheet->task);
	sheet->task = op_task_ref(task);
	return NULL;
}
