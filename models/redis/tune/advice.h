/* advice.h: a tuning as words, as JSON and as figures. */
#pragma once
#include "models/redis/tune/tuner.h"

/* The verdict, the command to give, the trade-off and how far to trust it. */
void advice_text(GString *out, const struct tuning *tuning);
/* The same without the trade-off, for formats that carry that themselves. */
void advice_verdict(GString *out, const struct tuning *tuning);
/* The verdict's parts: a sentence, the command or NULL, and the notes. Free the strings. */
char *advice_headline(const struct tuning *tuning);
char *advice_command(const struct tuning *tuning);
void advice_notes(GString *out, const struct tuning *tuning);
/* Members to add to the estimates' document: "recommendation", which may be null, and "tuning". */
json_t *advice_json(const struct tuning *tuning);
/* `struct figure *`s: downtime and false failovers against the timeout. */
GPtrArray *advice_figures(const struct tuning *tuning);
