#include "libdb/original_writer.h"

#define LEAST_CAPACITY 128
#define DESCRIPTOR_SIZE 32

_Static_assert(__BYTE_ORDER == __LITTLE_ENDIAN && sizeof(long) == 8,
	       "the layout here is that of x86-64 and arm64");

static const struct {
	const char *name;
	uint8_t value, value_before_newest;
} native_abi[] = {
	{ "sizeof_double", 8, 8 },
	{ "sizeof_time_t", 8, 8 },
	{ "sizeof_u64", 8, 8 },
	{ "sizeof_u8", 1, 1 },
	{ "sizeof_u32", 4, 4 },
	{ "sizeof_int", 4, 4 },
	{ "sizeof_unsigned_int", 4, 4 },
	{ "sizeof_odb_key_t", 8, 8 },
	{ "sizeof_odb_index_t", 4, 4 },
	{ "sizeof_odb_value_t", 4, 4 },
	{ "sizeof_odb_node_nr_t", 4, 4 },
	{ "sizeof_odb_descr_t", DESCRIPTOR_SIZE, DESCRIPTOR_SIZE },
	{ "sizeof_odb_node_t", 16, 16 },
	{ "sizeof_struct_opd_header", 72, 88 },
	{ "offsetof_node_key", 0, 0 },
	{ "offsetof_node_value", 8, 8 },
	{ "offsetof_node_next", 12, 12 },
	{ "offsetof_descr_size", 0, 0 },
	{ "offsetof_descr_current_size", 4, 4 },
	{ "offsetof_header_magic", 0, 0 },
	{ "offsetof_header_version", 4, 4 },
	{ "offsetof_header_cpu_type", 8, 8 },
	{ "offsetof_header_ctr_event", 12, 12 },
	{ "offsetof_header_ctr_um", 16, 16 },
	{ "offsetof_header_ctr_count", 20, 20 },
	{ "offsetof_header_is_kernel", 24, 24 },
	{ "offsetof_header_cpu_speed", 32, 32 },
	{ "offsetof_header_mtime", 40, 40 },
	{ "offsetof_header_cg_to_is_kernel", 48, 48 },
	{ "offsetof_header_anon_start", 56, 64 },
	{ "offsetof_header_cg_to_anon_start", 64, 72 },
	{ "little_endian", 1, 1 },
};

bool op_original_native_abi(uint32_t version, const char *name, uint64_t *ret)
{
	for (size_t i = 0; i < OP_COUNT(native_abi); i++) {
		if (strcasecmp(native_abi[i].name, name) != 0)
			continue;
		*ret = version == OP_ORIGINAL_NEWEST ? native_abi[i].value :
						       native_abi[i].value_before_newest;
		return true;
	}
	return false;
}

static void add_zeros(struct op_buffer *out, size_t size)
{
	uint8_t *room = size ? op_buffer_reserve(out, size) : NULL;
	if (!room)
		return;
	memset(room, 0, size);
	op_buffer_commit(out, size);
}

static void add_header(struct op_buffer *out, const struct op_original_header *header)
{
	// Older versions have room for Cell's processors, and a reserved field at the end.
	size_t spare = header->version == OP_ORIGINAL_NEWEST ? 0 : sizeof(uint64_t);
	op_buffer_add(out, OP_ORIGINAL_MAGIC, strlen(OP_ORIGINAL_MAGIC));
	op_buffer_le32(out, header->version);
	op_buffer_le32(out, header->cpu_type);
	op_buffer_le32(out, header->event_code);
	op_buffer_le32(out, header->unit_mask);
	op_buffer_le32(out, header->count);
	op_buffer_le32(out, header->is_kernel);
	add_zeros(out, sizeof(uint32_t));
	op_buffer_add(out, &header->mhz, sizeof(header->mhz));
	op_buffer_le64(out, header->mtime);
	op_buffer_le32(out, header->callee_is_kernel);
	add_zeros(out, sizeof(uint32_t) + spare);
	op_buffer_le64(out, header->anon_start);
	op_buffer_le64(out, header->callee_anon_start);
	add_zeros(out, spare);
}

static uint32_t bucket_of(uint64_t key, size_t capacity)
{
	uint32_t folded = key ^ key >> 32;
	return (folded ^ folded >> 8) & (capacity - 1);
}

struct op_error *op_original_file_encode(const struct op_original_file *file, struct op_buffer *out)
{
	const size_t node_size = sizeof(uint64_t) + 2 * sizeof(uint32_t);
	size_t used = file->counts.count + 1, capacity = LEAST_CAPACITY; // Node 0 ends a chain.
	while (capacity <= used)
		capacity *= 2;
	OP_SCOPED(op_u32s) buckets = { 0 };
	OP_TRY_ALLOC(op_u32s_extend(&buckets, capacity));

	add_header(out, &file->header);
	op_buffer_le32(out, capacity);
	op_buffer_le32(out, used);
	add_zeros(out, DESCRIPTOR_SIZE - 2 * sizeof(uint32_t) + node_size);
	uint32_t node = 1;
	OP_VECTOR_FOR_EACH(count, &file->counts) {
		uint32_t *head = &buckets.items[bucket_of(count->key, capacity)];
		op_buffer_le64(out, count->key);
		op_buffer_le32(out, count->count);
		op_buffer_le32(out, *head);
		*head = node++;
	}
	add_zeros(out, (capacity - used) * node_size);
	OP_VECTOR_FOR_EACH(head, &buckets)
		op_buffer_le32(out, *head);
	OP_TRY_ALLOC(!out->failed);
	return NULL;
}
