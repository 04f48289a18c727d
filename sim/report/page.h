/* page.h: the report, one HTML page that needs no other file and no network. */
#pragma once
#include "sim/report/study.h"

/* Several studies are compared first, and then told one by one. NULL if gnuplot fails. Free it. */
char *report_page(const struct report_study *studies, size_t count, GError **error);
