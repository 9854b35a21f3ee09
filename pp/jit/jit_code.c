#include "pp/jit/jit_code.h"

#include "libutil/file.h"
#include "libutil/map.h"

#define SIZE_CLASSES 64
// V8 adds this to its lines' addresses, to suit the ELF files that `perf inject` makes.
#define V8_LINE_BIAS 0x40

OP_DEFINE_VECTOR(functions, struct op_jit_function)
OP_DEFINE_VECTOR(payloads, struct op_buffer)
OP_DEFINE_MAP(lines_map, uint64_t, struct op_cursor, op_hash_u64, op_equal_u64)

struct op_jit_code {
	enum op_runtime runtime;
	struct payloads payloads;
	struct op_strings scripts;
	// By size class, then by start. So few are near an address that do not cover it.
	struct functions functions;
	size_t class_ends[SIZE_CLASSES];
};

struct reading {
	struct op_jit_code *code;
	struct op_strings *faults;
	struct op_id_map by_key, by_start; // The latest function's index.
	struct lines_map early_lines;
};

static void reading_release(struct reading *reading)
{
	op_id_map_release(&reading->by_key);
	op_id_map_release(&reading->by_start);
	lines_map_release(&reading->early_lines);
}

void op_jit_code_free(struct op_jit_code *code)
{
	if (!code)
		return;
	OP_VECTOR_FOR_EACH(payload, &code->payloads)
		op_buffer_release(payload);
	payloads_release(&code->payloads);
	op_strings_release(&code->scripts);
	functions_release(&code->functions);
	free(code);
}

enum op_runtime op_jit_code_runtime(const struct op_jit_code *code)
{
	return code->runtime;
}

static struct op_jit_function *latest(const struct reading *reading, const struct op_id_map *index,
				      uint64_t key)
{
	const uint32_t *found = op_id_map_find(index, key);
	return found ? &reading->code->functions.items[*found] : NULL;
}

static bool add_function(struct reading *reading, struct op_jit_function function, uint64_t key)
{
	function.serial = reading->code->functions.count;
	function.unloaded_at = UINT64_MAX;
	return !function.size || function.start + function.size < function.start ||
	       (functions_push(&reading->code->functions, function) &&
		op_id_map_put(&reading->by_key, key, function.serial) &&
		op_id_map_put(&reading->by_start, function.start, function.serial));
}

// V8's names are as in "JS:*get size /a/b.js:2:15".
static bool find_script(struct op_jit_code *code, struct op_jit_function *function)
{
	const char *start = strstr(function->name, " /");
	start = start ? start : strrchr(function->name, ' ');
	if (!start)
		return true;
	if (!op_strings_add(&code->scripts, start + (op_starts_with(start, " file://") ? 8 : 1)))
		return false;
	char *script = code->scripts.list.items[code->scripts.list.count - 1], *colon;
	for (int numbers = 0; numbers < 2 && (colon = strrchr(script, ':')); numbers++)
		*colon = 0;
	function->script = script;
	return true;
}

static bool take_load(struct reading *reading, const struct op_jit_record *record)
{
	struct op_jit_function function = {
		.name = *record->name ? record->name : "(unnamed)",
		.start = record->start,
		.size = record->size,
		.loaded = record->time,
		.elf_machine = record->elf_machine,
		.code = record->data.size == record->size ? record->data.data : NULL,
		.lines_start = record->start,
	};
	const struct op_cursor *lines = lines_map_find(&reading->early_lines, record->key);
	if (lines) {
		function.lines = *lines;
		lines_map_remove(&reading->early_lines, record->key);
	}
	if (function.lines.size && reading->code->runtime == OP_RUNTIME_V8) {
		function.lines_start += V8_LINE_BIAS;
		if (!find_script(reading->code, &function))
			return false;
	}
	return add_function(reading, function, record->key);
}

static bool take_move(struct reading *reading, const struct op_jit_record *record)
{
	struct op_jit_function *old = latest(reading, &reading->by_key, record->key);
	if (!old)
		return true;
	old->unloaded_at = record->time.latest;
	struct op_jit_function moved = *old;
	moved.start = record->start;
	moved.loaded = record->time;
	return add_function(reading, moved, record->start);
}

static bool take_record(struct reading *reading, const struct op_jit_record *record)
{
	struct op_jit_function *function;
	switch (record->kind) {
	case OP_JIT_LOAD:
		return take_load(reading, record);
	case OP_JIT_MOVE:
		return take_move(reading, record);
	case OP_JIT_LINES_OF_NEXT:
		return lines_map_put(&reading->early_lines, record->key, record->data);
	case OP_JIT_LINES_OF_LAST:
		if ((function = latest(reading, &reading->by_key, record->key)))
			function->lines = record->data;
		return true;
	case OP_JIT_UNLOAD:
		if ((function = latest(reading, &reading->by_start, record->start)))
			function->unloaded_at = OP_MIN(function->unloaded_at, record->time.latest);
		return true;
	case OP_JIT_RUNTIME:
		reading->code->runtime = record->key < OP_RUNTIMES ? record->key : 0;
		return true;
	case OP_JIT_FAULT:
		return op_strings_add(reading->faults, record->name);
	default:
		return true;
	}
}

// It stops at damage, past which old names could stand for new code. A last chunk that is cut is
// none: the recorder may be writing it.
static struct op_error *take_chunks(struct reading *reading, struct op_cursor in, bool *is_sound)
{
	struct payloads *payloads = &reading->code->payloads;
	uint64_t inflated = 0;
	*is_sound = op_signature_read(&in) == OP_FORMAT_VERSION || !in.size;
	while (*is_sound && op_cursor_left(&in)) {
		struct op_chunk chunk;
		enum op_chunk_status status = op_chunk_read(&in, &chunk);
		*is_sound = status != OP_CHUNK_DAMAGED;
		if (status != OP_CHUNK_SOUND || chunk.type != OP_CHUNK_JIT)
			continue;
		OP_TRY_ALLOC(payloads_extend(payloads, payloads->count + 1));
		struct op_buffer *payload = &payloads->items[payloads->count - 1];
		inflated += chunk.raw_size;
		*is_sound = inflated <= OP_JIT_LOG_LIMIT && op_chunk_payload(&chunk, payload);
		OP_TRY_ALLOC(!payload->failed);
		for (struct op_cursor records = op_buffer_cursor(payload);
		     *is_sound && op_cursor_left(&records);) {
			struct op_jit_record record = op_jit_record_decode(&records);
			*is_sound = !records.overrun;
			OP_TRY_ALLOC(!*is_sound || take_record(reading, &record));
		}
	}
	return NULL;
}

static unsigned int class_of(const struct op_jit_function *function)
{
	return 63 - __builtin_clzll(function->size);
}

static int compare_functions(const void *left, const void *right)
{
	const struct op_jit_function *a = left, *b = right;
	int order = OP_COMPARE(class_of(a), class_of(b));
	return order ? order : OP_COMPARE(a->start, b->start);
}

struct op_error *op_jit_code_read(const char *path, struct op_strings *faults,
				  struct op_jit_code **ret)
{
	OP_AUTO(op_jit_code) *code = calloc(1, sizeof(*code));
	OP_TRY_ALLOC(code);
	OP_SCOPED(op_buffer) file = { 0 };
	OP_AUTO(op_error) *err = op_read_file(AT_FDCWD, path, OP_JIT_LOG_LIMIT, &file);
	OP_TRY_ALLOC(!err || err->code == ENOENT || op_strings_add(faults, err->cause));
	OP_SCOPED(reading) reading = { .code = code, .faults = faults };
	bool is_sound;
	OP_TRY(take_chunks(&reading, op_buffer_cursor(&file), &is_sound));
	OP_AUTO_FREE char *damage = op_format("%s is damaged", path);
	OP_TRY_ALLOC(damage && (is_sound || op_strings_add(faults, damage)));

	functions_sort(&code->functions, compare_functions);
	OP_VECTOR_FOR_EACH(function, &code->functions)
		code->class_ends[class_of(function)]++;
	for (size_t i = 1; i < SIZE_CLASSES; i++)
		code->class_ends[i] += code->class_ends[i - 1];
	*ret = OP_TAKE(code);
	return NULL;
}

// The best two candidates by some order.
struct podium {
	const struct op_jit_function *first, *second;
};

typedef bool precedence(const struct op_jit_function *a, const struct op_jit_function *b);

static void rank(struct podium *podium, const struct op_jit_function *function, precedence *beats)
{
	if (!podium->first || beats(function, podium->first))
		*podium = (struct podium){ function, podium->first };
	else if (!podium->second || beats(function, podium->second))
		podium->second = function;
}

static bool is_later(const struct op_jit_function *a, const struct op_jit_function *b)
{
	return a->loaded.earliest != b->loaded.earliest ? a->loaded.earliest > b->loaded.earliest :
							  a->serial > b->serial;
}

// Of those that were announced at once, the last wins.
static bool is_sooner(const struct op_jit_function *a, const struct op_jit_function *b)
{
	return a->loaded.latest != b->loaded.latest ? a->loaded.latest < b->loaded.latest :
						      a->serial > b->serial;
}

static size_t first_after(const struct op_jit_code *code, size_t low, size_t high, uint64_t address)
{
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (code->functions.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool differ(const struct podium *podium)
{
	return podium->second && strcmp(podium->first->name, podium->second->name) != 0;
}

struct op_jit_match op_jit_code_find(const struct op_jit_code *code, uint64_t address,
				     uint64_t time)
{
	struct podium loaded = { 0 }, coming = { 0 };
	size_t covering = 0;
	bool has_unloads = false;
	for (size_t class = 0, low = 0; class < SIZE_CLASSES; low = code->class_ends[class ++]) {
		for (size_t i = first_after(code, low, code->class_ends[class], address);
		     i-- > low && (address - code->functions.items[i].start) >> class < 2;) {
			const struct op_jit_function *function = &code->functions.items[i];
			if (address - function->start >= function->size)
				continue;
			covering++;
			has_unloads |= function->unloaded_at != UINT64_MAX;
			if (function->loaded.earliest > time)
				rank(&coming, function, is_sooner);
			else if (function->unloaded_at >= time)
				rank(&loaded, function, is_later);
		}
	}
	struct op_jit_match match = { .is_timeless = covering <= 1 && !has_unloads };
	// Runtimes announce code after it has begun to run, and some only as they end.
	match.function = loaded.first ? loaded.first : coming.first;
	if (loaded.first)
		match.is_uncertain = differ(&loaded) && time < loaded.first->loaded.latest;
	if (coming.first && !loaded.first)
		match.is_uncertain = differ(&coming) &&
				     coming.first->loaded.latest == coming.second->loaded.latest;
	return match;
}

struct op_jit_line op_jit_function_line(const struct op_jit_function *function, uint64_t address)
{
	struct op_jit_line line = { 0 }, best = { 0 }, lowest = { 0 };
	address += function->lines_start - function->start;
	for (struct op_cursor in = function->lines; op_jit_line_decode(&in, &line);) {
		if (line.address <= address && line.address >= best.address)
			best = line;
		if (line.number && (!lowest.number || line.address < lowest.address))
			lowest = line;
	}
	// A prologue has no entry of its own.
	best = best.file ? best : lowest;
	if (best.file && strcmp(best.file, OP_JIT_OWN_SCRIPT) == 0)
		best.file = function->script;
	return best.number && best.file ? best : (struct op_jit_line){ 0 };
}
