// Spends its time calling through PLT stubs: to a library's empty(), and to libc's strlen(), which
// is chosen at load time.
#include <string.h>
#include <time.h>

void empty(void);

static const char *volatile text = "";
static volatile size_t sink;

__attribute__((noinline)) static void caller(void)
{
	for (int i = 0; i < 100000; i++) {
		empty();
		sink = strlen(text);
	}
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 5)
		caller();
	return 0;
}
