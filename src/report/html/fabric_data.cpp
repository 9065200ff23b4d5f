// The layout is described in assets/fabric.js. It is made of arrays, and of numbers that stand for
// repeated values, because a large fabric has tens of thousands of ports.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ibwarden/fabric/cages.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/text/strings.hpp"
#include "sections.hpp"

namespace ibwarden::report {
namespace {

// Returns a JSON string that is escaped like the rest of the page, and cannot end or comment out
// its script element.
std::string script_string(std::string_view raw) {
  std::string quoted = "\"";
  for (const char c : text::printable(raw)) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (c == '<') {
      quoted += "\\u003c";
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

// Traffic counters are left out: they would be most of the data, and mean little without a time
// span.
bool is_shown(Counter counter) {
  return counter != Counter::transmit_data && counter != Counter::receive_data &&
         counter != Counter::transmit_packets && counter != Counter::receive_packets;
}

// The properties that many ports share, which are stored only once.
struct PortProfile {
  PortState state{};
  PhysicalState physical_state{};
  std::pair<Width, Speed> rate;
  std::pair<Width, Speed> enabled;
  std::pair<Width, Speed> supported;
  unsigned lmc = 0;
  unsigned mtu = 0;
  unsigned lanes = 0;
  std::uint64_t counters_read = 0;  // a bit for each

  auto operator<=>(const PortProfile&) const = default;
};

static_assert(kCounterCountWithOptional <= 64);

PortProfile profile_of(const Port& port, const PortCounters* counters) {
  PortProfile profile{.state = port.state,
                      .physical_state = port.physical_state,
                      .rate = {port.rate.width, port.rate.speed},
                      .lmc = port.lmc};
  if (const auto& settings = port.settings) {
    profile.enabled = {settings->widths_enabled.best(), settings->speeds_enabled.best()};
    profile.supported = {settings->widths_supported.best(), settings->speeds_supported.best()};
    profile.mtu = settings->mtu;
    profile.lanes = settings->operational_vls;
  }
  for (unsigned i = 0; counters != nullptr && i < kCounterCountWithOptional; ++i) {
    const auto counter = static_cast<Counter>(i);
    if (is_shown(counter) && counters->get(counter)) profile.counters_read |= 1ULL << i;
  }
  return profile;
}

std::string profile_json(const PortProfile& profile) {
  const auto rate = [](std::pair<Width, Speed> both) {
    const LinkRate whole{both.first, both.second};
    return both == std::pair<Width, Speed>() ? ""
           : whole.known()                   ? with_bit_rate(whole)
                                             : to_string(whole);
  };
  std::string state = profile.state == PortState::unknown ? "" : to_string(profile.state);
  if (profile.physical_state != PhysicalState::unknown) {
    state += (state.empty() ? "" : "/") + to_string(profile.physical_state);
  }
  std::vector<unsigned> read;
  for (unsigned i = 0; i < kCounterCountWithOptional; ++i) {
    if ((profile.counters_read >> i & 1U) != 0) read.push_back(i);
  }
  return fmt::format(
      R"({{"state":"{}","rate":"{}","enabled":"{}","supported":"{}","lmc":{},"mtu":{},)"
      R"("lanes":{},"read":[{}]}})",
      state, profile.state == PortState::down ? "" : rate(profile.rate), rate(profile.enabled),
      rate(profile.supported), profile.lmc, profile.mtu, profile.lanes, fmt::join(read, ","));
}

// The counters that are not 0. They are strings, because JavaScript's numbers have only 53 bits.
std::string counters_json(const PortCounters* counters) {
  std::string members;
  for (unsigned i = 0; counters != nullptr && i < kCounterCountWithOptional; ++i) {
    const auto counter = static_cast<Counter>(i);
    const std::uint64_t value = is_shown(counter) ? counters->get(counter).value_or(0) : 0;
    if (value == 0) continue;
    members += fmt::format(R"({}"{}":"{}{}")", members.empty() ? "" : ",", i, value,
                           counters->saturated(counter) ? "+" : "");
  }
  return members;
}

// Gives each different value the next number.
template <typename Value>
class Numbering {
 public:
  std::size_t of(const Value& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }
  const std::vector<Value>& values() const { return values_; }

 private:
  std::map<Value, std::size_t> numbers_;
  std::vector<Value> values_;
};

class DataWriter {
 public:
  DataWriter(os::Output& out, const Snapshot& snapshot, const Atlas& atlas)
      : out_(out), snapshot_(snapshot), atlas_(atlas) {}

  void write(std::span<const Finding* const> findings, const FindingIds& ids) {
    write_array("nodes", atlas_.fabric().ids(), [&](NodeId id) { write_node(id); });
    out_.print(R"(,"seen":{},"complete":{})", snapshot_.fabric.nodes().size(),
               snapshot_.complete());
    write_array("missing", atlas_.missing(), [&](const auto& entry) {
      const auto& [end, last_seen] = entry;
      out_.print("[{},{},{}]", number(end.node), end.port, notes_.of(last_seen));
    });
    write_caged();
    write_array("profiles", profiles_.values(),
                [&](const PortProfile& profile) { out_.write(profile_json(profile)); });
    write_array("counters", all_counters_with_optional(),
                [&](Counter counter) { out_.write(script_string(name_of(counter))); });
    write_array("findings", findings, [&](const Finding* finding) {
      out_.print(R"(["{}",{},{},"{}"])", to_string(finding->severity), script_string(finding->rule),
                 script_string(finding->message), ids.at(finding));
    });
    write_array("marks", atlas_.marks(), [&](const Mark& mark) { write_mark(mark); });
    write_array("notes", notes_.values(),
                [&](std::string_view note) { out_.write(script_string(note)); });
    if (const PortGrades* grades = atlas_.grades()) write_verdicts(*grades);
    out_.write("}");
  }

 private:
  void write_array(std::string_view key, const auto& items, const auto& write_item) {
    out_.print("{}\"{}\":[\n", std::exchange(before_member_, ",\n"), key);
    std::string_view separator;
    for (const auto& item : items) {
      out_.write(std::exchange(separator, ",\n"));
      write_item(item);
    }
    out_.write("]");
  }

  void write_caged() {
    std::vector<NodeId> caged = atlas_.fabric().ids();
    std::erase_if(caged, [&](NodeId id) { return !takes_cage_labels(atlas_.fabric().node(id)); });
    write_array("caged", caged, [&](NodeId id) { out_.print("{}", number(id)); });
  }

  void write_node(NodeId id) {
    const Node& node = atlas_.fabric().node(id);
    const std::string kind = node.is_switch() ? tier_name(atlas_.tier_of(id)) + " switch"
                             : node.is_aggregation_node() ? "aggregation node"
                                                          : to_string(node.type);
    out_.print(R"([{},"{}","{}",[)", script_string(node.name()), atlas_.key_of(id), kind);
    for (unsigned port = 0; port <= node.port_count(); ++port) {
      if (port != 0) out_.write(",");
      write_port({id, static_cast<PortNumber>(port)}, node.guid);
    }
    out_.print("],{}", script_string(node.is_switch() ? host_name(node) : own_host_of(node)));
    if (node.description != node.name()) out_.print(",{}", script_string(node.description));
    out_.write("]");
  }

  void write_port(PortRef ref, Guid node_guid) {
    const Port& port = atlas_.fabric().port(ref);
    const PortCounters* counters = counters_at(ref);
    out_.print("[{},{},{}", profiles_.of(profile_of(port, counters)),
               port.peer ? static_cast<long>(number(port.peer->node)) : -1,
               port.peer ? number(port.peer->port) : 0);
    const bool has_own_guid = port.guid != Guid{} && port.guid != node_guid;
    const std::string counted = counters_json(counters);
    if (has_own_guid || !counted.empty()) {
      out_.print(R"(,{},"{}",{{{}}})", port.lid, has_own_guid ? to_string(port.guid) : "", counted);
    } else if (port.lid != Lid{}) {
      out_.print(",{}", port.lid);
    }
    out_.write("]");
  }

  const PortCounters* counters_at(PortRef ref) const {
    if (!snapshot_.counters) return nullptr;
    const auto found = snapshot_.counters->find(ref);
    return found != snapshot_.counters->end() ? &found->second : nullptr;
  }

  void write_mark(const Mark& mark) {
    out_.print("[{},{},{},{}", mark.finding, notes_.of(mark.note), number(mark.near_end.node),
               mark.near_end.port);
    if (mark.far_end) out_.print(",{},{}", number(mark.far_end->node), mark.far_end->port);
    if (mark.is_lacking) out_.write(",1");
    out_.write("]");
  }

  // As assets/verdicts.js describes.
  void write_verdicts(const PortGrades& grades) {
    write_array("grades", kGradeLooks, [&](const GradeLook& look) {
      out_.print(R"(["{}","{}","{}"])", look.name, look.sign, look.words);
    });
    write_array("verdicts", atlas_.fabric().ids(), [&](NodeId id) {
      std::string digits;
      for (unsigned port = 0; port <= atlas_.fabric().node(id).port_count(); ++port) {
        const auto grade = grades.at({id, static_cast<PortNumber>(port)});
        digits += grade ? static_cast<char>('0' + number(*grade)) : '-';
      }
      out_.print("\"{}\"", digits);
    });
  }

  os::Output& out_;
  const Snapshot& snapshot_;
  const Atlas& atlas_;
  std::string_view before_member_ = "{";
  Numbering<PortProfile> profiles_;
  Numbering<std::string_view> notes_;
};

}  // namespace

void write_fabric_data(os::Output& out, const Snapshot& snapshot, const Atlas& atlas,
                       std::span<const Finding* const> findings, const FindingIds& ids) {
  out.write("<script type=\"application/json\" id=\"fabric-data\">\n");
  DataWriter(out, snapshot, atlas).write(findings, ids);
  out.write("\n</script>\n");
}

}  // namespace ibwarden::report
