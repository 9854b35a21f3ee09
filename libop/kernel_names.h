// The kernel's habits in naming modules and symbols.
#pragma once

#include "libutil/text.h"

/** Whether `word` is the module's name or its file's, which may have dashes for underscores. */
static inline bool op_names_module(const char *word, const char *module)
{
	for (; *module; word++, module++)
		if (*word != *module && !(*word == '-' && *module == '_'))
			return false;
	// As in .ko.xz and .ko.debug.
	return !*word || strcmp(word, ".ko") == 0 || op_starts_with(word, ".ko.");
}

/** Whether `symbol` is that function, or a part or a clone of it, such as NAME.constprop.0. */
static inline bool op_is_function(const char *symbol, const char *name)
{
	return *symbol == *name && op_starts_with(symbol, name) &&
	       strchr(".", symbol[strlen(name)]);
}

/** A thread that waits anywhere below one of these functions waits for a device. */
enum op_device_path {
	OP_NO_DEVICE_PATH,
	OP_CALLS_DRIVER,     // A probe or an initcall.
	OP_CALLED_BY_DRIVER, // It fetches firmware.
	OP_AWAITS_DRIVERS,   // Those that other threads run.
};

static inline enum op_device_path op_device_path_of(const char *symbol)
{
	static const struct {
		const char *name;
		enum op_device_path path;
	} functions[] = {
		{ "do_one_initcall", OP_CALLS_DRIVER },
		{ "really_probe", OP_CALLS_DRIVER },
		{ "local_pci_probe", OP_CALLS_DRIVER },
		{ "async_run_entry_fn", OP_CALLS_DRIVER },
		{ "_request_firmware", OP_CALLED_BY_DRIVER },
		{ "request_firmware_work_func", OP_CALLS_DRIVER },
		{ "wait_for_device_probe", OP_AWAITS_DRIVERS },
		{ "async_synchronize_cookie_domain", OP_AWAITS_DRIVERS },
	};
	for (size_t i = 0; i < OP_COUNT(functions); i++)
		if (op_is_function(symbol, functions[i].name))
			return functions[i].path;
	return OP_NO_DEVICE_PATH;
}

/** False for padding before functions, and for the marks of linkers and assemblers. */
static inline bool op_names_function(const char *symbol)
{
	return symbol[0] && symbol[0] != '$' && !op_starts_with(symbol, ".L") &&
	       !op_starts_with(symbol, "__pfx_") && !op_ends_with(symbol, "_text_start") &&
	       !op_ends_with(symbol, "_text_end");
}
