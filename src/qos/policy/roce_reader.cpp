#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

constexpr std::uint8_t kUsualCnpDscp = 48;

std::optional<ServiceLevel> read_class_name(const yaml::Field& field, const Policy& policy) {
  const auto name = field.text();
  if (!name) return std::nullopt;
  std::vector<std::string> known;
  for (const TrafficClass& traffic : policy.classes) {
    if (yaml::folded(traffic.name) == yaml::folded(*name)) return traffic.sl;
    known.push_back(traffic.name);
  }
  field.problems().add(field.place(), fmt::format("no class is named '{}'", *name),
                       yaml::suggestion(*name, known));
  return std::nullopt;
}

std::vector<ServiceLevel> read_class_names(const yaml::Field& field, const Policy& policy) {
  std::vector<ServiceLevel> levels;
  for (const yaml::Field& word : field.words()) {
    const auto sl = read_class_name(word, policy);
    if (sl && std::ranges::count(levels, *sl) == 0) levels.push_back(*sl);
  }
  return levels;
}

std::vector<ServiceLevel> read_ecn_classes(const yaml::Field& field, const Policy& policy,
                                           const Roce& roce) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, field.word()) != 0;
  };
  if (is_one_of({"false", "no", "off"})) return {};
  if (field && !is_one_of({"true", "yes", "on"})) return read_class_names(field, policy);
  if (!field || !roce.lossless.empty()) return roce.lossless;
  std::vector<ServiceLevel> levels;
  for (const TrafficClass& traffic : policy.classes) {
    if (!traffic.high_priority) levels.push_back(traffic.sl);
  }
  return levels;
}

// Storage protocols connect through RDMA-CM, and most of them cannot ask for a ToS.
ServiceLevel likely_rdma_cm_class(const Policy& policy, const Roce& roce) {
  for (const TrafficClass& traffic : policy.classes) {
    const auto is_named = [](const Match& match) { return !match.service.empty(); };
    if (std::ranges::any_of(traffic.matches, is_named)) return traffic.sl;
  }
  return roce.lossless.empty() ? policy.default_class().sl : roce.lossless.front();
}

void require_ethernet_classes(yaml::Problems& problems, Policy& policy) {
  const bool zero_is_free = std::ranges::none_of(
      policy.classes, [](const TrafficClass& traffic) { return traffic.dscp == 0; });
  for (TrafficClass& traffic : policy.classes) {
    if (!traffic.dscp && traffic.is_default && zero_is_free) traffic.dscp = 0;
    if (!traffic.dscp) {
      problems.add(traffic.place, fmt::format("'{}' has no 'dscp'", traffic.name),
                   "on RoCE a class travels as its DSCP, so give it one from 0 to 63");
    }
    if (number(traffic.sl) >= kEthernetPriorities) {
      problems.add(traffic.place, fmt::format("'{}' is on {}", traffic.name, traffic.sl),
                   "on RoCE the SL is the Ethernet priority, so give it one from 0 to 7");
    }
  }
}

}  // namespace

std::optional<std::vector<std::uint64_t>> parse_firmware_version(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view piece : text::split(text::trim(text), '.')) {
    const auto value = text::parse_unsigned(piece);
    if (!value) return std::nullopt;
    numbers.push_back(*value);
  }
  if (numbers.size() < 2 || numbers.size() > 4) return std::nullopt;
  return numbers;
}

void read_roce(const yaml::Field& field, Policy& policy) {
  if (!field || policy.classes.empty()) return;
  yaml::Section section(field, "roce");
  Roce roce{.lossless = read_class_names(section["lossless"], policy), .place = field.key_place()};
  roce.ecn = read_ecn_classes(section["ecn"], policy, roce);
  roce.rdma_cm_class = read_class_name(section["rdma_cm_class"], policy)
                           .value_or(likely_rdma_cm_class(policy, roce));
  if (!roce.ecn.empty()) roce.cnp_dscp = kUsualCnpDscp;
  if (const auto dscp = section["cnp_dscp"].number(0, 63)) roce.cnp_dscp = std::uint8_t(*dscp);
  roce.mtu = section["mtu"].number(1280, 9216);
  const yaml::Field firmware = section["min_firmware"];
  if (firmware.parsed(parse_firmware_version, "a version such as 16.35.2000")) {
    roce.min_firmware = firmware.text();
  }
  section.refuse_unknown_keys();
  require_ethernet_classes(field.problems(), policy);
  policy.roce = std::move(roce);
}

}  // namespace ibwarden::qos
