#include <set>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/select.hpp"
#include "shape.hpp"

namespace ibwarden::audit {
namespace {

// How many cables lead to each switch of the tier above.
using Spread = std::map<NodeId, std::size_t>;

struct Uplinked {
  NodeId id{};
  std::string family;
  Spread spread;
  std::size_t up = 0;
  std::size_t down = 0;
};

Uplinked uplinks_of(const Shape& shape, NodeId id) {
  Uplinked found{id, family_of(shape.fabric.node(id))};
  for (const Port& port : shape.fabric.node(id).ports) {
    if (!port.peer || shape.fabric.node(port.peer->node).is_aggregation_node()) continue;
    const unsigned tier = shape.tiers.of(port.peer->node);
    found.down += tier < shape.tiers.of(id) ? 1 : 0;
    if (tier <= shape.tiers.of(id)) continue;
    ++found.up;
    ++found.spread[port.peer->node];
  }
  return found;
}

bool is_even(const Spread& spread) {
  return std::ranges::all_of(
      spread, [&](const auto& each) { return each.second == spread.begin()->second; });
}

std::size_t cables_to(const Spread& spread, NodeId upper) {
  const auto found = spread.find(upper);
  return found == spread.end() ? 0 : found->second;
}

// The switches of one tier and model.
class UplinkCohort {
 public:
  UplinkCohort(Shape& shape, std::vector<Uplinked> members)
      : shape_(shape), members_(std::move(members)) {
    for (const Uplinked& member : members_) ++holders_[member.up];
    find_usual();
    find_families();
    find_models();
    levels_ = {usual_};
    for (const Uplinked& member : members_) {
      if (member.up < usual_ && is_built_with_fewer(member)) levels_.insert(member.up);
    }
  }

  void check(Report& report) {
    std::map<std::size_t, std::vector<const Uplinked*>> short_of;
    std::vector<const Uplinked*> lopsided;
    std::vector<NodeId> full;
    for (const Uplinked& member : members_) {
      if (shape_.explained[number(member.id)] || member.up > usual_) continue;
      if (member.up == usual_) {
        if (is_lopsided(member)) lopsided.push_back(&member);
        full.push_back(member.id);
      } else if (!is_built_with_fewer(member)) {
        short_of[*levels_.upper_bound(member.up)].push_back(&member);
      }
    }
    if (short_of.empty() && lopsided.empty()) check_downlinks(shape_, full, report);
    for (auto& [level, members] : short_of) {
      std::ranges::stable_sort(members, {}, [](const Uplinked* member) { return member->up; });
      std::size_t lost = 0;
      for (const Uplinked* member : members) lost += level - member->up;
      add(report, members, level,
          fmt::format("{} {}{}; {} {}", counted_that(members.size(), noun(), "lacks", "lack"),
                      text::counted(lost, "uplink"), members.size() > 1 ? " in all" : "",
                      counted_that(holders_[level], "similar switch", "has", "have"), level));
    }
    add(report, lopsided, usual_,
        fmt::format("{} uplinks spread differently from similar switches",
                    counted_that(lopsided.size(), noun(), "has its", "have their")));
  }

 private:
  struct Pattern {
    const Uplinked* example;
    std::size_t holders = 0;
  };

  std::string noun() const { return tier_name(shape_.tiers.of(members_.front().id)) + " switch"; }

  // Cables are lost far more often than added, so the usual number of uplinks is the highest that
  // any switch has. The exception is a switch that has an extra cable while most switches have an
  // even spread.
  void find_usual() {
    usual_ = commonest(holders_);
    const bool most_are_even = std::ranges::any_of(members_, [&](const Uplinked& member) {
      return member.up == usual_ && is_even(member.spread);
    });
    for (const Uplinked& member : members_) {
      if (is_even(member.spread) || !most_are_even) usual_ = std::max(usual_, member.up);
    }
    std::vector<std::size_t> downs;
    for (const Uplinked& member : members_) {
      if (member.up == usual_) downs.push_back(member.down);
    }
    std::ranges::sort(downs);
    usual_down_ = downs[downs.size() / 2];
  }

  // Each upper switch gets the commonest spread among those below it.
  void find_models() {
    for (const Uplinked& member : members_) {
      ++patterns_.try_emplace(member.spread, Pattern{&member}).first->second.holders;
    }
    const auto rank = [&](const Pattern& pattern) {
      return std::tuple(pattern.example->up == usual_, pattern.holders, pattern.example->up,
                        is_even(pattern.example->spread));
    };
    for (const auto& [spread, pattern] : patterns_) {
      for (const auto& [upper, cables] : spread) {
        const Pattern*& model = models_[upper];
        if (model == nullptr || rank(pattern) > rank(*model)) model = &pattern;
      }
    }
  }

  // The pattern that this switch should have, by a vote of the switches above it.
  const Pattern& model_for(const Uplinked& member) const {
    std::map<const Uplinked*, std::size_t> votes;
    for (const auto& [upper, cables] : member.spread) votes[models_.at(upper)->example] += cables;
    return patterns_.at(votes.empty() ? member.spread : commonest(votes)->spread);
  }

  void find_families() {
    for (const Uplinked& member : members_) {
      if (member.up == usual_) full_families_.insert(member.family);
      for (const auto& [upper, cables] : member.spread) {
        std::size_t& most = most_in_family_[{member.family, upper}];
        most = std::max(most, member.up);
      }
    }
  }

  // Always false if a switch with a similar name has the usual number of uplinks, or has more
  // uplinks under the same upper switches.
  bool is_built_with_fewer(const Uplinked& member) const {
    const bool has_a_fuller_twin = std::ranges::any_of(member.spread, [&](const auto& upper) {
      return most_in_family_.at({member.family, upper.first}) > member.up;
    });
    if (has_a_fuller_twin || full_families_.contains(member.family)) return false;
    return is_thinner_by_design(member) || is_minor(member);
  }

  // Failures do not take the same number of cables from every one of several switches.
  bool is_thinner_by_design(const Uplinked& member) const {
    const std::size_t uppers = member.spread.size();
    if (uppers == 0 || !is_even(member.spread) ||
        uppers != model_for(member).example->spread.size()) {
      return false;
    }
    const bool halved = 2 * member.up <= usual_;
    const bool alone = holders_.at(member.up) == 1;
    if (model_for(member).example->up == member.up)
      return usual_ - member.up > 1 && (halved || !alone);
    return uppers == 1 ? halved && !alone : halved || usual_ - member.up >= 3;
  }

  // Whether it is a small switch, such as one for a few management hosts.
  bool is_minor(const Uplinked& member) const {
    return 2 * member.down <= usual_down_ && 4 * (usual_ - member.up) > usual_ &&
           member.down * usual_ <= 3 * member.up * usual_down_;
  }

  bool is_lopsided(const Uplinked& member) const {
    const Pattern& model = model_for(member);
    std::size_t alike = 0;
    for (const auto& [upper, cables] : member.spread) {
      alike += std::min(cables, cables_to(model.example->spread, upper));
    }
    // If many of its cables lead elsewhere, the switch was built differently on purpose.
    return alike < usual_ && usual_ - alike <= std::max<std::size_t>(1, usual_ / 3) &&
           is_even(model.example->spread) &&
           model.holders > 2 * patterns_.at(member.spread).holders;
  }

  std::string short_name(NodeId id) const {
    const Node& node = shape_.fabric.node(id);
    return !has_own_name(node) ? to_string(node.guid)
           : board_of(node)    ? node.name()
                               : host_name(node);
  }

  // "3 of 4 uplinks; lacks 1 to spine002".
  std::string note_on(const Uplinked& member, std::size_t level) const {
    const Uplinked& model = *model_for(member).example;
    std::vector<std::string> parts;
    if (member.up != level) parts.push_back(fmt::format("{} of {} uplinks", member.up, level));
    const auto add_surplus = [&](const Spread& more, const Spread& fewer, std::string_view verb) {
      constexpr std::size_t kMostNamed = 3;
      std::vector<std::string> names;
      for (const auto& [upper, cables] : more) {
        if (cables <= cables_to(fewer, upper)) continue;
        names.push_back(
            fmt::format("{} to {}", cables - cables_to(fewer, upper), short_name(upper)));
      }
      if (names.size() > kMostNamed) {
        names.erase(names.begin() + kMostNamed, names.end());
        names.emplace_back("more");
      }
      if (!names.empty()) parts.push_back(fmt::format("{} {}", verb, text::listed(names)));
    };
    if (model.up == level) {
      add_surplus(model.spread, member.spread, "lacks");
      add_surplus(member.spread, model.spread, "has an extra");
    }
    return text::join(parts, "; ");
  }

  std::vector<Guid> uppers_lacked(const Uplinked& member, std::size_t level) const {
    const Uplinked& model = *model_for(member).example;
    std::vector<Guid> lacked;
    for (const auto& [upper, cables] : model.spread) {
      if (model.up == level && cables > cables_to(member.spread, upper)) {
        lacked.push_back(shape_.fabric.node(upper).guid);
      }
    }
    return lacked;
  }

  // The ports that are empty on this switch but are uplinks on its model. Returns none unless they
  // account for exactly the missing uplinks.
  std::vector<PortRef> empty_uplink_ports(const Uplinked& member, std::size_t level) const {
    const Uplinked& model = *model_for(member).example;
    std::vector<PortRef> empty;
    for (const PortRef port : shape_.fabric.ports_of(model.id)) {
      const auto peer = shape_.fabric.port(port).peer;
      const PortRef own{member.id, port.port};
      if (peer && model.spread.contains(peer->node) &&
          shape_.fabric.node(own.node).has_port(own.port) && !shape_.fabric.port(own).peer) {
        empty.push_back(own);
      }
    }
    return empty.size() == level - member.up ? empty : std::vector<PortRef>();
  }

  void add(Report& report, const std::vector<const Uplinked*>& members, std::size_t level,
           std::string message) {
    Places places;
    for (const Uplinked* member : members) {
      const std::string note = note_on(*member, level);
      const std::vector<PortRef> ports = empty_uplink_ports(*member, level);
      for (const PortRef port : ports) places.emplace_back(place_of(shape_.fabric, port, note));
      if (ports.empty()) places.emplace_back(noted_place(shape_.fabric, member->id, note));
      std::get<PortPlace>(places.back()).lacks_cables_to = uppers_lacked(*member, level);
      shape_.explained[number(member->id)] = true;
    }
    if (!places.empty())
      report.add(rules::topology_uneven_uplinks, std::move(places), std::move(message));
  }

  Shape& shape_;
  std::vector<Uplinked> members_;
  std::map<std::size_t, std::size_t> holders_;  // of each count of uplinks
  std::set<std::string> full_families_;
  std::map<std::pair<std::string, NodeId>, std::size_t> most_in_family_;  // by upper switch
  std::size_t usual_ = 0;
  std::size_t usual_down_ = 0;
  std::set<std::size_t> levels_;  // the counts that switches were built with
  std::map<Spread, Pattern> patterns_;
  std::map<NodeId, const Pattern*> models_;
};

}  // namespace

void check_uplinks(Shape& shape, Report& report) {
  std::map<std::tuple<unsigned, std::uint16_t, bool>, std::vector<Uplinked>> cohorts;
  std::size_t unseen = 0;
  for (const NodeId id : shape.fabric.ids()) {
    if (!shape.fabric.node(id).is_switch()) continue;
    Uplinked found = uplinks_of(shape, id);
    // Nothing hangs on a switch without downlinks, and a leaf without uplinks hangs on another
    // leaf.
    if (found.down == 0 || (found.up == 0 && shape.tiers.of(id) == 1)) continue;
    if (shape.sight.sees_all_of(id)) {
      // The spine chips of an edge director are level with the core's line chips, but lead nowhere.
      const Node& node = shape.fabric.node(id);
      cohorts[{shape.tiers.of(id), node.device_id, is_spine_chip(node)}].push_back(
          std::move(found));
    } else {
      ++unseen;
    }
  }
  for (auto& [kind, members] : cohorts) UplinkCohort(shape, std::move(members)).check(report);
  if (unseen != 0) {
    report.not_checked.push_back(
        {"the uplinks of " + text::counted(unseen, "switch"), "some of their ports were not seen"});
  }
}

}  // namespace ibwarden::audit
