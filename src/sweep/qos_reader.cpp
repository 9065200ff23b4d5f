#include <algorithm>

#include "ibwarden/mad/attributes.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {
namespace {

constexpr unsigned kLongestArbitrationTable = 64;
constexpr std::string_view kSlToVlTable = "the SL-to-VL table";

// Which pairs of ports to read. Input 0 is the switch's own traffic.
struct Pairs {
  std::vector<PortNumber> inputs;
  std::vector<PortRef> outputs;
  bool every = false;

  std::size_t count() const {
    if (outputs.empty()) return 0;
    if (every) return inputs.size() * outputs.size();
    const bool has_own_table = inputs.size() > 1 && outputs.back().port == kManagementPort;
    return std::max(inputs.size(), outputs.size()) + (has_own_table ? 1 : 0);
  }
  // An enhanced port 0 has a table of its own, at input 0. It is read after the diagonal.
  bool is_own_table(std::size_t i) const { return !every && i == inputs.size(); }
  PortRef output(std::size_t i) const {
    return is_own_table(i) ? outputs.back() : outputs[i % outputs.size()];
  }
  // Each output is paired with the previous port as its input, since no packet leaves by the port
  // that it came in by.
  PortNumber input(std::size_t i) const {
    return inputs[every ? i / outputs.size() : (i + inputs.size() - 1) % inputs.size()];
  }
};

void store_sl_to_vl(Survey& survey, Turn turn, mad::Data data) {
  auto& readings = (*survey.snapshot.qos)[turn.output].sl_to_vl;
  readings.insert(std::ranges::lower_bound(readings, turn.input, {}, &SlToVlReading::input),
                  {turn.input, mad::decode_sl_to_vl(data)});
}

bool maps_service_levels(Survey& survey, PortRef port) {
  const auto& own = survey.fabric().port(survey.addressed(port)).settings;
  if (own && !own->has(Capability::sl_mapping)) {
    survey.add_not_checked("SL-to-VL tables of some nodes", "they do not support SL mapping");
  }
  return own && own->has(Capability::sl_mapping);
}

void read_sl_to_vl(Survey& survey, PortRef port, const std::vector<PortRef>& outputs) {
  const bool is_switch = port.port == kManagementPort;
  const auto pairs =
      std::make_shared<Pairs>(Pairs{{}, outputs, survey.request.qos == QosDepth::full});
  if (is_switch) {
    for (const PortRef each : live_ports(survey.fabric(), port)) pairs->inputs.push_back(each.port);
  }
  pairs->inputs.push_back(kManagementPort);
  const auto make = [=](std::size_t i) {
    return mad::sl_to_vl(pairs->input(i), is_switch ? pairs->output(i).port : kManagementPort);
  };
  const auto handle = [=, &survey](std::size_t i, const mad::Reply& reply) {
    if (!survey.accept(reply, pairs->output(i), kSlToVlTable)) return;
    store_sl_to_vl(survey, {pairs->output(i), pairs->input(i)}, reply.data);
  };
  survey.ask(port, {pairs->count(), make, handle});
}

// A table is stored only once all of its blocks have come.
void read_arbitration(Survey& survey, PortRef port, mad::Priority priority, unsigned capacity) {
  constexpr unsigned kBlock = mad::kArbitrationBlockSize;
  struct Partial {
    ArbitrationTable table;
    std::size_t blocks_missing;
  };
  capacity = std::min(capacity, kLongestArbitrationTable);
  const auto partial = std::make_shared<Partial>(
      Partial{ArbitrationTable(capacity), (capacity + kBlock - 1) / kBlock});
  const PortNumber which =
      survey.fabric().node(port.node).is_switch() ? port.port : kManagementPort;
  const auto make = [=](std::size_t block) { return mad::vl_arbitration(which, priority, block); };
  const auto handle = [=, &survey](std::size_t block, const mad::Reply& reply) {
    if (!survey.accept(reply, port, "the VL arbitration table")) return;
    for (unsigned i = 0; i < kBlock && block * kBlock + i < capacity; ++i) {
      partial->table[block * kBlock + i] = mad::decode_arbitration_entry(reply.data, i);
    }
    if (--partial->blocks_missing != 0) return;
    PortQos& tables = (*survey.snapshot.qos)[port];
    (priority == mad::Priority::low ? tables.low : tables.high) = std::move(partial->table);
  };
  survey.ask(port, {partial->blocks_missing, make, handle});
}

}  // namespace

void read_qos_tables(Survey& survey, PortRef port) {
  const Node& node = survey.fabric().node(port.node);
  const auto& own = node.port(port.port).settings;
  std::vector<PortRef> outputs = live_ports(survey.fabric(), port);
  if (node.is_switch() && node.enhanced_port0 && own) outputs.push_back(port);
  for (const PortRef output : outputs) read_arbitration_tables(survey, output);
  if (maps_service_levels(survey, port)) read_sl_to_vl(survey, port, outputs);
}

void read_arbitration_tables(Survey& survey, PortRef output) {
  const auto& settings = survey.fabric().port(output).settings;
  if (!settings) return;
  read_arbitration(survey, output, mad::Priority::low, settings->arbitration_low_capacity);
  read_arbitration(survey, output, mad::Priority::high, settings->arbitration_high_capacity);
}

void read_turn_lanes(Survey& survey, std::span<const Turn> turns) {
  if (turns.empty() || !maps_service_levels(survey, turns.front().output)) return;
  const bool is_switch = survey.fabric().node(turns.front().output.node).is_switch();
  const auto make = [=](std::size_t i) {
    return mad::sl_to_vl(turns[i].input, is_switch ? turns[i].output.port : kManagementPort);
  };
  const auto handle = [=, &survey](std::size_t i, const mad::Reply& reply) {
    if (survey.accept(reply, turns[i].output, kSlToVlTable)) {
      store_sl_to_vl(survey, turns[i], reply.data);
    }
  };
  survey.ask(turns.front().output, {turns.size(), make, handle});
}

}  // namespace ibwarden::sweep
