// Sends the finished segments of a session that the servers do not have yet.
#pragma once

#include "pp/profile/spec.h"
#include "utils/fleet/server.h"

/** The spec may name one session, and nothing else. */
struct op_error *op_fleet_send(struct op_fleet_server *server, const char *session_dir,
			       const struct op_spec *spec, const struct op_notices *notices);
