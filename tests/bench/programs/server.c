// server REQUESTS: a thread for each of 256 connections parses requests, searches and sorts a
// table, and formats a reply. Four client threads keep all connections busy. No network is used.
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define CLIENTS 4
#define CONNECTIONS_EACH 64
#define ROWS 200
#define ROW_SIZE 32

struct client {
	pthread_t thread, servers[CONNECTIONS_EACH];
	int sockets[CONNECTIONS_EACH][2];
	long rounds;
};

static void must(int has_worked, const char *what)
{
	if (has_worked)
		return;
	perror(what);
	exit(1);
}

static int compare_rows(const void *left, const void *right)
{
	return strcoll(left, right);
}

static __attribute__((noinline)) size_t answer(const regex_t *route, const char *request,
					       char *reply)
{
	regmatch_t parts[3];
	must(regexec(route, request, 3, parts, 0) == 0, "regexec");
	unsigned seed = strtoul(request + parts[2].rm_so, NULL, 10);
	char(*rows)[ROW_SIZE] = calloc(ROWS, ROW_SIZE);
	must(rows != NULL, "calloc");
	for (int i = 0; i < ROWS; i++)
		snprintf(rows[i], ROW_SIZE, "{\"%x\":%.2f},", rand_r(&seed), i / 7.0);
	qsort(rows, ROWS, ROW_SIZE, compare_rows);
	char *end = reply;
	for (int i = 0; i < ROWS; i++)
		end = stpcpy(end, rows[i]);
	free(rows);
	return end - reply;
}

static void *serve(void *connection)
{
	int fd = *(int *)connection;
	regex_t route;
	must(regcomp(&route, "^GET /([a-z]+)/([0-9]+) ", REG_EXTENDED) == 0, "regcomp");
	// Not on the stack, of which perf copies only 8 KB.
	char request[128] = "", *reply = calloc(ROWS, ROW_SIZE);
	must(reply != NULL, "calloc");
	while (read(fd, request, sizeof(request) - 1) > 0)
		must(write(fd, reply, answer(&route, request, reply)) > 0, "write");
	regfree(&route);
	free(reply);
	return NULL;
}

static void *ask(void *context)
{
	struct client *client = context;
	for (int i = 0; i < CONNECTIONS_EACH; i++)
		must(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, client->sockets[i]) &&
			     !pthread_create(&client->servers[i], NULL, serve,
					     &client->sockets[i][1]),
		     "connect");
	char reply[64]; // The rest of each is dropped.
	for (long round = 0; round < client->rounds; round++) {
		for (int i = 0; i < CONNECTIONS_EACH; i++)
			dprintf(client->sockets[i][0], "GET /rows/%ld HTTP/1.1\r\n", round + i);
		for (int i = 0; i < CONNECTIONS_EACH; i++)
			must(read(client->sockets[i][0], reply, sizeof(reply)) > 0, "read");
	}
	for (int i = 0; i < CONNECTIONS_EACH; i++) {
		close(client->sockets[i][0]);
		pthread_join(client->servers[i], NULL);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct client clients[CLIENTS];
	for (int i = 0; i < CLIENTS; i++) {
		clients[i].rounds = strtol(argv[argc - 1], NULL, 10) / CLIENTS / CONNECTIONS_EACH;
		must(!pthread_create(&clients[i].thread, NULL, ask, &clients[i]), "pthread_create");
	}
	for (int i = 0; i < CLIENTS; i++)
		pthread_join(clients[i].thread, NULL);
	return 0;
}
