// The bytes of a gmon.out, as <sys/gmon_out.h> lays them out.
#pragma once

#include "pp/gprof/gmon.h"

void op_write_gmon(const struct op_gmon *gmon, struct op_buffer *out);
