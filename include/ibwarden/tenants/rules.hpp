#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule partition_reachable{
    "partition.reachable", Severity::error,
    "Ports that should be apart can talk: they share a partition, and at least one of them is a "
    "full member of it. If that is the default partition, OpenSM may have discarded "
    "partitions.conf, which makes every port a full member there.",
    "take the ports out of that partition or make both of them limited members, and then run "
    "'ibwarden qos check'"};

inline constexpr Rule partition_unreachable{
    "partition.unreachable", Severity::error,
    "Ports that should talk cannot. They share no partition, or both are only limited members of "
    "those that they share, or a switch port drops that partition's packets.",
    "put both into one partition, with at least one of them a full member"};

inline constexpr Rule partition_drift{
    "partition.drift", Severity::error,
    "A port's P_Key table, or a switch port's enforcement of partitions, differs from what "
    "OpenSM's files specify. Usually the file was edited and OpenSM has not read it yet, or OpenSM "
    "runs on another file, or it has discarded this file because of an error. After many changes, "
    "OpenSM 3.3.23 can also put two keys at one index of a port's table, and only a restart of "
    "OpenSM repairs that.",
    "install the files on the master and send OpenSM a SIGHUP, as 'ibwarden qos apply' does"};

inline constexpr Rule partition_unenforced{
    "partition.unenforced", Severity::warning,
    "Switch ports do not drop the packets of partitions that their host is not in. Only the "
    "adapters then keep tenants apart, and whoever can change an adapter's P_Key table can join "
    "any partition.",
    "write 'part_enforce both' in opensm.conf, and remove no_partition_enforcement"};

inline constexpr Rule partition_tenants_meet{
    "partition.tenants-meet", Severity::warning,
    "Hosts in different partitions can still talk to each other through the default partition, "
    "because some of them are full members of it.",
    "make tenants' hosts limited members of the default partition, and make only the subnet "
    "managers full members"};

inline constexpr Rule partition_cut_off{
    "partition.cut-off", Severity::warning,
    "A subnet manager or a storage server could not talk to the hosts that need it. Hosts ask the "
    "manager for paths in the default partition, so it must be a full member there. A host counts "
    "as storage if a class that matches a storage service leads to it, or if it has a name such as "
    "oss01 or mds1.",
    "make the manager or server a full member of a partition that its clients are in"};

inline constexpr Rule partition_no_full_member{
    "partition.no-full-member", Severity::warning,
    "Two limited members cannot talk, so a partition without a full member carries nothing.",
    "make its hosts full members, or at least its servers"};

inline constexpr Rule partition_ipoib{
    "partition.ipoib", Severity::warning,
    "IPoIB needs a broadcast group in its partition, and OpenSM makes one only for a partition "
    "with the ipoib flag. That holds for the default partition too, once there is a "
    "partitions.conf. A port cannot join a group that is faster than its link or has a larger MTU.",
    "give the partition 'ipoib: true', or write 'ipoib: false' if IPoIB is to stop there"};

inline constexpr Rule partition_table_full{
    "partition.table-full", Severity::error,
    "A port is in more partitions than its P_Key table holds, so OpenSM leaves some out. If the "
    "table of the switch port at the other end is too small, OpenSM turns enforcement off there.",
    "put the port into fewer partitions"};

inline constexpr Rule partition_unaccepted{
    "partition.unaccepted", Severity::warning,
    "An adapter's node description has the name of a host, but the bindings file does not list the "
    "adapter's GUID for that host. The host may have a new adapter, or another host may have taken "
    "its name. Until it is accepted, the adapter gets none of that host's partitions.",
    "check with ibstat on the real host that the GUID is its own, and give --accept GUID to 'qos "
    "emit' or 'qos apply'"};

inline constexpr std::array kPartitionRules = {
    partition_reachable,    partition_unreachable, partition_drift,          partition_unenforced,
    partition_tenants_meet, partition_cut_off,     partition_no_full_member, partition_ipoib,
    partition_table_full,   partition_unaccepted};

}  // namespace ibwarden::rules
