#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/mad/performance.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {
namespace {

constexpr std::string_view kCounters = "the counters";

// A base port 0 has no state of its own to wait for.
bool can_talk_by_lid(const Fabric& fabric, PortRef port) {
  const Port& own = fabric.port(port);
  return own.settings && is_unicast(own.lid) &&
         (port.port == kManagementPort || own.state == PortState::active);
}

void read_counter_set(Survey& survey, PortRef port, mad::CounterSupport support, bool extended) {
  const auto ports = std::make_shared<std::vector<PortRef>>(live_ports(survey.fabric(), port));
  const auto make = [=](std::size_t i) {
    const PortNumber which = (*ports)[i].port;
    return extended ? mad::port_counters_extended(which, support) : mad::port_counters(which);
  };
  const auto handle = [=, &survey](std::size_t i, const mad::Reply& reply) {
    if (extended && !support.extended_errors && reply.unsupported()) {
      return survey.add_not_checked("data counters of some ports",
                                    "their devices announce PortCountersExtended, but refuse it");
    }
    if (!survey.accept(reply, (*ports)[i], kCounters)) return;
    const auto decode = extended ? mad::decode_port_counters_extended : mad::decode_port_counters;
    decode(reply.data, support, (*survey.snapshot.counters)[(*ports)[i]]);
  };
  survey.ask(port, {ports->size(), make, handle});
}

void read_offered_counters(Survey& survey, PortRef port) {
  survey.ask(port, kCounters, mad::performance_class_info(), [&survey, port](mad::Data data) {
    const mad::CounterSupport support = mad::decode_counter_support(data);
    if (support.rs_fec) survey.with_rs_fec_counters.insert(port);
    if (!support.extended_errors) read_counter_set(survey, port, support, false);
    if (support.extended_data) read_counter_set(survey, port, support, true);
  });
}

}  // namespace

void read_counters(Survey& survey, PortRef port) {
  const PortRef local = survey.snapshot.origin.local_port.value();
  if (!can_talk_by_lid(survey.fabric(), local)) {
    if (port != local) return;
    return survey.add_gap(local, "any counters",
                          "counters are read by LID, which needs an active local port, and no "
                          "subnet manager has made the local port active");
  }
  if (!can_talk_by_lid(survey.fabric(), port)) {
    return survey.add_gap(port, kCounters, "the port has no LID, or is not active");
  }
  if_partition_allows(survey, port, kCounters,
                      [&survey, port] { read_offered_counters(survey, port); });
}

void drop_counters_of_shared_lids(Survey& survey) {
  for (const SharedLid& shared : shared_lids(survey.fabric())) {
    for (const PortRef port : shared.ports) {
      for (const PortRef each : live_ports(survey.fabric(), port)) {
        survey.snapshot.counters->erase(each);
      }
      survey.add_gap(port, kCounters, "another port has the same LID");
    }
  }
}

}  // namespace ibwarden::sweep
