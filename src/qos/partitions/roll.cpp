#include "partitions/roll.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/tenants/access.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::qos {
namespace {

std::vector<Binding> claims_on(const Fabric* seen) {
  if (seen == nullptr) return {};
  const Fabric& fabric = *seen;
  std::vector<Binding> claims;
  for (const PortRef port : tenants::host_ports(fabric)) {
    const Node& node = fabric.node(port.node);
    const Guid guid = fabric.port(port).guid;
    // Skip a host that calls itself "gpu07:mlx5_3" or "gpu07/1". In a policy, it would be mistaken
    // for an adapter or a port of gpu07.
    if (guid == Guid{} || !is_plain_name(own_host_of(node))) continue;
    claims.push_back({text::printable(text::trim(node.name())), port.port, guid, node.guid});
  }
  return claims;
}

auto slot_of(const Binding& binding) { return std::pair(name_key(binding.name), binding.port); }

class RollCall {
 public:
  explicit RollCall(const Bindings& bindings) {
    for (const Binding& binding : bindings.ports) {
      bound_.emplace(binding.guid, binding);
      hosts_.insert(host_key(binding.name));
    }
  }

  void hear(const Binding& claim, bool is_accepted) {
    const auto known = bound_.find(claim.guid);
    const bool is_bound = known != bound_.end();
    const std::string host = host_key(claim.name);
    if (!is_bound && !hosts_.contains(host)) return new_hosts_[host].push_back(claim);
    if (is_accepted && (!is_bound || known->second != claim)) return accept(claim);
    if (is_bound && host_key(known->second.name) == host) return;
    roll_.claimants.push_back({claim, is_bound ? known->second.name : ""});
  }

  Roll finish() && {
    for (const auto& [host, claims] : new_hosts_) add_new_host(host, claims);
    if (!new_names_.empty()) {
      roll_.news.push_back(fmt::format(
          "New hosts, now bound to their GUIDs by the names in their node descriptions: {}",
          tenants::shortened(as_host_list(new_names_))));
    }
    for (auto& [guid, binding] : bound_) roll_.bound.push_back(std::move(binding));
    std::ranges::sort(roll_.bound, {},
                      [](const Binding& one) { return std::tie(one.name, one.port, one.guid); });
    return std::move(roll_);
  }

 private:
  // The adapter that had this name loses it, and with it the host's partitions.
  void accept(const Binding& claim) {
    std::string line =
        fmt::format("Accepted: {} is {} port {}", claim.guid, claim.name, claim.port);
    std::erase_if(bound_, [&](const auto& entry) {
      if (entry.first == claim.guid || slot_of(entry.second) != slot_of(claim)) return false;
      line += fmt::format(", in place of {}", entry.first);
      return true;
    });
    bound_[claim.guid] = claim;
    roll_.news.push_back(std::move(line));
  }

  void add_new_host(const std::string& host, const std::vector<Binding>& claims) {
    std::set<std::pair<std::string, PortNumber>> slots;
    std::set<Guid> guids;
    const bool is_clear = std::ranges::all_of(claims, [&](const Binding& claim) {
      return slots.insert(slot_of(claim)).second && guids.insert(claim.guid).second &&
             !bound_.contains(claim.guid);
    });
    if (!is_clear) {
      std::ranges::copy(claims, std::back_inserter(roll_.doubtful));
      return;
    }
    for (const Binding& claim : claims) bound_.emplace(claim.guid, claim);
    new_names_.push_back(host);
  }

  std::map<Guid, Binding> bound_;
  std::set<std::string> hosts_;  // that were bound before
  std::map<std::string, std::vector<Binding>> new_hosts_;
  std::vector<std::string> new_names_;
  Roll roll_;
};

Fabric nodes_named_as(const std::vector<Binding>& ports) {
  Fabric fabric;
  for (const Binding& port : ports) fabric.add({.guid = port.node_guid, .description = port.name});
  return fabric;
}

}  // namespace

std::string host_key(std::string_view name) {
  return text::lower(name.substr(0, name.find_first_of(" :/.")));
}

std::string comment_on(const Binding& binding) {
  constexpr std::size_t kLongestName = 256;
  return text::printable(
      fmt::format("{} port {}", binding.name.substr(0, kLongestName), binding.port));
}

Bindings bindings_in(std::string_view emitted_partitions, const Fabric* fabric) {
  if (!emitted_partitions.starts_with(kEmittedPolicyHeading)) return {};
  std::map<Guid, Binding> found;
  for (const std::string_view line : text::split(emitted_partitions, '\n')) {
    const auto guid = parse_guid(text::trim(line.substr(0, line.find('='))));
    const std::size_t name = line.find("# ");
    const std::size_t last = line.rfind(" port ");
    if (!guid || guid == Guid{} || last == std::string_view::npos || name >= last) continue;
    const std::uint64_t port = text::parse_unsigned(line.substr(last + 6)).value_or(0);
    if (port == 0 || port > kHighestPortNumber || found.size() == Fabric::kMostNodes) continue;
    found[*guid] = {std::string(text::trim(line.substr(name + 1, last - name))),
                    static_cast<PortNumber>(port), *guid, *guid};
  }
  for (const Binding& claim : claims_on(fabric)) {
    if (found.contains(claim.guid)) found[claim.guid].node_guid = claim.node_guid;
  }
  Bindings bindings;
  for (auto& [guid, binding] : found) bindings.ports.push_back(std::move(binding));
  return bindings;
}

Roll call_roll(const Bindings& bindings, const Fabric* fabric, const std::vector<Guid>& accepted) {
  RollCall call(bindings);
  std::set<Guid> unheard(accepted.begin(), accepted.end());
  const std::set<Guid> wanted = unheard;
  for (const Binding& claim : claims_on(fabric)) {
    call.hear(claim, wanted.contains(claim.guid) || wanted.contains(claim.node_guid));
    unheard.erase(claim.guid);
    unheard.erase(claim.node_guid);
  }
  Roll roll = std::move(call).finish();
  roll.unknown_guids.assign(unheard.begin(), unheard.end());
  return roll;
}

BoundNames::BoundNames(std::vector<Binding> ports)
    : ports_(std::move(ports)), as_nodes_(nodes_named_as(ports_)), resolver_(as_nodes_) {}

std::vector<const Binding*> BoundNames::find(std::string_view word) const {
  // With the colon, an adapter that is called just "gpu07" does not hide the others of its host.
  const bool is_a_host = word.find_first_of(" :/") == std::string_view::npos;
  const auto matches = resolver_.find_one(fmt::format("{}{}", word, is_a_host ? ":" : ""));
  std::vector<const Binding*> found;
  for (const ibwarden::Match& match : matches) {
    const Binding& binding = ports_.at(number(match.node));
    if (match.port.value_or(binding.port) == binding.port) found.push_back(&binding);
  }
  return found;
}

}  // namespace ibwarden::qos
