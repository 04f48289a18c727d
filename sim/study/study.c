/* The caller's thread dispatches batches and folds them in, in index order; a pool runs them. */
#include "sim/study/study.h"

#include <math.h>

#include "sim/study/plan.h"
#include "sim/study/timing.h"

enum { PROGRESS_PERIOD_US = 100000, BATCHES_AHEAD_PER_JOB = 4 };
/* After `run.max-time`, points still get the batches that a first interval needs. That may take a
 * share of the time again, or a short while if that is more. */
enum { FIRST_BATCHES = 2 };
#define OVERTIME_SHARE 0.25
#define LEAST_OVERTIME_S 0.5

struct point_work {
    void *prepared;
    struct point_description description;
    struct plan plan;
    struct point_outcome outcome;
    uint64_t next_batch; /* The first that has not been dispatched, or left to another shard. */
    GQueue underway;     /* struct task, in index order */
    struct timing timing;
};

struct study {
    const struct scenario *scenario;
    char *fingerprint;
    bool exact;
    struct shard shard;
    struct point_work *points;
    GAsyncQueue *finished; /* struct task */
    size_t underway_count;
    size_t next_point;
    atomic_bool abandon;
};

struct task {
    size_t point;
    struct batch *batch;
    double spent_s;
    bool returned;
};

static double now_s(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* A sweep may well set what one point measures, such as reads from replicas, beside its absence. */
static bool check_named_metrics(const struct study *study, GError **error)
{
    const struct scenario *scenario = study->scenario;
    const struct metric *metrics = scenario->model->metrics;
    uint64_t measured = 0;
    for (size_t i = 0; i < scenario->point_count; i++)
        measured |= study->points[i].description.metrics;
    for (size_t i = 0; i < scenario->point_count; i++) {
        const struct point *point = &scenario->points[i];
        for (size_t j = 0; point->run.metrics && metrics[j].name; j++)
            if (!(measured >> j & 1) && g_strv_contains(point->run.metrics, metrics[j].name))
                return point_refuse(point, "run.metrics", error,
                                    "nothing in this scenario measures %s; remove it from the "
                                    "list, or add what it needs, such as a workload, a fault or "
                                    "run.duration",
                                    metrics[j].name);
    }
    return true;
}

static bool prepare_point(struct study *study, size_t index, bool exact, GError **error)
{
    const struct model *model = study->scenario->model;
    const struct point *point = &study->scenario->points[index];
    struct point_work *work = &study->points[index];
    work->description = description_new();
    work->description.point_count = study->scenario->point_count;
    work->outcome = outcome_new(model->metrics);
    work->prepared = model->prepare(point, exact, &work->description, error);
    double cost;
    if (!work->prepared || !point_cost(point, &work->description, &cost, error))
        return false;
    if (!isnan(cost))
        description_fact(&work->description, COST_FACT, cost);
    return true;
}

static void complete_point(struct study *study, size_t index)
{
    const struct model *model = study->scenario->model;
    const struct point *point = &study->scenario->points[index];
    struct point_work *work = &study->points[index];
    if (model->complete)
        model->complete(work->prepared, point, &work->description);
    if (work->description.metrics & slo_bit(model->metrics, SLO_UNAVAILABILITY))
        work->description.metrics |= slo_bit(model->metrics, SLO_AVAILABILITY);
    else
        description_unused(&work->description, "slo.*", NULL);
    if (point->slo.target == 0)
        description_unused(&work->description, "slo.window", NULL);
    struct goal goal = {.run = &point->run,
                        .metrics =
                            work->description.floors ? work->description.floors : model->metrics,
                        .replications_per_batch = MAX(1, work->description.replications_per_batch),
                        .batch_cost = work->description.batch_cost,
                        .expectations = study->scenario->expectations,
                        .expectation_count = study->scenario->expectation_count};
    goal.chosen = point_chosen_metrics(point, goal.metrics, work->description.metrics);
    work->plan = plan_new(goal);
}

static char *fingerprint_of(const struct study *study)
{
    g_autoptr(GString) text = g_string_new(study->scenario->fingerprint);
    for (size_t point = 0; point < study->scenario->point_count; point++)
        g_string_append_printf(text, " %" G_GUINT64_FORMAT,
                               study->points[point].description.input_checksum);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

struct study *study_new(const struct scenario *scenario, bool exact, GError **error)
{
    struct study *study = g_new0(struct study, 1);
    study->scenario = scenario;
    study->exact = exact;
    study->shard = UNSHARDED;
    study->points = g_new0(struct point_work, scenario->point_count);
    study->finished = g_async_queue_new();
    bool valid = true;
    for (size_t point = 0; valid && point < scenario->point_count; point++)
        valid = prepare_point(study, point, exact, error);
    for (size_t point = 0; valid && point < scenario->point_count; point++)
        complete_point(study, point);
    if (!valid || !check_named_metrics(study, error)) {
        study_free(study);
        return NULL;
    }
    study->fingerprint = fingerprint_of(study);
    return study;
}

static void free_task(struct task *task)
{
    batch_free(task->batch);
    g_free(task);
}

void study_free(struct study *study)
{
    if (!study)
        return;
    for (size_t point = 0; point < study->scenario->point_count; point++) {
        struct point_work *work = &study->points[point];
        if (!work->description.facts)
            break;
        while (work->underway.length)
            free_task(g_queue_pop_head(&work->underway));
        if (work->prepared)
            study->scenario->model->release(work->prepared);
        outcome_clear(&work->outcome);
        plan_clear(&work->plan);
        description_clear(&work->description);
    }
    g_async_queue_unref(study->finished);
    g_free(study->fingerprint);
    g_free(study->points);
    g_free(study);
}

/* Adds what follows from the model's own sums: availability, and the cause of unblamed harm. */
static void complete_batch(const struct metric *metrics, struct batch *batch)
{
    int unavailability = slo_metric(metrics, SLO_UNAVAILABILITY);
    if (unavailability < 0)
        return;
    batch->tallies[unavailability + SLO_AVAILABILITY] =
        tally_scaled(&batch->tallies[unavailability], 1);
    uint64_t blamed = slo_bit(metrics, SLO_MISS_SHARE);
    for (guint i = 0; i < batch->causes->len; i++)
        blamed |= UINT64_C(1) << g_array_index(batch->causes, struct cause_sums, i).metric;
    for (size_t metric = 0; metric < batch->metric_count; metric++) {
        const struct tally *tally = &batch->tallies[metric];
        struct cause_sums all = {metric, g_intern_static_string(BACKGROUND_CAUSE), tally->x,
                                 tally->xx, tally->xy};
        if (!(blamed >> metric & 1) && tally->x > 0 && metric_kind_is_harm(metrics[metric].kind))
            g_array_append_val(batch->causes, all);
    }
}

static double running_s(const struct batch *batch)
{
    return now_s() - (double)batch->began_us / G_USEC_PER_SEC;
}

static void run_task(void *item, void *context)
{
    struct task *task = item;
    struct study *study = context;
    task->batch->began_us = g_get_monotonic_time();
    study->scenario->model->run_batch(study->points[task->point].prepared, task->batch);
    complete_batch(study->scenario->model->metrics, task->batch);
    task->spent_s = running_s(task->batch);
    g_async_queue_push(study->finished, task);
}

static struct task *new_task(struct study *study, size_t point)
{
    struct point_work *work = &study->points[point];
    const struct run_settings *run = work->plan.goal.run;
    struct batch *batch = batch_new(work->plan.goal.metrics, work->next_batch++);
    batch->seed = (uint64_t)run->seed;
    batch->first_stage = !work->plan.final;
    batch->abandon = &study->abandon;
    if (run->duration_ns) {
        int64_t size = work->plan.goal.replications_per_batch;
        int64_t first = (int64_t)batch->index * size;
        batch->first_replication = first;
        batch->replications = run->replications ? MIN(size, run->replications - first) : size;
    }
    struct task *task = g_new(struct task, 1);
    *task = (struct task){.point = point, .batch = batch};
    g_queue_push_tail(&work->underway, task);
    study->underway_count++;
    return task;
}

/* Passes over the batches of other shards. */
static bool has_batch_to_dispatch(struct study *study, size_t point)
{
    struct point_work *work = &study->points[point];
    while (work->plan.final && work->next_batch < work->plan.batches &&
           !shard_owns(study->shard, point, work->next_batch))
        work->next_batch++;
    return work->next_batch < work->plan.batches;
}

static bool some_point_lacks_first_batches(struct study *study)
{
    for (size_t point = 0; point < study->scenario->point_count; point++)
        if (study->points[point].outcome.batches_done < FIRST_BATCHES &&
            (study->points[point].underway.length || has_batch_to_dispatch(study, point)))
            return true;
    return false;
}

/* Where an earlier run had got to in its round. */
static size_t point_furthest_behind(const struct study *study)
{
    size_t behind = 0;
    for (size_t point = 1; point < study->scenario->point_count; point++)
        if (study->points[point].outcome.batches_done < study->points[behind].outcome.batches_done)
            behind = point;
    return behind;
}

/* Goes round the points, so that a study cut short has something to say of each. */
static void dispatch_tasks(struct study *study, GThreadPool *pool, size_t most_underway,
                           bool overtime)
{
    size_t count = study->scenario->point_count;
    for (size_t passed = 0; passed < count && study->underway_count < most_underway;) {
        size_t point = study->next_point;
        study->next_point = (point + 1) % count;
        const struct point_work *work = &study->points[point];
        bool wanted =
            !overtime || work->outcome.batches_done + work->underway.length < FIRST_BATCHES;
        if (wanted && has_batch_to_dispatch(study, point)) {
            g_thread_pool_push(pool, new_task(study, point), NULL);
            passed = 0;
        } else {
            passed++;
        }
    }
}

static void count_batch(struct study *study, size_t point, const struct batch *batch)
{
    struct point_work *work = &study->points[point];
    if (shard_owns(study->shard, point, batch->index))
        outcome_add(&work->outcome, batch);
    if (!work->plan.final)
        plan_add(&work->plan, batch->tallies, batch->work_s);
}

void study_restore(struct study *study, size_t point, const struct batch *batch)
{
    study->points[point].next_batch = batch->index + 1;
    count_batch(study, point, batch);
}

static bool fold_in(struct study *study, size_t point, const struct study_observer *observer,
                    GError **error)
{
    struct point_work *work = &study->points[point];
    struct task *task;
    while ((task = g_queue_peek_head(&work->underway)) && task->returned) {
        count_batch(study, point, task->batch);
        if (observer->batch && !observer->batch(observer->context, point, task->batch, error))
            return false;
        timing_add(&work->timing, task->spent_s);
        free_task(g_queue_pop_head(&work->underway));
        study->underway_count--;
    }
    return true;
}

static double batch_time_s(struct point_work *work)
{
    const struct task *first = g_queue_peek_head(&work->underway);
    if (first && first->batch->began_us)
        timing_watch(&work->timing, running_s(first->batch), first->batch->share_done);
    return timing_batch_s(&work->timing);
}

static double batches_left(const struct study *study, const struct point_work *work)
{
    uint64_t first_stage_left = work->plan.final ? 0 : work->plan.batches - work->next_batch;
    uint64_t shared_left = work->plan.forecast - work->next_batch - first_stage_left;
    double left = (double)first_stage_left + (double)shared_left / (double)study->shard.count;
    for (const GList *link = work->underway.head; link; link = link->next)
        left += 1 - ((const struct task *)link->data)->batch->share_done;
    return left;
}

/* A point that has not begun is taken to be like the others. */
static void report_progress(struct study *study, int jobs, const struct study_observer *observer)
{
    double done_s = 0, left_s = 0, all_left = 0, timed_left = 0;
    bool sized = true;
    for (size_t point = 0; point < study->scenario->point_count; point++) {
        struct point_work *work = &study->points[point];
        double left = batches_left(study, work), batch_s = batch_time_s(work);
        sized = sized && work->plan.final;
        done_s += batch_s * (double)work->outcome.batches_done;
        left_s += batch_s * left;
        all_left += left;
        timed_left += batch_s > 0 ? left : 0;
    }
    if (timed_left == 0)
        return;
    left_s *= all_left / timed_left;
    observer->progress(observer->context,
                       (struct study_progress){done_s / (done_s + left_s),
                                               left_s / fmin(jobs, ceil(all_left)), sized});
}

static void conclude_point(struct study *study, size_t point)
{
    struct point_work *work = &study->points[point];
    outcome_conclude(&work->outcome);
    work->outcome.batches_planned = work->plan.batches;
    work->outcome.partial = work->underway.length || has_batch_to_dispatch(study, point);
    /* A shard is not meant to be precise by itself. */
    if (study->shard.count == 1 && work->outcome.batches_done)
        work->outcome.imprecise = goal_imprecise(&work->plan.goal, work->outcome.tallies);
}

bool study_can_run(const struct study *study, GError **error)
{
    for (size_t point = 0; point < study->scenario->point_count; point++) {
        const GError *impediment = study->points[point].description.impediment;
        if (impediment) {
            g_propagate_error(error, g_error_copy(impediment));
            return false;
        }
    }
    return true;
}

bool study_run(struct study *study, int jobs, const atomic_bool *interrupted,
               const struct study_observer *observer, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    GThreadPool *pool = g_thread_pool_new(run_task, study, jobs, TRUE, &refusal);
    bool sound = !refusal || fail_with(error, ERROR_ENVIRONMENT, "cannot start %d threads: %s",
                                       jobs, refusal->message);
    int64_t max_time_ns = study->scenario->points[0].run.max_time_ns;
    double max_time_s = max_time_ns ? (double)max_time_ns * 1e-9 : INFINITY;
    double deadline_s = now_s() + max_time_s;
    double last_deadline_s = deadline_s + fmax(LEAST_OVERTIME_S, OVERTIME_SHARE * max_time_s);
    double report_s = now_s() + PROGRESS_PERIOD_US * 1e-6;
    study->next_point = point_furthest_behind(study);
    while (sound && !*interrupted && now_s() < last_deadline_s) {
        bool overtime = now_s() >= deadline_s;
        if (overtime && !some_point_lacks_first_batches(study))
            break;
        dispatch_tasks(study, pool, (size_t)jobs * BATCHES_AHEAD_PER_JOB, overtime);
        if (!study->underway_count)
            break;
        struct task *task = g_async_queue_timeout_pop(study->finished, PROGRESS_PERIOD_US);
        if (task) {
            task->returned = true;
            sound = fold_in(study, task->point, observer, error);
        }
        if (observer->progress && now_s() >= report_s) {
            report_progress(study, jobs, observer);
            report_s = now_s() + PROGRESS_PERIOD_US * 1e-6;
        }
    }
    study->abandon = true;
    g_thread_pool_free(pool, TRUE, TRUE);
    for (size_t point = 0; point < study->scenario->point_count; point++)
        conclude_point(study, point);
    return sound;
}

const struct point_description *study_description(const struct study *study, size_t point)
{
    return &study->points[point].description;
}

const struct point_outcome *study_outcome(const struct study *study, size_t point)
{
    return &study->points[point].outcome;
}

uint64_t study_chosen_metrics(const struct study *study, size_t point)
{
    return study->points[point].plan.goal.chosen;
}

const char *study_fingerprint(const struct study *study)
{
    return study->fingerprint;
}

bool study_is_exact(const struct study *study)
{
    return study->exact;
}

/* Whether the setting only defines metrics that the point does not ask about. */
static bool defines_no_answer(const struct goal *goal, const char *path)
{
    bool defines = false;
    for (size_t i = 0; goal->metrics[i].name; i++) {
        const char *pattern = goal->metrics[i].defined_by;
        if (!pattern || !g_pattern_match_simple(pattern, path))
            continue;
        if (goal->chosen >> i & 1)
            return false;
        defines = true;
    }
    return defines;
}

enum bearing study_bearing(const struct study *study, const char *path)
{
    enum bearing most = BEARING_NONE;
    for (size_t point = 0; point < study->scenario->point_count; point++) {
        const struct point_description *description = &study->points[point].description;
        if (patterns_match(&description->unused, path))
            continue;
        if (!patterns_match(&description->minor, path) && !g_str_equal(path, "run.seed") &&
            !defines_no_answer(&study->points[point].plan.goal, path))
            return BEARING_DECISIVE;
        most = BEARING_MINOR;
    }
    return most;
}

void study_set_shard(struct study *study, struct shard shard)
{
    study->shard = shard;
}

struct shard study_shard(const struct study *study)
{
    return study->shard;
}
