/* ranking.h: which candidate leads, and which could still take its place.
 *
 * This is selection with an indifference zone, by successive elimination on paired differences (Kim
 * and Nelson, 2001), with limits checked as it goes (Andradottir and Kim, 2010). The zone is
 * `run.precision`: samples go only to a candidate that may be better than the leader by more. */
#pragma once
#include "sim/tune/rounds.h"

/* As reading_of, for one that has been simulated. Its objective never comes from the fresh samples,
 * which must stay out of the choice. A strain is raised to the least that could be proved of it. */
struct reading candidate_reading(const struct rounds *rounds, const struct candidate *candidate,
                                 int i);
/* Whether an interval as narrow as the precision would lie within the limit. */
bool strain_is_likely(const struct question *question, struct reading strain);

/* Whether precise samples would leave a limit unproven. The candidate then stands aside until it is
 * pursued, since another may be just as good. That cannot be so where the least cost is sought. */
bool ranking_sets_aside(const struct rounds *rounds, const struct candidate *candidate, int limit);

/* Whether its limits have been shown to hold, or are expected to be. */
bool ranking_seems_to_hold(const struct rounds *rounds, const struct candidate *candidate);

struct merit {
    double cost, objective;
    double distance; /* From the preferred choices. */
};

struct merit candidate_merit(const struct rounds *rounds, const struct candidate *candidate);
/* How a design would stand against the leader if it met the limits. It has a slight edge if it is
 * as good and wins the tie. Any has a real one while there is no leader. */
enum edge { EDGE_NONE, EDGE_SLIGHT, EDGE_REAL };
enum edge merit_edge(const struct rounds *rounds, struct merit merit,
                     const struct candidate *leader, bool is_beside);
/* Whether a value of a curve is within the precision of the leader's, if there is one. */
bool ranking_is_beside(const struct rounds *rounds, struct place place,
                       const struct candidate *leader);

/* The best of those that seem to meet the limits; or NULL. */
struct candidate *ranking_leader(const struct rounds *rounds);
/* The one that strains them least; NULL if none has been simulated. */
struct candidate *ranking_nearest(const struct rounds *rounds);
/* Brings back those that stood aside unproven, if they are really better than the leader. Returns
 * whether there are any. */
bool ranking_pursue(const struct rounds *rounds, const struct candidate *leader);
/* Adds those whose next level of samples could change the decision. */
void ranking_open(const struct rounds *rounds, struct candidate *leader, GPtrArray *open);
