#include "tests/support/check.h"

void check_between(double value, double low, double high, const char *what, const char *file,
                   int line)
{
    if (value >= low && value <= high)
        return;
    print_error("%s is %.9g, outside [%.9g, %.9g]\n", what, value, low, high);
    _fail(file, line);
}
