#pragma once

#include <algorithm>

#include "digits.hpp"
#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::formats {

// The JSON form of everything that a snapshot holds apart from its fabric. Each type has either its
// fields, or a write() and a read().
class PartRecords {
 public:
  using Fields = text::Fields;
  using Json = text::Json;

  explicit PartRecords(const Fabric& fabric) : fabric_(fabric) {}

  void operator()(Fields& fields, PortRef& port) const {
    fields.required("node", port.node);
    if (!fields.reading()) fields.derived("guid", to_string(fabric_.node(port.node).guid));
    fields.required("port", port.port);
  }

  void operator()(Fields& fields, Origin& origin) const {
    fields.required("source", origin.source);
    fields.required("name", origin.name);
    fields.required("taken_at", origin.taken_at);
    fields.required("simulated", origin.simulated);
    fields.unless_default("twin", origin.twin);
    fields.unless_default("local_port", origin.local_port, *this);
    fields.unless_default("counters_at_ms", origin.counters_at_ms);
  }

  void operator()(Fields& fields, Gap& gap) const {
    fields.required("what", gap.what);
    fields.required("why", gap.why);
    fields.unless_default("at", gap.port, *this);
    fields.unless_default("line", gap.line);
  }

  void operator()(Fields& fields, NotChecked& entry) const {
    fields.required("what", entry.what);
    fields.required("why", entry.why);
  }

  void operator()(Fields& fields, Manager& manager) const {
    fields.required("guid", manager.guid);
    fields.required("state", manager.state,
                    text::Named{ManagerState::not_active, ManagerState::master});
    fields.required("priority", manager.priority);
    fields.required("activity", manager.activity);
    fields.unless_default("runs_qos", manager.runs_qos);
    fields.required("at", manager.port, *this);
  }

  void operator()(Fields& fields, PathAnswer& answer) const {
    fields.required("source", answer.query.source, *this);
    fields.required("destination", answer.query.destination, *this);
    fields.unless_default("service_id", answer.query.service_id, text::Hex{});
    fields.unless_default("pkey", answer.query.pkey);
    fields.unless_default("qos_class", answer.query.qos_class);
    fields.required("sl", answer.sl, text::Range{0, kServiceLevels - 1});
    fields.unless_default("terms", answer.terms, *this);
  }

  void operator()(Fields& fields, BroadcastGroup& group) const {
    fields.required("pkey", group.pkey);
    fields.required("sl", group.sl, text::Range{0, kServiceLevels - 1});
    fields.required("mtu", group.mtu);
    fields.required("rate", group.rate);
  }

  void operator()(Fields& fields, PathTerms& terms) const {
    constexpr text::Range kSixBits{0, 63};
    fields.required("pkey", terms.pkey);
    fields.required("mtu", terms.mtu, kSixBits);
    fields.required("rate", terms.rate, kSixBits);
    fields.required("lifetime", terms.lifetime, kSixBits);
  }

  void operator()(Fields& fields, SlToVlReading& reading) const {
    fields.required("input", reading.input);
    fields.required("lanes", reading.lanes, Digits{1});
  }

  void operator()(Fields& fields, PortQos& tables) const {
    constexpr text::List kEntries{0, text::kAnyNumber, text::Pair{{0, kManagementLane}, {}}};
    fields.required("sl_to_vl", tables.sl_to_vl, text::List{0, text::kAnyNumber, *this});
    fields.unless_default("low", tables.low, kEntries);
    fields.unless_default("high", tables.high, kEntries);
  }

  void operator()(Fields& fields, LaneCounters& lanes) const {
    fields.unless_default("PortXmitDataSL", lanes.transmit_data_by_sl, ByLane{});
    fields.unless_default("PortVLXmitWait", lanes.transmit_wait_by_vl, ByLane{});
  }

  void operator()(Fields& fields, CableModule& module) const {
    constexpr std::size_t kMostLanes = 8;
    fields.required("vendor", module.vendor);
    fields.required("part_number", module.part_number);
    fields.required("serial_number", module.serial_number);
    fields.required("optical", module.optical);
    fields.required("length_metres", module.length_metres);
    fields.required("receive_power", module.receive_power, text::List{0, kMostLanes});
    fields.required("transmit_power", module.transmit_power, text::List{0, kMostLanes});
    fields.required("least_receive_power", module.least_receive_power);
  }

  void operator()(Fields& fields, Firmware& firmware) const {
    fields.required("version", firmware.version);
    fields.required("board", firmware.board);
    fields.required("uptime", firmware.uptime);
  }

  void operator()(Fields& fields, LinkHealth& health) const {
    constexpr text::Amount kRate{0, 1};
    constexpr text::Amount kCelsius{-128, 128};
    fields.unless_default("read_at_ms", health.read_at_ms);
    fields.unless_default("raw_ber", health.rates.raw, kRate);
    fields.unless_default("effective_ber", health.rates.effective, kRate);
    fields.unless_default("symbol_ber", health.rates.symbol, kRate);
    fields.unless_default("counts", health.counts, *this);
    fields.unless_default("fec_mode", health.fec_mode);
    fields.unless_default("medium", health.medium, text::Named{Medium::unknown, Medium::optical});
    fields.unless_default("celsius", health.celsius, kCelsius);
    fields.unless_default("alarm_celsius", health.alarm_celsius, kCelsius);
    fields.unless_default("last_drop", health.last_drop, *this);
  }

  void operator()(Fields& fields, BitCounts& counts) const {
    fields.required("milliseconds", counts.milliseconds);
    fields.required("received_bits", counts.received);
    fields.required("raw_errors", counts.errors.raw);
    fields.required("effective_errors", counts.errors.effective);
    fields.required("symbol_errors", counts.errors.symbol);
  }

  void operator()(Fields& fields, LastDrop& drop) const {
    fields.required("reason", drop.reason);
    fields.required("far_reason", drop.far_reason);
    fields.required("blame", drop.blame, text::Named{Blame::unknown, Blame::far_end});
  }

  void operator()(Fields& fields, AdaptiveRouting& routing) const {
    fields.required("enabled", routing.enabled);
    fields.required("sl_mask", routing.levels);
    fields.unless_default("hashed_sl_mask", routing.hashed);
  }

  void operator()(Fields& fields, PortCounters& counters) const {
    std::vector<std::string> saturated;
    if (fields.reading()) fields.unless_default("saturated", saturated);
    for (const Counter counter : all_counters_with_optional()) {
      const std::string_view name = name_of(counter);
      std::optional<std::uint64_t> value = counters.get(counter);
      fields.unless_default(name, value);
      if (counters.saturated(counter)) saturated.emplace_back(name);
      if (fields.reading() && value) {
        counters.set(counter, *value, std::ranges::find(saturated, name) != saturated.end());
      }
    }
    if (!fields.reading()) fields.unless_default("saturated", saturated);
  }

  Json write(const ForwardingTable& table) const { return Digits{2}.write(table); }
  void read(const Json& json, ForwardingTable& table) const { Digits{2}.read(json, table); }

  Json write(PartitionKey key) const { return text::encode(key); }
  void read(const Json& json, PartitionKey& key) const { text::decode_into(json, key); }

  Json write(const PartitionTable& table) const { return text::encode(table); }
  void read(const Json& json, PartitionTable& table) const {
    text::decode_into(json, table);
    std::ranges::sort(table);
  }

 private:
  // Few lanes are in use, so the zeros at the end are left out.
  struct ByLane {
    template <typename Count, std::size_t kLanes>
    Json write(const std::array<Count, kLanes>& counts) const {
      auto end = counts.end();
      while (end != counts.begin() && *(end - 1) == 0) --end;
      return Json::Array(counts.begin(), end);
    }
    template <typename Count, std::size_t kLanes>
    void read(const Json& json, std::array<Count, kLanes>& counts) const {
      std::ranges::copy(text::decode<std::vector<Count>>(json, text::List{0, kLanes}),
                        counts.begin());
    }
  };

  const Fabric& fabric_;
};

}  // namespace ibwarden::formats
