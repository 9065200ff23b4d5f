#include <algorithm>

#include "by_model.hpp"
#include "ibwarden/mad/mellanox.hpp"
#include "ibwarden/mad/performance.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {
namespace {

using Ports = std::vector<PortRef>;

// Only the ports whose counters were read are known to answer to a LID of their own.
template <typename Predicate>
Ports counted_ports(const Survey& survey, Predicate wanted) {
  Ports ports;
  for (const auto& [port, counters] : survey.snapshot.counters.value()) {
    if (wanted(port, counters)) ports.push_back(port);
  }
  return ports;
}

void read_firmware(Survey& survey) {
  Ports ports = counted_ports(survey, [&](PortRef port, const PortCounters&) {
    return mad::offers_vendor_class(survey.fabric().node(port.node), port.port);
  });
  const auto repeats = std::ranges::unique(ports, {}, &PortRef::node);
  ports.erase(repeats.begin(), repeats.end());
  read_where_offered(
      survey, ports, unread::firmware, [](PortNumber) { return mad::general_info(); },
      [&](PortRef port, mad::Data data) {
        survey.snapshot.firmware[port.node] = mad::decode_general_info(data);
      });
}

// PortInfoExtended has no number for the vendor's own modes, but link health has.
bool registers_show_reed_solomon(const Snapshot& snapshot, PortRef port) {
  const LinkHealth* health = link_health_at(snapshot, port);
  return health != nullptr && health->uses_reed_solomon();
}

void read_fec_counters_in_mode(Survey& survey, PortRef port, mad::FecMode mode, ModelTally& tally) {
  const bool readable = mode == mad::FecMode::fire_code ||
                        (mode == mad::FecMode::reed_solomon &&
                         survey.with_rs_fec_counters.contains(survey.addressed(port)));
  if (mode == mad::FecMode::none) ++tally.ports_read;
  if (!readable) return;
  ask_optional(
      survey, port, tally, [port] { return mad::fec_counters(port.port); },
      [&survey, port, mode, &tally](mad::Data data) {
        mad::decode_fec_counters(data, mode, survey.snapshot.counters->at(port));
        ++tally.ports_read;
      });
}

void read_fec_counters(Survey& survey) {
  const Ports ports = counted_ports(survey, [&](PortRef port, const PortCounters&) {
    const auto& own = survey.fabric().port(survey.addressed(port)).settings;
    const bool tells_its_mode =
        own && own->has_port_info_extended && survey.fabric().port(port).rate.speed >= Speed::fdr;
    return tells_its_mode || registers_show_reed_solomon(survey.snapshot, port);
  });
  ask_by_model(survey, ports, unread::fec_counters, [&](PortRef port, ModelTally& tally) {
    if (registers_show_reed_solomon(survey.snapshot, port)) {
      return read_fec_counters_in_mode(survey, port, mad::FecMode::reed_solomon, tally);
    }
    ask_optional(
        survey, port, tally, [port] { return mad::port_info_extended(port.port); },
        [&survey, port, &tally](mad::Data info) {
          read_fec_counters_in_mode(survey, port, mad::decode_fec_mode(info), tally);
        });
  });
}

void read_lane_counters(Survey& survey) {
  Snapshot& snapshot = survey.snapshot;
  const Ports all = counted_ports(survey, [](PortRef, const PortCounters&) { return true; });
  // ibsim lacks the traffic counters by SL, but has the other two attributes.
  if (!snapshot.origin.simulated) {
    read_where_offered(survey, all, unread::traffic_by_sl, mad::transmit_data_by_sl,
                       [&](PortRef port, mad::Data data) {
                         snapshot.lanes[port].transmit_data_by_sl =
                             mad::decode_transmit_data_by_sl(data);
                       });
  }
  read_where_offered(
      survey, all, "waiting by VL", mad::transmit_wait_by_vl, [&](PortRef port, mad::Data data) {
        snapshot.lanes[port].transmit_wait_by_vl = mad::decode_transmit_wait_by_vl(data);
      });
  const Ports discarding = counted_ports(survey, [](PortRef, const PortCounters& counters) {
    return counters.get(Counter::transmit_discards).value_or(0) != 0;
  });
  read_where_offered(survey, discarding, "the causes of discards", mad::discard_details,
                     [&](PortRef port, mad::Data data) {
                       mad::decode_discard_details(data, snapshot.counters->at(port));
                     });
}

// If the module refuses a piece, reading stops, and the pieces already read are kept.
void read_module(Survey& survey, PortRef port, const std::shared_ptr<mad::ModuleReader>& reader,
                 ModelTally& tally) {
  if (!reader->next()) return;
  ask_optional(
      survey, port, tally, [reader] { return reader->next().value(); },
      [&survey, port, reader, &tally](mad::Data data) {
        reader->take(data);
        const auto& module = reader->module();
        if (module && survey.snapshot.cables.insert_or_assign(port, *module).second)
          ++tally.ports_read;
        read_module(survey, port, reader, tally);
      });
}

void read_cables(Survey& survey) {
  const Fabric& fabric = survey.fabric();
  const auto offers = [&](PortRef port) {
    const auto peer = fabric.port(port).peer;
    return peer && !fabric.node(peer->node).is_aggregation_node() && survey.has_route(port) &&
           mad::offers_cable_info(fabric.node(port.node), port.port);
  };
  const auto has_one = [&](NodeId id) { return std::ranges::any_of(fabric.ports_of(id), offers); };
  // choose_cables() takes as long as an audit, so skip it if no port offers CableInfo.
  if (std::ranges::none_of(fabric.ids(), has_one)) return;
  Ports ports = survey.request.choose_cables(survey.snapshot);
  std::erase_if(ports, std::not_fn(offers));
  ask_by_model(survey, ports, "cable data", [&](PortRef port, ModelTally& tally) {
    read_module(survey, port, std::make_shared<mad::ModuleReader>(port.port), tally);
  });
}

}  // namespace

void read_optional_attributes(Survey& survey) {
  const SweepRequest& request = survey.request;
  // ibsim's ports announce attributes that ibsim lacks. It hands such a request to a program on
  // that port, and an OpenSM there crashes.
  const bool real = !survey.snapshot.origin.simulated;
  if (real && request.firmware) read_firmware(survey);
  if (request.link_health) read_link_health(survey, *request.link_health);
  if (real && request.fec_counters) read_fec_counters(survey);
  if (request.lane_counters) read_lane_counters(survey);
  if (real && request.choose_cables) read_cables(survey);
}

}  // namespace ibwarden::sweep
