// SPDX-License-Identifier: GPL-2.0-or-later
#define HOT other_hot
#include "hot.h"

static noinline void other_hot(void)
{
	count_up();
}
