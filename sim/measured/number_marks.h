/* number_marks.h: which of . and , a column of numbers uses for decimals, and which for thousands.
 * "1,234" alone could mean either, so the other cells of its column decide. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Start from {0}. Each array counts cells for the point, and then for the comma. */
struct number_marks {
    size_t as_decimal[2]; /* It must be the decimal mark, as in 1,5 or 1.562,4. */
    size_t in_doubt[2];   /* As in 1,234. */
    bool has_thousands;   /* Some cell leaves no doubt that thousands are marked. */
    bool has_whole_tens; /* Beside a bare 250, and with no decimals elsewhere, 1.562 may be 1562. */
};

void number_marks_observe(struct number_marks *marks, const char *cell);
/* The cell with a decimal point and no thousands marks; NULL if it is in doubt, or at odds with the
 * cells observed. Free it. */
char *number_marks_remove(const struct number_marks *marks, const char *cell);
