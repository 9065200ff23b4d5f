// ibnetdiscover -p:
//
// SW     3  1 0x0002c90200000001 4x EDR - CA     4  1 0x0002c90300000003 ( 'leaf001' - 'node01' )
// SW     3  2 0x0002c90200000001 4x SDR                                    'leaf001'

#include <algorithm>

#include "cursor.hpp"
#include "dump_reader.hpp"
#include "port_rows.hpp"

namespace ibwarden::formats {
namespace {

std::optional<NodeType> take_type_code(Cursor& cursor) {
  if (cursor.take("SW")) return NodeType::switch_;
  if (cursor.take("CA")) return NodeType::adapter;
  return cursor.take("RT") ? std::optional(NodeType::router) : std::nullopt;
}

std::optional<ListedPort> take_listed_port(Cursor& cursor) {
  const auto type = take_type_code(cursor);
  const auto lid = cursor.decimal(UINT16_MAX);
  const auto port = cursor.decimal(kHighestPortNumber);
  const auto guid = cursor.hex();
  if (!type || !lid || !port || *port == 0 || !guid) return std::nullopt;
  return ListedPort{type, Guid{*guid}, static_cast<Lid>(*lid), static_cast<PortNumber>(*port)};
}

class PortListFormat final : public DumpFormat {
 public:
  explicit PortListFormat(DumpBuilder& builder) : builder_(builder) {}

  std::string_view name() const override { return "ibnetdiscover -p"; }

  bool owns(std::string_view line) const override {
    Cursor cursor(line);
    return take_type_code(cursor) && cursor.at_blank() && cursor.decimal(UINT16_MAX) &&
           (cursor.at_end() || cursor.decimal(999));
  }

  bool read(std::string_view line, std::size_t line_number) override {
    Cursor cursor(line);
    const auto near_end = take_listed_port(cursor);
    const auto width = parse_width(cursor.word());
    const auto speed = parse_speed(cursor.word());
    if (!near_end || !width || !speed) return false;
    PortRow row{.near_end = *near_end, .rate = {*width, *speed}, .line = line_number};
    const bool cabled = cursor.take("-");
    if (cabled) row.far_end = take_listed_port(cursor);
    if (cabled && !(row.far_end && cursor.take("("))) return false;
    const auto names = cursor.take("'") ? cursor.until_last("'") : std::nullopt;
    if (!names || (cabled && !cursor.take(")"))) return false;
    const std::size_t middle = cabled ? names->find(kBetweenNames) : names->size();
    if (middle == std::string_view::npos) return false;
    row.near_end.description = names->substr(0, middle);
    if (cabled) row.far_end->description = names->substr(middle + kBetweenNames.size());
    add_row(rows_, std::move(row));
    return true;
  }

  // The progress lines of -s give the nodes' own GUIDs: "... -> new Switch {0002c90200000001} ...".
  void overhear(std::string_view line) override {
    Cursor cursor(line);
    if (!cursor.take("DR path") || !cursor.until("{")) return;
    if (const auto guid = cursor.hex()) node_guids_.insert(Guid{*guid});
  }

  void finish() override { build_from_rows(builder_, rows_, node_guids_); }

 private:
  static constexpr std::string_view kBetweenNames = "' - '";

  DumpBuilder& builder_;
  std::vector<PortRow> rows_;
  std::unordered_set<Guid> node_guids_;
};

}  // namespace

std::unique_ptr<DumpFormat> port_list_format(DumpBuilder& builder) {
  return std::make_unique<PortListFormat>(builder);
}

}  // namespace ibwarden::formats
