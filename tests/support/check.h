/* check.h: cmocka with the headers it needs, and a comparison for estimates. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_between(value, low, high) check_between(value, low, high, #value, __FILE__, __LINE__)
/* Within a share of the expected value, which must not be negative. */
#define assert_near(value, expected, share)                                                        \
    assert_between(value, (expected) * (1.0 - (share)), (expected) * (1.0 + (share)))

void check_between(double value, double low, double high, const char *what, const char *file,
                   int line);
