// vendid=0x2c9
// switchguid=0x2c90200000001(2c90200000001)
// Switch  36 "S-0002c90200000001"  # "leaf001" enhanced port 0 lid 3 lmc 0
// [1]     "H-0002c90300000002"[1](2c90300000003)  # "node01 mlx5_0" lid 4 4xEDR
//
// Ca      1 "H-0002c90300000002"  # "node01 mlx5_0"
// [1](2c90300000003)  "S-0002c90200000001"[1]  # lid 4 lmc 0 "leaf001" lid 3 4xEDR

#include <algorithm>
#include <array>
#include <utility>

#include "cursor.hpp"
#include "dump_reader.hpp"

namespace ibwarden::formats {
namespace {

constexpr std::array<std::string_view, 6> kHeaderKeys = {
    "vendid=", "devid=", "sysimgguid=", "switchguid=", "caguid=", "rtguid="};

std::optional<NodeType> take_node_keyword(Cursor& cursor) {
  if (cursor.take("Switch")) return NodeType::switch_;
  if (cursor.take("Ca") || cursor.take("Hca")) return NodeType::adapter;
  return cursor.take("Rt") ? std::optional(NodeType::router) : std::nullopt;
}

// A node as a line names it: "S-0002c90200000001".
struct NodeLabel {
  std::string_view text;
  NodeType type;
  Guid guid;
};

std::optional<NodeLabel> take_label(Cursor& cursor) {
  const auto text = cursor.take("\"") ? cursor.until("\"") : std::nullopt;
  if (!text) return std::nullopt;
  Cursor inside(*text);
  const bool is_switch = inside.take("S-");
  const bool is_router = !is_switch && inside.take("R-");
  const auto guid = is_switch || is_router || inside.take("H-") ? inside.hex() : std::nullopt;
  if (!guid || text->size() < 18) return std::nullopt;
  const NodeType other = is_router ? NodeType::router : NodeType::adapter;
  return NodeLabel{*text, is_switch ? NodeType::switch_ : other, Guid{*guid}};
}

// "[5]", then perhaps a chassis's "[ext 3]", then perhaps "(2c90300000003)".
struct PortLabel {
  PortNumber number{};
  Guid guid{};
};

std::optional<PortLabel> take_port(Cursor& cursor) {
  const auto number = cursor.take("[") ? cursor.decimal(kHighestPortNumber) : std::nullopt;
  if (!number || *number == 0 || !cursor.take("]")) return std::nullopt;
  if (cursor.take("[ext") && !cursor.until("]")) return std::nullopt;
  PortLabel port{static_cast<PortNumber>(*number)};
  if (!cursor.take("(")) return port;
  port.guid = Guid{cursor.hex().value_or(0)};
  return cursor.take(")") ? std::optional(port) : std::nullopt;
}

// A description may hold quotes, but nothing after it does.
std::optional<std::string_view> take_description(Cursor& cursor) {
  return cursor.take("\"") ? cursor.until_last("\"") : std::nullopt;
}

bool take_lid(Cursor& cursor, Port& port) {
  if (!cursor.take("lid")) return true;
  const auto lid = cursor.decimal(UINT16_MAX);
  const auto lmc = cursor.take("lmc") ? cursor.decimal(7) : port.lmc;
  if (!lid || !lmc) return false;
  port.lid = static_cast<Lid>(*lid);
  port.lmc = static_cast<std::uint8_t>(*lmc);
  return true;
}

class IbnetdiscoverFormat final : public DumpFormat {
 public:
  explicit IbnetdiscoverFormat(DumpBuilder& builder) : builder_(builder) {}

  std::string_view name() const override { return Origin::kIbnetdiscover; }

  bool owns(std::string_view line) const override {
    Cursor cursor(line);
    // A log's "[12] started" or "[2026-01-31 ...]" is not a port.
    if (line.starts_with('[')) {
      return take_port(cursor) && (cursor.at_end() || cursor.take("\""));
    }
    // A terminal's log may have dropped the tab after the keyword.
    if (take_node_keyword(cursor)) return cursor.decimal(999) && cursor.take("\"");
    return std::ranges::any_of(kHeaderKeys, [&](auto key) { return line.starts_with(key); });
  }

  bool read(std::string_view line, std::size_t line_number) override {
    Cursor cursor(line);
    if (line.starts_with('[')) return read_port(cursor, line_number);
    // Whatever happens next, the ports that follow are not the last node's.
    current_.reset();
    if (const auto type = take_node_keyword(cursor)) return read_node(cursor, *type, line_number);
    header_line_ = line_number;
    return read_header(cursor);
  }

  void overhear(std::string_view line) override {
    Cursor cursor(line);
    if (cursor.take("# Topology file:")) ++titles_;
    if (!cursor.take("# Initiated from node")) return;
    local_node_ = Guid{cursor.hex().value_or(0)};
    local_port_ = Guid{cursor.take("port") ? cursor.hex().value_or(0) : 0};
  }

  void finish() override {
    // Dumps of different subnets have no cable in common, so nothing else would show this.
    if (titles_ > 1) {
      builder_.gap(
          0, "the file as one fabric",
          fmt::format(
              "it holds {} dumps, each starting with '# Topology file:'; give one at a time",
              titles_));
    }
    if (header_line_ != 0)
      builder_.gap(header_line_, "the last node",
                   "the dump ends in the middle of that node's lines");
    // Old dumps give no rates at all. But if other lines have a rate, a line without one was cut
    // short.
    if (has_rates_) {
      for (const std::size_t line : lines_without_rate_) builder_.damaged_line(line);
    }
    if (local_node_ == Guid{}) return;
    const Fabric& fabric = builder_.fabric();
    const auto local = fabric.find(local_node_);
    if (!local) return builder_.gap(0, "the node that the scan began at", "the dump lacks it");
    for (const PortRef port : fabric.ports_of(*local)) {
      if (fabric.port(port).guid == local_port_) builder_.origin().local_port = port;
    }
  }

 private:
  bool read_header(Cursor& cursor) {
    const std::string_view key = cursor.until("=").value();
    const auto value = cursor.hex();
    if (!value) return false;
    if (key == "vendid") header_.vendor_id = static_cast<std::uint32_t>(*value);
    if (key == "devid") header_.device_id = static_cast<std::uint16_t>(*value);
    if (key == "sysimgguid") header_.system_guid = Guid{*value};
    if (cursor.take("(")) header_.ports[0].guid = Guid{cursor.hex().value_or(0)};
    return true;
  }

  bool read_node(Cursor& cursor, NodeType type, std::size_t line_number) {
    const Node header = std::exchange(header_, {});
    header_line_ = 0;
    const auto port_count = cursor.decimal(kHighestPortNumber);
    const auto label = take_label(cursor);
    if (!port_count || !label || label->type != type) return false;
    const NodeId id = builder_.node(label->text, type, label->guid);
    builder_.fabric().grow(id, *port_count);
    current_ = id;
    Node& node = builder_.fabric().node(id);
    node.vendor_id = header.vendor_id;
    node.device_id = header.device_id;
    node.system_guid = header.system_guid;
    if (node.is_switch() && header.ports[0].guid != Guid{})
      node.ports[0].guid = header.ports[0].guid;
    described_.resize(builder_.fabric().nodes().size());
    const bool again = described_[number(id)];
    described_[number(id)] = true;
    if (!cursor.take("#")) return true;
    const auto description = take_description(cursor);
    if (!description) return false;
    if (again && node.description != *description) {
      builder_.gap(line_number, "which node is which", "two nodes of the dump have one GUID",
                   PortRef{id, kManagementPort});
    }
    node.description = *description;
    if (!node.is_switch()) return true;
    node.enhanced_port0 = cursor.take("enhanced");
    cursor.until("port 0");
    return take_lid(cursor, node.ports[0]);
  }

  bool read_port(Cursor& cursor, std::size_t line_number) {
    const PortLabel own = take_port(cursor).value();
    const auto label = take_label(cursor);
    const auto other = label ? take_port(cursor) : std::nullopt;
    Fabric& fabric = builder_.fabric();
    if (!current_ || !other || !fabric.node(*current_).has_port(own.number)) return false;
    const PortRef near_end{*current_, own.number};
    const PortRef far_end =
        builder_.port(builder_.node(label->text, label->type, label->guid), other->number);
    builder_.cable(near_end, far_end, line_number);
    if (own.guid != Guid{}) fabric.port(near_end).guid = own.guid;
    if (other->guid != Guid{}) fabric.port(far_end).guid = other->guid;
    const bool rated = cursor.until("#") && read_comment(cursor, near_end, far_end);
    has_rates_ |= rated;
    if (!rated) lines_without_rate_.push_back(line_number);
    return true;
  }

  // True if it gets as far as the rate.
  bool read_comment(Cursor& cursor, PortRef near_end, PortRef far_end) {
    Port& own = builder_.fabric().port(near_end);
    const auto description = take_lid(cursor, own) ? take_description(cursor) : std::nullopt;
    Port hearsay;
    if (!description || !take_lid(cursor, hearsay)) return false;
    // What this line says about the other node is used only until that node's own lines are read.
    if (number(far_end.node) >= described_.size() || !described_[number(far_end.node)]) {
      Node& other = builder_.fabric().node(far_end.node);
      other.description = *description;
      other.port(other.is_switch() ? kManagementPort : far_end.port).lid = hearsay.lid;
    }
    const auto rate = parse_rate(cursor.word());
    own.rate = rate.value_or(LinkRate{});
    return rate.has_value();
  }

  DumpBuilder& builder_;
  Node header_;
  std::size_t titles_ = 0;
  std::size_t header_line_ = 0;
  std::optional<NodeId> current_;
  std::vector<bool> described_;
  bool has_rates_ = false;
  std::vector<std::size_t> lines_without_rate_;
  Guid local_node_{};
  Guid local_port_{};
};

}  // namespace

std::unique_ptr<DumpFormat> ibnetdiscover_format(DumpBuilder& builder) {
  return std::make_unique<IbnetdiscoverFormat>(builder);
}

}  // namespace ibwarden::formats
