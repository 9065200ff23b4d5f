#include <algorithm>
#include <map>

#include "checks.hpp"
#include "error_outliers.hpp"
#include "gather.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/host/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::host {
namespace {

using text::Json;

// What should be alike on like hosts: the aspect, such as "mlx5_0 firmware", and its value.
using Profile = std::map<std::string, std::string>;

struct HostResult {
  std::optional<std::string> trouble;
  Report report;
  Profile profile;
  std::vector<ErrorCount> errors;
};

// The launcher may be given USER@HOST.
PortPlace whole_host(const std::string& host, std::string note) {
  return {.node = host, .note = std::move(note), .host = without_user(host)};
}

void add_aspects(const Json& object, const std::string& prefix,
                 std::initializer_list<std::string_view> keys, Profile& profile) {
  for (const std::string_view key : keys) {
    const Json* value = object.is_null() ? nullptr : object.find(key);
    if (value == nullptr || value->is_null()) continue;
    const auto* words = std::get_if<std::string>(&value->value());
    profile[fmt::format("{} {}", prefix, key)] = words != nullptr ? *words : to_string(*value);
  }
}

Profile profile_of(const Json& report) {
  Profile profile;
  std::vector<std::string> names;
  for (const Json& device : report.at("devices").as_array()) {
    const std::string& name = names.emplace_back(device.at("name").as_string());
    add_aspects(device, name, {"model", "board", "firmware"}, profile);
    add_aspects(device.at("pci"), name + " PCIe", {"lanes", "gigatransfers", "virtual_functions"},
                profile);
    for (const Json& port : device.at("ports").as_array()) {
      const std::string prefix = fmt::format("{} port {}", name, port.at("port").as_unsigned());
      add_aspects(port, prefix, {"link_layer", "state"}, profile);
      // A port that is down has a placeholder for a rate.
      if (to_string(port.at("state")) == "\"DOWN\"") continue;
      add_aspects(port, prefix, {"gbit_per_second", "mtu"}, profile);
    }
  }
  profile["the list of devices"] = names.empty() ? "empty" : text::join(names, " ");
  return profile;
}

Place place_on(const std::string& host, const Json& place) {
  if (const Json* file = place.find("file"))
    return PortPlace{.node = host, .note = file->as_string()};
  PortPlace port{.node = host + ":" + place.at("node").as_string(),
                 .guid = Guid{text::parse_hex(place.at("guid").as_string()).value_or(0)}};
  if (const Json* number = place.find("port")) port.port = PortNumber(number->as_unsigned());
  if (const Json* note = place.find("note")) port.note = note->as_string();
  return port;
}

Finding finding_on(const std::string& host, const Json& json) {
  const std::string& severity = json.at("severity").as_string();
  Finding finding{json.at("rule").as_string(),
                  severity == "info"      ? Severity::info
                  : severity == "warning" ? Severity::warning
                                          : Severity::error,
                  json.at("message").as_string(), json.at("fix").as_string()};
  for (const Json& place : json.at("where").as_array())
    finding.where.push_back(place_on(host, place));
  if (finding.where.empty()) finding.where.emplace_back(PortPlace{.node = host});
  name_host(without_user(host), finding.where);
  return finding;
}

HostResult result_of(const std::string& host, const Answer& answer) {
  try {
    const Json json = text::parse_json(answer.output, {host});
    HostResult result{.profile = profile_of(json), .errors = error_counts_in(host, json)};
    for (ErrorCount& count : result.errors) count.place.host = without_user(host);
    result.report.complete = json.at("complete").as_bool();
    result.report.summary = json.at("summary").as_object();
    for (const Json& finding : json.at("findings").as_array()) {
      result.report.findings.push_back(finding_on(host, finding));
    }
    for (const Json& gap : json.at("not_checked").as_array()) {
      result.report.not_checked.push_back({gap.at("what").as_string(), gap.at("why").as_string()});
    }
    return result;
  } catch (const Error&) {
    return {.trouble = answer.trouble};
  }
}

void merge_findings(const std::vector<HostResult>& results, Report& report) {
  std::map<std::tuple<std::string, Severity, std::string, std::string>, std::size_t> positions;
  for (const HostResult& result : results) {
    for (const Finding& finding : result.report.findings) {
      const auto [position, is_new] = positions.emplace(
          std::tuple(finding.rule, finding.severity, finding.message, finding.fix),
          report.findings.size());
      if (is_new) {
        report.findings.push_back(finding);
        continue;
      }
      Places& where = report.findings[position->second].where;
      where.insert(where.end(), finding.where.begin(), finding.where.end());
    }
  }
}

void merge_gaps(const std::vector<std::string>& hosts, const std::vector<HostResult>& results,
                Report& report) {
  constexpr std::size_t kMostNamed = 4;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> gaps;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    for (const auto& [what, why] : results[i].report.not_checked)
      gaps[{what, why}].push_back(hosts[i]);
  }
  for (const auto& [gap, names] : gaps) {
    const std::string where =
        names.size() > kMostNamed ? text::counted(names.size(), "host") : text::listed(names);
    report.not_checked.push_back({gap.first + ", on " + where, gap.second});
  }
}

// If the commonest values are tied, the odd hosts cannot be identified, so all hosts are named.
void find_odd_hosts(const std::vector<std::string>& hosts, const std::vector<HostResult>& results,
                    Report& report) {
  std::map<std::string, std::map<std::string, std::vector<std::size_t>>> aspects;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    for (const auto& [aspect, value] : results[i].profile) aspects[aspect][value].push_back(i);
  }
  const auto size_of = [](const auto& group) { return group.second.size(); };
  for (const auto& [aspect, groups] : aspects) {
    if (groups.size() == 1) continue;
    const auto& usual = *std::ranges::max_element(groups, {}, size_of);
    const bool is_tied = std::ranges::count(groups, size_of(usual), size_of) > 1;
    Places odd;
    for (const auto& [value, members] : groups) {
      if (!is_tied && value == usual.first) continue;
      for (const std::size_t i : members) odd.emplace_back(whole_host(hosts[i], value));
    }
    report.add(rules::host_differs, std::move(odd),
               is_tied ? aspect + " differs between hosts"
                       : fmt::format("{} is {} on {}, but not on these", aspect, usual.first,
                                     text::counted(size_of(usual), "other host")));
  }
}

bool has_fault(const Report& report) {
  return std::ranges::any_of(
      report.findings, [](const Finding& finding) { return finding.severity != Severity::info; });
}

void describe_hosts(const std::vector<std::string>& hosts, const std::vector<HostResult>& results,
                    Report& report) {
  Json::Array listed;
  Places silent;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const HostResult& result = results[i];
    Json::Object host = {{"name", hosts[i]}, {"answered", !result.trouble}};
    host.insert(host.end(), result.report.summary.begin(), result.report.summary.end());
    listed.emplace_back(std::move(host));
    if (result.trouble) silent.emplace_back(whole_host(hosts[i], *result.trouble));
    if (result.trouble || (!result.report.complete && has_fault(result.report)))
      report.complete = false;
  }
  const std::size_t answered = hosts.size() - silent.size();
  report.headlines = {
      fmt::format("{} of {} answered", answered, text::counted(hosts.size(), "host"))};
  report.summary = {{"hosts", hosts.size()}, {"answered", answered}};
  report.details.emplace_back("hosts", std::move(listed));
  if (silent.empty()) return;
  report.add(rules::host_unreachable, silent,
             text::counted(silent.size(), "host") + " gave no report");
}

}  // namespace

Report check_cluster(const ClusterRequest& request) {
  std::vector<HostResult> results(request.hosts.size());
  gather(request, [&](std::size_t index, const Answer& answer) {
    results[index] = result_of(request.hosts[index], answer);
  });
  Report report;
  describe_hosts(request.hosts, results, report);
  find_odd_hosts(request.hosts, results, report);
  std::vector<ErrorCount> errors;
  for (HostResult& result : results) std::ranges::move(result.errors, std::back_inserter(errors));
  find_error_outliers(errors, report);
  merge_findings(results, report);
  merge_gaps(request.hosts, results, report);
  ignore_rules(request.ignored_rules, report);
  // As on one host, missing evidence withholds a pass, but does not hide a certain fault.
  const auto is_complete = [](const HostResult& result) { return result.report.complete; };
  if (!has_fault(report) && !std::ranges::all_of(results, is_complete)) report.complete = false;
  return report;
}

}  // namespace ibwarden::host
