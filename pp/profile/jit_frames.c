#include "pp/profile/jit_frames.h"

#include <inttypes.h>

#include "pp/jit/frame_state.h"
#include "pp/profile/images.h"

#define MOST_FAULTS 10

void op_jit_logs_release(struct op_jit_logs *logs)
{
	OP_MAP_FOR_EACH(slot, &logs->by_path)
		op_jit_code_free(slot->value);
	op_jit_code_map_release(&logs->by_path);
	op_u64_map_release(&logs->images);
	op_strings_release(&logs->faults);
}

static struct op_error *open_log(struct op_profile *profile, struct op_profile_image *region)
{
	if (region->jit_code)
		return NULL;
	OP_AUTO_FREE char *path = op_format("%s/%s", region->store, region->info.store_name);
	OP_TRY_ALLOC(path);
	struct op_jit_code **known = op_jit_code_map_find(&profile->jit.by_path, path);
	if (!known) {
		const char *key = op_strings_keep(&profile->strings, path);
		OP_TRY_ALLOC(key && (known = op_jit_code_map_insert(&profile->jit.by_path, key)));
		OP_TRY(op_jit_code_read(path, &profile->jit.faults, known));
	}
	region->jit_code = *known;
	return NULL;
}

// `sibling` is any image of the same log.
static struct op_error *enter_function(struct op_profile *profile, uint32_t sibling,
				       const struct op_jit_function *function, uint64_t address,
				       struct op_frame *frame)
{
	uint64_t *known = op_u64_map_insert(&profile->jit.images, (uintptr_t)function);
	OP_TRY_ALLOC(known);
	if (!*known) {
		struct op_profile_image image = profile->images.items[sibling];
		image.jit_function = function;
		image.info = (struct op_image_info){ .kind = OP_IMAGE_JIT_FUNCTION,
						     .path = OP_JIT_IMAGE,
						     .store_name = image.info.store_name,
						     .file.inode = function->serial,
						     .pid = image.info.pid,
						     .start = function->start,
						     .size = function->size,
						     .load_time = function->loaded.earliest };
		OP_TRY(op_profile_add_image(profile, image, &frame->image));
		*known = frame->image + 1;
	}
	frame->image = *known - 1;
	frame->offset = address - function->start;
	return NULL;
}

struct op_error *op_name_jit_frame(struct op_profile *profile, uint64_t time,
				   struct op_frame *frame, struct op_jit_match *ret)
{
	struct op_profile_image *region = &profile->images.items[frame->image];
	OP_TRY(open_log(profile, region));
	frame->offset &= OP_JIT_OFFSET_MASK;
	uint64_t address = region->info.start + frame->offset;
	*ret = op_jit_code_find(region->jit_code, address - frame->is_return, time);
	return ret->function ?
		       enter_function(profile, frame->image, ret->function, address, frame) :
		       NULL;
}

struct op_error *op_settle_jit_doubt(struct op_profile *profile, uint64_t time,
				     struct op_frame callee, struct op_frame *doubt, bool *is_void)
{
	const struct op_profile_image *image = &profile->images.items[callee.image];
	enum op_frame_state state = image->jit_function ?
					    op_jit_frame_state(image->jit_function, callee.offset) :
					    OP_FRAME_IN_DOUBT;
	uint64_t address = doubt->offset;
	doubt->offset = 0;
	*is_void = state == OP_FRAME_SET_UP;
	if (state != OP_FRAME_ABSENT || address == OP_DOUBT_WITHOUT_ADDRESS)
		return NULL;
	const struct op_jit_function *caller =
		op_jit_code_find(image->jit_code, address - 1, time).function;
	doubt->is_return = caller;
	return caller ? enter_function(profile, callee.image, caller, address, doubt) : NULL;
}

static bool add_taken(struct op_strings *strings, char *taken)
{
	OP_AUTO_FREE char *text = taken;
	return text && op_strings_add(strings, text);
}

bool op_list_jit_caveats(const struct op_profile *profile, struct op_strings *ret)
{
	const struct op_jit_logs *logs = &profile->jit;
	for (size_t i = 0; i < OP_MIN(logs->faults.list.count, MOST_FAULTS); i++)
		if (!add_taken(ret, op_format("JIT code may lack names: %s",
					      logs->faults.list.items[i])))
			return false;
	return !logs->uncertain ||
	       add_taken(ret, op_format("JIT functions overlap, and their file does not tell when "
					"one replaced the other: %" PRIu64
					" samples went to the later entry",
					logs->uncertain));
}
