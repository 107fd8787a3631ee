// Declares the handlers of CLUSTER, and what they share.
#pragma once

#include "cluster/member.h"
#include "commands/services.h"
#include "engine/call.h"

namespace sardine::cluster {

// Throws CommandError outside a Cluster.
Member& member_of(Call& c);
// Takes the next argument as a node's id. Throws CommandError, with this text before the id, if there is no such node.
bus::Node& next_node(Call& c, Bytes complaint = "Unknown node");

// These are in cluster_reports.cpp.
void info(Call& c);
void nodes(Call& c);
void replicas(Call& c);
void slots(Call& c);
void shards(Call& c);
void links(Call& c);

// These are in cluster_slots.cpp.
void addslots(Call& c);
void addslotsrange(Call& c);
void delslots(Call& c);
void delslotsrange(Call& c);
void flushslots(Call& c);
void setslot(Call& c);
void countkeysinslot(Call& c);
void getkeysinslot(Call& c);
// Takes the next argument as a slot, or the next two as a range. They throw CommandError if it is not one.
Slot next_slot(Args& args);
SlotRange next_slot_range(Args& args);

// These are in atomic_migration.cpp.
void syncslots(Call& c);
void flushslot(Call& c);
void refuse_atomic_migration(Call& c);

}  // namespace sardine::cluster
