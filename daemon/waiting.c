#include "daemon/waiting.h"

void op_waiting_init(struct op_waiting *waiting)
{
	TAILQ_INIT(&waiting->samples);
	waiting->bytes = 0;
}

void op_waiting_release(struct op_waiting *waiting)
{
	while (!TAILQ_EMPTY(&waiting->samples))
		op_waiting_remove(waiting, TAILQ_FIRST(&waiting->samples));
}

static void move_to(uint8_t **room, const uint8_t **data, size_t size)
{
	if (size)
		memcpy(*room, *data, size);
	*data = *room;
	*room += size;
}

bool op_waiting_add(struct op_waiting *waiting, const struct op_sample_context *context,
		    enum op_verdict reason)
{
	const struct op_sample *original = &context->record->sample;
	size_t kernel_size = original->kernel_chain.count * sizeof(uint64_t),
	       user_size = original->user.frame_chain.count * sizeof(uint64_t);
	size_t size = sizeof(struct op_waiting_sample) + kernel_size + user_size +
		      original->user.stack_size;
	struct op_waiting_sample *copy = malloc(size);
	if (!copy)
		return false;
	*copy = (struct op_waiting_sample){
		.context = *context, .reason = reason, .size = size, .record = *context->record
	};
	copy->context.record = &copy->record;
	op_sample_context_ref(context);

	struct op_sample *sample = &copy->record.sample;
	uint8_t *room = copy->bytes;
	move_to(&room, &sample->kernel_chain.data, kernel_size);
	move_to(&room, &sample->user.frame_chain.data, user_size);
	move_to(&room, &sample->user.stack, sample->user.stack_size);
	TAILQ_INSERT_TAIL(&waiting->samples, copy, link);
	waiting->bytes += size;
	return true;
}

void op_waiting_remove(struct op_waiting *waiting, struct op_waiting_sample *sample)
{
	TAILQ_REMOVE(&waiting->samples, sample, link);
	waiting->bytes -= sample->size;
	op_sample_context_unref(&sample->context);
	free(sample);
}
