#include "sim/measured/bind_measured.h"

#include "sim/measured/measurements.h"
#include "sim/measured/tail.h"
#include "sim/settings/quantity.h"
#include "sim/yaml/names.h"

static const char *text_of(const struct tree *map, const char *key)
{
    const struct tree *child = tree_child(map, key);
    return child ? child->text : NULL;
}

static bool read_file(struct binder *binder, const struct tree *map, const char *path,
                      bool of_events, struct distribution *samples, GError **error)
{
    struct measurement_request request = {text_of(map, "file"),
                                          text_of(map, "column"),
                                          text_of(map, "unit"),
                                          binder->measurement_forms,
                                          of_events,
                                          text_of(map, "rows")};
    if (request.rows && !of_events)
        return tree_refuse(tree_child(map, "rows"), path, error,
                           "only a fault's 'for' can be read from a gauge; remove 'rows'");
    if (request.unit && quantity_time_unit_ns(request.unit) == 0)
        return tree_expected(tree_child(map, "unit"), path, error, "a unit such as us, ms or s");
    g_autoptr(GError) cause = NULL;
    struct measurements measurements;
    if (measurements_read(request, &measurements, &cause)) {
        *samples = measurements_distribution(&measurements);
        arena_keep(binder->arena, g_array_steal(measurements.samples_ns, NULL));
    }
    measurements_clear(&measurements);
    return !cause || tree_refuse(tree_child(map, "file"), path, error, "%s", cause->message);
}

static bool add_listed(GArray *samples_ns, const struct tree *item, const char *path,
                       GError **error)
{
    g_auto(GStrv) parts = line_match("^(.*?)(?:\\s+x\\s*([1-9]\\d{0,17}))?$", item->text);
    double value_ns;
    if (!parts || !measurements_parse(parts[1], NULL, &value_ns))
        return tree_expected(item, path, error, "a duration such as 80ms, or 80ms x3 for three");
    guint64 repeats = parts[2] ? g_ascii_strtoull(parts[2], NULL, 10) : 1;
    if (repeats > MOST_SAMPLES - samples_ns->len)
        return tree_refuse(item, path, error, "more than the limit of %d durations", MOST_SAMPLES);
    while (repeats--)
        g_array_append_val(samples_ns, value_ns);
    return true;
}

static bool read_list(struct binder *binder, const struct tree *list, const char *path,
                      struct distribution *samples, GError **error)
{
    if (list->kind != TREE_LIST || list->count == 0)
        return tree_expected(list, path, error, "a list of durations, such as [80ms x3, 1.2s]");
    g_autoptr(GArray) samples_ns = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < list->count; i++)
        if (!add_listed(samples_ns, list->children[i], path, error))
            return false;
    measurements_sort(samples_ns);
    *samples = measurements_distribution(&(struct measurements){.samples_ns = samples_ns});
    arena_keep(binder->arena, g_array_steal(samples_ns, NULL));
    return true;
}

static bool read_samples(struct binder *binder, const struct tree *map, const char *path,
                         bool of_events, struct distribution *samples, GError **error)
{
    const struct tree *list = tree_child(map, "samples");
    if (!(list ? read_list(binder, list, path, samples, error)
               : read_file(binder, map, path, of_events, samples, error)))
        return false;
    return !names_match("fitted", text_of(map, "tail")) || tail_fit(samples) ||
           tree_refuse(tree_child(map, "tail"), path, error,
                       "a tail needs at least %d durations that vary; measure more, or "
                       "remove 'tail'",
                       TAIL_FEWEST_SAMPLES);
}

bool bind_measured(struct binder *binder, const struct tree *map, const char *path, bool of_events,
                   struct distribution *field, GError **error)
{
    g_autofree char *written = tree_write(map, true);
    g_autofree char *key = g_strconcat(of_events ? "events " : "", written, NULL);
    const struct distribution *known = g_hash_table_lookup(binder->files, key);
    if (known) {
        *field = *known;
        return true;
    }
    if (!read_samples(binder, map, path, of_events, field, error))
        return false;
    g_hash_table_insert(binder->files, arena_keep(binder->arena, g_steal_pointer(&key)),
                        arena_keep(binder->arena, g_memdup2(field, sizeof *field)));
    if (!tree_child(map, "file"))
        return true;
    g_autofree char *digest = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)field->samples_ns, field->sample_count * sizeof(double));
    g_string_append_printf(binder->file_notes, "# %s read %zu durations, with the digest %.12s\n",
                           path, field->sample_count, digest);
    return true;
}
