// A shared library. Its one function is named by -DNAME, and calls back.
void entry(void (*work)(void));

#ifndef NAME
#define NAME plugin
#endif

static volatile int calls;

static __attribute__((noinline)) void NAME(void (*work)(void))
{
	work();
	calls++;
}

void entry(void (*work)(void))
{
	NAME(work);
	calls++;
}
