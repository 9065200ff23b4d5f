#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/qos/arbitration.hpp"
#include "ibwarden/qos/opensm/config.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/qos/policy.hpp"

namespace ibwarden::qos {

// Traffic that is known to travel on an SL. Programs can use any other SL without a trace here.
struct SlUser {
  ServiceLevel sl{};
  std::string who;  // such as "class 'gpu'" or "the subnet manager"
  FilePlace where;
  bool vital = false;  // without it the subnet itself, or a whole partition, stops working
};

// With a policy, its classes stand for the levels of the emitted policy file.
std::vector<SlUser> sl_users(const opensm::Config& config, const Policy* policy);

// The lanes that the tables' author means to use. OpenSM's own map names 15 lanes, so there only a
// lane that has a user or was given weight counts.
Lanes meant_lanes(const opensm::TableSet& tables, const std::vector<SlUser>& users);

// What a port does with each SL, once OpenSM has programmed it.
struct PortService {
  SlToVl lanes{};
  std::optional<Arbiter> arbiter;  // absent if the port has one lane, or takes no tables
  opensm::PortProgram program;

  VirtualLane lane(ServiceLevel sl) const { return lanes.at(number(sl)); }
  bool drops(ServiceLevel sl) const { return lane(sl) == kManagementLane; }
  bool starves(ServiceLevel sl) const;
};

// It is calculated as if QoS were on. Returns nothing for a port that takes no SL-to-VL table.
std::optional<PortService> service_of(const opensm::Options& options, const opensm::PortFacts& port,
                                      unsigned mtu);

}  // namespace ibwarden::qos
