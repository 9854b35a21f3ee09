#include "pp/profile/pairing.h"

#include "pp/profile/images.h"

#define DIGITS "0123456789"
#define UNPAIRED UINT32_MAX

// Each is tried on the images that those before it left over.
enum likeness {
	SAME_PATH,
	SAME_BASE_NAME,
	SAME_SONAME,
	SAME_BUT_FOR_VERSION,
	SOLE_PROGRAM,
	LIKENESSES,
};

struct keyed {
	uint64_t key;
	uint32_t *number;
};
OP_DEFINE_VECTOR(keyed_list, struct keyed)

void op_pairing_release(struct op_pairing *pairing)
{
	op_u32s_release(&pairing->numbers[0]);
	op_u32s_release(&pairing->numbers[1]);
}

// A version follows a separator or holds a dot: libc-2.31.so, libc.so.6 and python3.11, not cc1.
static void drop_versions(char *name)
{
	char *out = name;
	for (const char *in = name; *in;) {
		bool is_separated = strchr("-_.", *in);
		const char *end = in + is_separated + strspn(in + is_separated, DIGITS);
		bool has_digits = end > in + is_separated, is_dotted = false;
		for (; has_digits && *end == '.' && strspn(end + 1, DIGITS); is_dotted = true)
			end += 1 + strspn(end + 1, DIGITS);
		if (has_digits && (is_separated || is_dotted))
			in = end;
		else
			*out++ = *in++;
	}
	*out = 0;
}

static struct op_error *find_soname(const struct op_view_input *input, uint32_t image, char **ret)
{
	const struct op_image_info *info = &input->profile->images.items[image].info;
	struct op_image_symbols *symbols = NULL;
	if (info->kind == OP_IMAGE_FILE && strstr(op_base_name(info->path), ".so"))
		OP_TRY(op_resolve_image(input->resolver, image, &symbols));
	OP_AUTO_FREE char *soname =
		symbols && symbols->files.code ? op_binary_soname(symbols->files.code) : strdup("");
	OP_TRY_ALLOC(soname);
	OP_TRY_ALLOC(*ret = strdup(info->kind == OP_IMAGE_KERNEL ? OP_KALLSYMS_IMAGE :
				   *soname			 ? soname :
								   op_base_name(info->path)));
	return NULL;
}

// 0 if it has none.
static struct op_error *key_of(const struct op_view_input *input, uint32_t build,
			       enum likeness likeness, uint64_t *ret)
{
	const struct op_profile *profile = input->profile;
	uint32_t image = profile->builds.items[build].image;
	const char *path = op_shown_path(&profile->images.items[image].info);
	OP_AUTO_FREE char *soname = NULL;
	if (likeness == SAME_SONAME || likeness == SAME_BUT_FOR_VERSION)
		OP_TRY(find_soname(input, image, &soname));
	if (soname && likeness == SAME_BUT_FOR_VERSION)
		drop_versions(soname);
	if (likeness == SOLE_PROGRAM)
		*ret = profile->sole_application == build + 1;
	else
		*ret = op_hash_string(soname		    ? soname :
				      likeness == SAME_PATH ? path :
							      op_base_name(path));
	return NULL;
}

static struct op_error *pair_by(struct op_pairing *pairing, const struct op_graph graphs[2],
				enum likeness likeness, uint32_t *last_number)
{
	OP_SCOPED(op_id_map) sides = { 0 }; // By key: a bit for each side that has it.
	OP_SCOPED(op_id_map) numbers = { 0 };
	OP_SCOPED(keyed_list) keyed = { 0 };
	for (int side = 0; side < 2; side++) {
		for (uint32_t build = 0; build < pairing->numbers[side].count; build++) {
			struct keyed each = { .number = &pairing->numbers[side].items[build] };
			if (*each.number == UNPAIRED)
				OP_TRY(key_of(graphs[side].input, build, likeness, &each.key));
			if (!each.key)
				continue;
			uint32_t *seen = op_id_map_insert(&sides, each.key);
			OP_TRY_ALLOC(seen && keyed_list_push(&keyed, each));
			*seen |= 1U << side;
		}
	}
	OP_VECTOR_FOR_EACH(each, &keyed) {
		const uint32_t *seen = op_id_map_find(&sides, each->key);
		if (!seen || *seen != 3)
			continue;
		uint32_t *number = op_id_map_insert(&numbers, each->key);
		OP_TRY_ALLOC(number);
		*each->number = *number = *number ? *number : ++*last_number;
	}
	return NULL;
}

struct op_error *op_pair_images(struct op_pairing *pairing, const struct op_graph graphs[2])
{
	for (int side = 0; side < 2; side++) {
		const struct op_builds *builds = &graphs[side].input->profile->builds;
		OP_TRY_ALLOC(op_u32s_extend(&pairing->numbers[side], builds->count));
		OP_VECTOR_FOR_EACH(symbol, &graphs[side].symbols) {
			pairing->numbers[side].items[op_symbol_build(symbol) - builds->items] =
				UNPAIRED;
			pairing->numbers[side]
				.items[op_symbol_owner(symbol)->build - builds->items] = UNPAIRED;
		}
	}
	uint32_t last_number = 0;
	for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
		OP_TRY(pair_by(pairing, graphs, likeness, &last_number));
	for (int side = 0; side < 2; side++)
		OP_VECTOR_FOR_EACH(number, &pairing->numbers[side])
			*number = *number == UNPAIRED ? ++last_number : *number;
	return NULL;
}
