#include <unordered_map>

#include "dumps/cursor.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::formats {
namespace {

constexpr std::size_t kLargestNameMap = 32 * os::kMiB;
constexpr std::size_t kMostNameMapLines = 1'000'000;

std::string_view name_in(std::string_view rest) {
  rest = text::trim(rest);
  if (!rest.starts_with('"')) return text::trim(rest.substr(0, rest.find('#')));
  const std::size_t end = rest.find('"', 1);
  return end == std::string_view::npos ? "" : rest.substr(1, end - 1);
}

std::unordered_map<Guid, std::string> read_name_map(const std::string& path) {
  os::TextInput input = os::TextInput::open(path, kLargestNameMap);
  std::unordered_map<Guid, std::string> names;
  while (const auto line = input.next_line()) {
    if (input.line_number() > kMostNameMapLines) {
      throw Error(input.place(),
                  "the file has more than " + text::counted(kMostNameMapLines, "line"),
                  "check that it is the right file");
    }
    Cursor cursor(*line);
    if (cursor.at_end() || cursor.take("#")) continue;
    const auto guid = cursor.take("0x") || cursor.take("0X") ? cursor.hex() : std::nullopt;
    const std::string_view name = guid && cursor.at_blank() ? name_in(cursor.rest()) : "";
    if (name.empty()) {
      throw Error(input.place(), "the line is not a GUID and a name",
                  "write it as: 0x0002c90200000001 \"leaf01\", or start a comment with #");
    }
    const auto [entry, added] = names.emplace(Guid{*guid}, name);
    if (entry->second != name) {
      throw Error(input.place(),
                  fmt::format("{} is already named '{}'", entry->first, entry->second),
                  "remove one of the two lines");
    }
  }
  return names;
}

}  // namespace

void apply_node_name_map(const std::string& path, Fabric& fabric) {
  const auto names = read_name_map(path);
  for (const NodeId id : fabric.ids()) {
    Node& node = fabric.node(id);
    auto found = names.find(node.guid);
    for (const Port& port : node.ports) {
      if (found == names.end() && port.guid != Guid{}) found = names.find(port.guid);
    }
    if (found != names.end()) node.alias = found->second;
  }
}

}  // namespace ibwarden::formats
