/* SPDX-License-Identifier: GPL-2.0-or-later */
// What the driver and its reader agree on. doc/driver-interface.md says what it all means.
#ifndef OPROFILE_STREAM_H
#define OPROFILE_STREAM_H

#include <linux/ioctl.h>
#include <linux/types.h>

// A new type of record, or a field at the end of one with no tail, needs no new version.
#define OPROFILE_STREAM_VERSION 1

#define OPROFILE_COUNTERS 24
#define OPROFILE_DEFAULT_STACK_BYTES (32 * 1024)
#define OPROFILE_MOST_STACK_BYTES (1024 * 1024)
// cpu_buffer_size counts samples, reckoned at these sizes.
#define OPROFILE_FLAT_SAMPLE_BYTES 72
#define OPROFILE_STACK_SAMPLE_BYTES 512

// The line in the kernel's log that says when the run of a boot began.
#define OPROFILE_BOOT_MESSAGE "sampling the boot"

// What a stack copy holds in place of a page that was absent.
#define OPROFILE_ABSENT_BYTE 0xa5

// On the file `cookie`: gives an O_PATH descriptor for the cookie's file.
#define OPROFILE_OPEN_COOKIE _IOW('o', 0xc0, __u64)
// On the file `buffer`: the reader needs no more cookies for the records up to this time.
#define OPROFILE_SETTLE _IOW('o', 0xc1, __u64)

enum oprofile_record_type {
	OPROFILE_START = 1,
	OPROFILE_PROGRESS = 2,
	OPROFILE_SAMPLE = 3,
	OPROFILE_MAPPING = 4,
	OPROFILE_FORK = 5,
	OPROFILE_EXEC = 6,
	OPROFILE_NAME = 7,
	OPROFILE_EXIT = 8,
	OPROFILE_SWITCH_OUT = 9,
	OPROFILE_LOST = 10,
	OPROFILE_MODULE = 11,
	OPROFILE_BPF = 12,
	OPROFILE_CODE_FREED = 13,
	OPROFILE_WAKE_UP = 14,
	OPROFILE_SWITCH_IN = 15,
	OPROFILE_SWITCH_GAP = 16,
};

struct oprofile_record {
	__u32 type;
	__u32 size; // With this header and any tail. A multiple of 8.
	__u64 time; // CLOCK_MONOTONIC.
};

struct oprofile_start {
	struct oprofile_record header;
	__u64 wall_time;
	__u32 version;
	__u32 unused;
};

struct oprofile_counter_time {
	__u64 enabled, running, counted;
};

// All are totals since the start.
struct oprofile_progress {
	struct oprofile_record header;
	__u64 wall_time;
	__u64 lost_samples, invalid_samples, idle_samples, throttles, unwatched_cpus;
	struct oprofile_counter_time times[OPROFILE_COUNTERS];
};

enum oprofile_sample_flags {
	OPROFILE_IN_KERNEL = 1,
	OPROFILE_IN_HARDIRQ = 2,
	OPROFILE_IN_SOFTIRQ = 4,
	OPROFILE_KERNEL_CHAIN_CUT = 8,
	OPROFILE_USER_64 = 16, // With one of these two, it has user registers.
	OPROFILE_USER_32 = 32,
	OPROFILE_STACK_CUT = 64, // The stack goes on beyond the copy.
	OPROFILE_IN_GUEST = 128, // In a virtual machine. The address and stacks say nothing.
	// Of a switch out. With none of the first three, the thread sleeps.
	OPROFILE_PREEMPTED = 256,
	OPROFILE_AWAITS_IO = 512,
	OPROFILE_HAS_ENDED = 1024,
	OPROFILE_LACKS_STACK = 2048,
};

// Also a switch out, which has no counter and no period.
// Tail: the kernel chain, the user registers, the stack copy padded to 8, and the user chain.
struct oprofile_sample {
	struct oprofile_record header;
	__u32 pid, tid, cpu;
	__u16 counter, flags;
	__u64 period, address;
	__u64 link; // The link register, where there is one.
	__u16 kernel_frames, user_frames;
	__u32 stack_size;
};

// A wake-up or a switch in.
struct oprofile_thread {
	struct oprofile_record header;
	__u32 pid, tid, cpu;
	__u32 unused;
};

// Tail: its name.
struct oprofile_mapping {
	struct oprofile_record header;
	__u32 pid, tid;
	__u64 start, end, offset;
	__u64 cookie; // 0 if it has no file, or the table was full.
	__u64 inode;
	__u32 major, minor;
	__u64 file_size, file_mtime; // The time is in nanoseconds since the epoch.
	__u64 wall_time;
};

// A fork, exec, name or exit.
struct oprofile_task {
	struct oprofile_record header;
	__u32 pid, tid, parent_pid, parent_tid;
	__u64 start_time;
	__u32 is_kernel_thread;
	__u32 unused;
	char name[16];
};

// Records were dropped from this time on, until this one was read. A gap is that of the switches.
struct oprofile_lost {
	struct oprofile_record header;
	__u64 count;
};

// Tail: for each symbol an oprofile_symbol and a name, with no padding.
struct oprofile_module {
	struct oprofile_record header;
	__u64 text_start, init_start;
	__u32 text_size, init_size;
	__u64 cookie;
	__u32 symbol_count;
	__u32 build_id_size;
	__u8 build_id[24];
	char name[64];
};

struct oprofile_symbol {
	__u64 address;
	__u32 size;
	__u32 is_local;
};

// A BPF function, with its name as the tail; or kernel code that was freed.
struct oprofile_code {
	struct oprofile_record header;
	__u64 start, size;
};

#endif
