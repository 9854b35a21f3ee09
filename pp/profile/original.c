#include "pp/profile/original.h"

#include <inttypes.h>

#include "libdb/original_stats.h"
#include "libop/cpu_type.h"
#include "libop/events/names.h"
#include "libop/events/tables.h"
#include "libop/settings.h"
#include "pp/profile/images.h"
#include "pp/profile/selection.h"

#define MOST_MHZ 1e9
#define ANY_SESSION UINT32_MAX

static void op_original_release(struct op_original *original)
{
	op_original_name_release(&original->name);
	op_original_file_release(&original->file);
}

void op_originals_release(struct op_originals *originals)
{
	OP_VECTOR_FOR_EACH(original, &originals->files)
		op_original_release(original);
	op_original_list_release(&originals->files);
	op_id_map_release(&originals->by_image);
}

static uint64_t key_of(uint32_t session, const struct op_original_image *image)
{
	return op_hash_pair(session, op_hash_string(image->name));
}

// The file that is about to be added stands for its image, unless an earlier one does.
static bool note_image(struct op_originals *originals, uint32_t session,
		       const struct op_original_image *image)
{
	uint32_t *known = op_id_map_insert(&originals->by_image, key_of(session, image));
	if (known && !*known)
		*known = originals->files.count + 1;
	return known;
}

// A program may have samples only in its libraries. Without a file, it would be a build apart.
static const struct op_original *file_of(const struct op_originals *originals, uint32_t session,
					 const struct op_original_image *image)
{
	const uint32_t *known = op_id_map_find(&originals->by_image, key_of(session, image));
	known = known ? known : op_id_map_find(&originals->by_image, key_of(ANY_SESSION, image));
	return known ? &originals->files.items[*known - 1] : NULL;
}

static bool is_kernel(const struct op_original_image *image, bool is_flagged)
{
	return is_flagged || image->place == OP_ORIGINAL_KERN;
}

// No file says how its session was separated, but its name shows it.
static unsigned int separation_of(const struct op_original *original)
{
	const struct op_original_name *name = &original->name;
	unsigned int separation =
		(name->tgid != OP_ALL || name->tid != OP_ALL ? OP_SEPARATE_THREAD : 0) |
		(name->cpu != OP_ALL ? OP_SEPARATE_CPU : 0);
	if (name->image.place == OP_ORIGINAL_ANON ||
	    strcmp(name->image.name, name->application.name) == 0)
		return separation;
	return separation | OP_SEPARATE_LIB |
	       (is_kernel(&name->image, original->file.header.is_kernel) ? OP_SEPARATE_KERNEL : 0);
}

static const struct op_cpu_type *cpu_type_of(const struct op_original_header *header)
{
	return op_cpu_type_numbered(header->cpu_type, header->version < OP_ORIGINAL_NEWEST);
}

static void note_circumstances(struct op_circumstances *circumstances,
			       const struct op_original *original)
{
	const struct op_original_header *header = &original->file.header;
	struct op_recording *recording = &circumstances->newest;
	recording->separation |= separation_of(original);
	if (!recording->host.cpu_khz && header->mhz < MOST_MHZ)
		recording->host.cpu_khz = (uint64_t)(header->mhz * 1000 + 0.5);
	if (circumstances->original_files++)
		return;
	const struct op_cpu_type *type = cpu_type_of(header);
	circumstances->cpu_type = type ? type->name : "unknown";
	snprintf(recording->host.cpu_name, sizeof(recording->host.cpu_name), "%s",
		 type ? type->display_name : "of an unknown type");
}

static struct op_error *read_one(struct op_originals *originals,
				 const struct op_session_file *place,
				 struct op_circumstances *circumstances,
				 const struct op_notices *notices)
{
	OP_SCOPED(op_original) original = { .place = place };
	OP_AUTO(op_error) *err = op_original_name_parse(&original.name, place->name);
	err = err ? err : op_original_file_read(&original.file, place->path);
	if (err && (err->code == EACCES || err->code == ENOMEM))
		return op_error_advise(OP_TAKE(err), "Report as the user who owns it.");
	circumstances->damaged += err || original.file.missing_counts;
	if (err) {
		op_notify_error(notices, op_error_advise(OP_TAKE(err), "It is left out."));
		return NULL;
	}
	op_original_file_warn(&original.file, place->path, notices);
	note_circumstances(circumstances, &original);
	if (!original.name.callee.name)
		OP_VECTOR_FOR_EACH(count, &original.file.counts)
			circumstances->recorded += count->count;
	OP_TRY_ALLOC(note_image(originals, place->session, &original.name.image) &&
		     note_image(originals, ANY_SESSION, &original.name.image) &&
		     op_original_list_push(&originals->files, original));
	original = (struct op_original){ 0 };
	return NULL;
}

struct op_error *op_originals_read(struct op_originals *originals,
				   const struct op_sessions *sessions, struct op_profile *profile,
				   const struct op_notices *notices)
{
	struct op_circumstances *circumstances = &profile->circumstances;
	uint64_t earlier = 0;
	OP_VECTOR_FOR_EACH(place, &sessions->originals) {
		OP_TRY(read_one(originals, place, circumstances, notices));
		if (place + 1 < sessions->originals.items + sessions->originals.count &&
		    place[1].session == place->session)
			continue;
		op_warn_of_original_losses(sessions->list.items[place->session].path,
					   circumstances->recorded - earlier, notices);
		earlier = circumstances->recorded;
	}
	return NULL;
}

// Sample files hold only numbers, and a name in their path.
static void describe_from_table(const struct op_original_header *header, struct op_event *event)
{
	const struct op_cpu_type *type = cpu_type_of(header);
	const struct op_cpu_type_table *known = type ? op_cpu_type_table_of(type->name) : NULL;
	OP_SCOPED(op_tables) tables = { 0 };
	OP_AUTO(op_error) *no_table = known ? op_tables_load(&tables, known->table) : NULL;
	struct op_table_event found;
	if (no_table || !tables.count || !op_table_find(tables.items, event->name, &found) ||
	    found.code != header->event_code)
		return;
	snprintf(event->description, sizeof(event->description), "%s", found.description);
	char mask[24];
	snprintf(mask, sizeof(mask), "%" PRIu64, event->unit_mask);
	struct op_table_choice choice;
	OP_AUTO(op_error) *no_mask = op_table_choose(&found, mask, &choice);
	if (!no_mask && choice.mask.value == event->unit_mask && choice.mask.description)
		snprintf(event->mask_description, sizeof(event->mask_description), "%s",
			 choice.mask.description);
}

struct op_event op_original_event(const struct op_original *original)
{
	const struct op_original_name *name = &original->name;
	const struct op_portable *meaning = op_meaning_of(name->event);
	struct op_event event = { .kind = meaning ? meaning->kind : OP_EVENT_OTHER,
				  .count = name->count,
				  .unit_mask = name->unit_mask,
				  .kernel = true,
				  .user = true };
	snprintf(event.name, sizeof(event.name), "%s", name->event);
	if (meaning)
		snprintf(event.description, sizeof(event.description), "%s", meaning->description);
	else
		snprintf(event.description, sizeof(event.description), "event code 0x%02" PRIx32,
			 original->file.header.event_code);
	if (!meaning || event.unit_mask)
		describe_from_table(&original->file.header, &event);
	return event;
}

char *op_original_jit_path(const struct op_original *original, uint32_t tgid)
{
	const char *path = original->place->path, *image = strstr(original->place->name, "/{dep}/");
	return op_format("%.*s/{dep}/{anon:anon}/%" PRIu32 ".jo", (int)(image - path), path, tgid);
}

// One of the images in a file's name, as the profile has it.
struct end {
	uint32_t image;
	uint64_t base; // What its keys count from.
};

struct pass {
	struct op_originals *originals;
	struct op_grouper *grouper;
	const struct op_original *original;
};

static struct op_error *describe_region(const struct pass *pass,
					const struct op_original_image *named,
					struct op_profile_image *image, struct end *ret)
{
	OP_AUTO_FREE char *jit = op_original_jit_path(pass->original, named->tgid);
	OP_TRY_ALLOC(jit);
	if (strcmp(named->name, "anon") != 0 || access(jit, F_OK)) {
		image->info.kind = OP_IMAGE_ANONYMOUS;
		image->info.pid = named->tgid;
		image->info.start = named->start;
		image->info.size = named->end - named->start + 1;
		return NULL;
	}
	image->origin = OP_FROM_ORIGINALS_JIT;
	OP_TRY_ALLOC(image->store = op_strings_keep(&pass->grouper->profile->strings, jit));
	image->info.path = op_base_name(image->store);
	ret->base = named->start;
	return NULL;
}

// A header describes only the image right of {dep}. The others have files of their own.
static struct op_error *add_image(const struct pass *pass, const struct op_original_image *named,
				  bool is_flagged, struct end *ret)
{
	const struct op_original *own = pass->original;
	if (strcmp(named->name, own->name.image.name) != 0)
		own = file_of(pass->originals, own->place->session, named);
	struct op_profile_image image = {
		.info = { .path = named->name, .store_name = "" },
		.origin = OP_FROM_ORIGINAL,
		.store = "",
		.kernel_release = "",
		.seen_at = pass->original->file.written_at * OP_SECOND,
	};
	*ret = (struct end){ 0 };
	if (named->place == OP_ORIGINAL_ANON)
		OP_TRY(describe_region(pass, named, &image, ret));
	else if (named->place == OP_ORIGINAL_KERN &&
		 strcmp(named->name, OP_NAMELESS_KERNEL_IMAGE) != 0)
		image.info.kind = OP_IMAGE_MODULE;
	else if (is_kernel(named, is_flagged || (own && own->file.header.is_kernel)))
		image.info.kind =
			op_ends_with(named->name, ".ko") ? OP_IMAGE_MODULE : OP_IMAGE_KERNEL;
	if (own && named->place == OP_ORIGINAL_ROOT && strcmp(named->name, OP_KALLSYMS_IMAGE) != 0)
		image.info.file.mtime = own->file.header.mtime * OP_SECOND;
	return op_profile_add_image(pass->grouper->profile, image, &ret->image);
}

static struct op_error *add_counts(const struct pass *pass, struct op_group_key key,
				   struct end image, const struct end *callee)
{
	struct op_stack_table *stacks = &pass->grouper->profile->stacks;
	OP_VECTOR_FOR_EACH(count, &pass->original->file.counts) {
		struct op_frame frame = { image.base + (callee ? count->key >> 32 : count->key),
					  image.image, .is_return = callee };
		if (!count->count)
			continue;
		OP_TRY_ALLOC(op_stack_table_child(stacks, key.cut, frame, &key.stack));
		if (callee)
			OP_TRY_ALLOC(op_stack_table_child(
				stacks, key.stack,
				(struct op_frame){ .offset = callee->base + (uint32_t)count->key,
						   .image = callee->image },
				&key.stack));
		struct op_amount amount = { count->count,
					    count->count * pass->original->name.count };
		OP_TRY(op_grouper_count(pass->grouper, key, amount, callee));
	}
	return NULL;
}

static struct op_error *group_file(const struct pass *pass, bool *ret)
{
	const struct op_original_name *name = &pass->original->name;
	const struct op_profile *profile = pass->grouper->profile;
	struct end application, image, callee;
	OP_TRY(add_image(pass, &name->application, false, &application));
	OP_TRY(add_image(pass, &name->image, false, &image));
	*ret = op_profile_shows(profile, application.image, image.image);
	if (name->callee.name) {
		OP_TRY(add_image(pass, &name->callee, pass->original->file.header.callee_is_kernel,
				 &callee));
		bool shows_callee = op_profile_shows(profile, application.image, callee.image);
		*ret = profile->query.exclude_dependent ? *ret && shows_callee :
							  *ret || shows_callee;
	}
	struct op_task_info task = {
		.pid = name->tgid, .tid = name->tid, .name = "", .cgroup = ""
	};
	struct op_group_key key = {
		.application = application.image,
		.event = op_grouper_event(pass->grouper, op_original_event(pass->original)),
		.tgid = name->tgid,
		.tid = name->tid,
		.cpu = name->cpu,
		.cut = OP_CUT_NOT_RECORDED,
	};
	*ret &= op_match_task(profile->query.spec, &task, name->cpu) && key.event != OP_UNSELECTED;
	return *ret ? add_counts(pass, key, image, name->callee.name ? &callee : NULL) : NULL;
}

struct op_error *op_originals_group(struct op_originals *originals, struct op_grouper *grouper)
{
	OP_VECTOR_FOR_EACH(original, &originals->files)
		if (!original->name.callee.name ||
		    (grouper->profile->query.grouping & OP_BY_CALLERS))
			OP_TRY(group_file(&(struct pass){ originals, grouper, original },
					  &original->is_selected));
	return NULL;
}
