#include <algorithm>
#include <bitset>
#include <span>

#include "lint/checks.hpp"

// Finds rules that can never match, because an earlier rule takes all their queries. Comparing each
// pair would take the square of the file's size. So a block of earlier rules is held as bits, and
// one pass over the sorted ends of all ranges leaves each later rule with the few that hold all of
// its ends.
namespace ibwarden::qos {
namespace {

using opensm::MatchRule;
using opensm::Ranges;

constexpr std::size_t kBlock = 2048;
constexpr std::size_t kMostRulesCompared = 16 * kBlock;
using RuleBits = std::bitset<kBlock>;

bool ranges_cover(const opensm::Ranges& wide, const opensm::Ranges& narrow) {
  if (wide.empty() || narrow.empty()) return wide.empty();
  return std::ranges::all_of(narrow, [&](const opensm::Range& part) {
    const auto whole = std::ranges::lower_bound(wide, part.last, {}, &opensm::Range::last);
    return whole != wide.end() && whole->first <= part.first;
  });
}

bool only_guids(const opensm::PortGroup& group) {
  return group.port_names.empty() && group.pkeys.empty() && group.partitions.empty() &&
         group.node_types.empty() && !group.manager && !group.guids.empty();
}

bool groups_cover(const opensm::PolicyFile& file, const std::vector<std::size_t>& wide,
                  const std::vector<std::size_t>& narrow) {
  if (wide.empty() || narrow.empty()) return wide.empty();
  return std::ranges::all_of(narrow, [&](std::size_t part) {
    return std::ranges::count(wide, part) != 0 || std::ranges::any_of(wide, [&](std::size_t whole) {
             const opensm::PortGroup& group = file.groups.at(whole);
             return only_guids(file.groups.at(part)) && !group.guids.empty() &&
                    ranges_cover(group.guids, file.groups.at(part).guids);
           });
  });
}

// The ends of the ranges of many owners, which are rules or groups, in order.
class RangeEnds {
 public:
  template <typename Owner>
  RangeEnds(std::span<const Owner> owners, Ranges Owner::* ranges) : count_(owners.size()) {
    for (std::size_t i = 0; i < owners.size(); ++i) {
      for (const auto& [first, last] : owners[i].*ranges) {
        ends_.push_back({first, false, i});
        ends_.push_back({last, true, i});
      }
    }
    std::ranges::sort(ends_);
  }

  // `bits` has the rules that each owner stands for. For each owner, this gives the rules whose
  // ranges hold all of its ends.
  std::vector<RuleBits> holders(const std::vector<std::vector<std::size_t>>& bits) const {
    std::vector<RuleBits> held(count_, RuleBits().set());
    std::vector<unsigned> open(kBlock);
    RuleBits inside;
    for (auto first = ends_.begin(); first != ends_.end();) {
      const auto last = std::find_if(first, ends_.end(),
                                     [&](const End& end) { return end.value != first->value; });
      const std::span<const End> here(first, last);
      for (const End& end : here) {
        if (end.closes) continue;
        for (const std::size_t bit : bits[end.owner]) inside[bit] = ++open[bit] != 0;
      }
      for (const End& end : here) held[end.owner] &= inside;
      for (const End& end : here) {
        if (!end.closes) continue;
        for (const std::size_t bit : bits[end.owner]) inside[bit] = --open[bit] != 0;
      }
      first = last;
    }
    return held;
  }

 private:
  struct End {
    std::uint64_t value;
    bool closes;
    std::size_t owner;

    auto operator<=>(const End&) const = default;
  };

  std::size_t count_;
  std::vector<End> ends_;
};

class ShadowFinder {
 public:
  explicit ShadowFinder(const opensm::PolicyFile& file)
      : file_(file),
        rules_(file.rules.data(), std::min(file.rules.size(), kMostRulesCompared)),
        guids_(std::span(file.groups), &opensm::PortGroup::guids),
        shadows_(rules_.size()) {
    const RangeEnds services(rules_, &MatchRule::service_ids);
    const RangeEnds classes(rules_, &MatchRule::qos_classes);
    const RangeEnds pkeys(rules_, &MatchRule::pkeys);
    for (first_ = 0; first_ < rules_.size(); first_ += kBlock) {
      candidates_.assign(rules_.size(), RuleBits().set());
      narrow_by(services, &MatchRule::service_ids);
      narrow_by(classes, &MatchRule::qos_classes);
      narrow_by(pkeys, &MatchRule::pkeys);
      narrow_by(&MatchRule::sources);
      narrow_by(&MatchRule::destinations);
      for (std::size_t later = first_; later < rules_.size(); ++later) settle(later);
    }
  }

  // For each rule, the first that is tried before it and takes its queries, or null.
  const std::vector<const MatchRule*>& shadows() const { return shadows_; }

 private:
  std::span<const MatchRule> block() const {
    return rules_.subspan(first_, std::min(kBlock, rules_.size() - first_));
  }

  void narrow_by(const RangeEnds& ends, Ranges MatchRule::* condition) {
    std::vector<std::vector<std::size_t>> bits(rules_.size());
    RuleBits without;
    RuleBits with_default_key;
    for (std::size_t bit = 0; bit < block().size(); ++bit) {
      const Ranges& ranges = block()[bit].*condition;
      bits[first_ + bit] = {bit};
      without[bit] = ranges.empty();
      with_default_key[bit] =
          condition == &MatchRule::pkeys && opensm::contains(ranges, kDefaultPartition);
    }
    const std::vector<RuleBits> holders = ends.holders(bits);
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      candidates_[i] &= without | ((rules_[i].*condition).empty() ? with_default_key : holders[i]);
    }
  }

  void narrow_by(std::vector<std::size_t> MatchRule::* side) {
    std::vector<std::vector<std::size_t>> bits(file_.groups.size());
    RuleBits without;
    for (std::size_t bit = 0; bit < block().size(); ++bit) {
      without[bit] = (block()[bit].*side).empty();
      for (const std::size_t group : block()[bit].*side) bits[group].push_back(bit);
    }
    std::vector<RuleBits> holders = guids_.holders(bits);
    for (std::size_t group = 0; group < holders.size(); ++group) {
      if (!only_guids(file_.groups[group])) holders[group].reset();
      for (const std::size_t bit : bits[group]) holders[group].set(bit);
    }
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      if ((rules_[i].*side).empty()) candidates_[i] &= without;
      for (const std::size_t group : rules_[i].*side) candidates_[i] &= without | holders[group];
    }
  }

  void settle(std::size_t later) {
    if (shadows_[later] != nullptr || candidates_[later].none()) return;
    const std::size_t count = std::min(later - first_, block().size());
    if ((candidates_[later] << (kBlock - count)).none()) return;
    for (std::size_t bit = 0; bit < count && shadows_[later] == nullptr; ++bit) {
      if (candidates_[later][bit] && takes_queries(block()[bit], rules_[later])) {
        shadows_[later] = &block()[bit];
      }
    }
  }

  bool takes_queries(const MatchRule& earlier, const MatchRule& rule) const {
    // Every RDMA-CM query carries a P_Key, and most carry the default one.
    const bool in_practice = rule.pkeys.empty() && earlier.level.sl != rule.level.sl &&
                             opensm::contains(earlier.pkeys, kDefaultPartition);
    return (in_practice || ranges_cover(earlier.pkeys, rule.pkeys)) &&
           ranges_cover(earlier.service_ids, rule.service_ids) &&
           ranges_cover(earlier.qos_classes, rule.qos_classes) &&
           groups_cover(file_, earlier.sources, rule.sources) &&
           groups_cover(file_, earlier.destinations, rule.destinations);
  }

  const opensm::PolicyFile& file_;
  std::span<const MatchRule> rules_;
  RangeEnds guids_;
  std::size_t first_ = 0;             // of the block
  std::vector<RuleBits> candidates_;  // by later rule
  std::vector<const MatchRule*> shadows_;
};

void report_shadow(const Subject& subject, const MatchRule& rule, const MatchRule& earlier,
                   Report& report) {
  const bool wholly = ranges_cover(earlier.pkeys, rule.pkeys);
  const FilePlace later_place = subject.origin_of(rule.where);
  const FilePlace earlier_place = subject.origin_of(earlier.where);
  Finding& finding = report.add(
      rules::qos_unreachable_rule, {later_place, earlier_place},
      fmt::format(
          "the rule for SL{} on line {} {}: the rule on line {} is tried first, and gives {} SL{}",
          rule.level.sl, later_place.line,
          wholly ? "never matches" : "misses every query with the default P_Key",
          earlier_place.line, wholly ? "all its queries" : "them", earlier.level.sl));
  if (earlier.level.sl == rule.level.sl) finding.severity = Severity::info;
}

}  // namespace

void find_shadowed_rules(const Subject& subject, const opensm::PolicyFile& file, Report& report) {
  const ShadowFinder finder(file);
  for (std::size_t i = 0; i < finder.shadows().size(); ++i) {
    const MatchRule* earlier = finder.shadows()[i];
    if (earlier != nullptr) report_shadow(subject, file.rules[i], *earlier, report);
  }
  if (file.rules.size() > kMostRulesCompared) {
    report.not_checked.push_back(
        {"whether the later rules can be reached",
         fmt::format("only the first {} are compared", kMostRulesCompared)});
  }
}

}  // namespace ibwarden::qos
