// What libFuzzer calls. $FUZZ_TARGET names the target.
#include "libdb/chunk.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct fuzz_target *target = fuzz_target_named(getenv("FUZZ_TARGET"));
	fuzz_run(target, (struct op_cursor){ .data = data, .size = size }, size % target->variants);
	return 0;
}

// Finds one of the sound chunks, each as likely as any other.
static bool draw_chunk(struct op_cursor in, unsigned int *seed, struct op_chunk *ret)
{
	unsigned int found = 0;
	for (bool is_signed = op_signature_read(&in); is_signed && op_cursor_left(&in);) {
		struct op_chunk chunk;
		if (op_chunk_read(&in, &chunk) == OP_CHUNK_SOUND && rand_r(seed) % ++found == 0)
			*ret = chunk;
	}
	return found;
}

static void mutate_chunk(struct op_chunk *chunk, struct op_buffer *payload, unsigned int *seed)
{
	const size_t growth = 64;
	unsigned int draw = rand_r(seed) % 16;
	if (draw == 0)
		chunk->type = rand_r(seed) % (OP_CHUNK_END + 2);
	else if (draw <= 2)
		LLVMFuzzerMutate((uint8_t *)&chunk->span, sizeof(chunk->span), sizeof(chunk->span));
	else if (op_buffer_reserve(payload, growth))
		payload->size =
			LLVMFuzzerMutate(payload->data, payload->size, payload->size + growth);
}

// Segments and JIT logs are deflated and have checksums, which would stop every mutation. So most
// are made inside a chunk, which is then sealed again. A finding is thus a real file.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	OP_SCOPED(op_buffer) payload = { 0 };
	OP_SCOPED(op_buffer) out = { 0 };
	struct op_chunk chunk;
	if (rand_r(&seed) % 16 == 0 ||
	    !draw_chunk((struct op_cursor){ .data = data, .size = size }, &seed, &chunk) ||
	    !op_chunk_payload(&chunk, &payload))
		return LLVMFuzzerMutate(data, size, room);
	const uint8_t *start = chunk.stored.data - OP_CHUNK_HEADER_SIZE,
		      *end = chunk.stored.data + chunk.stored.size;
	mutate_chunk(&chunk, &payload, &seed);
	op_buffer_add(&out, data, start - data);
	op_chunk_write(&out, &chunk, &payload);
	op_buffer_add(&out, end, data + size - end);
	if (out.failed || out.size > room)
		return LLVMFuzzerMutate(data, size, room);
	memcpy(data, out.data, out.size);
	return out.size;
}
