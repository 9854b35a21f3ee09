#include "pp/profile/selection.h"

#include <fnmatch.h>

#include "libop/kernel_names.h"
#include "libop/settings.h"
#include "pp/profile/images.h"

static bool match_number(struct op_spec *spec, enum op_tag tag, uint64_t number)
{
	bool matches = !spec->terms[tag].count;
	OP_VECTOR_FOR_EACH(term, &spec->terms[tag])
		if (term->number == number)
			matches = term->has_matched = true;
	return matches;
}

bool op_match_event(struct op_spec *spec, const struct op_event *event)
{
	bool matches = !spec->terms[OP_TAG_EVENT].count;
	OP_VECTOR_FOR_EACH(term, &spec->terms[OP_TAG_EVENT])
		if (op_event_answers_to(event, term->text))
			matches = term->has_matched = true;
	matches &= match_number(spec, OP_TAG_COUNT, event->count);
	matches &= match_number(spec, OP_TAG_UNIT_MASK, event->unit_mask);
	return matches;
}

bool op_match_state(struct op_spec *spec, uint32_t state)
{
	return match_number(spec, OP_TAG_STATE, state);
}

static bool matches_glob(const char *glob, const char *name)
{
	return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool match_name(struct op_spec *spec, enum op_tag tag, const char *name)
{
	bool matches = !spec->terms[tag].count;
	OP_VECTOR_FOR_EACH(term, &spec->terms[tag])
		if (matches_glob(term->text, name))
			matches = term->has_matched = true;
	return matches;
}

bool op_match_task(struct op_spec *spec, const struct op_task_info *task, uint32_t cpu)
{
	bool matches = match_number(spec, OP_TAG_TGID, task->pid);
	matches &= match_number(spec, OP_TAG_TID, task->tid);
	matches &= match_number(spec, OP_TAG_CPU, cpu);
	matches &= match_name(spec, OP_TAG_COMM, task->name);
	matches &= match_name(spec, OP_TAG_CGROUP, task->cgroup);
	return matches;
}

// As reports print one of several builds: its path or name, an @, and the start of its id.
static bool names_build(const char *text, const struct op_image_info *image)
{
	const char *mark = strrchr(text, '@'),
		   *name = *text == '/' ? image->path : op_base_name(image->path);
	return mark && mark[1] && strlen(name) == (size_t)(mark - text) &&
	       op_starts_with(text, name) && op_starts_with(op_version_of(image).hex, mark + 1);
}

bool op_term_names_image(const struct op_term *term, const struct op_image_info *image)
{
	if (matches_glob(term->path, image->path) || names_build(term->text, image) ||
	    op_build_id_equal(&term->build_id, &image->build_id))
		return true;
	if (strchr(term->text, '/'))
		return false;
	const char *name = op_base_name(image->path);
	if (image->kind == OP_IMAGE_KERNEL &&
	    (strcmp(term->text, "vmlinux") == 0 || strcmp(term->text, "no-vmlinux") == 0))
		return true;
	if (image->kind == OP_IMAGE_BPF &&
	    (strcmp(term->text, OP_BPF_IMAGE) == 0 || strcmp(term->text, "bpf") == 0))
		return true;
	if (image->kind == OP_IMAGE_JIT_FUNCTION && strcmp(term->text, "jit") == 0)
		return true;
	return matches_glob(term->text, name) ||
	       (image->kind == OP_IMAGE_MODULE && op_names_module(term->text, name));
}

unsigned int op_match_image(struct op_spec *spec, const struct op_image_info *image)
{
	unsigned int tags = 0;
	for (enum op_tag tag = OP_TAG_IMAGE; tag < OP_TAGS; tag++) {
		OP_VECTOR_FOR_EACH(term, &spec->terms[tag]) {
			if (!op_term_names_image(term, image))
				continue;
			term->has_matched = true;
			tags |= 1U << tag;
		}
	}
	return tags;
}

uint32_t op_shown_application(const struct op_profile *profile, uint32_t application,
			      uint32_t image)
{
	const struct op_profile_image *code = &profile->images.items[image];
	if (op_image_is_kernel(code->info.kind))
		return profile->separation & OP_SEPARATE_KERNEL ? application : image;
	// Code with no file of its own always goes with its program.
	bool has_file = code->info.kind == OP_IMAGE_FILE && code->origin != OP_FROM_ORIGINALS_JIT;
	return !has_file || (profile->separation & OP_SEPARATE_LIB) ? application : image;
}

static bool passes(const struct op_spec *spec, enum op_tag tag, unsigned int matched_tags)
{
	return !spec->terms[tag].count || (matched_tags >> tag & 1);
}

bool op_profile_shows(const struct op_profile *profile, uint32_t application, uint32_t image)
{
	const struct op_spec *spec = profile->query.spec;
	if (profile->query.image_rule == OP_MATCH_APPLICATION)
		image = application;
	else if (profile->query.image_rule != OP_MATCH_PROCESS)
		application = op_shown_application(profile, application, image);
	const struct op_profile_image
		*outer = &profile->images.items[application],
		*inner = &profile->images.items[op_shown_image(profile, application, image)];
	unsigned int either = outer->matched_tags | inner->matched_tags;
	if ((either >> OP_TAG_IMAGE_EXCLUDE & 1) ||
	    (profile->query.exclude_dependent && outer->build != inner->build))
		return false;
	return passes(spec, OP_TAG_OPERAND, either) &&
	       passes(spec, OP_TAG_IMAGE, outer->matched_tags) &&
	       passes(spec, OP_TAG_LIB_IMAGE, inner->matched_tags);
}

bool op_profile_shows_frame(const struct op_profile *profile, uint32_t application, uint32_t node)
{
	return op_profile_shows(profile, application, op_profile_frame(profile, node).image);
}
