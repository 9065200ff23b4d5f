#pragma once

#include "ibwarden/mad/attributes.hpp"
#include "prober.hpp"

namespace ibwarden::sweep {

// Finds the nodes and cables, outward from the local port.
class Explorer {
 public:
  using OnPortRead = std::function<void(PortRef)>;

  // A switch is taken for the one already known by its GUID, unless that GUID is `doubted`.
  Explorer(Survey& survey, std::set<Guid> doubted, OnPortRead on_port_read);

  void start(Guid local_port);
  // Once the scheduler is idle: settles the gaps that depend on the whole picture.
  void finish();

  // The doubted GUIDs that the constructor got, and any GUID that two switches turned out to share.
  const std::set<Guid>& doubted() const { return doubted_; }

 private:
  struct Arrival {
    std::optional<PortRef> from;
    mad::NodeInfo info;
  };

  void on_probe_reply(PortRef from, const mad::Reply& reply);
  void identify(const Arrival& arrival);
  void identify_by_its_cable(const Arrival& arrival, std::size_t candidate);
  void look_back(const Arrival& arrival, std::size_t candidate);
  void compare_cables(const Arrival& arrival, std::size_t candidate, unsigned after_port);
  void compare_descriptions(const Arrival& arrival, std::size_t candidate);
  // Sends the request through the cable that the probe took, and onward through `port` unless that
  // is 0.
  void ask_arrival(const Arrival& arrival, PortNumber port, mad::Request request,
                   Survey::OnAnswer on_answer);
  bool could_be(const Arrival& arrival, NodeId node) const;
  bool fits(const Arrival& arrival, NodeId node) const;
  NodeId add_node(const Arrival& arrival);
  void attach(const Arrival& arrival, NodeId node);
  void on_settings_read(PortRef port);

  Survey& survey_;
  const std::set<Guid> checked_;
  std::set<Guid> doubted_;
  OnPortRead on_port_read_;
  Prober prober_;
  std::unordered_map<Guid, std::vector<NodeId>> by_guid_;
};

}  // namespace ibwarden::sweep
