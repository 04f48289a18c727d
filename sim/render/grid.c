#include "sim/render/grid.h"

#include "sim/render/words.h"

/* Takes over each text that `describe` returns. */
static struct grid_side side_of(const struct results *results, const char *path,
                                char *(*describe)(const struct result_point *, const char *))
{
    struct grid_side side = {g_ptr_array_new_with_free_func(g_free),
                             g_new(guint, results->points->len),
                             g_new(guint, results->points->len)};
    g_autoptr(GHashTable) first_use = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < results->points->len; i++) {
        g_autofree char *name = describe(results_point(results, i), path);
        const guint *known = g_hash_table_lookup(first_use, name);
        side.of_point[i] = known ? *known : side.names->len;
        if (known)
            continue;
        side.first_point[side.names->len] = i;
        g_hash_table_insert(first_use, name, &side.of_point[i]);
        g_ptr_array_add(side.names, g_steal_pointer(&name));
    }
    return side;
}

static char *nothing(G_GNUC_UNUSED const struct result_point *point, G_GNUC_UNUSED const char *path)
{
    return g_strdup("");
}

struct grid *grid_new(const struct results *results, const char *path)
{
    const bool swept = results_sweeps(results, path);
    struct grid *grid = g_new(struct grid, 1);
    *grid = (struct grid){path, swept, side_of(results, path, swept ? words_value : words_place),
                          side_of(results, path, swept ? words_place : nothing)};
    for (guint i = 0; grid->numeric && i < results->points->len; i++)
        grid->numeric =
            json_is_number(json_object_get(results_point(results, i)->coordinates, path));
    return grid;
}

struct grid *grid_across(const struct results *results, const char *path)
{
    struct grid *grid = g_new(struct grid, 1);
    *grid = (struct grid){.values = side_of(results, path, words_place),
                          .lines = side_of(results, path, words_setting)};
    return grid;
}

void grid_free(struct grid *grid)
{
    g_ptr_array_unref(grid->values.names);
    g_ptr_array_unref(grid->lines.names);
    g_free(grid->values.of_point);
    g_free(grid->lines.of_point);
    g_free(grid->values.first_point);
    g_free(grid->lines.first_point);
    g_free(grid);
}

bool results_sweeps(const struct results *results, const char *path)
{
    return results->points->len > 0 &&
           json_object_get(results_point(results, 0)->coordinates, path);
}

/* Of the paths that `rank` puts highest, a numeric one with the most values. */
static const char *best_path(const struct results *results, guint (*rank)(const char *path))
{
    if (results->points->len == 0)
        return NULL;
    const char *best = NULL, *path;
    guint best_score = 0;
    json_t *value;
    json_object_foreach (results_point(results, 0)->coordinates, path, value) {
        g_autoptr(grid_t) grid = grid_new(results, path);
        guint score = grid->values.names->len;
        if (score > 1)
            score += results->points->len * (grid->numeric + (rank ? 2 * rank(path) : 0));
        if (score > best_score) {
            best = path;
            best_score = score;
        }
    }
    return best;
}

const char *results_x_path(const struct results *results, const char *preferred)
{
    return results_sweeps(results, preferred) ? preferred : best_path(results, NULL);
}

static guint rank_as_a_choice(const char *path)
{
    if (g_regex_match_simple("^(faults|what-if|workload|slo)\\.|^network\\.(?!zones)", path, 0, 0))
        return 0;
    return g_str_equal(path, STUDY_PATH) ? 3 : *words_path(path) ? 2 : 1;
}

const char *results_asked_path(const struct results *results)
{
    return best_path(results, rank_as_a_choice);
}
