#include "sim/report/study.h"

void report_study_clear(struct report_study *study)
{
    g_free(study->label);
    g_array_unref(study->incidents);
    g_ptr_array_unref(study->figures);
    g_ptr_array_unref(study->answer);
    g_free(study->action);
    g_string_free(study->notes, true);
}
