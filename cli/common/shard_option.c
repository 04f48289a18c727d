#include "cli/common/shard_option.h"

#include "cli/common/command.h"

enum { MOST_SHARDS = 100000 };

static bool read_variable(const char *name, int64_t min, int64_t max, int64_t *number,
                          GError **error)
{
    const char *text = g_getenv(name);
    return command_number(name, text ? text : "", min, max, number, error);
}

static bool read_array_task(struct shard *task, GError **error)
{
    int64_t first, last, index;
    if (!read_variable("SLURM_ARRAY_TASK_COUNT", 1, MOST_SHARDS, &task->count, error) ||
        !read_variable("SLURM_ARRAY_TASK_MIN", 0, G_MAXINT32, &first, error) ||
        !read_variable("SLURM_ARRAY_TASK_MAX", first, G_MAXINT32, &last, error) ||
        !read_variable("SLURM_ARRAY_TASK_ID", first, last, &index, error))
        return false;
    task->number = index - first + 1;
    return last - first + 1 == task->count ||
           fail_with(error, ERROR_INPUT,
                     "--shard auto: the Slurm array has gaps; use a whole range such as "
                     "--array=1-8, or give --shard K/N");
}

/* Ranks within the tasks of an array divide each task's share further. */
static bool read_environment(struct shard *shard, GError **error)
{
    bool in_array = g_getenv("SLURM_ARRAY_TASK_ID");
    bool in_mpi = g_getenv("OMPI_COMM_WORLD_RANK");
    if (!in_array && !in_mpi)
        return fail_with(error, ERROR_INPUT,
                         "--shard auto: not started by Open MPI's mpirun or in a Slurm array; give "
                         "--shard K/N");
    struct shard task = UNSHARDED;
    int64_t rank = 0, ranks = 1;
    if (in_array && !read_array_task(&task, error))
        return false;
    if (in_mpi &&
        !(read_variable("OMPI_COMM_WORLD_SIZE", 1, MOST_SHARDS / task.count, &ranks, error) &&
          read_variable("OMPI_COMM_WORLD_RANK", 0, ranks - 1, &rank, error)))
        return false;
    *shard = (struct shard){(task.number - 1) * ranks + rank + 1, task.count * ranks};
    return true;
}

bool shard_option_read(const char *text, struct shard *shard, GError **error)
{
    *shard = UNSHARDED;
    if (!text)
        return true;
    if (g_str_equal(text, "auto"))
        return read_environment(shard, error);
    g_auto(GStrv) halves = g_strsplit(text, "/", 2);
    return (g_strv_length(halves) == 2 &&
            g_ascii_string_to_signed(halves[1], 10, 1, MOST_SHARDS, &shard->count, NULL) &&
            g_ascii_string_to_signed(halves[0], 10, 1, shard->count, &shard->number, NULL)) ||
           fail_with(error, ERROR_INPUT,
                     "--shard: expected auto or K/N, with K from 1 to N and N at most %d, not '%s'",
                     MOST_SHARDS, text);
}

char *shard_database(const char *database, struct shard shard)
{
    GString *path = g_string_new(database);
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, shard.number);
    g_string_replace(path, "{shard}", number, 0);
    return g_string_free(path, false);
}
