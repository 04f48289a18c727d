#include "sim/store/merge.h"
#include "cli/common/request.h"
#include "sim/base/folder.h"

static bool check_operands(char **operands, GError **error)
{
    if (g_strv_length(operands) < 2)
        return fail_with(error, ERROR_INPUT,
                         "merge takes the database to add to, then the parts; see `cachequake "
                         "merge --help`");
    for (char **part = operands + 1; *part; part++)
        if (is_same_file(operands[0], *part))
            return fail_with(error, ERROR_INPUT,
                             "%s is both the output and a part; merge into another file", *part);
    return true;
}

static struct results *merge_files(const char *database, char **paths, GError **error)
{
    g_autoptr(GArray) parts = parts_find((const char *const *)paths, error);
    struct store *store = parts ? store_open(database, STORE_WRITE, error) : NULL;
    int64_t study = store ? store_merge(store, parts, error) : 0;
    struct results *results = study ? store_read_results(store, study, error) : NULL;
    store_close(store);
    return results;
}

static int merge(char **argv, GError **error)
{
    struct request request = {0};
    g_autofree char *format = NULL;
    g_autofree char *rows = NULL;
    gboolean every_metric = false;
    const GOptionEntry options[] = {
        NO_PLOT_OPTION(&request.no_plot),
        ALL_METRICS_OPTION(&every_metric),
        FORMAT_OPTION(&format),
        ROWS_OPTION(&rows),
        {0},
    };
    g_auto(GStrv) operands = command_parse(&merge_command, options, argv, error);
    request.rows = rows;
    if (!operands || !check_operands(operands, error) ||
        !command_format(format, &request.format, error) || !request_check_rows(&request, error))
        return ERROR_INPUT;
    request.database = operands[0];
    struct results *results = merge_files(request.database, operands + 1, error);
    if (!results)
        return ERROR_INPUT;
    request_print_estimates(&request, results, every_metric);
    int status = request_conclude(&request, results, NULL, false);
    results_free(results);
    return status;
}

const struct command merge_command = {
    "merge", "OUT DB...", "Join the parts of a `run --shard` into the whole study", merge};
