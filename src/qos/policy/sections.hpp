#pragma once

#include "ibwarden/qos/policy.hpp"
#include "policy/fields.hpp"

// One reader to a top-level section of the policy. reader.cpp lists them.
namespace ibwarden::qos {

void read_port_groups(const yaml::Field& field, Policy& policy);
void read_raw_tables(const yaml::Field& field, Policy& policy);
// After the port groups and the raw tables.
void read_classes(const yaml::Field& field, Policy& policy);
// After the classes.
void read_credits(const yaml::Field& field, Policy& policy);
void read_roce(const yaml::Field& field, Policy& policy);
void read_failover(const yaml::Field& field, Policy& policy);

void read_matches(const yaml::Field& field, const Policy& policy, TrafficClass& traffic);
void read_congestion_control(const yaml::Field& field, Policy& policy);
std::optional<double> read_link_rate(const yaml::Field& field);
// Takes out initial credits and high water marks, however they are laid out.
void take_per_lane_credits(yaml::Section& section, Credits& credits);

}  // namespace ibwarden::qos
