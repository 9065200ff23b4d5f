#include "ibwarden/fabric/cages.hpp"

#include <algorithm>
#include <vector>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden {
namespace {

constexpr std::uint16_t kQuantum2 = 54002;
constexpr unsigned kCages = 32;
constexpr unsigned kPortsInCages = 2 * kCages;

// Port 65 is inside. A switch whose ports are split has more, and numbers them otherwise.
bool may_have_cages(const Node& node) {
  return node.is_switch() && node.port_count() <= kPortsInCages + 1 && !board_of(node);
}

bool is_described_as_quantum2(const Node& node) {
  return node.description.find(":MQM97") != std::string::npos ||
         node.description.starts_with("Quantum-2 ");
}

std::vector<std::string_view> numbers_of_label(std::string_view words) {
  for (const std::string_view prefix : {"cage", "port", "ib", "p"}) {
    if (words.starts_with(prefix)) words = text::trim(words.substr(prefix.size()));
  }
  if (words.starts_with("sw")) return text::split(words.substr(2), 'p');
  return text::split(words, '/');
}

}  // namespace

std::string cage_label(const Node& node, PortNumber port) {
  const bool is_quantum2 =
      node.device_id == kQuantum2 || (node.device_id == 0 && is_described_as_quantum2(node));
  return is_quantum2 && takes_cage_labels(node) ? cage_label(port) : "";
}

std::string cage_label(PortNumber port) {
  if (port == kManagementPort || number(port) > kPortsInCages) return "";
  return fmt::format("1/{}/{}", (number(port) + 1) / 2, 2 - number(port) % 2);
}

std::optional<PortNumber> parse_cage_label(std::string_view words) {
  const std::string key = name_key(words);
  std::vector<std::uint64_t> numbers;
  for (const std::string_view digits : numbers_of_label(key)) {
    const auto value = text::parse_unsigned(text::trim(digits));
    if (!value) return std::nullopt;
    numbers.push_back(*value);
  }
  // In a label with three numbers, the first is the chip, which is always 1.
  if (numbers.size() == 3 && numbers.front() == 1) numbers.erase(numbers.begin());
  if (numbers.size() != 2) return std::nullopt;
  const std::uint64_t cage = numbers[0];
  const std::uint64_t half = numbers[1];
  if (cage < 1 || cage > kCages || half < 1 || half > 2) return std::nullopt;
  return static_cast<PortNumber>(2 * (cage - 1) + half);
}

bool takes_cage_labels(const Node& node) {
  return may_have_cages(node) &&
         (node.device_id == kQuantum2 || node.port_count() >= kPortsInCages);
}

}  // namespace ibwarden
