#include "libutil/team.h"

#include <semaphore.h>

#include "libutil/signals.h"

struct op_team_member {
	pthread_t thread;
	sem_t may_begin, is_done;
	void (*work)(void *context, size_t index); // NULL to end.
	void *context;
	size_t index;
};

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static void *serve(void *argument)
{
	struct op_team_member *member = argument;
	for (await(&member->may_begin); member->work; await(&member->may_begin)) {
		member->work(member->context, member->index);
		sem_post(&member->is_done);
	}
	return NULL;
}

bool op_team_grow(struct op_team *team)
{
	OP_AUTO_FREE struct op_team_member *member = calloc(1, sizeof(*member));
	if (!member || !op_team_members_reserve(&team->members, team->members.count + 1))
		return false;
	member->index = team->members.count + 1;
	sem_init(&member->may_begin, 0, 0);
	sem_init(&member->is_done, 0, 0);
	if (op_start_thread(&member->thread, serve, member))
		return false;
	team->members.items[team->members.count++] = OP_TAKE(member);
	return true;
}

void op_team_release(struct op_team *team)
{
	OP_VECTOR_FOR_EACH(member, &team->members) {
		(*member)->work = NULL;
		sem_post(&(*member)->may_begin);
		pthread_join((*member)->thread, NULL);
		free(*member);
	}
	op_team_members_release(&team->members);
}

void op_team_run(const struct op_team *team, void (*work)(void *context, size_t index),
		 void *context)
{
	OP_VECTOR_FOR_EACH(member, &team->members) {
		(*member)->work = work;
		(*member)->context = context;
		sem_post(&(*member)->may_begin);
	}
	work(context, 0);
	OP_VECTOR_FOR_EACH(member, &team->members)
		await(&(*member)->is_done);
}
