/* inputs.h: the two things that commands start from: a scenario file and a stored study. Open a
 * zeroed struct, and close it whether or not that succeeded. */
#pragma once
#include "sim/store/store.h"
#include "sim/study/study.h"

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
};

/* `study` is the text of --study, or NULL for the latest. */
bool stored_input_open(struct stored_input *input, const char *database, const char *study,
                       GError **error);
void stored_input_close(struct stored_input *input);
