// Which segments and events of waiting a query reads, and what a report must say of them.
#pragma once

#include "pp/profile/profile.h"

bool op_query_reads(const struct op_query *query, const struct op_recording *recording);
/** As op_match_event(). ON_CPU has no name to select it by: it goes along with OFF_CPU. */
bool op_query_takes_event(const struct op_query *query, const struct op_event *event);
/** An error if the query is only for waits, and the sessions cannot answer it. */
struct op_error *op_require_waits(const struct op_profile *profile);

/** Bits of enum op_wait_lack, for any of the profile's recordings. */
unsigned int op_wait_lacks_of(const struct op_profile *profile);
/** A new string that tells how much time was weighted. NULL if none was. */
char *op_describe_weighting(const struct op_profile *profile);
void op_give_caveats_of_waits(const struct op_profile *profile, const struct op_notices *notices);
