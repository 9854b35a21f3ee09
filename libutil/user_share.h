// Something scarce is rationed by user, so that what one user's processes hold up is only theirs.
// Users fall into a fixed number of shares, as one person may have thousands of ids.
#pragma once

#include <stdint.h>

#define OP_USER_SHARES 64

/** Root has the first to itself. */
static inline unsigned int op_share_of_user(uint32_t uid)
{
	return uid ? 1 + uid % (OP_USER_SHARES - 1) : 0;
}
