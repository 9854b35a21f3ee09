// Samples the whole system through oprofile.ko, which must be loaded.
#pragma once

#include "daemon/source/source.h"

extern const struct op_source_ops op_driver_source_ops;
