// The daemon's loop: it takes requests and signals, and records between them.
#pragma once

#include "daemon/service.h"

#define OP_SERVER_CLIENTS 8

struct op_server {
	struct op_service *service;
	int listener, signals;
	int clients[OP_SERVER_CLIENTS]; // Connected, with the request yet to come; or -1.
	size_t next_client;
	bool ends_at_breakdown; // For when something will start the daemon again.
	bool is_ending;
	bool was_terminated; // By a signal.
};

struct op_error *op_server_open(struct op_server *server, struct op_service *service);
void op_server_release(struct op_server *server);
/** Return when told to end, with sampling stopped. */
void op_server_run(struct op_server *server);
