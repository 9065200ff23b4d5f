#pragma once

#include "job/job.hpp"
#include "places/faults.hpp"

namespace ibwarden::audit::job {

// Which of a job's hosts a fault hurts.
class Victims {
 public:
  struct Harm {
    HostSet hosts;          // none if the fault is elsewhere
    bool is_spare = false;  // a lost uplink whose switch has enough bandwidth left
    std::string remark;
  };

  explicit Victims(const Job& job);

  // The fault must name a node.
  Harm of(std::string_view rule, const Fault& fault) const;

 private:
  HostSet at_adapter(std::string_view rule, const PortPlace& place) const;
  HostSet behind(PortRef port) const;
  HostSet through(NodeId node) const;
  Harm of_switch(std::string_view rule, NodeId node) const;
  Harm of_uneven_cables(const PortPlace& place, NodeId node) const;
  Harm of_empty_port(const Fault& fault, PortRef port) const;
  Harm of_lost_uplink(NodeId node) const;
  HostSet of_unseen(PortRef port) const;
  HostSet of_unjudged_uplinks(NodeId node) const;
  bool kept_all_counters_unread(NodeId node) const;
  bool leads_up(PortRef port) const;
  bool may_be_an_uplink(PortRef port) const;

  const Job& job_;
  const Fabric& fabric_;
  PlaceFinder finder_;
  std::map<PortRef, HostSet> stopped_;
  std::map<PortRef, HostSet> may_stop_;  // the same, if adaptive routing goes that way
  HostSet may_lack_adapters_;
};

}  // namespace ibwarden::audit::job
