// sample_file [FIELD=VALUE...] < lines of KEY COUNT: a sample file as the original OProfile writes
// one. `bits`, `alignment` (of 64-bit fields) and `big` describe the machine, by default x86-64.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NODES 4096

struct node {
	uint64_t key;
	uint32_t count, next;
};

struct writer {
	char **arguments;
	size_t written;
};

static uint64_t field(const struct writer *writer, const char *name, uint64_t value)
{
	size_t length = strlen(name);
	for (char **each = writer->arguments; *each; each++)
		if (strncmp(*each, name, length) == 0 && (*each)[length] == '=')
			value = strtoull(*each + length + 1, NULL, 0);
	return value;
}

static void align_to(struct writer *writer, size_t size)
{
	size_t most = field(writer, "alignment", 8);
	for (; writer->written % (size < most ? size : most); writer->written++)
		putchar(0);
}

static void put(struct writer *writer, uint64_t value, size_t size)
{
	align_to(writer, size);
	uint64_t is_big = field(writer, "big", 0);
	for (size_t i = 0; i < size; i++, writer->written++)
		putchar((int)(value >> 8 * (is_big ? size - 1 - i : i) & 0xff));
}

static void put_field(struct writer *writer, const char *name, size_t size)
{
	put(writer, field(writer, name, 0), size);
}

static void put_header(struct writer *writer)
{
	uint64_t version = field(writer, "version", 0x13), speed;
	double mhz = (double)field(writer, "mhz", 0);
	memcpy(&speed, &mhz, sizeof(speed));
	writer->written = fwrite("DAE\n", 1, 4, stdout);
	put(writer, version, 4);
	put_field(writer, "cpu_type", 4);
	put_field(writer, "event", 4);
	put_field(writer, "mask", 4);
	put_field(writer, "count", 4);
	put_field(writer, "is_kernel", 4);
	put(writer, speed, 8);
	put_field(writer, "mtime", version == 0x11 ? field(writer, "bits", 64) / 8 : 8);
	put_field(writer, "callee_is_kernel", 4);
	if (version < 0x13) {
		put(writer, 0, 4);
		put(writer, 0, 8);
	}
	put_field(writer, "anon_start", 8);
	put_field(writer, "callee_anon_start", 8);
	if (version < 0x13)
		put(writer, 0, 4);
	align_to(writer, 8);
}

int main(int argc, char **argv)
{
	static struct node nodes[MOST_NODES];
	static uint32_t heads[MOST_NODES];
	uint32_t used = 1, capacity = 128;
	for (char line[100], *rest; fgets(line, sizeof(line), stdin); used++) {
		if (used == MOST_NODES - 1)
			return 1;
		nodes[used].key = strtoull(line, &rest, 0);
		nodes[used].count = strtoul(rest, NULL, 0);
	}
	while (capacity <= used)
		capacity *= 2;
	for (uint32_t i = 1; i < used; i++) {
		uint32_t mixed = nodes[i].key ^ nodes[i].key >> 32;
		uint32_t *head = &heads[(mixed ^ mixed >> 8) % capacity];
		nodes[i].next = *head;
		*head = i;
	}

	struct writer writer = { .arguments = argv + (argc > 0) };
	put_header(&writer);
	put(&writer, capacity, 4);
	put(&writer, used, 4);
	for (int i = 0; i < 6; i++)
		put(&writer, 0, 4);
	for (uint32_t i = 0; i < capacity; i++) {
		put(&writer, nodes[i].key, 8);
		put(&writer, nodes[i].count, 4);
		put(&writer, nodes[i].next, 4);
	}
	for (uint32_t i = 0; i < capacity; i++)
		put(&writer, heads[i], 4);
	return 0;
}
