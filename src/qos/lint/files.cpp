#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"
#include "policy/credit_keys.hpp"

namespace ibwarden::qos {
namespace {

using opensm::Oddity;

constexpr std::size_t kMostSurprisesShown = 200;

const Rule& rule_for(Oddity oddity) {
  switch (oddity) {
    case Oddity::unknown_key: return rules::qos_unknown_key;
    case Oddity::wrapped_weight:
    case Oddity::wrapped_lane:
    case Oddity::wrapped_value: return rules::qos_wrapped;
    case Oddity::cut_table: return rules::qos_truncated;
    case Oddity::missing_file:
    case Oddity::relative_path: return rules::qos_missing_file;
    case Oddity::missing_partition: return rules::qos_unreachable_rule;
    default: return rules::qos_misread;
  }
}

// Without a site's files, the partitions are not known.
bool is_beyond_a_policy(const Subject& subject, const opensm::Surprise& surprise) {
  return surprise.kind == Oddity::missing_partition && subject.emitted &&
         !subject.emitted->files.partitions;
}

// Many an opensm.conf has a line such as "VL14: initial credit 16, high water 12".
std::vector<FilePlace> per_lane_credit_lines(const opensm::Config& config) {
  std::vector<FilePlace> places;
  const auto& lines = config.options.lines;
  for (const opensm::Surprise& surprise : config.surprises) {
    if (surprise.kind != Oddity::unknown_key) continue;
    const auto line =
        std::ranges::lower_bound(lines, surprise.where.line, {}, &opensm::OptionLine::line);
    if (line != lines.end() && names_per_lane_credits(line->key + " " + line->value)) {
      places.push_back(surprise.where);
    }
  }
  return places;
}

void report_surprises(const Subject& subject, Report& report) {
  const std::vector<FilePlace> credit_lines = per_lane_credit_lines(subject.config);
  std::vector<FilePlace> vendor_lines;
  std::map<std::pair<Oddity, std::string>, std::vector<const opensm::Surprise*>> causes;
  std::vector<const std::vector<const opensm::Surprise*>*> in_order;
  for (const opensm::Surprise& surprise : subject.config.surprises) {
    const bool is_credit_line =
        surprise.kind == Oddity::unknown_key &&
        std::ranges::binary_search(credit_lines, surprise.where.line, {}, &FilePlace::line);
    if (surprise.kind == Oddity::vendor_key) {
      vendor_lines.push_back(surprise.where);
    } else if (!is_beyond_a_policy(subject, surprise) && !is_credit_line) {
      auto& alike = causes[{surprise.kind, surprise.message}];
      if (alike.empty()) in_order.push_back(&alike);
      alike.push_back(&surprise);
    }
  }
  if (in_order.size() > kMostSurprisesShown) {
    report.not_checked.push_back(
        {text::counted(in_order.size() - kMostSurprisesShown, "more suspicious line"),
         "fix the lines that are shown first, and check that this really is an OpenSM file"});
    in_order.resize(kMostSurprisesShown);
  }
  for (const auto* alike : in_order) {
    std::vector<FilePlace> places;
    for (const opensm::Surprise* one : *alike) places.push_back(one->where);
    const opensm::Surprise& first = *alike->front();
    Finding& finding =
        report.add(rule_for(first.kind), traced_places(subject, places), first.message);
    if (!first.remedy.empty()) finding.fix = first.remedy;
  }
  if (!vendor_lines.empty()) {
    Finding& finding = report.add(rules::qos_unknown_key, traced_places(subject, vendor_lines),
                                  fmt::format("{} that only NVIDIA's OpenSM reads",
                                              text::counted(vendor_lines.size(), "key")));
    finding.severity = Severity::info;
    finding.fix = "nothing, if that is the OpenSM that you run";
  }
  if (!credit_lines.empty()) {
    report.add(rules::qos_credits_unsettable, traced_places(subject, credit_lines),
               "no subnet manager can set a lane's initial credit or high water mark, so OpenSM "
               "skips these lines");
  }
}

void find_qos_off(const Subject& subject, Report& report) {
  const opensm::Options& options = subject.config.options;
  if (options.qos.value) return;
  std::vector<FilePlace> places = {options.qos.where};
  for (const opensm::TableSet& set : options.table_sets) {
    if (options.qos.given()) break;
    places.insert(places.end(),
                  {set.sl_to_vl.where, set.high.where, set.low.where, set.high_limit.where});
  }
  const bool was_meant = configures_qos(subject.config) ||
                         std::ranges::any_of(options.surprises, [](const auto& surprise) {
                           return surprise.kind == Oddity::not_true && surprise.key == "qos";
                         });
  Finding& finding = report.add(
      rules::qos_disabled, traced_places(subject, places),
      was_meant ? "QoS is configured but off, so OpenSM programs no table and applies no rule"
                : "QoS is off, and the file does not configure it");
  if (!was_meant) finding.severity = Severity::info;
}

void find_mtu_conflict(const Policy& policy, Report& report) {
  if (!policy.roce || !policy.roce->mtu || !policy.fabric.mtu) return;
  const unsigned possible = rdma_mtu_within(*policy.roce->mtu);
  if (possible >= *policy.fabric.mtu) return;
  report
      .add(rules::qos_mtu_conflict, {policy.roce->place, policy.fabric.place},
           fmt::format("roce.mtu {} allows an RDMA MTU of {}, but fabric.mtu is {}",
                       *policy.roce->mtu, possible, *policy.fabric.mtu))
      .fix = fmt::format("raise roce.mtu to {} or more, or lower fabric.mtu to {}",
                         *policy.fabric.mtu + kRoceHeaders, possible);
}

}  // namespace

void lint_files(const Subject& subject, Report& report) {
  find_qos_off(subject, report);
  lint_routing_engine(subject, report);
  if (subject.policy) find_mtu_conflict(*subject.policy, report);
  if (const auto& problem = subject.config.partitions.rejection) {
    report
        .add(rules::qos_partitions_rejected, {problem->where},
             "OpenSM discards every partition: " + problem->cause)
        .fix = problem->remedy;
  }
  report_surprises(subject, report);
}

}  // namespace ibwarden::qos
