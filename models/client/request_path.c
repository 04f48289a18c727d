#include "models/client/request_path.h"

#include <math.h>

#include "models/client/backoff.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

/* When the first copy of a packet that gets through is sent; TIME_NEVER if TCP gives up. */
static int64_t passing_ns(struct world *world, uint32_t from, uint32_t to, int64_t sent_ns,
                          enum packet_fate fate)
{
    for (uint32_t resend = 0; resend <= TCP_MAX_TIMEOUTS; resend++) {
        double passage = faults_passage_at(world, from, to, sent_ns);
        bool by_chance = fate == PACKET_BY_CHANCE || resend > 0;
        if (passage == 1 ||
            (passage > 0 &&
             (by_chance ? random_chance(&world->network_random, passage) : fate == PACKET_PASSES)))
            return sent_ns;
        sent_ns += backoff_ns(TCP_MIN_TIMEOUT_NS, TCP_MAX_TIMEOUT_NS, resend);
    }
    return TIME_NEVER;
}

/* The losses in a row that hold a packet up for longer than this. */
static int losses_to_outlast(int64_t limit_ns)
{
    uint32_t losses = 0;
    for (; limit_ns >= 0 && losses <= TCP_MAX_TIMEOUTS; losses++)
        limit_ns -= backoff_ns(TCP_MIN_TIMEOUT_NS, TCP_MAX_TIMEOUT_NS, losses);
    return (int)losses;
}

double request_resent_late_share(double loss_in, double loss_out, int64_t limit_ns)
{
    int enough = losses_to_outlast(limit_ns);
    double late = pow(loss_in, enough);
    for (int losses = 0; losses < enough; losses++) {
        late += pow(loss_in, losses) * (1 - loss_in) * pow(loss_out, losses_to_outlast(limit_ns));
        limit_ns -= backoff_ns(TCP_MIN_TIMEOUT_NS, TCP_MAX_TIMEOUT_NS, (uint32_t)losses);
    }
    return late;
}

static bool is_linked(const struct world *world, uint32_t client, uint32_t server)
{
    return faults_passage(world, client, server) > 0 && faults_passage(world, server, client) > 0;
}

bool request_can_pass(const struct world *world, uint32_t client, uint32_t server)
{
    return world->hosts[server].process != PROCESS_PAUSED && is_linked(world, client, server);
}

bool request_would_connect(const struct world *world, uint32_t client, uint32_t server)
{
    return world->hosts[server].process != PROCESS_CRASHED && is_linked(world, client, server);
}

/* The trip of a client that waits for ever. */
static struct trip patient_trip(struct world *world, const struct request *request,
                                int64_t round_trip_ns)
{
    uint32_t client = request->client;
    uint32_t server = request->server;
    int64_t *busy_until_ns = &world->hosts[server].busy_until_ns;
    int64_t start_ns = passing_ns(world, client, server, request->sent_ns, request->first_packet);
    int64_t thaw_ns = faults_kind_end_ns(world, server, FAULT_PAUSE);
    int64_t way_in_ns = round_trip_ns / 2 + faults_delay_ns(world, client, server);
    int64_t way_out_ns = round_trip_ns - round_trip_ns / 2 + faults_delay_ns(world, server, client);
    bool full = request->work_ns && *busy_until_ns - MAX(start_ns, thaw_ns) > LONGEST_BACKLOG_NS;
    bool refused = start_ns < faults_kind_end_ns(world, server, FAULT_CRASH) || full;
    int64_t done_ns = refused ? start_ns : MAX(start_ns, thaw_ns);
    if (done_ns >= TIME_NEVER)
        return (struct trip){TIME_NEVER, TIME_NEVER, TRIP_TIMED_OUT};
    /* The queue is kept in the order of sending, which leaves its waits as they would be in the
     * order of arrival. A resent request waits for the backlog of today but holds no place. */
    if (!refused && request->work_ns && start_ns == request->sent_ns)
        done_ns = backlog_join(busy_until_ns, done_ns, request->work_ns);
    else if (!refused && (request->work_ns || request->waits_its_turn))
        done_ns = MAX(done_ns, *busy_until_ns) + request->work_ns;
    int64_t served_ns = done_ns + way_in_ns;
    int64_t ended_ns = passing_ns(world, server, client, served_ns, PACKET_BY_CHANCE) + way_out_ns;
    return refused ? (struct trip){TIME_NEVER, ended_ns, TRIP_REFUSED}
                   : (struct trip){served_ns, ended_ns, TRIP_ANSWERED};
}

struct trip request_send_disturbed(struct world *world, const struct request *request,
                                   int64_t round_trip_ns)
{
    bool ideal = request->timeout_ns == TIMEOUT_IDEAL;
    if (ideal && !request_can_pass(world, request->client, request->server))
        return (struct trip){TIME_NEVER, request->sent_ns + round_trip_ns, TRIP_TIMED_OUT};
    struct trip trip = patient_trip(world, request, round_trip_ns);
    bool unbounded = ideal || request->timeout_ns >= TIME_NEVER;
    int64_t deadline_ns = request->sent_ns + (unbounded ? TCP_GIVE_UP_NS : request->timeout_ns);
    if (trip.ended_ns >= (unbounded ? TIME_NEVER : deadline_ns + 1))
        trip = (struct trip){trip.served_ns, deadline_ns, TRIP_TIMED_OUT};
    return trip;
}
