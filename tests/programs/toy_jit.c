// toy_jit FORMAT STEP...: generates one loop, and runs it under changing names.
// FORMAT is map, buffered-map, jitdump, agent or none. A step is NAME=SECONDS, of CPU time; `move`
// moves the code, `frameless` gives it no frame, `fork` leaves the rest to a child, and
// `shell:COMMAND` runs that with PID set.
#define _GNU_SOURCE
#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "agents/opagent.h"

#define PAGE 4096
#define PUT(type, value) fwrite(&(type){ value }, sizeof(type), 1, jit->file)

#ifdef __aarch64__
#define MACHINE EM_AARCH64
#define LOOP_START 4
static const uint32_t framed[] = { 0xd503201f, 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
static const uint32_t frameless[] = { 0xd503201f, 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
#define MACHINE EM_X86_64
#define LOOP_START 4
// push %rbp; mov %rsp,%rbp; 1: dec %rdi; jne 1b; pop %rbp; ret
static const uint8_t framed[] = {
	0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3
};
static const uint8_t frameless[] = { 0x90, 0x90, 0x90, 0x90, 0x48, 0xff,
				     0xcf, 0x75, 0xfb, 0x90, 0xc3 };
#endif

struct jit {
	const char *format;
	FILE *file;
	op_agent_t agent;
	char *code;
	const void *model;
};

static bool is(const struct jit *jit, const char *format)
{
	return strcmp(jit->format, format) == 0;
}

static uint64_t now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void begin_record(struct jit *jit, uint32_t type, size_t size)
{
	PUT(uint32_t, type);
	PUT(uint32_t, 16 + size);
	PUT(uint64_t, now(CLOCK_MONOTONIC));
}

static void open_jitdump(struct jit *jit, const char *path)
{
	jit->file = fopen(path, "w+");
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), MACHINE, 0, getpid() };
	fwrite(header, sizeof(header), 1, jit->file);
	fflush(jit->file);
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(jit->file), 0) ==
	    MAP_FAILED)
		abort();
}

static void open_output(struct jit *jit)
{
	char path[64];
	snprintf(path, sizeof(path), is(jit, "jitdump") ? "jit-%d.dump" : "/tmp/perf-%d.map",
		 getpid());
	if (is(jit, "agent"))
		jit->agent = op_open_agent();
	else if (is(jit, "jitdump"))
		open_jitdump(jit, path);
	else if (!is(jit, "none"))
		jit->file = fopen(path, "w");
}

// Like V8's, it stays in the buffer until the end.
static void write_jitdump(struct jit *jit, const char *name, const struct debug_line_info lines[2])
{
	begin_record(jit, 2, 16 + 2 * (16 + strlen(lines->filename) + 1));
	PUT(uint64_t, (uintptr_t)jit->code);
	PUT(uint64_t, 2);
	for (int i = 0; i < 2; i++) {
		PUT(uint64_t, lines[i].vma);
		PUT(uint32_t, lines[i].lineno);
		PUT(uint32_t, 0);
		fwrite(lines[i].filename, strlen(lines[i].filename) + 1, 1, jit->file);
	}
	const uint64_t fields[] = { 0, (uintptr_t)jit->code, (uintptr_t)jit->code, sizeof(framed),
				    0 };
	begin_record(jit, 0, sizeof(fields) + strlen(name) + 1 + sizeof(framed));
	fwrite(fields, sizeof(fields), 1, jit->file);
	fwrite(name, strlen(name) + 1, 1, jit->file);
	fwrite(jit->code, sizeof(framed), 1, jit->file);
}

static void compile(struct jit *jit, const char *name)
{
	uintptr_t start = (uintptr_t)jit->code;
	const struct debug_line_info lines[] = { { start, 1, "toy.src" },
						 { start + LOOP_START, 2, "toy.src" } };
	memcpy(jit->code, jit->model, sizeof(framed));
	__builtin___clear_cache(jit->code, jit->code + sizeof(framed));
	if (is(jit, "agent")) {
		if (op_write_native_code(jit->agent, name, start, jit->code, sizeof(framed)) ||
		    op_write_debug_line_info(jit->agent, jit->code, 2, lines))
			abort();
	} else if (is(jit, "jitdump")) {
		write_jitdump(jit, name, lines);
	} else if (jit->file) {
		fprintf(jit->file, "%lx %zx %s\n", start, sizeof(framed), name);
		if (is(jit, "map"))
			fflush(jit->file);
	}
}

static void move(struct jit *jit)
{
	uintptr_t old = (uintptr_t)jit->code;
	jit->code = memcpy(jit->code + 64, jit->code, sizeof(framed));
	__builtin___clear_cache(jit->code, jit->code + sizeof(framed));
	const uint64_t fields[] = { 0, old + 64, old, old + 64, sizeof(framed), 0 };
	begin_record(jit, 1, sizeof(fields));
	fwrite(fields, sizeof(fields), 1, jit->file);
}

static __attribute__((noinline)) void run(const struct jit *jit, double seconds)
{
	uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + (uint64_t)(seconds * 1e9);
	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(long))jit->code)(1000000);
}

static void run_shell(const struct jit *jit, const char *command)
{
	char *line;
	if (jit->file)
		fflush(jit->file);
	if (asprintf(&line, "PID=%d CODE=%lx; %s", getpid(), (uintptr_t)jit->code, command) < 0 ||
	    system(line)) // NOLINT(cert-env33-c)
		abort();
	free(line);
}

int main(int argc, char **argv)
{
	struct jit jit = { .format = argv[1], .model = framed };
	jit.code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			-1, 0);
	open_output(&jit);
	for (int i = 2; i < argc; i++) {
		char *step = argv[i];
		if (strcmp(step, "move") == 0) {
			move(&jit);
		} else if (strcmp(step, "fork") == 0) {
			if (fork())
				return wait(NULL) < 0;
		} else if (strcmp(step, "frameless") == 0) {
			jit.model = frameless;
		} else if (strncmp(step, "shell:", 6) == 0) {
			run_shell(&jit, step + 6);
		} else {
			const char *name = strsep(&step, "=");
			if (*name)
				compile(&jit, name);
			run(&jit, strtod(step, NULL));
		}
	}
	return jit.agent ? op_close_agent(jit.agent) : 0;
}
