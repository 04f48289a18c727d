/* monitor.c: a sentinel's timer, its connections, and what it learns on them (N1 to N7). */
#include "models/redis/sentinel/state.h"
#include "sim/world/tcp.h"

enum {
    SHORTEST_CONNECTION_MS = 15000,
    HALF_TICK_MS = 38, /* On average, a period runs over by this much. */
};

static int64_t ping_period_ms(const struct view *view)
{
    return MIN(view->group->down_after_ms, PING_PERIOD_MS);
}

/* N4 */
static int64_t info_period_ms(const struct view *view, int server)
{
    const struct report *report = &view->instances[server].report;
    bool is_urgent = view->own->failover.is_down || view->own->failover.stage ||
                     (report->primary != NOBODY && !report->link_is_up);
    return is_urgent && server != view->own->primary ? PING_PERIOD_MS : INFO_PERIOD_MS;
}

/* Every deadline of a tick is tested here, so the ticks before the earliest have nothing to do. */
static bool has_passed(const struct view *view, int64_t since_ms, int64_t period_ms)
{
    if (view->now_ms > since_ms + period_ms)
        return true;
    view->own->due_ms = MIN(view->own->due_ms, since_ms + period_ms);
    return false;
}

static void close_connection(const struct view *view, int host, enum channel channel)
{
    struct connection *connection = &view->instances[host].connections[channel];
    if (!connection->socket)
        return;
    tcp_close(view->group->world, connection->socket);
    connection->socket = 0;
    view->own->due_ms = 0;
}

static void forget(const struct view *view, int host)
{
    int primary = view->own->primary;
    view->instances[host] = (struct instance){
        .waiting_since_ms = view->now_ms,
        .answered_ms = view->now_ms,
        .published_ms = view->now_ms,
        .report = {.primary = host == primary ? NOBODY : primary, .link_is_up = true},
        .role_since_ms = view->calendar_ms,
        .primary_since_ms = view->calendar_ms,
        .vote = NOBODY,
    };
}

static void forget_failover(const struct view *view, int primary)
{
    view->own->primary = primary;
    view->own->failover = (struct failover){.vote = NOBODY, .promoted = NOBODY};
}

/* N17 */
void monitor_switch(const struct view *view, int primary)
{
    forget_failover(view, primary);
    view->own->due_ms = 0;
    for_each_server (server, view->group) {
        close_connection(view, server, CHANNEL_COMMANDS);
        close_connection(view, server, CHANNEL_HELLOS);
        forget(view, server);
    }
    group_save(view);
    group_notify(
        view->group, view->self,
        (struct notice){NOTICE_OWNER_LEARNT, .peer = primary, .epoch = view->own->config_epoch});
}

static int64_t calendar_ns(const struct view *view)
{
    const struct world *world = view->group->world;
    return world_clock_ns(world, view->self) + world->fast_forwarded_ns;
}

void monitor_restart(const struct view *view)
{
    forget_failover(view, announced_primary(view->own));
    view->own->tilt_ms = 0;
    view->own->slept_ns = TIME_NEVER;
    view->own->ticked_ns = calendar_ns(view);
    for (int host = 0; host < view->group->host_count; host++)
        forget(view, host);
}

static int64_t last_sent_ms(const struct view *view, double phase, int64_t period_ms)
{
    return view->now_ms - (int64_t)(phase * (double)(period_ms + HALF_TICK_MS));
}

/* One sentinel's commands of a kind keep in step, since they wait for the same ticks. */
void monitor_scatter(const struct view *view)
{
    struct random *random = &view->group->random;
    double of_pings = random_unit(random), of_hellos = random_unit(random);
    double of_info = random_unit(random);
    for (int host = 0; host < view->group->host_count; host++) {
        struct instance *instance = &view->instances[host];
        if (instance->is_down || host == view->self)
            continue;
        instance->dialled_ms = 0;
        instance->connections[0].opened_ms = instance->connections[1].opened_ms = 0;
        instance->answered_ms = last_sent_ms(view, of_pings, ping_period_ms(view));
        instance->published_ms = last_sent_ms(view, of_hellos, HELLO_PERIOD_MS);
        if (host < view->group->server_count)
            instance->informed_ms = last_sent_ms(view, of_info, info_period_ms(view, host));
    }
}

void monitor_settle(const struct view *view)
{
    struct group *group = view->group;
    monitor_restart(view);
    for (int host = 0; host < group->host_count; host++) {
        struct instance *instance = &view->instances[host];
        int channels = host < group->server_count ? 2 : host != view->self;
        for (int channel = 0; channel < channels; channel++)
            instance->connections[channel] = (struct connection){
                tcp_establish(group->world, view->self, host, channel), .accepted = true};
        instance->waiting_since_ms = instance->role_since_ms = instance->primary_since_ms = 0;
        instance->heard_hello_ms = view->now_ms;
        if (host < group->server_count)
            instance->report = monitored_report(group, host);
    }
    monitor_scatter(view);
}

static void ping(const struct view *view, int host)
{
    struct instance *instance = &view->instances[host];
    if (!instance->waiting_since_ms)
        instance->waiting_since_ms = view->now_ms;
    group_command(view, host, (struct message){.type = MESSAGE_PING});
}

static bool dial(const struct view *view, int host, enum channel channel)
{
    struct connection *connection = &view->instances[host].connections[channel];
    if (connection->socket)
        return false;
    *connection = (struct connection){tcp_connect(view->group->world, view->self, host, channel),
                                      .opened_ms = view->now_ms};
    return true;
}

/* N2 */
static void reconnect(const struct view *view, int host)
{
    struct instance *instance = &view->instances[host];
    if (!has_passed(view, instance->dialled_ms, PING_PERIOD_MS - 1))
        return;
    instance->dialled_ms = view->now_ms;
    if (dial(view, host, CHANNEL_COMMANDS)) {
        memset(instance->unanswered, 0, sizeof instance->unanswered);
        ping(view, host);
    }
    if (host < view->group->server_count && dial(view, host, CHANNEL_HELLOS))
        group_command(view, host, (struct message){MESSAGE_SUBSCRIBE, .channel = CHANNEL_HELLOS});
}

/* N3 to N5. A real sentinel repeats what is unanswered, but TCP delivers no copy any sooner. */
static void send_periodic(const struct view *view, int host)
{
    const struct instance *instance = &view->instances[host];
    if (host < view->group->server_count && !instance->unanswered[MESSAGE_INFO] &&
        has_passed(view, instance->informed_ms, info_period_ms(view, host)))
        group_command(view, host, (struct message){.type = MESSAGE_INFO});
    if (has_passed(view, instance->answered_ms, ping_period_ms(view)) &&
        !instance->unanswered[MESSAGE_PING])
        ping(view, host);
    if (has_passed(view, instance->published_ms, HELLO_PERIOD_MS) &&
        !instance->unanswered[MESSAGE_HELLO])
        group_command(view, host,
                      (struct message){MESSAGE_HELLO, .primary = announced_primary(view->own),
                                       .epoch = view->own->epoch,
                                       .config_epoch = view->own->config_epoch,
                                       .author = view->self});
}

static bool is_old(const struct view *view, const struct connection *connection)
{
    return has_passed(view, connection->opened_ms, SHORTEST_CONNECTION_MS);
}

static bool is_unfit_primary(const struct view *view)
{
    const struct instance *primary = &view->instances[view->own->primary];
    int64_t rebooted_ms = view->own->failover.rebooted_ms;
    return (primary->report.primary != NOBODY &&
            has_passed(view, primary->role_since_ms + view->now_ms - view->calendar_ms,
                       view->group->down_after_ms + 2L * INFO_PERIOD_MS)) ||
           (rebooted_ms &&
            has_passed(view, rebooted_ms, view->group->config->reboot_down_after_ns / NS_PER_MS));
}

/* N2, N6 */
static void judge_silence(const struct view *view, int host)
{
    struct instance *instance = &view->instances[host];
    int64_t down_after_ms = view->group->down_after_ms,
            waiting_since_ms = instance->waiting_since_ms;
    bool is_silent = waiting_since_ms ? has_passed(view, waiting_since_ms, down_after_ms)
                                      : !is_connected(view, host) &&
                                            has_passed(view, instance->answered_ms, down_after_ms);
    if (waiting_since_ms && has_passed(view, waiting_since_ms, down_after_ms / 2) &&
        is_old(view, &instance->connections[CHANNEL_COMMANDS]))
        close_connection(view, host, CHANNEL_COMMANDS);
    if (host < view->group->server_count &&
        has_passed(view, instance->heard_hello_ms, 3L * HELLO_PERIOD_MS) &&
        is_old(view, &instance->connections[CHANNEL_HELLOS]))
        close_connection(view, host, CHANNEL_HELLOS);
    bool is_down = is_silent || (host == view->own->primary && is_unfit_primary(view));
    if (is_down == instance->is_down)
        return;
    instance->is_down = is_down;
    if (is_down)
        instance->down_since_ms = view->calendar_ms;
    group_notify(view->group, view->self,
                 (struct notice){is_down ? NOTICE_PFAIL : NOTICE_PFAIL_CLEARED,
                                 is_down && !is_silent ? REASON_UNFIT_PRIMARY : REASON_NONE,
                                 .peer = host});
}

/* N20 */
bool monitor_would_tilt(const struct view *view)
{
    int64_t gap_ns = calendar_ns(view) - view->own->ticked_ns;
    return gap_ns < 0 || gap_ns > SENTINEL_TILT_TRIGGER_NS;
}

static void review_tilt(const struct view *view)
{
    struct sentinel *own = view->own;
    bool begins = monitor_would_tilt(view);
    own->ticked_ns = calendar_ns(view);
    if (begins ||
        (own->tilt_ms && view->now_ms - own->tilt_ms >= SENTINEL_TILT_PERIOD_NS / NS_PER_MS)) {
        own->tilt_ms = begins ? view->now_ms : 0;
        group_notify(
            view->group, view->self,
            (struct notice){begins ? NOTICE_TILT_BEGAN : NOTICE_TILT_ENDED, .peer = NOBODY});
    }
}

static void attend(const struct view *view, int host)
{
    if (!is_connected(view, host))
        reconnect(view, host);
    if (is_connected(view, host))
        send_periodic(view, host);
    if (!view->own->tilt_ms)
        judge_silence(view, host);
}

/* N1. Arms the first tick from from_ns on that comes after until_ns, and returns the one before. */
static int64_t arm_tick(const struct view *view, struct random *random, int64_t from_ns,
                        int64_t until_ns)
{
    static const int64_t periods_ms[] = {100, 90, 83, 76, 71, 66, 62, 58, 55, 52}; /* 10 to 19 Hz */
    int64_t lateness_ns = view->group->redis->tick_ns - NOMINAL_TICK_NS;
    for (;;) {
        int64_t next_ns = from_ns + lateness_ns +
                          periods_ms[random_below(random, G_N_ELEMENTS(periods_ms))] * NS_PER_MS;
        if (next_ns > until_ns) {
            group_arm(view->group, view->self, next_ns - view->group->world->now_ns);
            return from_ns;
        }
        from_ns = next_ns;
    }
}

void monitor_wake(const struct view *view)
{
    struct sentinel *own = view->own;
    if (own->slept_ns == TIME_NEVER)
        return;
    own->ticked_ns += arm_tick(view, &own->periods, own->slept_ns, view->group->world->now_ns - 1) -
                      own->slept_ns;
    own->slept_ns = TIME_NEVER;
}

void monitor_tick(const struct view *view)
{
    struct group *group = view->group;
    struct sentinel *own = view->own;
    int primary = own->primary;
    own->due_ms = view->now_ms + PING_PERIOD_MS;
    review_tilt(view);
    attend(view, primary);
    if (!view->own->tilt_ms)
        failover_step(view);
    for (int host = 0; host < group->host_count && view->own->primary == primary; host++)
        if (host != primary && host != view->self)
            attend(view, host);
    bool sleeps = own->due_ms && !own->tilt_ms && !own->failover.stage &&
                  !view->instances[own->primary].is_down;
    int64_t now_ns = group->world->now_ns;
    own->slept_ns = sleeps ? now_ns : TIME_NEVER;
    own->periods = group->random;
    arm_tick(view, &group->random, now_ns,
             now_ns + (sleeps ? own->due_ms - view->now_ms : 0) * NS_PER_MS);
}

/* N5 */
static void hear_hello(const struct view *view, const struct message *hello)
{
    struct sentinel *own = view->own;
    if (hello->author == view->self)
        return;
    if (hello->epoch > own->epoch) {
        own->epoch = hello->epoch;
        group_save(view);
    }
    if (hello->config_epoch <= own->config_epoch)
        return;
    own->config_epoch = hello->config_epoch;
    if (hello->primary != own->primary)
        monitor_switch(view, hello->primary);
}

void monitor_on_request(const struct view *view, const struct message *request)
{
    if (request->type == MESSAGE_ASK) {
        failover_on_ask(view, request);
        return;
    }
    if (request->type == MESSAGE_HELLO)
        hear_hello(view, request);
    group_reply(view->group, request, (struct message){0});
}

static void read_report(const struct view *view, int server, struct report report)
{
    struct instance *instance = &view->instances[server];
    const struct report *before = &instance->report;
    if (server == view->own->primary && before->run_id && before->run_id != report.run_id &&
        view->group->config->reboot_down_after_ns)
        view->own->failover.rebooted_ms = view->now_ms;
    if ((report.primary == NOBODY) != (before->primary == NOBODY))
        instance->role_since_ms = view->calendar_ms;
    if (report.primary != before->primary)
        instance->primary_since_ms = view->calendar_ms;
    instance->report = report;
    instance->informed_ms = view->now_ms;
    if (!view->own->tilt_ms && server != view->own->primary)
        failover_on_report(view, server);
}

void monitor_on_reply(const struct view *view, const struct message *reply)
{
    struct instance *instance = &view->instances[reply->peer];
    if (reply->channel == CHANNEL_HELLOS) {
        instance->heard_hello_ms = view->now_ms;
        if (reply->type == MESSAGE_HELLO)
            hear_hello(view, reply);
        return;
    }
    instance->unanswered[reply->type] -= instance->unanswered[reply->type] > 0;
    if (reply->type == MESSAGE_PING) {
        instance->answered_ms = view->now_ms;
        instance->waiting_since_ms = 0;
        if (reply->peer == view->own->primary && !reply->flag)
            view->own->failover.rebooted_ms = 0;
    } else if (reply->type == MESSAGE_HELLO) {
        instance->published_ms = view->now_ms;
    } else if (reply->type == MESSAGE_INFO) {
        read_report(view, reply->peer, reply->report);
    } else {
        instance->replied_ms = view->now_ms;
        instance->agrees = reply->flag;
        if (reply->author != NOBODY) {
            instance->vote = reply->author;
            instance->vote_epoch = reply->epoch;
        }
    }
}
