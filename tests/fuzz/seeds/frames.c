// Functions with the usual kinds of frame, for the unwinder. It is never run.
int outside(void *bytes, long size);

int leaf(int a)
{
	return a * 3;
}

int saves_registers(long a, long b)
{
	return outside(0, a) ? outside(0, b) + outside(0, a + b) : leaf((int)a);
}

int grows(long size)
{
	return outside(__builtin_alloca(size), size) + 1;
}

int aligns(long size)
{
	_Alignas(64) char bytes[4096];
	return outside(bytes, size) + outside(__builtin_alloca(size), size);
}

void start(void)
{
	for (;;)
		saves_registers(grows(1), aligns(2));
}
