#include "hosts.hpp"
#include "shape.hpp"

namespace ibwarden::audit {
namespace {

using Devices = std::vector<std::string>;

// The hosts that are named alike.
class HostFamily {
 public:
  void add(const NamedHost& host) {
    members_.push_back(&host);
    ++holders_[host.outlets.size()];
    ++kinds_[host.devices()];
  }

  const std::vector<const NamedHost*>& members() const { return members_; }
  std::size_t holders(std::size_t count) const { return holders_.at(count); }

  // The commonest port count above `count`, however few hosts have it.
  std::optional<std::size_t> fuller_than(std::size_t count) const {
    const std::map<std::size_t, std::size_t> larger(holders_.upper_bound(count), holders_.end());
    if (larger.empty()) return std::nullopt;
    return commonest(larger);
  }

  // The devices that this host lacks, compared with the commonest host that has `usual` ports and
  // all of this host's devices.
  Devices lacked_by(const NamedHost& host, std::size_t usual) {
    const Devices own = host.devices();
    const auto [known, fresh] = lacked_.try_emplace(own);
    if (!fresh || kinds_.size() > kMostKinds) return known->second;
    std::map<Devices, std::size_t> fitting;
    for (const auto& [kind, count] : kinds_) {
      if (kind.size() == usual && std::ranges::includes(kind, own)) fitting.emplace(kind, count);
    }
    if (!fitting.empty()) {
      std::ranges::set_difference(commonest(fitting), own, std::back_inserter(known->second));
    }
    return known->second;
  }

 private:
  // With more, the descriptions are not of the form "host device".
  static constexpr std::size_t kMostKinds = 1000;

  std::vector<const NamedHost*> members_;
  std::map<std::size_t, std::size_t> holders_;
  std::map<Devices, std::size_t> kinds_;
  std::map<Devices, Devices> lacked_;
};

class AdapterCounter {
 public:
  AdapterCounter(const Shape& shape, const NamedHosts& hosts, Report& report)
      : shape_(shape), hosts_(hosts), report_(report), seen_(shape.fabric.nodes().size()) {
    for (const NodeId id : shape.fabric.ids()) {
      if (!shape.fabric.node(id).is_switch()) continue;
      seen_[number(id)] = shape.sight.sees_all_of(id);
      all_seen_ = all_seen_ && seen_[number(id)];
      nameless_leaf_ = nameless_leaf_ || (hosts.on(id).empty() && hosts.nameless_on(id) > 0);
    }
  }

  void check(HostFamily& family) {
    std::map<std::tuple<Doubt, std::size_t, std::size_t>, std::vector<PortPlace>> groups;
    for (const NamedHost* host : family.members()) {
      const auto usual = family.fuller_than(host->outlets.size());
      const NodeId adapter = host->outlets.begin()->second.port.node;
      if (!usual || shape_.explained[number(adapter)]) continue;
      const Devices lacked = family.lacked_by(*host, *usual);
      const Doubt doubt = doubt_about(*host, lacked);
      unseen_ += doubt == Doubt::unseen ? 1 : 0;
      if (doubt == Doubt::unseen) continue;
      PortPlace place = noted_place(shape_.fabric, adapter, note_on(*host, lacked));
      place.node = host->name;
      groups[{doubt, host->outlets.size(), *usual}].push_back(std::move(place));
    }
    for (const auto& [key, places] : groups) {
      const auto [doubt, count, usual] = key;
      add(family, {places.begin(), places.end()}, doubt, count, usual);
    }
  }

  std::size_t unseen() const { return unseen_; }

 private:
  enum class Doubt : std::uint8_t { none, nameless, unseen };

  std::optional<NodeId> leaf_for(const NamedHost& host, const std::string& device) const {
    const auto leaves = hosts_.neighbours_leaves(host, host.outlets.begin()->second.leaf, device);
    return leaves.empty() ? std::nullopt : std::optional(commonest(leaves));
  }

  // The missing adapter may exist but be unseen or unnamed. It would be on the leaf where the
  // host's neighbours have that device or, if they all lack it, on any leaf.
  Doubt doubt_about(const NamedHost& host, const Devices& lacked) const {
    if (lacked.empty()) {
      return !all_seen_                   ? Doubt::unseen
             : hosts_.factory_named() > 0 ? Doubt::nameless
                                          : Doubt::none;
    }
    Doubt doubt = Doubt::unseen;
    for (const std::string& device : lacked) {
      const auto leaf = leaf_for(host, device);
      if (leaf ? !seen_[number(*leaf)] : !all_seen_) continue;
      const bool nameless = leaf ? hosts_.nameless_on(*leaf) > 0 : nameless_leaf_;
      doubt = std::min(doubt, nameless ? Doubt::nameless : Doubt::none);
    }
    return doubt;
  }

  std::string note_on(const NamedHost& host, const Devices& lacked) const {
    if (lacked.empty()) return "has " + text::listed(host.devices());
    if (lacked.size() > 1) return "lacks " + text::listed(lacked);
    if (const auto leaf = leaf_for(host, lacked.front())) {
      return fmt::format("lacks {}, which its neighbours have on {}", lacked.front(),
                         shape_.fabric.node(*leaf).name());
    }
    const bool alone = hosts_.on(host.outlets.begin()->second.leaf).size() == 1;
    return "lacks " + lacked.front() +
           (alone ? "" : ", as all of its neighbours do, so a leaf may be down");
  }

  void add(const HostFamily& family, Places places, Doubt doubt, std::size_t count,
           std::size_t usual) {
    std::string message = fmt::format(
        "{} {} in the fabric; {} {}", counted_that(places.size(), "host", "has", "have"),
        text::counted(count, "adapter port"),
        counted_that(family.holders(usual), "similar host", "has", "have"), usual);
    if (doubt == Doubt::nameless) {
      message += "; adapters with only a factory name may be the missing ones";
    } else if (hosts_.factory_named() > 0) {
      message += fmt::format(
          "; {} only a factory name, but no such adapter is on a leaf where the missing adapters "
          "belong",
          counted_that(hosts_.factory_named(), "adapter", "has", "have"));
    }
    Finding& finding = report_.add(rules::topology_missing_adapter, std::move(places), message);
    if (doubt == Doubt::nameless) finding.severity = Severity::info;
  }

  const Shape& shape_;
  const NamedHosts& hosts_;
  Report& report_;
  std::vector<bool> seen_;
  bool all_seen_ = true;
  bool nameless_leaf_ = false;
  std::size_t unseen_ = 0;
};

}  // namespace

void check_adapter_counts(const Shape& shape, const NamedHosts& hosts, Report& report) {
  std::map<std::string, HostFamily> families;
  for (const NamedHost& host : hosts.all()) families[host.family].add(host);
  AdapterCounter counter(shape, hosts, report);
  for (auto& [name, family] : families) counter.check(family);
  if (counter.unseen() != 0) {
    report.not_checked.push_back(
        {"the adapters that seem to be missing from " + text::counted(counter.unseen(), "host"),
         "they may be in the part of the fabric that was not seen"});
  }
}

}  // namespace ibwarden::audit
