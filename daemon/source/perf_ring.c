#include "daemon/source/perf_ring.h"

#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "daemon/source/perf_attr.h"
#include "daemon/source/perf_decode.h"
#include "libop/events/rate.h"

// How long the recorder may be kept off its CPU before samples are lost.
#define WANTED_SECONDS 0.05
#define LEAST_SECONDS 0.02
#define USUAL_LEAST_RING (256 * OP_KIB)
#define MOST_RING (64 * OP_MIB)
// With few CPUs, twice the time costs little, and the recorder is more often kept waiting.
#define CHEAP_TOTAL (64 * OP_MIB)
#define MOST_TASK_RING (256 * OP_KIB)
// Header, registers and a usual chain.
#define SAMPLE_OVERHEAD 512
#define LEAST_STACK_COPY 1024
// This much gives whole stacks for most programs, so the default falls to it without a word.
#define AMPLE_STACK_COPY 32768
#define AMPLE_SECONDS 0.03
#define FETCHED_BYTES 1024

static size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

// The ring belongs to an idle event on our own thread, so it outlasts every profiled task.
bool op_ring_map(struct op_ring *ring, int poller, uint32_t cpu, size_t size, size_t wake_at)
{
	struct perf_event_attr attr = op_perf_ring_attr(wake_at);
	ring->fd = op_perf_open(&attr, 0, (int)cpu);
	void *memory = ring->fd < 0 ? MAP_FAILED :
				      mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE,
					   MAP_SHARED, ring->fd, 0);
	if (memory == MAP_FAILED)
		return false;
	ring->control = memory;
	ring->data = (uint8_t *)memory + page_size();
	ring->size = size;
	return epoll_ctl(poller, EPOLL_CTL_ADD, ring->fd,
			 &(struct epoll_event){ .events = EPOLLIN }) == 0;
}

void op_ring_unmap(struct op_ring *ring)
{
	if (ring->control)
		munmap(ring->control, page_size() + ring->size);
	op_close(&ring->fd);
	op_buffer_release(&ring->unwrapped);
}

bool op_ring_feed(struct op_perf_event_vector *feeds, struct perf_event_attr attr, uint32_t event,
		  pid_t tid, uint32_t cpu, const struct op_ring *ring)
{
	OP_AUTO_FD int fd = op_perf_open(&attr, tid, (int)cpu);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ||
	    !op_perf_event_vector_push(feeds, (struct op_perf_event){ fd, event }))
		return false;
	return op_take_fd(&fd) >= 0;
}

void op_close_feeds(struct op_perf_event_vector *feeds)
{
	OP_VECTOR_FOR_EACH(feed, feeds)
		op_close(&feed->fd);
	op_perf_event_vector_release(feeds);
}

static void unmap_all(struct op_rings *rings)
{
	OP_VECTOR_FOR_EACH(cpu, &rings->cpus) {
		op_ring_unmap(&cpu->samples);
		op_ring_unmap(&cpu->tasks);
	}
	rings->cpus.count = 0;
}

static bool map_all(struct op_rings *rings, const struct op_u32s *cpus, size_t size, double needed)
{
	size_t task_size = OP_MAX(OP_MIN(size / 2, MOST_TASK_RING), page_size());
	// A wake-up finds the CPU's caches cold, so have few, where that leaves enough room.
	size_t wake_at = (double)size >= 2 * needed ? size / 2 : size / 4;
	OP_VECTOR_FOR_EACH(cpu, cpus) {
		if (!op_cpu_rings_vector_push(
			    &rings->cpus,
			    (struct op_cpu_rings){ .cpu = *cpu, .samples.fd = -1, .tasks.fd = -1 }))
			return false;
		struct op_cpu_rings *added = &rings->cpus.items[rings->cpus.count - 1];
		// Each task record wakes us: a program that has just ended may soon be deleted.
		if (!op_ring_map(&added->samples, rings->fd, *cpu, size, wake_at) ||
		    !op_ring_map(&added->tasks, rings->fd, *cpu, task_size, 1))
			return false;
	}
	return true;
}

static double total_rate(const struct op_recording *recording)
{
	return op_events_rate(&recording->events, recording->host.cpu_khz);
}

// Each sample takes the whole stack copy of the ring, however little of it is in use.
static double ring_needed(const struct op_recording *recording, uint32_t stack_bytes)
{
	return OP_MAX(total_rate(recording) * WANTED_SECONDS, 16) * (stack_bytes + SAMPLE_OVERHEAD);
}

static size_t copy_that_fits(const struct op_recording *recording, size_t size, double seconds)
{
	size_t room = (size_t)((double)size / OP_MAX(total_rate(recording) * seconds, 4));
	return OP_MAX(room - OP_MIN(room, SAMPLE_OVERHEAD), LEAST_STACK_COPY) & ~(size_t)7;
}

static void make_do(struct op_recording *recording, size_t size, bool has_default_copy,
		    const struct op_notices *notices)
{
	if (has_default_copy && recording->stack_bytes) {
		size_t ample =
			OP_MAX(copy_that_fits(recording, size, AMPLE_SECONDS), AMPLE_STACK_COPY);
		recording->stack_bytes = OP_MIN(recording->stack_bytes, ample);
		if ((double)size >= ring_needed(recording, AMPLE_STACK_COPY))
			return;
	}
	size_t fitting = copy_that_fits(recording, size, LEAST_SECONDS);
	char effect[80] = "samples may be lost on a busy machine";
	if (fitting < recording->stack_bytes) {
		recording->stack_bytes = fitting;
		snprintf(effect, sizeof(effect),
			 "stack copies shrink to %zu bytes, which cuts deep stacks", fitting);
	}
	op_notify(notices,
		  "little lockable memory: buffers are %" PRIu64
		  " KB for each CPU, so %s; raise `ulimit -l` or kernel.perf_event_mlock_kb",
		  size / OP_KIB, effect);
}

struct op_error *op_rings_open(struct op_rings *rings, const struct op_u32s *cpus,
			       struct op_recording *recording, bool has_default_copy,
			       const struct op_notices *notices)
{
	rings->fd = epoll_create1(EPOLL_CLOEXEC);
	double needed = ring_needed(recording, recording->stack_bytes);
	size_t wanted = USUAL_LEAST_RING;
	while ((double)wanted < needed && wanted < MOST_RING)
		wanted *= 2;

	size_t size =
		recording->callers && 2 * wanted * cpus->count <= CHEAP_TOTAL ? 2 * wanted : wanted;
	while (rings->fd < 0 || !map_all(rings, cpus, size, needed)) {
		if (errno != EPERM && errno != ENOMEM)
			return op_error_advise(op_error_errno("cannot make the sample buffers"),
					       "Check the limit that `ulimit -n` shows.");
		if (size <= 2 * page_size())
			return op_error_advise(
				op_error_errno(
					"cannot lock memory for even the smallest sample buffers"),
				"Raise `ulimit -l` or the sysctl kernel.perf_event_mlock_kb, or "
				"end this user's other profilers.");
		unmap_all(rings);
		size /= 2;
	}
	if (size < wanted && (double)size < needed)
		make_do(recording, size, has_default_copy, notices);
	return NULL;
}

void op_rings_release(struct op_rings *rings)
{
	unmap_all(rings);
	op_cpu_rings_vector_release(&rings->cpus);
	op_close(&rings->fd);
}

void op_rings_acknowledge(const struct op_rings *rings)
{
	struct epoll_event ready[64];
	epoll_wait(rings->fd, ready, OP_COUNT(ready), 0);
}

void op_ring_refresh(struct op_ring *ring)
{
	// The kernel fills a record before it advances the head. Without acquire order, an ARM CPU
	// could show us the new head together with stale bytes.
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static struct op_cursor record_at_tail(struct op_ring *ring)
{
	size_t at = ring->tail & (ring->size - 1), before_end = ring->size - at;
	// Records are whole words, so the header itself never wraps.
	struct op_cursor header = { .data = ring->data + at,
				    .size = sizeof(struct perf_event_header) };
	op_cursor_take(&header, offsetof(struct perf_event_header, size));
	size_t size = op_cursor_u16(&header);
	if (size <= before_end)
		return (struct op_cursor){ .data = ring->data + at, .size = size };
	ring->unwrapped.size = 0;
	op_buffer_add(&ring->unwrapped, ring->data + at, before_end);
	op_buffer_add(&ring->unwrapped, ring->data, size - before_end);
	return ring->unwrapped.failed ? (struct op_cursor){ 0 } :
					op_buffer_cursor(&ring->unwrapped);
}

// Stack copies put samples pages apart, where the CPU does not look ahead by itself.
static void fetch_successor(const struct op_ring *ring)
{
	const size_t line = 64, size = ring->next.size, mask = ring->size - 1;
	const uint64_t start = ring->tail + size;
	if (size < FETCHED_BYTES || start == ring->head)
		return;
	for (size_t at = 0; at < FETCHED_BYTES; at += line)
		__builtin_prefetch(ring->data + ((start + at) & mask));
	// Its last word tells how much of the copy is in use.
	__builtin_prefetch(ring->data + ((start + size - 1) & mask));
}

bool op_ring_peek(struct op_ring *ring, uint64_t time)
{
	if (!ring->next.size && ring->tail != ring->head) {
		ring->next = record_at_tail(ring);
		ring->next_time = op_perf_record_time(ring->next);
		fetch_successor(ring);
	}
	return ring->next.size && ring->next_time <= time;
}

void op_ring_pass(struct op_ring *ring)
{
	ring->tail += ring->next.size;
	ring->next.size = 0;
}

void op_ring_give_back(struct op_ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

void op_ring_consume(struct op_ring *ring)
{
	op_ring_pass(ring);
	op_ring_give_back(ring);
}
