#include "cli/common/request.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/common/expect.h"
#include "cli/common/figures.h"
#include "cli/common/shard_option.h"
#include "sim/render/export.h"
#include "sim/render/summary.h"
#include "sim/yaml/names.h"

enum { MOST_JOBS = 1024, LONGEST_FILE_STEM = 50 };
#define BYTES_PER_CORE 480e6

static void add_seed_override(struct request *request, const char *seed)
{
    guint count = request->overrides ? g_strv_length(request->overrides) : 0;
    request->overrides = g_renew(char *, request->overrides, count + 2);
    request->overrides[count] = g_strconcat("run.seed=", seed, NULL);
    request->overrides[count + 1] = NULL;
}

/* A scheduler may have confined the process to a few of the machine's cores. */
static int allowed_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

static double machine_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static double largest_batch_bytes(const struct scenario_input *input)
{
    double batch_bytes = 1;
    for (size_t point = 0; point < input->scenario->point_count; point++)
        batch_bytes = fmax(batch_bytes, study_description(input->study, point)->batch_bytes);
    return batch_bytes;
}

/* One for each core, or as many as fit in the memory that goes with those cores. */
static int64_t usual_jobs(double batch_bytes)
{
    int cores = allowed_cores();
    double fitting =
        fmax(1, floor(fmin(BYTES_PER_CORE * cores, machine_bytes() / 2) / batch_bytes));
    if (fitting >= cores)
        return cores;
    fprintf(stderr,
            "cachequake: using %.0f of %d cores, since each job takes about %.0f MB; --jobs sets "
            "the number\n",
            fitting, cores, batch_bytes / 1e6);
    return (int64_t)fitting;
}

/* The system may end a process that outgrows the memory, and give it no chance to say why. */
static void warn_of_memory(int64_t jobs, double batch_bytes)
{
    if ((double)jobs * batch_bytes > machine_bytes())
        fprintf(stderr,
                "cachequake: this study may need %.0f GB of memory and the machine has %.0f, so it "
                "may be killed; %s\n",
                (double)jobs * batch_bytes / 1e9, machine_bytes() / 1e9,
                batch_bytes > machine_bytes()
                    ? "simulate a smaller cluster, or hit fewer nodes at once"
                    : "lower --jobs");
}

static const char *const row_names[] = {"estimates", "causes", "differences", "outages", NULL};
static void (*const csv_writers[])(GString *out, const struct results *results) = {
    export_estimates_csv, export_causes_csv, export_differences_csv, export_outages_csv};

bool request_check_rows(const struct request *request, GError **error)
{
    if (request->rows && request->format != FORMAT_CSV)
        return fail_with(error, ERROR_INPUT,
                         "--rows needs --format csv; --format json always has every kind of row");
    return command_choice("--rows", request->rows, row_names, &(int){0}, error);
}

static bool read_options(struct request *request, const struct command *command,
                         const GOptionEntry *own, char **argv, GError **error)
{
    g_autofree char *seed = NULL;
    g_autofree char *jobs = NULL;
    g_autofree char *format = NULL;
    const GOptionEntry shared[] = {
        SET_OPTION(&request->overrides),
        TEXT_OPTION("db", &request->database,
                    "Add the study to this file (default: results/NAME.sqlite)", "FILE"),
        TEXT_OPTION("seed", &seed, "Use other random numbers; short for --set run.seed=N", "N"),
        TEXT_OPTION("jobs", &jobs,
                    "Use N threads (default: one a core); results do not depend on it", "N"),
        FLAG_OPTION("exact", &request->exact,
                    "Take no shortcuts; slow, and never meets a rare fault"),
        FLAG_OPTION("resume", &request->resume, "Finish an interrupted run of the same command"),
        NO_PLOT_OPTION(&request->no_plot),
        FORMAT_OPTION(&format),
    };
    g_autoptr(GArray) options = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    g_array_append_vals(options, shared, G_N_ELEMENTS(shared));
    for (; own->long_name; own++)
        g_array_append_vals(options, own, 1);
    request->file = command_parse_one(command, (GOptionEntry *)options->data, argv, error);
    if (!request->file)
        return false;
    if (!command_number("--seed", seed, 0, G_MAXINT64, &(int64_t){0}, error))
        return false;
    if (seed)
        add_seed_override(request, seed);
    return command_number("--jobs", jobs, 1, MOST_JOBS, &request->jobs, error) &&
           command_format(format, &request->format, error) && request_check_rows(request, error);
}

/* Keeps the name's letters and digits, of any script, so that the path needs no quoting. */
static char *default_database(const char *name, bool sharded)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autoptr(GString) stem = g_string_new(NULL);
    bool gap = false;
    const char *next = valid;
    for (int i = 0; *next && i < LONGEST_FILE_STEM; i++, next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        bool kept = g_unichar_isalnum(character) || character == '_';
        if (kept && gap && stem->len)
            g_string_append_c(stem, '-');
        if (kept)
            g_string_append_unichar(stem, character);
        gap = !kept;
    }
    return g_strdup_printf("results/%s%s.sqlite", stem->len ? stem->str : "study",
                           sharded ? "-shard-{shard}" : "");
}

bool request_open(struct request *request, struct scenario_input *input,
                  const struct command *command, const GOptionEntry *own, char **argv,
                  GError **error)
{
    struct shard shard;
    if (!read_options(request, command, own, argv, error) ||
        !shard_option_read(request->shard, &shard, error) ||
        !scenario_input_open(input, request->file, request->overrides, request->exact, error))
        return false;
    double batch_bytes = largest_batch_bytes(input);
    if (!request->jobs)
        request->jobs = usual_jobs(batch_bytes);
    warn_of_memory(request->jobs, batch_bytes);
    if (!request->database)
        request->database = default_database(input->scenario->name, request->shard);
    if (request->shard) {
        g_autofree char *pattern = request->database;
        request->database = shard_database(pattern, shard);
        study_set_shard(input->study, shard);
    }
    return true;
}

void request_clear(struct request *request)
{
    g_strfreev(request->overrides);
    g_free(request->database);
    g_free(request->shard);
    g_free(request->rows);
    g_free(request->file);
}

void request_print_estimates(struct request *request, const struct results *results,
                             bool every_metric)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (request->format == FORMAT_JSON)
        export_estimates_json(text, results);
    else if (request->format == FORMAT_CSV)
        csv_writers[request->rows ? names_find(row_names, request->rows) : 0](text, results);
    else
        summary_estimates(text, results, model_named(results->model), request->database,
                          every_metric);
    request->risks_told = request->format == FORMAT_TABLE;
    fputs(text->str, stdout);
    fflush(stdout);
}

/* A failure to draw only sets the exit status if nothing worse has. */
static int draw_and_note(const struct request *request, const struct results *results,
                         GPtrArray *figures, GString *notes)
{
    g_autoptr(GError) failure = NULL;
    if (draw_figures(request->database, results, figures, notes, &failure))
        return EXIT_SUCCESS;
    fprintf(stderr, "cachequake: %s\n", failure->message);
    g_string_append(notes, "Figures:   could not be drawn; `cachequake plot` draws them later\n");
    return ERROR_ENVIRONMENT;
}

int request_conclude(const struct request *request, const struct results *results,
                     GPtrArray *figures, bool interrupted)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    if (!request->risks_told)
        summary_risks(notes, results);
    bool whole = results->shard.count == 1; /* Otherwise verdicts and figures wait for `merge`. */
    bool expected = !whole || expectations_hold(results, notes);
    summary_notes(notes, results, model_named(results->model));
    g_string_append_printf(notes, "Database:  %s, study %" G_GINT64_FORMAT "\n", request->database,
                           results->study);
    int status = request->no_plot || interrupted || !whole
                     ? EXIT_SUCCESS
                     : draw_and_note(request, results, figures, notes);
    fputs(notes->str, request->format == FORMAT_TABLE ? stdout : stderr);
    if (interrupted)
        return EXIT_INTERRUPTED;
    return expected ? status : EXIT_EXPECTATION_FAILED;
}
