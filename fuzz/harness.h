/* harness.h: what each fuzzer defines. While it runs, every file that the program opens holds the
 * input, whatever its name, so no input can reach a real file. */
#pragma once
#include "sim/base/error.h"

/* `text` is the input with a NUL added. */
void fuzz(const char *text);

/* Aborts unless there is a result or else an input error, which it clears. */
void require_result_or_refusal(const void *result, GError **error);
/* Parses a scenario and has its model check it. It may be refused. `overrides` may be NULL. */
void try_scenario(const char *text, const char *const *overrides);
/* What `init` writes must be YAML, whatever its sources hold. Frees the text, which may be NULL. */
void try_draft(char *text, GError **error);

/* The one file that does not hold the input, but a cluster for a list of zones to describe. */
#define THREE_NODES "/three-nodes"
