// So short a function that most of its samples are in its prologue and epilogue.
#include <time.h>

int foo(int x);

int foo(int x)
{
	return x + 1;
}

int main(void)
{
	int x = 0;
	while (clock() < CLOCKS_PER_SEC)
		for (int i = 0; i < 1000000; i++)
			x = foo(x) & 0xff;
	return 0;
}
