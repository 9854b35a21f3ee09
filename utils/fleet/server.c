#include "utils/fleet/server.h"

#include <curl/curl.h>

#include "libutil/clock.h"

#define CONNECT_SECONDS 30L
#define LONGEST_COMPLAINT 400
#define EXAMPLE "as in http://USER@HOST:8123"
#define GREETING "ClickHouse"

struct op_fleet_server {
	struct op_fleet_address address;
	CURL *curl;
	CURLU *url;
	char *shown; // Without the password.
	char complaint[CURL_ERROR_SIZE];
};

void op_fleet_server_free(struct op_fleet_server *server)
{
	if (!server)
		return;
	curl_easy_cleanup(server->curl);
	curl_url_cleanup(server->url);
	curl_free(server->shown);
	free(server);
}

static void drop_url(CURLU **url)
{
	curl_url_cleanup(*url);
}
#define AUTO_URL __attribute__((cleanup(drop_url))) CURLU

static bool add_parameter(CURLU *url, const char *name, const char *value)
{
	OP_AUTO_FREE char *pair = op_format("%s=%s", name, value);
	return pair &&
	       !curl_url_set(url, CURLUPART_QUERY, pair, CURLU_APPENDQUERY | CURLU_URLENCODE);
}

// No message repeats the text, which may hold a password.
static struct op_error *parse_url(struct op_fleet_server *server)
{
	const struct op_fleet_address *address = &server->address;
	OP_AUTO_FREE char *text = strdup(address->url);
	OP_TRY_ALLOC(text && (server->url = curl_url()));
	CURLUcode code = curl_url_set(server->url, CURLUPART_URL, op_trim(text), 0);
	if (code)
		return op_error_advise(op_error_new(EINVAL, "the server's address is no URL: %s",
						    curl_url_strerror(code)),
				       "Write it in full, " EXAMPLE);
	AUTO_URL *bare = curl_url_dup(server->url);
	OP_TRY_ALLOC(bare && !curl_url_set(bare, CURLUPART_PASSWORD, NULL, 0) &&
		     !curl_url_set(bare, CURLUPART_QUERY, NULL, 0) &&
		     !curl_url_get(bare, CURLUPART_URL, &server->shown, 0));
	if (!op_starts_with(server->shown, "http://") && !op_starts_with(server->shown, "https://"))
		return op_error_advise(
			op_error_new(EINVAL, "%s is neither http nor https", server->shown),
			"Give the server's HTTP interface, " EXAMPLE);
	OP_TRY_ALLOC(!address->password || !curl_url_set(server->url, CURLUPART_PASSWORD,
							 address->password, CURLU_URLENCODE));
	// Or else an error that came after the first rows would go with the status 200.
	OP_TRY_ALLOC(add_parameter(server->url, "wait_end_of_query", "1"));
	OP_TRY_ALLOC(!address->database ||
		     add_parameter(server->url, "database", address->database));
	return NULL;
}

static size_t take_bytes(char *bytes, size_t unit, size_t count, void *context)
{
	struct op_buffer *answer = context;
	op_buffer_add(answer, bytes, unit * count);
	return answer->failed ? 0 : unit * count;
}

static const char *remedy_for(unsigned long code)
{
	// The numbers are those of ClickHouse's ErrorCodes.cpp.
	switch (code) {
	case 60: // UNKNOWN_TABLE
	case 81: // UNKNOWN_DATABASE
		return "Run `opfleet create` against each shard, or check --database.";
	case 170: // BAD_GET
	case 701: // CLUSTER_DOESNT_EXIST
		return "Name a cluster of the server's <remote_servers> with `opfleet create "
		       "--cluster`.";
	case 192: // UNKNOWN_USER
	case 193: // WRONG_PASSWORD
	case 194: // REQUIRED_PASSWORD
	case 516: // AUTHENTICATION_FAILED
		return "Check the user in the address, and " OP_PASSWORD_VARIABLE ".";
	case 164: // READONLY
	case 497: // ACCESS_DENIED
		return "Name a user who may do that in the address, " EXAMPLE;
	case 209: // SOCKET_TIMEOUT
	case 210: // NETWORK_ERROR
	case 279: // ALL_CONNECTION_TRIES_FAILED
		return "A shard is out of reach. Try again when it is back.";
	case 241: // MEMORY_LIMIT_EXCEEDED
		return "Ask about less time or fewer hosts, or raise the server's limit.";
	default:
		return "The server's log has more. --verbose shows the statements.";
	}
}

static struct op_error *not_clickhouse(const struct op_fleet_server *server, long status)
{
	return op_error_advise(op_error_new(EPROTO,
					    "%s does not answer as ClickHouse does (status %ld)",
					    server->shown, status),
			       "Give the server's HTTP interface, " EXAMPLE);
}

static struct op_error *explain_refusal(const struct op_fleet_server *server, long status,
					const char *body)
{
	const char *complaint = strstr(body, "Code: ");
	if (!complaint)
		return not_clickhouse(server, status);
	int length = (int)OP_MIN(strcspn(complaint, "\n"), LONGEST_COMPLAINT);
	return op_error_advise(op_error_new(EIO, "%s says: %.*s", server->shown, length, complaint),
			       "%s", remedy_for(strtoul(complaint + strlen("Code: "), NULL, 10)));
}

static struct op_error *post(struct op_fleet_server *server, CURLU *url, struct curl_slist *headers,
			     const struct op_buffer *body, struct op_buffer *answer)
{
	CURL *curl = server->curl;
	long status = 0;
	OP_TRY_ALLOC(!body->failed);
	curl_easy_setopt(curl, CURLOPT_CURLU, url);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body->data);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->size);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer);
	CURLcode code = curl_easy_perform(curl);
	OP_TRY_ALLOC(!answer->failed);
	if (code)
		return op_error_advise(
			op_error_new(ECOMM, "no answer from %s: %s", server->shown,
				     *server->complaint ? server->complaint :
							  curl_easy_strerror(code)),
			"Check the address and its port, and that the server is up.");
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	return status == 200 ? NULL : explain_refusal(server, status, op_buffer_text(answer));
}

static void trace(const struct op_fleet_server *server, const char *sql)
{
	for (size_t length; server->address.trace && *sql; sql += length + (sql[length] != 0)) {
		length = strcspn(sql, "\n");
		op_notify(server->address.trace, "%.*s%s", (int)length, sql,
			  sql[length] ? "" : ";");
	}
}

// By default, a server spools what is for another shard, and answers at once.
static bool wait_for_shards(CURLU *url)
{
	return add_parameter(url, "insert_distributed_sync", "1");
}

struct op_error *op_fleet_run(struct op_fleet_server *server, const struct op_buffer *sql,
			      struct op_buffer *answer)
{
	OP_SCOPED(op_buffer) unwanted = { 0 };
	AUTO_URL *url = curl_url_dup(server->url);
	// A user who may only read may change no setting.
	OP_TRY_ALLOC(url &&
		     (!op_starts_with(op_buffer_text(sql), "INSERT") || wait_for_shards(url)));
	trace(server, op_buffer_text(sql));
	return post(server, url, NULL, sql, answer ? answer : &unwanted);
}

struct op_error *op_fleet_insert(struct op_fleet_server *server, const char *sql,
				 const struct op_buffer *rows)
{
	OP_SCOPED(op_buffer) answer = { 0 };
	AUTO_URL *url = curl_url_dup(server->url);
	// Stacks are long, so the usual block of a million rows would take gigabytes.
	OP_TRY_ALLOC(url && wait_for_shards(url) && add_parameter(url, "query", sql) &&
		     add_parameter(url, "input_format_skip_unknown_fields", "1") &&
		     add_parameter(url, "max_insert_block_size", "65536"));
	struct curl_slist *headers = curl_slist_append(NULL, "Content-Encoding: gzip");
	OP_TRY_ALLOC(headers);
	trace(server, sql);
	struct op_error *err = post(server, url, headers, rows, &answer);
	curl_slist_free_all(headers);
	return err;
}

// Any other web server might say 200 to an insert, and keep nothing.
static struct op_error *greet(struct op_fleet_server *server)
{
	OP_SCOPED(op_buffer) sql = { 0 };
	OP_SCOPED(op_buffer) answer = { 0 };
	op_buffer_printf(&sql, "SELECT '" GREETING "' FORMAT TabSeparated");
	OP_TRY(post(server, server->url, NULL, &sql, &answer));
	return strcmp(op_buffer_text(&answer), GREETING "\n") == 0 ? NULL :
								     not_clickhouse(server, 200);
}

struct op_error *op_fleet_connect(const struct op_fleet_address *address,
				  struct op_fleet_server **ret)
{
	OP_AUTO(op_fleet_server) *server = calloc(1, sizeof(*server));
	OP_TRY_ALLOC(server);
	server->address = *address;
	OP_TRY(parse_url(server));
	CURL *curl = server->curl = curl_easy_init();
	OP_TRY_ALLOC(curl);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->complaint);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)(address->patience / OP_SECOND));
	OP_TRY(greet(server));
	*ret = OP_TAKE(server);
	return NULL;
}

void op_answer_release(struct op_answer *answer)
{
	op_answer_rows_release(&answer->rows);
	op_buffer_release(&answer->body);
}

static bool parse_row(char *line, size_t numbers, struct op_answer_row *ret)
{
	for (size_t i = 0; i < numbers; i++) {
		char *end;
		ret->numbers[i] = strtoull(line, NULL, 10);
		ret->reals[i] = strtod(line, &end);
		if (end == line || (*end && *end != '\t'))
			return false;
		line = end + (*end != 0);
	}
	ret->text = line;
	return true;
}

// The names that opfleet stores have no control characters, so they need no escapes.
struct op_error *op_fleet_select(struct op_fleet_server *server, struct op_buffer *sql,
				 size_t numbers, struct op_answer *ret)
{
	op_buffer_printf(sql, "\nFORMAT TabSeparatedRaw");
	OP_TRY(op_fleet_run(server, sql, &ret->body));
	bool is_past_rows = false;
	for (char *rest = (char *)ret->body.data; rest && *rest;) {
		char *line = strsep(&rest, "\n");
		struct op_answer_row row = { 0 };
		if (!*line)
			is_past_rows = true;
		else if (!parse_row(line, numbers, is_past_rows ? &ret->totals : &row))
			return op_error_advise(
				op_error_new(EPROTO, "%s gave a row that starts with \"%.60s\"",
					     server->shown, line),
				"Check that only opfleet has written to these tables.");
		OP_TRY_ALLOC(is_past_rows || op_answer_rows_push(&ret->rows, row));
	}
	return NULL;
}
