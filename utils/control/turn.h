// Programs that change the settings or the daemon take turns, so that none undoes another's work.
#pragma once

#include "libutil/notice.h"

struct op_turn {
	bool is_taken;
	int fd;
};

/** Wait for the turn, which lasts until it is released or the process ends. */
struct op_error *op_turn_take(struct op_turn *turn, const struct op_notices *notices);
void op_turn_release(struct op_turn *turn);
