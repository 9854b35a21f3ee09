#include "pp/profile/boot_places.h"

#include "libop/kernel_names.h"

// Innermost first. The kernel's frames come before `kernel_frames`.
struct stack {
	const struct op_view_input *input;
	struct op_u32s places;
	size_t kernel_frames;
};

static void stack_release(struct stack *stack)
{
	op_u32s_release(&stack->places);
}

void op_boot_place_release(struct op_boot_place *place)
{
	op_buffer_release(&place->owner);
	op_buffer_release(&place->function);
}

static const struct op_function *frame_at(const struct stack *stack, size_t depth)
{
	return op_function_of(stack->input->resolver, stack->places.items[depth]);
}

static enum op_image_kind kind_at(const struct stack *stack, size_t depth)
{
	return stack->input->profile->images.items[frame_at(stack, depth)->image].info.kind;
}

static bool starts_with_any(const char *symbol, const char *const *prefixes)
{
	symbol += strspn(symbol, "_");
	while (*prefixes && !op_starts_with(symbol, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool passes_through(const struct stack *stack, const char *const *prefixes)
{
	for (size_t depth = 0; depth < stack->kernel_frames; depth++)
		if (starts_with_any(frame_at(stack, depth)->symbol, prefixes))
			return true;
	return false;
}

static void put_frame(struct op_buffer *out, const struct op_function *function)
{
	bool needs_brackets = function->gap && *function->build->name != '[';
	op_buffer_printf(out, needs_brackets ? "[%s]" : "%s",
			 function->gap ? function->build->name : function->name);
}

// Past the functions that every wait goes through.
static size_t depth_of_waiter(const struct stack *stack)
{
	static const char *const plumbing[] = {
		"schedule",    "io_schedule", "wait_for_comp",		 "wait_for_common",
		"bit_wait",    "wait_on_bit", "out_of_line_wait_on_bit", "folio_wait_bit",
		"blk_wait_io", NULL
	};
	size_t depth = 0;
	while (depth + 1 < stack->kernel_frames &&
	       starts_with_any(frame_at(stack, depth)->symbol, plumbing))
		depth++;
	return depth;
}

// The program's own innermost function, or else any that has a name. NULL if there is none.
static const struct op_function *user_caller(const struct stack *stack, uint32_t application)
{
	const struct op_profile *profile = stack->input->profile;
	const struct op_function *found = NULL;
	for (size_t depth = stack->kernel_frames; depth < stack->places.count; depth++) {
		const struct op_function *function = frame_at(stack, depth);
		if (function->gap)
			continue;
		if (op_profile_build(profile, function->image) ==
		    op_profile_build(profile, application))
			return function;
		found = found ? found : function;
	}
	return found;
}

static void name_wait(const struct stack *stack, const struct op_function *caller,
		      struct op_buffer *out)
{
	const struct op_function *waiter = frame_at(stack, depth_of_waiter(stack));
	if (caller && caller != waiter) {
		put_frame(out, caller);
		op_buffer_printf(out, ", in ");
	}
	put_frame(out, waiter);
}

// What lies between the driver core and a driver's own function.
static bool is_glue(const char *symbol)
{
	static const char *const buses[] = {
		"call_driver_probe", "pci_call_probe", "platform_probe",   "usb_probe_",
		"virtio_dev_probe",  "spi_probe",      "amba_probe",	   "vmbus_probe",
		"xenbus_dev_probe",  "serio_driver_",  "hda_codec_driver", NULL
	};
	return starts_with_any(symbol, buses) || op_ends_with(symbol, "_device_probe") ||
	       op_ends_with(symbol, "_bus_probe");
}

// Either a driver's frame is known, or the wait has a label in its place.
struct culprit {
	size_t depth;
	const char *label;
};

static const struct culprit other_threads = { .label = "(drivers in other threads)" };

static struct culprit driver_called_from(const struct stack *stack, size_t depth)
{
	do
		depth -= depth > 0;
	while (depth && is_glue(frame_at(stack, depth)->symbol));
	return op_starts_with(frame_at(stack, depth)->symbol, "work_on_cpu") ?
		       other_threads :
		       (struct culprit){ .depth = depth };
}

static struct culprit driver_that_requests(const struct stack *stack, size_t depth)
{
	static const char *const requests[] = { "request_firmware", "request_partial_firmware",
						"firmware_request_", NULL };
	while (depth + 1 < stack->kernel_frames &&
	       starts_with_any(frame_at(stack, depth)->symbol, requests))
		if (op_is_function(frame_at(stack, depth++)->symbol, "request_firmware_work_func"))
			return (struct culprit){ .label = "(firmware, in the background)" };
	return (struct culprit){ .depth = depth };
}

// False if the stack is in no device's path.
static bool find_culprit(const struct stack *stack, struct culprit *ret)
{
	for (size_t depth = 0; depth < stack->kernel_frames; depth++) {
		enum op_device_path path = op_device_path_of(frame_at(stack, depth)->symbol);
		if (!path)
			continue;
		*ret = path == OP_CALLS_DRIVER	   ? driver_called_from(stack, depth) :
		       path == OP_CALLED_BY_DRIVER ? driver_that_requests(stack, depth) :
						     other_threads;
		return true;
	}
	return false;
}

static void name_device_wait(const struct stack *stack, struct culprit culprit,
			     struct op_boot_place *ret)
{
	const struct op_function *driver = culprit.label ? NULL : frame_at(stack, culprit.depth);
	if (!driver)
		op_buffer_printf(&ret->owner, "%s", culprit.label);
	else if (kind_at(stack, culprit.depth) == OP_IMAGE_MODULE)
		op_buffer_printf(&ret->owner, "%s", driver->build->name);
	else
		op_buffer_printf(&ret->owner, "%s (built in)", driver->name);
	name_wait(stack, driver, &ret->function);
}

// Most kernel threads sleep for want of work, and a parent's wait is told by its child's.
static bool may_hold_up_boot(const struct stack *stack)
{
	static const char *const delays[] = { "msleep", "usleep_range", NULL };
	static const char *const for_children[] = { "do_wait", "kernel_clone", NULL };
	return stack->kernel_frames && stack->kernel_frames < stack->places.count ?
		       !passes_through(stack, for_children) :
		       passes_through(stack, delays);
}

static void place_wait(const struct stack *stack, const struct op_group *group,
		       struct op_boot_place *ret)
{
	struct culprit culprit;
	if (find_culprit(stack, &culprit)) {
		ret->use = OP_BOOT_AWAITS_DEVICE;
		name_device_wait(stack, culprit, ret);
		return;
	}
	ret->use = group->key.state == OP_IO_WAIT ? OP_BOOT_AWAITS_IO : OP_BOOT_IDLES;
	ret->is_shown = ret->use == OP_BOOT_AWAITS_IO || may_hold_up_boot(stack);
	name_wait(stack, user_caller(stack, group->key.application), &ret->function);
}

static void place_sample(const struct stack *stack, struct op_boot_place *ret)
{
	const struct op_function *function = frame_at(stack, 0);
	put_frame(&ret->function, function);
	if (!function->gap)
		op_buffer_printf(&ret->function, " [%s]",
				 kind_at(stack, 0) == OP_IMAGE_KERNEL ? "kernel" :
									function->build->name);
}

struct op_error *op_place_in_boot(const struct op_view_input *input, const struct op_group *group,
				  struct op_boot_place *ret)
{
	const struct op_profile *profile = input->profile;
	enum op_event_kind kind = profile->events.items[group->key.event].event.kind;
	ret->owner.size = ret->function.size = 0;
	ret->is_shown = group->key.state != OP_RUNNABLE;
	ret->is_whole = kind == OP_EVENT_ON_CPU;
	ret->use = OP_BOOT_COMPUTES;
	if (!ret->is_shown)
		return NULL;
	OP_SCOPED(stack) stack = { .input = input };
	OP_TRY(op_resolve_stack(input->resolver, group->key.stack, &stack.places));
	while (stack.kernel_frames < stack.places.count &&
	       op_image_is_kernel(kind_at(&stack, stack.kernel_frames)))
		stack.kernel_frames++;
	if (kind == OP_EVENT_OFF_CPU)
		place_wait(&stack, group, ret);
	else if (!ret->is_whole)
		place_sample(&stack, ret);
	if (ret->use != OP_BOOT_AWAITS_DEVICE)
		op_buffer_printf(&ret->owner, "%s", profile->tasks.items[group->key.task].name);
	return ret->owner.failed || ret->function.failed ? &op_out_of_memory : NULL;
}
