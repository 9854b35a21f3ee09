#include "daemon/source/live_modules.h"

#include <limits.h>
#include <sys/utsname.h>

#include "libop/kernel_names.h"
#include "libutil/file.h"

#define LIST_LIMIT (16 * OP_MIB)

struct sysfs_path {
	char text[128];
};

static struct sysfs_path sysfs_path(const char *module, const char *file)
{
	struct sysfs_path path;
	snprintf(path.text, sizeof(path.text), "/sys/module/%s/%s", module, file);
	return path;
}

static uint64_t read_number(const char *module, const char *file)
{
	char text[32];
	op_read_line(sysfs_path(module, file).text, text, sizeof(text));
	return strtoull(text, NULL, 0);
}

static struct op_build_id build_id_of(const char *module)
{
	return op_live_build_id(sysfs_path(module, "notes/.note.gnu.build-id").text);
}

static void read_details(struct op_module *module, bool is_loading,
			 const struct op_modules *unchanged)
{
	OP_VECTOR_FOR_EACH(known, unchanged) {
		if (!is_loading && !known->init.end && known->instance &&
		    known->range.start == module->range.start &&
		    strcmp(known->name, module->name) == 0) {
			*module = *known;
			return;
		}
	}
	struct stat status;
	module->instance = stat(sysfs_path(module->name, "").text, &status) ? 0 : status.st_ino;
	module->build_id = build_id_of(module->name);
	// Its size counts its data too. The code has ended by the time that any of that begins.
	const char *const data[] = { "sections/.note.gnu.build-id",
				     "sections/.gnu.linkonce.this_module" };
	for (size_t i = 0; i < OP_COUNT(data); i++) {
		uint64_t start = read_number(module->name, data[i]);
		if (op_range_holds(&module->range, start))
			module->range.end = start;
	}
	if (!is_loading)
		return;
	module->init.start = read_number(module->name, "sections/.init.text");
	module->init.end =
		module->init.start ? module->init.start + read_number(module->name, "initsize") : 0;
}

// name size users dependencies state address
struct op_error *op_live_modules(struct op_modules *modules, const struct op_modules *unchanged)
{
	OP_SCOPED(op_buffer) text = { 0 };
	op_error_free(op_read_file(AT_FDCWD, "/proc/modules", LIST_LIMIT, &text));
	for (char *rest = text.size ? (char *)text.data : NULL; rest;) {
		char *line = strsep(&rest, "\n");
		const char *fields[6];
		for (size_t i = 0; i < OP_COUNT(fields); i++)
			fields[i] = line ? strsep(&line, " ") : "";
		struct op_module module = { .range.start = strtoull(fields[5], NULL, 16) };
		if (!module.range.start)
			continue;
		module.range.end = module.range.start + strtoull(fields[1], NULL, 10);
		snprintf(module.name, sizeof(module.name), "%s", fields[0]);
		read_details(&module, strcmp(fields[4], "Loading") == 0, unchanged);
		OP_TRY_ALLOC(op_modules_push(modules, module));
	}
	return NULL;
}

static int compare_code(const void *a, const void *b)
{
	return OP_COMPARE(((const struct op_module_code *)a)->range.start,
			  ((const struct op_module_code *)b)->range.start);
}

OP_DEFINE_VECTOR(module_codes, struct op_module_code)

struct op_error *op_give_modules(const struct op_live_kernel *kernel,
				 const struct op_modules *modules, struct op_sink *sink)
{
	OP_SCOPED(module_codes) codes = { 0 };
	OP_VECTOR_FOR_EACH(module, modules) {
		struct op_module_code code = { module->name, module->range,
					       .build_id = module->build_id };
		OP_TRY_ALLOC(module_codes_push(&codes, code));
		code.range = module->init;
		code.is_init = true;
		OP_TRY_ALLOC(!module->init.end || module_codes_push(&codes, code));
	}
	// A size includes data, which since Linux 6.4 lies elsewhere. So later ones must win.
	module_codes_sort(&codes, compare_code);
	OP_VECTOR_FOR_EACH(code, &codes)
		OP_TRY(op_give_module(kernel, code, sink));
	return NULL;
}

struct op_error *op_live_read_symbols(const struct op_mapping *mapping, struct op_buffer *out)
{
	OP_AUTO(op_error) *err = op_kallsyms_extract(OP_LIVE_KALLSYMS, mapping, out);
	if (mapping->kind != OP_IMAGE_MODULE)
		return OP_TAKE(err);
	OP_SCOPED(op_modules) modules = { 0 };
	OP_TRY(op_live_modules(&modules, &(struct op_modules){ 0 }));
	OP_VECTOR_FOR_EACH(module, &modules)
		if ((mapping->offset ? module->init : module->range).start == mapping->start &&
		    memcmp(&module->build_id, &mapping->build_id, sizeof(module->build_id)) == 0)
			return OP_TAKE(err);
	return op_error_new(ENODATA, "it was unloaded before its symbols could be read");
}

// path: dependencies
int op_live_module_file(const char *name)
{
	struct utsname system;
	char path[PATH_MAX];
	uname(&system);
	snprintf(path, sizeof(path), "/lib/modules/%s", system.release);
	OP_AUTO_FD int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	OP_SCOPED(op_buffer) text = { 0 };
	op_error_free(op_read_file(dir, "modules.dep", LIST_LIMIT, &text));
	for (char *rest = text.size ? (char *)text.data : NULL; rest;) {
		char *line = strsep(&rest, "\n");
		const char *file = strsep(&line, ":");
		if (op_names_module(op_base_name(file), name))
			return openat(dir, file, O_PATH | O_CLOEXEC);
	}
	return -1;
}
