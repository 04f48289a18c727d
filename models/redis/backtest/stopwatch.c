#include "models/redis/backtest/stopwatch.h"

#define SAW(name) (1U << SAW_##name)

/* A phase runs from the latest `start` to `end`, and counts if `needs` came in between and nothing
 * in `voids` did. A frozen primary's link is only dropped after FAIL, which times nothing. */
static const struct {
    const char *name;
    unsigned start, end, needs, voids;
} phases[PHASE_COUNT] = {
    [PHASE_DETECTION] = {"Link lost to FAIL", SAW(LINK_LOST), SAW(FAIL), 0,
                         SAW(SYNC) | SAW(VICTORY)},
    [PHASE_ELECTION] = {"FAIL to election won", SAW(FAIL), SAW(VICTORY), 0, SAW(SYNC)},
    [PHASE_WHOLE] = {"Link lost to election won", SAW(LINK_LOST), SAW(VICTORY), SAW(FAIL),
                     SAW(SYNC)},
    [PHASE_VOTE] = {"FAIL to vote given", SAW(FAIL), SAW(VOTE), 0, SAW(OK)},
    [PHASE_DOWN] = {"FAIL to cluster ok", SAW(FAIL), SAW(OK), SAW(DOWN), SAW(VICTORY)},
    [PHASE_AGREEMENT] = {"SDOWN to ODOWN", SAW(SDOWN), SAW(ODOWN), 0, SAW(SWITCH)},
    [PHASE_LEADERSHIP] = {"ODOWN to elected leader", SAW(ODOWN), SAW(LEADERSHIP), 0, SAW(SWITCH)},
    [PHASE_PROMOTION] = {"ODOWN to promotion seen", SAW(ODOWN), SAW(PROMOTION), 0, SAW(SWITCH)},
    [PHASE_RECONFIGURATION] = {"ODOWN to leader's switch", SAW(ODOWN), SAW(SWITCH), SAW(PROMOTION),
                               0},
    [PHASE_SWITCH] = {"SDOWN to follower's switch", SAW(SDOWN), SAW(SWITCH), 0, SAW(PROMOTION)},
};

const char *phase_name(enum phase phase)
{
    return phases[phase].name;
}

void stopwatch_see(struct stopwatch *stopwatch, enum sighting sighting, int64_t at_ns, size_t line,
                   GArray *timings)
{
    unsigned saw = 1U << sighting;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        struct lap *lap = &stopwatch->laps[phase];
        if (lap->seen && saw == phases[phase].end && !(phases[phase].needs & ~lap->seen)) {
            struct timing timing = {phase, at_ns - lap->start_ns, lap->line, line};
            g_array_append_val(timings, timing);
        }
        if (saw == phases[phase].start)
            *lap = (struct lap){saw, at_ns, line};
        else if (saw & (phases[phase].end | phases[phase].voids | SAW(RESET)))
            lap->seen = 0;
        else if (lap->seen)
            lap->seen |= saw;
    }
}
