#include <stdio.h>

#include "cli/common/command.h"
#include "cli/common/expect.h"
#include "cli/common/figures.h"
#include "sim/base/folder.h"
#include "sim/render/answer.h"
#include "sim/render/summary.h"
#include "sim/report/page.h"

enum { MOST_STUDIES_BY_DEFAULT = 6 };

/* Arrays in step: the page borrows from the inputs. */
struct gathered {
    GArray *inputs;  /* struct stored_input */
    GArray *studies; /* struct report_study */
};

static void clear_study(struct report_study *study)
{
    g_free(study->label);
    g_array_unref(study->incidents);
    g_ptr_array_unref(study->figures);
    g_ptr_array_unref(study->answer);
    g_free(study->action);
    g_string_free(study->notes, true);
}

static void describe(struct report_study *study, const struct stored_input *input)
{
    expectations_hold(study->results, study->notes);
    if (input->tuning) {
        tuning_answer(input->tuning, study->answer);
        study->action = g_strdup(tuning_text(input->tuning, "action"));
        g_string_append(study->notes, tuning_text(input->tuning, "notes"));
    } else {
        answer_study(study->answer, input->results, study->model);
    }
    summary_caveats(study->notes, study->results);
}

/* `file` is for the label, and NULL if all studies come from one. */
static bool add_study(struct gathered *gathered, const char *database, const char *file,
                      const char *number, GError **error)
{
    g_array_set_size(gathered->inputs, gathered->inputs->len + 1);
    struct stored_input *input =
        &g_array_index(gathered->inputs, struct stored_input, gathered->inputs->len - 1);
    if (!stored_input_open(input, database, number, error))
        return false;
    GArray *incidents = store_read_incidents(input->store, input->results->study, error);
    if (!incidents)
        return false;
    struct report_study study = {
        .label = g_strdup_printf("study %" G_GINT64_FORMAT "%s%s", input->results->study,
                                 file ? " of " : "", file ? file : ""),
        .model = model_named(input->results->model),
        .entry = input->entry,
        .estimates = stored_input_estimates(input),
        .results = input->tuning ? input->tuning->chosen : input->results,
        .incidents = incidents,
        .figures = stored_figures(input),
        .answer = g_ptr_array_new_with_free_func(g_free),
        .notes = g_string_new(NULL),
    };
    describe(&study, input);
    g_array_append_val(gathered->studies, study);
    return true;
}

/* Adds the database's latest distinct studies. */
static bool add_usual_studies(struct gathered *gathered, const char *database, GError **error)
{
    struct store *store = store_open(database, STORE_READ, error);
    g_autoptr(GArray) studies = store ? catalogue_distinct(store, error) : NULL;
    store_close(store);
    if (!studies)
        return false;
    if (studies->len > MOST_STUDIES_BY_DEFAULT) {
        fprintf(stderr, "cachequake: comparing the latest %d of %u studies; --study picks others\n",
                MOST_STUDIES_BY_DEFAULT, studies->len);
        g_array_remove_range(studies, 0, studies->len - MOST_STUDIES_BY_DEFAULT);
    }
    for (guint i = 0; i < studies->len; i++) {
        g_autofree char *number =
            g_strdup_printf("%" G_GINT64_FORMAT, g_array_index(studies, int64_t, i));
        if (!add_study(gathered, database, NULL, number, error))
            return false;
    }
    return true;
}

static bool gather(struct gathered *gathered, char **databases, char **numbers, GError **error)
{
    if (!databases[0])
        return fail_with(error, ERROR_INPUT, "usage: cachequake report DB... [OPTION...]");
    if (databases[1]) {
        if (numbers)
            return fail_with(error, ERROR_INPUT,
                             "--study needs a single database; of several, each gives its latest");
        for (char **database = databases; *database; database++)
            if (!add_study(gathered, *database, *database, NULL, error))
                return false;
        return true;
    }
    for (char **number = numbers; number && *number; number++)
        if (!add_study(gathered, databases[0], NULL, *number, error))
            return false;
    return numbers || add_usual_studies(gathered, databases[0], error);
}

static bool check_output(const char *output, char **databases, GError **error)
{
    if (!g_file_test(output, G_FILE_TEST_EXISTS))
        return *output || fail_with(error, ERROR_INPUT, "--output: name a file");
    for (; *databases; databases++)
        if (is_same_file(output, *databases))
            return fail_with(error, ERROR_INPUT, "--output: %s is the database; name another file",
                             output);
    return g_file_test(output, G_FILE_TEST_IS_REGULAR) ||
           fail_with(error, ERROR_INPUT, "--output: %s is not a file; name one, or - to print",
                     output);
}

static void write_page(const GArray *studies, char **databases, const char *output, GError **error)
{
    g_autofree char *stem = database_stem(databases[0]);
    g_autofree char *usual = g_strconcat(stem, databases[1] ? "-compared" : "", ".html", NULL);
    const char *file = output ? output : usual;
    const bool prints = g_str_equal(file, "-");
    if (!prints && !check_output(file, databases, error))
        return;
    g_autofree char *page = report_page((struct report_study *)studies->data, studies->len, error);
    if (page && prints)
        fputs(page, stdout);
    else if (page && make_folder_for(file, error) &&
             write_whole_file(file, page, strlen(page), error))
        printf("Report:    %s\n", file);
}

static int report(char **argv, GError **error)
{
    g_auto(GStrv) numbers = NULL;
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {
        LIST_OPTION("study", &numbers, "Report on study N; repeat it to compare several", "N"),
        TEXT_OPTION("output", &output, "Write the page here (default: beside DB); - prints it",
                    "FILE"),
        {0},
    };
    g_auto(GStrv) databases = command_parse(&report_command, options, argv, error);
    g_autoptr(GArray) inputs = g_array_new(false, true, sizeof(struct stored_input));
    g_autoptr(GArray) studies = g_array_new(false, true, sizeof(struct report_study));
    g_array_set_clear_func(inputs, (GDestroyNotify)stored_input_close);
    g_array_set_clear_func(studies, (GDestroyNotify)clear_study);
    if (databases && gather(&(struct gathered){inputs, studies}, databases, numbers, error))
        write_page(studies, databases, output, error);
    return EXIT_SUCCESS;
}

const struct command report_command = {
    "report", "DB...", "Write one HTML page of a study, or one that compares several", report};
