// damage SEED < FILE > COPY: the same small harm for the same seed and size.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BYTES (16 << 20)
#define END_BYTES 4096

int main(int argc, char **argv)
{
	static unsigned char bytes[MOST_BYTES];
	size_t size = fread(bytes, 1, sizeof(bytes), stdin);
	if (argc != 2 || size < 2 * sizeof(uint64_t))
		return 1;
	srandom(strtoul(argv[1], NULL, 10));
	const uint64_t edges[] = { 0, 1, 8, UINT16_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX };
	for (long left = 1 + random() % 12; left; left--) {
		// Most of the structure lies at the two ends. The magic number stays.
		size_t room = size - 2 * sizeof(uint64_t) + 1, at = random() % room;
		long part = random() % 3;
		at = part == 0 ? at % END_BYTES : part == 1 ? room - 1 - at % END_BYTES : at;
		at += sizeof(uint64_t);
		if (random() % 2)
			bytes[at] = random();
		else
			memcpy(bytes + at / 8 * 8, &edges[random() % 7], sizeof(uint64_t));
	}
	size = random() % 8 ? size : random() % size;
	return fwrite(bytes, 1, size, stdout) != size;
}
