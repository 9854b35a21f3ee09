// Spins with data in the frame-pointer register, as code built without frame pointers does. The
// data looks like the frame of a call from bystander(). For x86-64.
void spin(const void *data, long rounds);

__asm__(".text\n"
	".type spin, @function\n"
	"spin:	.cfi_startproc\n"
	"	push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n"
	"	push %rbx; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbx, 0\n"
	"	mov %rdi, %rbp\n"
	"1:	dec %rsi; jnz 1b\n"
	"	pop %rbx; .cfi_adjust_cfa_offset -8\n"
	"	pop %rbp; .cfi_adjust_cfa_offset -8\n"
	"	ret; .cfi_endproc\n"
	".size spin, . - spin\n");

static void bystander(void)
{
	__asm__ volatile("nop; nop");
}

int main(void)
{
	const char *data[] = { 0, (const char *)bystander + 1 };
	spin(data, 300000000);
	return 0;
}
