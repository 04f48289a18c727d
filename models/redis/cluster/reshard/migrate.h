/* migrate.h: one MIGRATE of the next keys in the open slot, in its three moments. */
#pragma once

struct cluster;

void migrate_send(struct cluster *cluster);
/* The keys reach the target. */
void migrate_restore(struct cluster *cluster);
void migrate_on_restored(struct cluster *cluster);
/* The source has its answer, or has given up. */
void migrate_finish(struct cluster *cluster);
