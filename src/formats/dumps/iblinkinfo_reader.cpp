// Switch: 0x0002c90200000001 leaf001:
//      3    1[  ] ==( 4X  25.78125 Gbps Active/  LinkUp)==>   4    1[  ] "node01" ( )
// CA: node01:
//   0x0002c90300000003  4    1[  ] ==( 4X  25.78125 Gbps Active/  LinkUp)==>   3    1[  ] "leaf001"
//   ( )
//
// With -l there are no headings. A line starts with the GUID and description, and names the far
// end's GUID too.

#include <algorithm>
#include <array>
#include <unordered_map>

#include "cursor.hpp"
#include "dump_reader.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"
#include "port_rows.hpp"

namespace ibwarden::formats {
namespace {

std::optional<NodeType> take_heading(Cursor& cursor) {
  if (cursor.take("Switch")) {
    cursor.take(":");  // old versions have none
    return cursor.skip_blanks().starts_with("0x") ? std::optional(NodeType::switch_) : std::nullopt;
  }
  if (cursor.take("CA:")) return NodeType::adapter;
  return cursor.take("Router:") ? std::optional(NodeType::router) : std::nullopt;
}

void take_guid(Cursor& cursor, ListedPort& port) {
  if (cursor.take("0x")) port.guid = Guid{cursor.hex().value_or(0)};
}

// "4    1[  ]": the LID, the port, and its number on a chassis.
bool take_lid_and_port(Cursor& cursor, ListedPort& port) {
  const auto lid = cursor.decimal(UINT16_MAX);
  const auto which = cursor.decimal(kHighestPortNumber);
  if (!lid || !which || *which == 0 || !cursor.take("[") || !cursor.until("]")) return false;
  port.lid = static_cast<Lid>(*lid);
  port.number = static_cast<PortNumber>(*which);
  return true;
}

Speed speed_of_lane(std::string_view gigabits) {
  constexpr std::array<std::string_view, kSpeeds.size()> kLaneRates = {
      "2.5", "5.0", "10.0", "", "14.0625", "25.78125", "53.125", "106.25", "212.5"};
  const auto* found = std::ranges::find(kLaneRates, gigabits);
  return found == kLaneRates.end() || gigabits.empty() ? Speed::unknown
                                                       : kSpeeds[found - kLaneRates.begin()];
}

// "4X  25.78125 Gbps Active/  LinkUp", or "Down/ Polling".
void read_link_state(std::string_view inside, PortRow& row) {
  const auto has = [&](std::string_view word) {
    return inside.find(word) != std::string_view::npos;
  };
  Cursor cursor(inside);
  row.rate = {parse_width(cursor.word()).value_or(Width::unknown), speed_of_lane(cursor.word())};
  if (has("FDR10")) row.rate.speed = Speed::fdr10;
  for (unsigned state = 1; state <= number(PortState::active); ++state) {
    if (has(to_string(static_cast<PortState>(state)))) row.state = static_cast<PortState>(state);
  }
  for (unsigned state = 1; state <= number(PhysicalState::phy_test); ++state) {
    const auto physical = static_cast<PhysicalState>(state);
    if (has(to_string(physical))) row.physical_state = physical;
  }
}

// "Could be 4X Could be 53.125 Gbps". ibsim claims 12X for every port, and makes up speeds too.
LinkRate read_could_be(Cursor cursor, LinkRate rate) {
  LinkRate best = rate;
  while (cursor.until("Could be")) {
    std::string_view word = cursor.word();
    word = word.substr(0, word.find(')'));
    best.width = parse_width(word).value_or(best.width);
    best.speed = std::max(best.speed, word == "FDR10" ? Speed::fdr10 : speed_of_lane(word));
  }
  return best.width != Width::x12 && rate.known() && is_slower(rate, best) ? best : LinkRate{};
}

bool read_far_end(Cursor& cursor, PortRow& row) {
  if (cursor.take("[") || cursor.take("\"Port not available\"")) return true;
  ListedPort& far_end = row.far_end.emplace();
  take_guid(cursor, far_end);
  if (!take_lid_and_port(cursor, far_end) || !cursor.take("\"")) return false;
  const auto description = cursor.until_last("\"");
  far_end.description = text::trim(description.value_or(""));
  return description && cursor.take("(");
}

std::string address_of(const ListedPort& port) {
  return fmt::format("{} {} {}", port.lid, port.number, port.description);
}

class IblinkinfoFormat final : public DumpFormat {
 public:
  explicit IblinkinfoFormat(DumpBuilder& builder) : builder_(builder) {}

  std::string_view name() const override { return "iblinkinfo"; }

  bool owns(std::string_view line) const override {
    Cursor cursor(line);
    if (take_heading(cursor)) return text::trim(line).ends_with(':');
    ListedPort ignored;
    if (cursor.take("0x"))
      return cursor.hex() && (cursor.take("\"") || take_lid_and_port(cursor, ignored));
    return take_lid_and_port(cursor, ignored);
  }

  bool read(std::string_view line, std::size_t line_number) override {
    Cursor cursor(line);
    if (const auto type = take_heading(cursor)) {
      heading_ = ListedPort{type};
      if (type == NodeType::switch_) take_guid(cursor, *heading_);
      heading_->description = text::trim(cursor.until_last(":").value_or(""));
      return true;
    }
    PortRow row{.line = line_number};
    const auto left = cursor.until("==(");
    const auto link = cursor.until(")==>");
    if (!left || !link || !read_near_end(Cursor(*left), row.near_end) ||
        !read_far_end(cursor, row)) {
      return false;
    }
    read_link_state(*link, row);
    if (row.far_end) row.could_be = read_could_be(cursor, row.rate);
    add_row(rows_, std::move(row));
    return true;
  }

  void finish() override {
    find_far_guids();
    find_types();
    build_from_rows(builder_, rows_, {});
    // A dump lists only switches with --switches-only, and in old versions of iblinkinfo. No switch
    // has fewer than 8 ports.
    const auto is_switchs = [](const PortRow& row) {
      return row.near_end.type == NodeType::switch_;
    };
    if (std::ranges::all_of(rows_, is_switchs) && rows_.size() >= 8) builder_.expect_no_adapters();
  }

 private:
  bool read_near_end(Cursor cursor, ListedPort& port) const {
    take_guid(cursor, port);
    if (cursor.take("\"")) {
      port.description = text::trim(cursor.until_last("\"").value_or(""));
    } else if (heading_ && (heading_->type == NodeType::switch_) == (port.guid == Guid{})) {
      port = {heading_->type, std::max(port.guid, heading_->guid), {}, {}, heading_->description};
    } else {
      return false;
    }
    return take_lid_and_port(cursor, port);
  }

  // Without -l, a far end is known only by its LID, port and description. Its own row has its GUID.
  void find_far_guids() {
    const auto ends = [](const ListedPort& a, const ListedPort& b) {
      return address_of(a) + '\n' + address_of(b);
    };
    if (std::ranges::all_of(rows_, [](const PortRow& row) { return !row.near_end.type; })) return;
    std::unordered_map<std::string, const PortRow*> by_ends;
    for (const PortRow& row : rows_) {
      if (!row.far_end) continue;
      const PortRow* first = by_ends.emplace(ends(row.near_end, *row.far_end), &row).first->second;
      if (first->near_end.guid == row.near_end.guid) continue;
      throw Error(
          {builder_.origin().name, row.line},
          fmt::format("this cable cannot be told apart from the cable on line {}: their ends have "
                      "the same descriptions and LIDs",
                      first->line),
          "take the dump with 'iblinkinfo -l', which gives GUIDs");
    }
    // In a dump that was cut short, a switch may be listed without the port in question.
    std::unordered_map<Lid, Guid> by_lid;
    for (const PortRow& row : rows_) {
      if (row.near_end.lid != Lid{}) by_lid.emplace(row.near_end.lid, row.near_end.guid);
    }
    for (PortRow& row : rows_) {
      if (!row.far_end || row.far_end->guid != Guid{}) continue;
      if (const auto back = by_ends.find(ends(*row.far_end, row.near_end)); back != by_ends.end()) {
        row.far_end->guid = back->second->near_end.guid;
      } else if (by_lid.contains(row.far_end->lid)) {
        row.far_end->guid = by_lid[row.far_end->lid];
      }
    }
  }

  // Where no heading says what a node is, a switch is recognised by having one GUID on several
  // ports.
  void find_types() {
    struct Seen {
      std::optional<NodeType> type;
      PortNumber port{};
    };
    std::unordered_map<std::string, Seen> seen;
    const auto key = [](const ListedPort& port) {
      return port.guid != Guid{} ? to_string(port.guid) : to_string(port.lid) + port.description;
    };
    for_each_end([&](const ListedPort& port) {
      Seen& node = seen.try_emplace(key(port), Seen{{}, port.number}).first->second;
      if (!node.type && (node.port != port.number || number(port.number) > 2)) {
        node.type = NodeType::switch_;
      }
      if (port.type) node.type = port.type;
    });
    for_each_end(
        [&](ListedPort& port) { port.type = seen[key(port)].type.value_or(NodeType::adapter); });
  }

  template <typename Action>
  void for_each_end(Action action) {
    for (PortRow& row : rows_) {
      action(row.near_end);
      if (row.far_end) action(*row.far_end);
    }
  }

  DumpBuilder& builder_;
  std::optional<ListedPort> heading_;
  std::vector<PortRow> rows_;
};

}  // namespace

std::unique_ptr<DumpFormat> iblinkinfo_format(DumpBuilder& builder) {
  return std::make_unique<IblinkinfoFormat>(builder);
}

}  // namespace ibwarden::formats
