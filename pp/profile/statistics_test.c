#include "pp/profile/statistics.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "libutil/testing.h"

#define TRIALS 2000
#define MOST_BATCHES 400
#define RISK 0.05

struct workload {
	double samples; // For each unit of exposure, on average.
	double spread;	// Between batches, as a share. It is skewed, as run times are.
	size_t batches;
	double length;
};

static struct op_rate draw(gsl_rng *random, struct workload load)
{
	double amounts[MOST_BATCHES], exposures[MOST_BATCHES];
	struct op_rate rate = { .looseness = 1 };
	for (size_t i = 0; i < load.batches; i++) {
		double factor = load.spread > 0 ?
					gsl_ran_lognormal(random, -load.spread * load.spread / 2,
							  load.spread) :
					1;
		exposures[i] = load.length;
		amounts[i] = gsl_ran_poisson(random, load.samples * load.length * factor);
		rate.samples += amounts[i];
	}
	op_fit_rate(&rate, amounts, exposures, load.batches);
	rate.grain = 1 / rate.exposure;
	return rate;
}

// The share of trials in which the change is further than the margin from `change`.
static double share_beyond(struct workload before, struct workload after, double change)
{
	gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
	require(random);
	gsl_rng_set(random, 1);
	int beyond = 0;
	for (int trial = 0; trial < TRIALS; trial++) {
		struct op_rate first = draw(random, before);
		struct op_difference found = op_compare_rates(first, draw(random, after), RISK);
		beyond += fabs(found.change - change) > found.margin;
	}
	gsl_rng_free(random);
	return (double)beyond / TRIALS;
}

static struct op_rate fitted(const double *amounts, size_t batches)
{
	const double exposures[] = { 1, 1, 1, 1, 1 };
	struct op_rate rate = { .samples = 1e12, .grain = 1e-11, .looseness = 1 };
	op_fit_rate(&rate, amounts, exposures, batches);
	return rate;
}

// Each side's mean has a variance of 0.5, and tables give 2.306 for 8 degrees of freedom.
static void the_margin_is_students(void **state OP_UNUSED)
{
	struct op_difference found =
		op_compare_rates(fitted((double[]){ 8, 9, 10, 11, 12 }, 5),
				 fitted((double[]){ 11, 12, 13, 14, 15 }, 5), RISK);
	assert_true(fabs(found.change - 3) < 1e-9);
	assert_true(fabs(found.margin - 2.306) < 1e-3);
}

// 2.776 is for 4 degrees of freedom. One run has five times the variance of the mean of five.
static void a_single_run_borrows_the_other_sides_spread(void **state OP_UNUSED)
{
	struct op_rate five = fitted((double[]){ 8, 9, 10, 11, 12 }, 5),
		       one = fitted((double[]){ 13 }, 1);
	assert_true(fabs(op_compare_rates(five, one, RISK).margin - 2.776 * sqrt(3)) < 1e-2);
	assert_true(fabs(op_compare_rates(one, five, RISK).margin - 2.776 * sqrt(3)) < 1e-2);
}

static void false_alarms_stay_within_the_risk(void **state OP_UNUSED)
{
	const struct workload pairs[][2] = {
		{ { 400, 0.03, 5, 1 }, { 400, 0.03, 5, 1 } },
		{ { 400, 0.2, 5, 1 }, { 400, 0.2, 5, 1 } },
		{ { 400, 0.2, 2, 1 }, { 400, 0.2, 2, 1 } },
		{ { 400, 0.2, 10, 1 }, { 400, 0.2, 1, 1 } },
		{ { 400, 0.2, 3, 1 }, { 400, 0.2, 20, 1 } },
		{ { 0.5, 0, 5, 1 }, { 0.5, 0, 5, 1 } },
		{ { 400, 0, 1, 1 }, { 400, 0, 1, 1 } },
		{ { 3, 0, 10, 0.1 }, { 3, 0, 10, 3 } },
		{ { 3, 0, 1, 1 }, { 3, 0, 1, 30 } },
	};
	for (size_t i = 0; i < OP_COUNT(pairs); i++)
		assert_in_range(1000 * share_beyond(pairs[i][0], pairs[i][1], 0), 0, 60);
}

static void the_margin_covers_a_true_change_and_is_not_needlessly_wide(void **state OP_UNUSED)
{
	struct workload before = { 400, 0.1, 5, 1 }, after = { 600, 0.1, 5, 1 };
	assert_in_range(1000 * share_beyond(before, after, 200), 20, 60);
	assert_in_range(1000 * share_beyond(before, after, 0), 950, 1000);
}

static void the_runs_that_are_called_for_find_the_change_9_times_in_10(void **state OP_UNUSED)
{
	// A spread of 10%, of which little is from sampling.
	struct op_rate rate = { .value = 1e5,
				.variance = 1e8 / 5,
				.batches = 5,
				.exposure = 5,
				.samples = 5e5,
				.grain = 0.2,
				.looseness = 1 };
	size_t runs = (size_t)op_exposure_needed(rate, rate, RISK, 5e3);
	assert_in_range(runs, 85, 87); // The textbook's figure for half a standard deviation.
	struct workload before = { 97500, 0.1, runs, 1 }, after = { 102500, 0.1, runs, 1 };
	assert_in_range(1000 * share_beyond(before, after, 0), 860, 930);

	double visible = op_compare_rates(rate, rate, RISK).visible;
	before = (struct workload){ 1e5 - visible / 2, 0.1, 5, 1 };
	after = (struct workload){ 1e5 + visible / 2, 0.1, 5, 1 };
	assert_in_range(1000 * share_beyond(before, after, 0), 840, 930);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_margin_is_students),
		cmocka_unit_test(a_single_run_borrows_the_other_sides_spread),
		cmocka_unit_test(false_alarms_stay_within_the_risk),
		cmocka_unit_test(the_margin_covers_a_true_change_and_is_not_needlessly_wide),
		cmocka_unit_test(the_runs_that_are_called_for_find_the_change_9_times_in_10),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
