// run_bpf NAME: loads a BPF program of that name, says so, and runs it once its input has ended.
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define STEPS 4000

static int load(const char *name)
{
	static struct bpf_insn code[STEPS];
	code[0] = (struct bpf_insn){ .code = BPF_LDX | BPF_MEM | BPF_W, .src_reg = BPF_REG_1 };
	for (int i = 1; i < STEPS - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3 };
	code[STEPS - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	union bpf_attr attr;
	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = STEPS;
	attr.license = (uintptr_t) "GPL";
	snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

static __attribute__((noinline)) int run_program(int program)
{
	const char packet[64] = "";
	union bpf_attr attr;
	memset(&attr, 0, sizeof(attr));
	attr.test.prog_fd = program;
	attr.test.data_in = (uintptr_t)packet;
	attr.test.data_size_in = sizeof(packet);
	attr.test.repeat = 500;
	return syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)) != 0;
}

int main(int argc, char **argv)
{
	int program = argc == 2 ? load(argv[1]) : -1;
	if (program < 0) {
		perror("cannot load the program");
		return 1;
	}
	puts("loaded");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;)
		if (run_program(program))
			return 1;
	return 0;
}
