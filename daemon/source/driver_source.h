// Samples the whole system through oprofile.ko, which must be loaded.
#pragma once

#include "daemon/source/source.h"

extern const struct op_source_ops op_driver_source_ops;

enum op_image_fault op_driver_open_file(const struct op_mapping *mapping, struct op_mapper mapper,
					struct op_opened_file *ret);
