#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

// The rules of plans, of the fabric's shape, and of changes.
namespace ibwarden::rules {

inline constexpr Rule link_missing = {
    "link.missing", Severity::error,
    "A cable of the plan is not in the fabric. It is not plugged in, it is broken, its port is "
    "disabled, or the node at one end is off. A node that has no other cable is not in the fabric "
    "at all.",
    "check that both nodes are on; then plug in, reseat or replace the cable"};

inline constexpr Rule link_miswired = {
    "link.miswired", Severity::error,
    "A cable leads to a different port from the one in the plan. Often two neighbouring plugs were "
    "exchanged. Traffic may still flow, but routing engines for trees, and jobs placed by rail or "
    "by rack, count on the planned wiring.",
    "move the cable to the planned port, or correct the plan"};

inline constexpr Rule link_unexpected = {
    "link.unexpected", Severity::warning,
    "The fabric has a cable that the plan lacks, at a node that the plan names. It was added "
    "without a record, or the plan is out of date.",
    "add the cable to the plan, or unplug it"};

inline constexpr Rule plan_unknown_node = {
    "plan.unknown-node", Severity::warning,
    "A row of the plan names a node that the fabric lacks, so the row was not checked. The name is "
    "mistyped, the node was renamed, or its host has not set its adapter's description since it "
    "booted.",
    "correct the name, or give the node's GUID; 'ibwarden discover --list nodes' shows both"};

inline constexpr Rule plan_ambiguous_node = {
    "plan.ambiguous-node", Severity::warning,
    "A row of the plan has a name that fits several nodes, so the row was not checked. It is a "
    "host with several adapters, a director with several boards, or a factory name.",
    "give the whole description, such as 'gpu07 mlx5_0', or the GUID"};

inline constexpr Rule plan_bad_row = {
    "plan.bad-row", Severity::warning,
    "A row of the plan lacks a node or a port, or has a port that cannot be read or that its node "
    "does not have, so the row was not checked. A spreadsheet may have turned the cell into a "
    "date. A row above the headings, or outside their columns, is not checked either.",
    "write a port as 21, 'Port 21', 'mlx5_0/1' or 'Blade 4_Port 2/18'; start a remark with #"};

inline constexpr Rule plan_conflict = {
    "plan.conflict", Severity::error,
    "Rows of the plan give one port two different peers. Only one of these rows was checked: the "
    "row that matches the fabric, or else the first row. Usually a row was copied and not fully "
    "edited, or a cable was moved and its old row kept.",
    "delete or correct the wrong row"};

inline constexpr Rule topology_split = {
    "topology.split", Severity::error,
    "No cable joins these switches to the largest piece of the fabric, so their hosts cannot reach "
    "the others. All of their uplinks are down or unplugged, or the file holds several subnets.",
    "look at the uplinks of the switches named; give each subnet a file of its own"};

inline constexpr Rule topology_uneven_uplinks = {
    "topology.uneven-uplinks", Severity::warning,
    "A switch has fewer cables to the tier above than similar switches of its tier, or its cables "
    "are spread differently over the switches above. A cable has failed, or is unplugged or in the "
    "wrong port. Its hosts get less bandwidth, and routing engines for trees balance badly or give "
    "up. Waive the switches that were built with fewer.",
    "look at the ports named, and reseat, replace or move their cables"};

inline constexpr Rule topology_oversubscribed = {
    "topology.oversubscribed", Severity::info,
    "A switch has more bandwidth to the tier below than to the tier above, so its hosts cannot all "
    "send off the switch at full rate. That is usually by design.",
    "nothing, if it was built so; place each job that communicates heavily under one switch"};

inline constexpr Rule topology_single_point = {
    "topology.single-point", Severity::info,
    "One cable or switch is the only path between some hosts and the rest of the fabric. A leaf "
    "switch is not reported merely because its own hosts depend on it. Usually a small switch was "
    "added with one uplink, or its second uplink has failed.",
    "add a second cable, to another switch, if these hosts must survive one failure"};

inline constexpr Rule topology_odd_cable = {
    "topology.odd-cable", Severity::info,
    "A cable joins a switch to itself, or two switches of one tier in a tree. A cable from a "
    "switch to itself carries no traffic. A cable within a tier attracts traffic under "
    "shortest-path routing, and can cause a credit loop.",
    "unplug it, unless it is there for a test or by design"};

inline constexpr Rule topology_missing_adapter = {
    "topology.missing-adapter", Severity::warning,
    "A host has fewer ports in the fabric than other hosts with similar names. An adapter, its "
    "cable or its leaf has failed, or its driver did not load. The finding is only information if "
    "an adapter that still has its factory description may be the missing adapter. Waive the hosts "
    "that were built with fewer.",
    "run ibstat on the host; if all hosts of a leaf lack the same adapter, look at that rail's "
    "switch"};

inline constexpr Rule topology_rail_mismatch = {
    "topology.rail-mismatch", Severity::warning,
    "In a rail design, the same adapter of each host goes to the same leaf, so that GPUs of one "
    "rank are one hop apart. This adapter is on another rail's leaf, so its traffic crosses the "
    "spines. Two of the host's cables were exchanged, or its adapters are numbered in another "
    "order.",
    "move the cable to the leaf named; if it is there already, compare the host's adapter names "
    "and PCI addresses with those on similar hosts"};

inline constexpr Rule topology_partition_mismatch = {
    "topology.partition-mismatch", Severity::warning,
    "The two ends of a link have different partitions, and the switch enforces its own table. If "
    "only the host has a partition, the switch drops its packets. If only the switch has it, the "
    "switch lets through packets that it should block. The subnet manager failed to set one end, "
    "or has not swept since a change.",
    "make the subnet manager sweep, with SIGHUP, and look in its log for P_Key errors"};

inline constexpr Rule topology_router_guid = {
    "topology.router-guid", Severity::error,
    "A router, or one of its ports, has no GUID. No GID can be formed for it, so the subnet "
    "manager cannot offer it as the way to other subnets. Its firmware was burnt without GUIDs.",
    "burn the GUID on its label into the router"};

inline constexpr Rule topology_subnet_prefix = {
    "topology.subnet-prefix", Severity::warning,
    "An active port has a different subnet prefix from the rest of the subnet, so paths to its GID "
    "are not found. Another subnet's manager set it, or a router's port is cabled to the wrong "
    "subnet. This rule also reports, as information, a subnet that has routers but uses the "
    "default prefix, which routers never forward.",
    "check subnet_prefix in every manager's opensm.conf, and which subnet the port is cabled to"};

inline constexpr Rule diff_node_removed = {
    "diff.node-removed", Severity::warning,
    "A node of the older snapshot is not in the newer, though the ports that led to it were seen. "
    "It is off, or has lost all of its cables.",
    "check its power and cables, unless it was taken out on purpose"};

inline constexpr Rule diff_node_added = {
    "diff.node-added", Severity::warning,
    "A node of the newer snapshot was not in the older. It is new, or was off.",
    "nothing, if it is expected; save a new snapshot to compare with"};

inline constexpr Rule diff_node_replaced = {
    "diff.node-replaced", Severity::warning,
    "A node has a new GUID, but it has the name or the cables of a node that is gone. Its hardware "
    "was exchanged.",
    "replace the old GUID with the new GUID wherever it is used: partitions, QoS policy, root "
    "GUIDs, node-name map"};

inline constexpr Rule diff_node_renamed = {
    "diff.node-renamed", Severity::info,
    "A node's description has changed. Its host was renamed, or has just booted and not yet set "
    "it.",
    "nothing, unless it kept its factory name; then start rdma-ndd on the host"};

inline constexpr Rule diff_link_removed = {
    "diff.link-removed", Severity::warning,
    "Two nodes that are both still there have lost a link. Its cable failed or was unplugged, or a "
    "port was disabled.",
    "reseat or replace the cable, unless it was taken out on purpose"};

inline constexpr Rule diff_link_added = {
    "diff.link-added", Severity::warning,
    "Two nodes that were both there before have a new link. A cable was added or repaired.",
    "nothing, if it is expected; save a new snapshot to compare with"};

inline constexpr Rule diff_link_moved = {
    "diff.link-moved", Severity::warning,
    "One end of a cable has moved to a different port, often after a repair.",
    "move it back, unless it was moved on purpose"};

inline constexpr Rule diff_link_slowed = {
    "diff.link-slowed", Severity::warning,
    "A link runs at a lower width or speed than before. It retrained on a bad or badly seated "
    "cable, or got a cable or adapter of a lower grade.",
    "reseat or replace the cable"};

inline constexpr Rule diff_link_faster = {
    "diff.link-faster", Severity::info,
    "A link runs at a higher rate than before, as after a repair.", "nothing"};

inline constexpr Rule diff_lid_changed = {
    "diff.lid-changed", Severity::warning,
    "A port's LID or LMC has changed, which breaks its open connections. A manager started without "
    "the old guid2lid file or with reassign_lids, subnets were joined, or the hardware was "
    "replaced.",
    "give every manager the master's guid2lid file, and restart the jobs that broke"};

inline constexpr Rule diff_manager_changed = {
    "diff.manager-changed", Severity::warning,
    "A different subnet manager is master, or a manager has started, stopped, or changed its state "
    "or priority.",
    "find out why from the managers' logs, and check that a standby still runs"};

inline constexpr Rule diff_state_changed = {
    "diff.state-changed", Severity::warning,
    "The state of a port that has a link has changed. Only an Active port carries data, and only a "
    "subnet manager can make a port Active.",
    "if it is not Active, check that a subnet manager runs, and read its log"};

inline constexpr Rule diff_qos_changed = {
    "diff.qos-changed", Severity::warning,
    "A port's QoS tables, lanes, MTU, lifetimes, thresholds, enabled rates or subnet prefix have "
    "changed, or a switch has changed which SLs it routes adaptively. The subnet manager's files "
    "were edited, or a manager with different files took over.",
    "run 'ibwarden qos check' with the policy that should be in force"};

inline constexpr Rule diff_partitions_changed = {
    "diff.partitions-changed", Severity::warning,
    "A port's partitions have changed, or the P_Key at index 0, which programs use by default, has "
    "changed. partitions.conf was edited, or a subnet manager with a different partitions.conf "
    "took over.",
    "compare partitions.conf on all managers, unless the change was meant"};

inline constexpr std::array kCablingRules = {link_missing,
                                             link_miswired,
                                             link_unexpected,
                                             plan_unknown_node,
                                             plan_ambiguous_node,
                                             plan_bad_row,
                                             plan_conflict,
                                             topology_split,
                                             topology_uneven_uplinks,
                                             topology_oversubscribed,
                                             topology_single_point,
                                             topology_odd_cable,
                                             topology_missing_adapter,
                                             topology_rail_mismatch,
                                             topology_partition_mismatch,
                                             topology_router_guid,
                                             topology_subnet_prefix,
                                             diff_node_removed,
                                             diff_node_added,
                                             diff_node_replaced,
                                             diff_node_renamed,
                                             diff_link_removed,
                                             diff_link_added,
                                             diff_link_moved,
                                             diff_link_slowed,
                                             diff_link_faster,
                                             diff_lid_changed,
                                             diff_manager_changed,
                                             diff_state_changed,
                                             diff_qos_changed,
                                             diff_partitions_changed};

}  // namespace ibwarden::rules
