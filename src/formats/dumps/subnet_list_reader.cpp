// OpenSM's opensm-subnet.lst. Each line has two ends, with every number in hexadecimal:
//
// { SW Ports:24 SystemGUID:... NodeGUID:... PortGUID:... VenID:0002C9 DevID:D2F0 Rev:000000A0
//   {leaf001} LID:0003 PN:01 } { CA-SM Ports:01 ... PN:01 } PHY=4x LOG=ACT SPD=25

#include <algorithm>
#include <array>
#include <utility>

#include "cursor.hpp"
#include "dump_reader.hpp"

namespace ibwarden::formats {
namespace {

std::optional<NodeType> take_opening(Cursor& cursor) {
  if (!cursor.take("{")) return std::nullopt;
  const std::string_view kind = cursor.word().substr(0, 2);
  if (!cursor.take("Ports:")) return std::nullopt;
  if (kind == "SW") return NodeType::switch_;
  return kind == "CA" ? NodeType::adapter : NodeType::router;
}

struct ListedEnd {
  Node node;
  unsigned port_count = 0;
  Guid port_guid{};
  Lid lid{};
  PortNumber port{};
};

std::optional<ListedEnd> take_end(Cursor& cursor) {
  const auto type = take_opening(cursor);
  bool whole = type.has_value();
  const auto value = [&](std::string_view key, std::uint64_t most = UINT64_MAX) {
    const auto found = cursor.take(key) ? cursor.hex(most) : std::nullopt;
    whole = whole && found;
    return found.value_or(0);
  };
  ListedEnd end{.node = {.type = type.value_or(NodeType::adapter)}};
  end.port_count = value("", kHighestPortNumber);
  end.node.system_guid = Guid{value("SystemGUID:")};
  end.node.guid = Guid{value("NodeGUID:")};
  end.port_guid = Guid{value("PortGUID:")};
  end.node.vendor_id = value("VenID:", UINT32_MAX);
  // OpenSM swaps the bytes of some device ids as if they were 32 bits wide.
  const std::uint64_t device = value("DevID:", UINT32_MAX);
  end.node.device_id = device > UINT16_MAX ? device >> 16 : device;
  end.node.revision = value("Rev:", UINT32_MAX);
  const auto description = cursor.take("{") ? cursor.until("} LID:") : std::nullopt;
  end.node.description = description.value_or("");
  end.lid = static_cast<Lid>(value("", UINT16_MAX));
  end.port = static_cast<PortNumber>(value("PN:", end.port_count));
  if (!whole || !description || end.port == kManagementPort || !cursor.take("}"))
    return std::nullopt;
  return end;
}

std::optional<Speed> speed_named(std::string_view word) {
  constexpr std::array<std::string_view, kSpeeds.size()> kNames = {
      "2.5", "5", "10", "FDR10", "14", "25", "50", "100", "200"};
  const auto* found = std::ranges::find(kNames, word);
  return found == kNames.end() ? parse_speed(word) : kSpeeds[found - kNames.begin()];
}

std::optional<PortState> state_named(std::string_view word) {
  constexpr std::array<std::string_view, 4> kNames = {"DWN", "INI", "ARM", "ACT"};
  const auto* found = std::ranges::find(kNames, word);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<PortState>(found - kNames.begin() + number(PortState::down));
}

class SubnetListFormat final : public DumpFormat {
 public:
  explicit SubnetListFormat(DumpBuilder& builder) : builder_(builder) {}

  std::string_view name() const override { return "opensm-subnet.lst"; }

  bool owns(std::string_view line) const override {
    Cursor cursor(line);
    return take_opening(cursor).has_value();
  }

  bool read(std::string_view line, std::size_t line_number) override {
    Cursor cursor(line);
    const auto near_end = take_end(cursor);
    const auto far_end = take_end(cursor);
    const auto width = cursor.take("PHY=") ? parse_width(cursor.word()) : std::nullopt;
    const auto state = cursor.take("LOG=") ? state_named(cursor.word()) : std::nullopt;
    // Old versions give no speeds. But if the previous line had a speed, a line without one was cut
    // short.
    const bool has_speed = cursor.take("SPD=");
    if (std::exchange(had_speed_, has_speed) && !has_speed) return false;
    const auto speed = has_speed ? speed_named(cursor.word()) : Speed::unknown;
    if (!near_end || !far_end || !width || !state || !speed || !cursor.at_end()) return false;
    const PortRef own = add_end(*near_end);
    builder_.cable(own, add_end(*far_end), line_number);
    builder_.fabric().port(own).rate = {*width, *speed};
    builder_.fabric().port(own).state = *state;
    return true;
  }

 private:
  PortRef add_end(const ListedEnd& end) {
    const NodeId id = builder_.node(to_string(end.node.guid), end.node.type, end.node.guid);
    builder_.fabric().grow(id, end.port_count);
    Node& node = builder_.fabric().node(id);
    node.system_guid = end.node.system_guid;
    node.vendor_id = end.node.vendor_id;
    node.device_id = std::max(node.device_id, end.node.device_id);
    node.revision = std::max(node.revision, end.node.revision);
    node.description = end.node.description;
    // Some of ibutils' lists call every node a CA. Only a switch has one GUID on several ports.
    if (!node.is_switch() && node.port(end.port).guid == Guid{} && end.port_guid != Guid{} &&
        std::ranges::count(node.ports, end.port_guid, &Port::guid) != 0) {
      node.type = NodeType::switch_;
      for (Port& port : node.ports) std::tie(port.guid, port.lid) = std::pair(Guid{}, Lid{});
    }
    Port& addressed = node.port(node.is_switch() ? kManagementPort : end.port);
    addressed.guid = end.port_guid;
    addressed.lid = end.lid;
    return {id, end.port};
  }

  DumpBuilder& builder_;
  bool had_speed_ = false;
};

}  // namespace

std::unique_ptr<DumpFormat> subnet_list_format(DumpBuilder& builder) {
  return std::make_unique<SubnetListFormat>(builder);
}

}  // namespace ibwarden::formats
