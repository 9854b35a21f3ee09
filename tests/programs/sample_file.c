// sample_file VERSION ALIGNMENT little|big COUNT: a sample file as the original writes one on a
// machine that aligns 64-bit fields so. Key N is N * 0x100000123, and has N samples.
// A fifth argument sets the CPU's speed.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NODES 4096

static int is_big;
static size_t alignment, written;

static void align_to(size_t size)
{
	for (; written % (size < alignment ? size : alignment); written++)
		putchar(0);
}

static void put(uint64_t value, size_t size)
{
	align_to(size);
	for (size_t i = 0; i < size; i++, written++)
		putchar((int)(value >> 8 * (is_big ? size - 1 - i : i) & 0xff));
}

static void put_header(uint32_t version, double mhz)
{
	uint64_t speed;
	memcpy(&speed, &mhz, sizeof(speed));
	written = fwrite("DAE\n", 1, 4, stdout);
	const uint32_t fields[] = { version, 7, 0x3c, 1, 100000, 1 };
	for (size_t i = 0; i < 6; i++)
		put(fields[i], 4);
	put(speed, 8);
	put(1300000000, 8);
	put(1, 4);
	if (version < 0x13) {
		put(0, 4);
		put(0, 8);
	}
	put(0x7000, 8);
	put(0x9000, 8);
	if (version < 0x13)
		put(0, 4);
	align_to(8);
}

int main(int argc, char **argv)
{
	if (argc < 5)
		return 1;
	alignment = strtoul(argv[2], NULL, 0);
	is_big = strcmp(argv[3], "big") == 0;
	uint32_t used = strtoul(argv[4], NULL, 0) + 1, capacity = 128, heads[MOST_NODES] = { 0 };
	while (capacity <= used)
		capacity *= 2;
	if (capacity > MOST_NODES)
		return 1;
	put_header(strtoul(argv[1], NULL, 0), argc > 5 ? strtod(argv[5], NULL) : 0);
	put(capacity, 4);
	put(used, 4);
	for (int i = 0; i < 6; i++)
		put(0, 4);
	for (uint32_t node = 0; node < capacity; node++) {
		uint32_t live = node < used ? node : 0;
		uint64_t key = live * UINT64_C(0x100000123);
		uint32_t mixed = key ^ key >> 32, *head = &heads[(mixed ^ mixed >> 8) % capacity];
		put(key, 8);
		put(live, 4);
		put(live ? *head : 0, 4);
		*head = live ? live : *head;
	}
	for (uint32_t i = 0; i < capacity; i++)
		put(heads[i], 4);
	return 0;
}
