#include "pp/profile/selection.h"

#include <fnmatch.h>

#include "libop/kernel_names.h"
#include "libop/settings.h"

bool op_match_number(struct op_spec *spec, enum op_tag tag, uint64_t number)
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
	matches &= op_match_number(spec, OP_TAG_COUNT, event->count);
	matches &= op_match_number(spec, OP_TAG_UNIT_MASK, event->unit_mask);
	return matches;
}

static bool matches_glob(const char *glob, const char *name)
{
	return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool term_matches(const struct op_term *term, const struct op_image_info *image)
{
	if (matches_glob(term->path, image->path) ||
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
	return matches_glob(term->text, name) ||
	       (image->kind == OP_IMAGE_MODULE && op_names_module(term->text, name));
}

unsigned int op_match_image(struct op_spec *spec, const struct op_image_info *image)
{
	unsigned int tags = 0;
	for (enum op_tag tag = OP_TAG_IMAGE; tag < OP_TAGS; tag++) {
		OP_VECTOR_FOR_EACH(term, &spec->terms[tag]) {
			if (!term_matches(term, image))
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
	enum op_image_kind kind = profile->images.items[image].info.kind;
	unsigned int separation = profile->circumstances.newest.separation;
	if (op_image_is_kernel(kind))
		return separation & OP_SEPARATE_KERNEL ? application : image;
	// Code with no file of its own always goes with its program.
	return kind != OP_IMAGE_FILE || (separation & OP_SEPARATE_LIB) ? application : image;
}

static bool passes(const struct op_spec *spec, enum op_tag tag, unsigned int matched_tags)
{
	return !spec->terms[tag].count || (matched_tags >> tag & 1);
}

bool op_profile_shows(const struct op_profile *profile, uint32_t application, uint32_t image)
{
	const struct op_spec *spec = profile->query.spec;
	const struct op_profile_image *outer = &profile->images.items[application],
				      *inner = &profile->images.items[image];
	unsigned int either = outer->matched_tags | inner->matched_tags;
	if ((either >> OP_TAG_IMAGE_EXCLUDE & 1) ||
	    (profile->query.exclude_dependent && outer->build != inner->build))
		return false;
	return passes(spec, OP_TAG_OPERAND, either) &&
	       passes(spec, OP_TAG_IMAGE, outer->matched_tags) &&
	       passes(spec, OP_TAG_LIB_IMAGE, inner->matched_tags);
}
