#include "libdb/image_budget.h"

#include <stdatomic.h>

struct op_image_budget {
	atomic_uint references;
	pthread_mutex_t files_lock;
	pthread_mutex_t lock; // Guards all below.
	struct op_image_room room;
	uint64_t unsettled;
	uint64_t unsurveyed, unsurveyed_names;
};

struct op_image_budget *op_image_budget_new(void)
{
	struct op_image_budget *budget = malloc(sizeof(*budget));
	if (budget)
		*budget =
			(struct op_image_budget){ .references = 1,
						  .files_lock = PTHREAD_MUTEX_INITIALIZER,
						  .lock = PTHREAD_MUTEX_INITIALIZER,
						  .room = { UINT64_MAX, UINT64_MAX, UINT64_MAX } };
	return budget;
}

struct op_image_budget *op_image_budget_ref(struct op_image_budget *budget)
{
	budget->references++;
	return budget;
}

void op_image_budget_unref(struct op_image_budget *budget)
{
	if (budget && !--budget->references)
		free(budget);
}

static void deduct(struct op_image_room *room, uint64_t all, uint64_t names)
{
	room->for_copies -= OP_MIN(room->for_copies, all);
	room->for_names -= OP_MIN(room->for_names, names);
	room->on_disk -= OP_MIN(room->on_disk, all);
}

void op_image_budget_begin_survey(struct op_image_budget *budget)
{
	pthread_mutex_lock(&budget->lock);
	budget->unsurveyed = budget->unsettled;
	budget->unsurveyed_names = 0;
	pthread_mutex_unlock(&budget->lock);
}

void op_image_budget_set(struct op_image_budget *budget, struct op_image_room room)
{
	pthread_mutex_lock(&budget->lock);
	deduct(&room, budget->unsurveyed, budget->unsurveyed_names);
	budget->room = room;
	pthread_mutex_unlock(&budget->lock);
}

static const char *reason_to_refuse(struct op_image_room room, enum op_addition kind, uint64_t size)
{
	if (size > (kind == OP_ADD_COPY ? room.for_copies : room.for_names))
		return "it does not fit within --keep";
	if (size > room.on_disk && kind != OP_ADD_KERNEL_NAMES)
		return "the kept files would take more of the disk than they leave free";
	return NULL;
}

struct op_error *op_image_budget_take(struct op_image_budget *budget, enum op_addition kind,
				      uint64_t size)
{
	uint64_t names = kind == OP_ADD_COPY ? 0 : size;
	pthread_mutex_lock(&budget->lock);
	const char *reason = reason_to_refuse(budget->room, kind, size);
	if (!reason) {
		deduct(&budget->room, size, names);
		budget->unsettled += size;
		budget->unsurveyed += size;
		budget->unsurveyed_names += names;
	}
	pthread_mutex_unlock(&budget->lock);
	return reason ? op_error_new(EDQUOT, "%s", reason) : NULL;
}

void op_image_budget_settle(struct op_image_budget *budget, uint64_t size)
{
	pthread_mutex_lock(&budget->lock);
	budget->unsettled -= size;
	pthread_mutex_unlock(&budget->lock);
}

pthread_mutex_t *op_image_budget_files_lock(struct op_image_budget *budget)
{
	return &budget->files_lock;
}
