#include "pp/profile/statistics.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#define MISS_RISK 0.1
// As in op_variance_of_count().
#define SAMPLES_ADDED 2
#define MOST_BATCHES_SOUGHT 1000

void op_fit_rate(struct op_rate *rate, const double *amounts, const double *exposures,
		 size_t batches)
{
	double amount = 0, exposure = 0, squares = 0;
	for (size_t i = 0; i < batches; i++) {
		amount += amounts[i];
		exposure += exposures[i];
	}
	rate->value = amount / exposure;
	rate->exposure = exposure;
	rate->batches = batches;
	// A longer batch may stray further, so each is weighed by its length.
	for (size_t i = 0; i < batches; i++)
		squares += pow(amounts[i] - rate->value * exposures[i], 2) / exposures[i];
	rate->variance = batches > 1 ? squares / (double)(batches - 1) / exposure : 0;
}

struct noise {
	double variance, freedom;
};

// Welch's, but a side that was watched for less time is taken to be no steadier than the other.
static struct noise noise_of_spread(struct op_rate longer, struct op_rate shorter)
{
	double lent = longer.variance * longer.exposure / shorter.exposure;
	if (shorter.batches < 2 || (longer.exposure > shorter.exposure && lent > shorter.variance))
		return (struct noise){ longer.variance + lent, (double)longer.batches - 1 };
	double variance = longer.variance + shorter.variance,
	       doubt = pow(longer.variance / variance, 2) / (double)(longer.batches - 1) +
		       pow(shorter.variance / variance, 2) / (double)(shorter.batches - 1);
	return (struct noise){ variance, variance > 0 ? 1 / doubt : 1 };
}

// With few samples and unequal sides, either of the two usual estimates alone can be too small.
static double variance_of_sampling(struct op_rate a, struct op_rate b)
{
	double own = (a.samples + SAMPLES_ADDED) * a.grain * a.grain * a.looseness +
		     (b.samples + SAMPLES_ADDED) * b.grain * b.grain * b.looseness;
	double pooled = (a.samples + b.samples) / (1 / a.grain + 1 / b.grain);
	return fmax(own, pooled * (a.grain * a.looseness + b.grain * b.looseness));
}

// Welch's degrees of freedom are too many in the far tail, so they are rounded down.
static double student(double tail, double freedom)
{
	return gsl_cdf_tdist_Qinv(tail, fmax(1, floor(freedom + 1e-6)));
}

static struct op_difference judge(double change, struct noise spread, double sampling, double risk)
{
	double normal = gsl_cdf_ugaussian_Qinv(risk / 2);
	struct op_difference found = { change, normal * sqrt(sampling),
				       (normal + gsl_cdf_ugaussian_Qinv(MISS_RISK)) *
					       sqrt(sampling) };
	if (spread.variance <= 0)
		return found;
	double error = sqrt(spread.variance), factor = student(risk / 2, spread.freedom);
	found.margin = fmax(found.margin, factor * error);
	found.visible = fmax(found.visible, (factor + student(MISS_RISK, spread.freedom)) * error);
	return found;
}

struct op_difference op_compare_rates(struct op_rate before, struct op_rate after, double risk)
{
	bool before_leads =
		after.batches < 2 || (before.batches > 1 && before.exposure >= after.exposure);
	return judge(after.value - before.value,
		     before_leads ? noise_of_spread(before, after) : noise_of_spread(after, before),
		     variance_of_sampling(before, after), risk);
}

// The side as it would be with that many batches of `length`, each as noisy as those of `model`.
static struct op_rate grown(struct op_rate rate, struct op_rate model, double batches,
			    double length)
{
	double growth = batches * length / rate.exposure;
	rate.variance = model.variance * model.exposure / (batches * length);
	rate.samples *= growth;
	rate.grain /= growth;
	return rate;
}

double op_exposure_needed(struct op_rate before, struct op_rate after, double risk, double change)
{
	double length = fmax(before.exposure / (double)before.batches,
			     after.exposure / (double)after.batches);
	for (int batches = 2;; batches++) {
		struct op_rate a = grown(before, before.batches > 1 ? before : after, batches,
					 length),
			       b = grown(after, after.batches > 1 ? after : before, batches,
					 length);
		struct noise spread = { a.variance + b.variance, 2.0 * (batches - 1) };
		double visible = judge(0, spread, variance_of_sampling(a, b), risk).visible;
		if (visible <= change)
			return batches * length;
		if (batches == MOST_BATCHES_SOUGHT)
			return ceil(batches * pow(visible / change, 2)) * length;
	}
}
