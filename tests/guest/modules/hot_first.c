// SPDX-License-Identifier: GPL-2.0-or-later
#define HOT first_hot
#include "hot.h"

static noinline void first_hot(void)
{
	count_up();
}
