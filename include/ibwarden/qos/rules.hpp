#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule qos_disabled{
    "qos.disabled", Severity::error,
    "OpenSM programs no table and reads no QoS policy unless opensm.conf says 'qos TRUE', in "
    "capitals, or it was started with -Q. Ports keep whatever tables they had. It is off by "
    "default, so usually the tables were added and that line was forgotten.",
    "write 'qos TRUE' in opensm.conf"};

inline constexpr Rule qos_dropped{
    "qos.dropped", Severity::error,
    "An SL is mapped to VL15. That lane carries only subnet management, so a port discards every "
    "data packet that is mapped to it. It is often chosen in the belief that it has top priority.",
    "map the SL to a data lane, and put that lane in the high-priority table if it must go first"};

inline constexpr Rule qos_folded{
    "qos.folded", Severity::warning,
    "A port runs fewer lanes than the tables use, so OpenSM masks the lane numbers: VL10 becomes "
    "VL2 on 8 lanes, and VL14 becomes VL2 on 4. Classes that meet on one lane share its queue and "
    "its weight, and nothing protects one from another. A policy that pins or maps two classes to "
    "the same lane has the same effect.",
    "use only the lanes that the smallest port has"};

inline constexpr Rule qos_starved{
    "qos.starved", Severity::error,
    "A lane with no weight in either arbitration table sends nothing, so its connections time out. "
    "A high limit of 255 lets high-priority traffic hold back the whole low table in the same way. "
    "Usually a lane was added to the SL-to-VL table, but not to an arbitration table.",
    "give the lane a weight, or map its SLs to a lane that has one"};

inline constexpr Rule qos_truncated{
    "qos.truncated", Severity::warning,
    "A table is longer than the port or OpenSM can hold, and the rest is dropped without a "
    "warning. Many ports hold 8 arbitration entries, and OpenSM programs at most 32 reliably.",
    "shorten the table"};

inline constexpr Rule qos_wrapped{
    "qos.wrapped", Severity::warning,
    "A number is too large for its field, and OpenSM keeps only the remainder: a weight of 256 is "
    "0, one of 300 is 44, and lane 16 is another lane. Usually a share was scaled without regard "
    "to the field's size.",
    "keep weights to 255 and lanes to 14, and repeat a lane to give it more"};

inline constexpr Rule qos_misread{
    "qos.misread", Severity::warning,
    "OpenSM reads a line in a way that its author is unlikely to have meant: a leading zero as "
    "octal, 'true' as false, the later of two equal keys, or a table shifted by a stray separator.",
    "rewrite the line"};

inline constexpr Rule qos_unknown_key{
    "qos.unknown-key", Severity::warning,
    "OpenSM skips a key that it does not know, and says so only on its standard output. Keys of "
    "NVIDIA's OpenSM are recognised, and are only noted. Usually it is misspelt, or belongs to "
    "another version.",
    "correct the key, or remove the line"};

inline constexpr Rule qos_missing_file{
    "qos.missing-file", Severity::warning,
    "opensm.conf names a file that is not on this machine, or names it by a relative path, which "
    "depends on the folder in which OpenSM starts. Without the file OpenSM runs on its defaults. "
    "This is also reported if such a file lies beside a copy of opensm.conf, and was not read "
    "because opensm.conf points elsewhere.",
    "correct the path, or name a copy with --policy-file or --partitions-file"};

inline constexpr Rule qos_policy_rejected{
    "qos.policy-rejected", Severity::error,
    "After any error in qos-policy.conf, OpenSM discards the whole file and runs on, so no rule "
    "applies. The usual causes are CRLF line ends, no default level, and a comment on the last "
    "line with no newline after it.",
    "correct the file, and send OpenSM a SIGHUP"};

inline constexpr Rule qos_partitions_rejected{
    "qos.partitions-rejected", Severity::error,
    "After an error in partitions.conf, OpenSM discards the file, and makes every port a full "
    "member of the default partition.",
    "correct the file, and send OpenSM a SIGHUP"};

inline constexpr Rule qos_unreachable_rule{
    "qos.unreachable-rule", Severity::warning,
    "A match rule cannot take effect. The first rule that matches wins, so an earlier and wider "
    "one may take all its queries: a rule on a P_Key alone, such as 'ipoib', also takes the "
    "queries of storage protocols. A rule also has no effect if its port group is empty, or if its "
    "partition does not exist.",
    "put the narrower rule first, or remove it"};

inline constexpr Rule qos_routing_engine{
    "qos.routing-engine", Severity::error,
    "lash, dfsssp, torus-2QoS and nue with several lanes choose each path's SL to avoid deadlock, "
    "and NVIDIA's engines for dragonflies, tori and hypercubes may use lanes of their own. The SL "
    "that such an engine chooses replaces the policy's SL, and remapping its lanes can deadlock "
    "the fabric. These engines need QoS to be on. torus-2QoS offers two levels, SL0 and SL8, with "
    "weights that you set.",
    "keep 'qos TRUE', and remove the tables and rules that the engine does not allow; only on a "
    "fat tree, use ftree, updn, ar_ftree or ar_updn instead"};

inline constexpr Rule qos_enhanced_file{
    "qos.enhanced-file", Severity::error,
    "NVIDIA's OpenSM takes rate limits for each SL from enhanced_qos_policy_file. According to its "
    "manual, the behaviour is undefined if that file has a syntax error. An empty or malformed "
    "file is reported to make the manager hang.",
    "correct the file before OpenSM reads it again, or set enhanced_qos_policy_file to (null)"};

inline constexpr Rule qos_rate_limit{
    "qos.rate-limit", Severity::info,
    "NVIDIA's enhanced QoS limits the rate of an SL on some ports, whatever share the arbitration "
    "tables give it. The shares that are predicted do not take that into account.",
    "raise or remove the limit, if the class is to get its share"};

inline constexpr Rule qos_partition_sl{
    "qos.partition-sl", Severity::info,
    "A partition's sl= reaches only programs that ask the subnet manager for a path, and a QoS "
    "policy overrides it for everything except multicast. NCCL, UCX and plain verbs programs never "
    "ask.",
    "set NCCL_IB_SL and UCX_IB_SL for jobs, and match the partition's P_Key in the policy"};

inline constexpr Rule qos_needs_environment{
    "qos.needs-environment", Severity::info,
    "NCCL, UCX and Open MPI set the SL of their own connections and never ask the subnet manager, "
    "so no rule can classify them. Only their environment can.",
    "load the class's .env file in each job, or in the scheduler's task prolog"};

inline constexpr Rule qos_share_missed{
    "qos.share-missed", Severity::warning,
    "With these arbitration tables, a class may get more than one percentage point above or below "
    "its share. Published descriptions of VL arbitration differ, and the worst case counts. A "
    "table has few entries and each entry sends whole packets, so very unequal shares may not fit.",
    "use multiples of 5%, or fewer classes; if the ports have larger tables, give a snapshot of "
    "them with --from"};

inline constexpr Rule qos_wait_too_long{
    "qos.wait-too-long", Severity::warning,
    "At a single busy port, a packet of this class may wait for the other lanes for longer than "
    "the policy allows for its whole round trip. This is only information if the link rate had to "
    "be assumed. A shorter wait does not prove that the bound is kept; 'ibwarden verify' measures "
    "the round trip.",
    "give the class high priority, use simpler shares, or raise its max_latency"};

inline constexpr Rule qos_few_turns{
    "qos.few-turns", Severity::info,
    "With 'high_table: false', high-priority classes usually get every other entry of the low "
    "table. Shares that need more than half of the entries take them from those classes, which "
    "then wait longer and get less of a busy link. 'ibwarden qos predict' shows the effect.",
    "use simpler shares, such as multiples of 10%"};

inline constexpr Rule qos_share_uncertain{
    "qos.share-uncertain", Severity::info,
    "A weight counts 64 bytes, and a packet that has started is finished. Published descriptions "
    "differ on the effect of weights that are smaller than a packet: weights of 1, 2 and 4 may all "
    "send one packet.",
    "use weights of 64, 128 and 192, and repeat a lane to give it more"};

inline constexpr Rule qos_high_limit{
    "qos.high-limit", Severity::info,
    "The high-priority table sends only as much as the high limit allows, in units of 4,096 bytes, "
    "before the low table has a turn. With the default of 0 that is one packet, so a high-priority "
    "lane gets half of a busy link or less.",
    "raise the high limit, to at most 254"};

inline constexpr Rule qos_high_limit_unreliable{
    "qos.high-limit-unreliable", Severity::warning,
    "NVIDIA's release notes for Switch-IB 2 and Quantum-2 list a known issue, 955641: the high "
    "limit does not act on the arbiter as expected. Their workaround is to use only the low table. "
    "It was still listed for firmware 31.2010.5042; later notes were not seen.",
    "set 'high_table: false' under 'fabric' in the policy"};

inline constexpr Rule qos_zero_weight{
    "qos.zero-weight", Severity::info,
    "NVIDIA's release notes for Switch-IB 2 and Quantum-2 list a known issue, 1249608: a weight of "
    "0 gives unexpected behaviour. OpenSM pads a table that is shorter than the port's with zeros.",
    "set 'high_table: false' under 'fabric' in the policy, which fills the low table"};

inline constexpr Rule qos_implied{"qos.implied", Severity::info,
                                  "The policy does not state something, such as which class is the "
                                  "default, so ibwarden chose a value.",
                                  "if you want a different value, state it in the policy"};

inline constexpr Rule qos_credits_unsettable{
    "qos.credits-unsettable", Severity::warning,
    "Some guides give each lane an initial credit and a high water mark. No subnet manager can set "
    "these, since no management attribute holds them: a port derives its credits from its receive "
    "buffer and the number of lanes that share it.",
    "remove them; for more credits per lane, run fewer lanes (operational_vls in a policy, "
    "max_op_vls in opensm.conf), and for more bandwidth, raise the lane's share"};

inline constexpr Rule qos_credits_short{
    "qos.credits-short", Severity::warning,
    "A lane can have only as many bytes in flight as the receiver has granted. If its part of the "
    "buffer is less than the link carries in a round trip, the lane cannot fill the link.",
    "run fewer lanes with operational_vls, or use a shorter cable or a port with a larger buffer"};

inline constexpr Rule qos_mtu_conflict{
    "qos.mtu-conflict", Severity::warning,
    "The policy's two MTUs disagree. roce.mtu is the Ethernet interface's, and the kernel gives "
    "RDMA the largest power of two that fits in it with 96 bytes of headers. Hosts that are set up "
    "from this policy would run a smaller MTU than fabric.mtu, and fail 'host check'.",
    "raise roce.mtu, or lower fabric.mtu"};

inline constexpr Rule qos_ipoib_match{
    "qos.ipoib-match", Severity::warning,
    "OpenSM can recognise IPoIB only by the P_Key of a path query. A match for IPoIB therefore "
    "covers only the partitions that it names, or the default partition if it names none. It also "
    "takes every RDMA-CM service in those partitions that no earlier rule matches, such as "
    "storage.",
    "add 'rdma-cm' to the matches of the class that those services belong in; if the whole "
    "partition is meant, write {pkey: 0x7fff}"};

inline constexpr std::array kQosRules = {
    qos_ipoib_match,      qos_disabled,        qos_dropped,
    qos_folded,           qos_starved,         qos_truncated,
    qos_wrapped,          qos_misread,         qos_unknown_key,
    qos_missing_file,     qos_policy_rejected, qos_partitions_rejected,
    qos_unreachable_rule, qos_routing_engine,  qos_enhanced_file,
    qos_rate_limit,       qos_partition_sl,    qos_needs_environment,
    qos_share_missed,     qos_share_uncertain, qos_wait_too_long,
    qos_few_turns,        qos_high_limit,      qos_high_limit_unreliable,
    qos_zero_weight,      qos_implied,         qos_credits_unsettable,
    qos_credits_short,    qos_mtu_conflict};

}  // namespace ibwarden::rules
