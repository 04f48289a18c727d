/* inputs.h: the two things that commands start from: a scenario file and a stored study. Open a
 * zeroed struct, and close it whether or not that succeeded. */
#pragma once
#include "sim/store/catalogue.h"
#include "sim/study/study.h"
#include "sim/tune/tuning.h"

struct scenario_input {
    struct scenario *scenario;
    struct study *study;
};

/* Finds all that can be wrong with a scenario, and writes nothing. */
bool scenario_input_open(struct scenario_input *input, const char *file, char **overrides,
                         bool exact, GError **error);
void scenario_input_close(struct scenario_input *input);

struct stored_input {
    struct store *store;
    struct results *results;
    struct catalogue_entry *entry; /* That of the results. */
    struct tuning *tuning;         /* If they are those of a tuning's choice. */
};

/* `study` is the text of --study, or NULL for the latest. This reads the entry alone. */
bool stored_input_find(struct stored_input *input, const char *database, const char *study,
                       GError **error);
/* Finds the study, and reads its results and any tuning. */
bool stored_input_open(struct stored_input *input, const char *database, const char *study,
                       GError **error);
void stored_input_close(struct stored_input *input);
/* The estimates to show: of a tuning, those of the designs that it shows. */
const struct results *stored_input_estimates(const struct stored_input *input);
