#pragma once

#include "ibwarden/qos/policy.hpp"
#include "policy/fields.hpp"

// One reader to a top-level section of the policy. reader.cpp lists them.
namespace ibwarden::qos {

void read_port_groups(const yaml::Field& field, Policy& policy);
void read_raw_tables(const yaml::Field& field, Policy& policy);
// After the port groups.
void read_partitions(const yaml::Field& field, Policy& policy);
// After the partitions and the raw tables.
void read_classes(const yaml::Field& field, Policy& policy);
// After the classes.
void put_partitions_in_classes(yaml::Problems& problems, Policy& policy);
void read_credits(const yaml::Field& field, Policy& policy);
void read_roce(const yaml::Field& field, Policy& policy);
void read_failover(const yaml::Field& field, Policy& policy);

void read_matches(const yaml::Field& field, const Policy& policy, TrafficClass& traffic);
// A partition's `full` or `limited`. `count` is of the members of all such lists so far.
MemberList read_members(const yaml::Field& field, const Policy& policy, bool of_default,
                        std::size_t& count);
// By its name in any letter case, or null.
const PortGroupSpec* find_port_group(const Policy& policy, std::string_view name);
void read_congestion_control(const yaml::Field& field, Policy& policy);
std::optional<double> read_link_rate(const yaml::Field& field);
// Takes out initial credits and high water marks, however they are laid out.
void take_per_lane_credits(yaml::Section& section, Credits& credits);

}  // namespace ibwarden::qos
