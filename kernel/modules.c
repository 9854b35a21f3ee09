// SPDX-License-Identifier: GPL-2.0-or-later
#include "modules.h"

#include <linux/compat.h>
#include <linux/file.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include <asm/syscall.h>
#include <asm/unistd.h>

#define SHA1_BYTES 20
// For modules that load between counting and listing them.
#define SPARE_PLACES 64

struct area {
	const u8 *start;
	u32 size;
};

struct layout {
	struct area text, init_text, constants;
};

static struct layout layout_of(const struct module *module)
{
#ifdef HAVE_MODULE_MEMORY
	const struct module_memory *parts = module->mem;

	return (struct layout){ { parts[MOD_TEXT].base, parts[MOD_TEXT].size },
				{ parts[MOD_INIT_TEXT].base, parts[MOD_INIT_TEXT].size },
				{ parts[MOD_RODATA].base, parts[MOD_RODATA].size } };
#else
	const struct module_layout *core = &module->core_layout, *init = &module->init_layout;

	return (struct layout){ { core->base, core->text_size },
				{ init->base, init->text_size },
				{ core->base + core->text_size, core->ro_size - core->text_size } };
#endif
}

// The kernel keeps a module's notes among its constants, and to itself where they are.
static void find_build_id(struct area constants, struct oprofile_module *record)
{
	static const struct {
		Elf_Word name_size, id_size, type;
		char name[4];
	} note = { 4, SHA1_BYTES, 3, "GNU" };

	for (size_t at = 0; at + sizeof(note) + SHA1_BYTES <= constants.size; at += 4) {
		const u8 *found = constants.start + at;

		if (*found == 4 && !memcmp(found, &note, sizeof(note))) {
			memcpy(record->build_id, found + sizeof(note), SHA1_BYTES);
			record->build_id_size = SHA1_BYTES;
			return;
		}
	}
}

static bool holds(struct area area, unsigned long address)
{
	return address - (unsigned long)area.start < area.size;
}

// Gives the size that they take. With no record, it only measures.
static size_t put_symbols(const struct mod_kallsyms *table, const struct layout *layout,
			  struct oprofile_module *record)
{
	size_t size = 0;

	for (unsigned int i = 0; i < table->num_symtab; i++) {
		const Elf_Sym *entry = &table->symtab[i];
		const char *name = table->strtab + entry->st_name;
		struct oprofile_symbol symbol = { entry->st_value, entry->st_size,
						  ELF_ST_BIND(entry->st_info) == STB_LOCAL };

		if (!*name || ELF_ST_TYPE(entry->st_info) == STT_SECTION ||
		    !(holds(layout->text, symbol.address) ||
		      holds(layout->init_text, symbol.address)))
			continue;
		if (record) {
			u8 *out = (u8 *)(record + 1) + size;

			memcpy(out, &symbol, sizeof(symbol));
			oprofile_put_text(out + sizeof(symbol), name);
			record->symbol_count++;
		}
		size += sizeof(symbol) + strlen(name) + 1;
	}
	return size;
}

// The notifier runs inside the loader's system call, whose first argument is the module's file.
static struct file *get_file_being_loaded(void)
{
	struct pt_regs *regs = task_pt_regs(current);
	unsigned long arguments[6];

	if (in_compat_syscall() || syscall_get_nr(current, regs) != __NR_finit_module)
		return NULL;
	syscall_get_arguments(current, regs, arguments);
	return fget(arguments[0]);
}

static void describe(struct oprofile_sync *sync, struct module *module, bool is_loading)
{
	// Only its loader changes this pointer, when the init code and its symbols go.
	const struct mod_kallsyms *table =
		is_loading ? rcu_dereference_protected(module->kallsyms, true) :
			     &module->core_kallsyms;
	struct file *file = is_loading ? get_file_being_loaded() : NULL;
	struct layout layout = layout_of(module);
	struct oprofile_module *record;

	layout.init_text.size = is_loading ? layout.init_text.size : 0;
	record = oprofile_record_new(
		OPROFILE_MODULE, sizeof(*record) + put_symbols(table, &layout, NULL), GFP_KERNEL);
	if (record) {
		record->text_start = (unsigned long)layout.text.start;
		record->text_size = layout.text.size;
		record->init_start = is_loading ? (unsigned long)layout.init_text.start : 0;
		record->init_size = layout.init_text.size;
		record->cookie = file ? oprofile_cookie_for(sync->cookies, file, GFP_KERNEL) : 0;
		find_build_id(layout.constants, record);
		strscpy(record->name, module->name, sizeof(record->name));
		put_symbols(table, &layout, record);
	}
	oprofile_queue_add(&sync->queue, record);
	if (file)
		fput(file);
}

static void free_area(struct oprofile_sync *sync, struct area area)
{
	if (area.start && area.size)
		oprofile_sync_code(sync, OPROFILE_CODE_FREED, area.start, area.size, "");
}

void oprofile_sync_module(struct oprofile_sync *sync, struct module *module,
			  enum module_state state)
{
	struct layout layout = layout_of(module);

	if (state == MODULE_STATE_COMING)
		describe(sync, module, true);
	else
		free_area(sync, layout.init_text);
	if (state == MODULE_STATE_GOING)
		free_area(sync, layout.text);
}

// Takes a reference to each, for as many as there is room. Gives how many there are.
static size_t list_modules(struct module **places, size_t room)
{
	// The list of modules is not exported, but the set of their sysfs objects is within reach.
	struct kset *all = THIS_MODULE->mkobj.kobj.kset;
	struct kobject *object;
	size_t count = 0;

	spin_lock(&all->list_lock);
	list_for_each_entry(object, &all->list, entry) {
		struct module *module = container_of(object, struct module_kobject, kobj)->mod;

		// No reference holds one whose init function is yet to fail.
		if (!module || (module->state != MODULE_STATE_LIVE && module != THIS_MODULE))
			continue;
		if (count < room && try_module_get(module))
			places[count] = module;
		count++;
	}
	spin_unlock(&all->list_lock);
	return count;
}

int oprofile_sync_loaded_modules(struct oprofile_sync *sync)
{
	size_t room = list_modules(NULL, 0) + SPARE_PLACES;
	struct module **modules = kcalloc(room, sizeof(*modules), GFP_KERNEL);

	if (!modules)
		return -ENOMEM;
	list_modules(modules, room);
	for (size_t i = 0; i < room; i++) {
		if (modules[i])
			describe(sync, modules[i], false);
		module_put(modules[i]);
	}
	kfree(modules);
	return 0;
}
