// Whether two rates differ by more than noise. doc/comparing.md has the method.
#pragma once

#include <stddef.h>

#include "libutil/compiler.h"

/** What one function took on one side, for each run, second or unit of work. */
struct op_rate {
	double value;
	double variance; // Of the value, by the spread of the batches.
	size_t batches;	 // With one, the spread is unknown.
	double exposure; // The runs or seconds that were recorded.
	double samples;
	double grain;	  // What one sample adds to the value.
	double looseness; // The variance of the samples, as a share of Poisson's.
};

struct op_difference {
	double change;
	double margin;	// The change is significant if it is larger.
	double visible; // A true change of this size would be found 9 times in 10.
};

/** Fill in the value, variance, batches and exposure, from each batch's amount and exposure. */
void op_fit_rate(struct op_rate *rate, const double *amounts, const double *exposures,
		 size_t batches);
/** `risk` is the chance that the margin does not cover the true change. */
struct op_difference op_compare_rates(struct op_rate before, struct op_rate after, double risk);
/** The runs or seconds that each side would need for a change of that size to be visible. */
double op_exposure_needed(struct op_rate before, struct op_rate after, double risk, double change);
