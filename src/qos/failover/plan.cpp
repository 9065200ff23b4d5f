#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>

#include "compiler/texts.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/failover_rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::qos {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;
using text::format_duration;

constexpr unsigned kHighestManagerPriority = 15;
constexpr milliseconds kShortestHeartbeat{100};
constexpr milliseconds kLeastSweepTime{1000};

// The MADs of a new master's first sweep, as counted on ibsim: about nine to a cabled port, each
// switch's forwarding blocks, and an SL-to-VL table for each pair of a switch's ports.
std::uint64_t first_sweep_requests(const Fabric& fabric, const opensm::Options& options) {
  constexpr std::uint64_t kToEachCable = 18;
  const std::uint64_t forwarding_blocks = fabric.nodes().size() / 64 + 1;
  std::uint64_t requests = kToEachCable * fabric.links().size();
  for (const Node& node : fabric.nodes()) {
    if (!node.is_switch()) continue;
    const std::uint64_t ports = node.ports.size();
    requests += forwarding_blocks + (options.use_optimized_slvl.value ? ports : ports * ports);
  }
  return requests;
}

std::pair<nanoseconds, std::string> time_for_sweep(const Failover& wanted, const Emitted& emitted,
                                                   const opensm::Options& options) {
  // A model of a switch's firmware, which serves one request at a time.
  constexpr std::chrono::microseconds kEachRequest{100};
  if (wanted.sweep_time) return {*wanted.sweep_time, "the policy's sweep_time"};
  if (emitted.target.snapshot == nullptr) return {kLeastSweepTime, "assumed, for a small fabric"};
  const std::uint64_t requests = first_sweep_requests(emitted.target.snapshot->fabric, options);
  const nanoseconds estimate = kEachRequest * requests;
  if (estimate < kLeastSweepTime)
    return {kLeastSweepTime, "the minimum that ibwarden allows for a sweep"};
  return {estimate, fmt::format("an estimate: {} requests at {} each", text::with_commas(requests),
                                format_duration(kEachRequest))};
}

// Three retries, or one if time is short. A quarter of the timeout is kept for the sweep, since
// polling a little faster costs nothing.
Polling chosen_polling(nanoseconds timeout, nanoseconds sweep) {
  constexpr milliseconds kStep{10};
  const nanoseconds room = timeout - std::max(sweep, timeout / 4);
  const auto share_of = [&](unsigned retries) { return kStep * (room / (retries + 2) / kStep); };
  const Polling usual;
  if (share_of(3) > usual.interval) {
    return {usual.interval, static_cast<std::uint32_t>(room / usual.interval - 2)};
  }
  return share_of(3) >= kShortestHeartbeat ? Polling{share_of(3), 3} : Polling{share_of(1), 1};
}

Problem unmet_timeout(const Failover& wanted, const FailoverPlan& plan, nanoseconds least_polling) {
  const std::string polls = wanted.heartbeat
                                ? "two heartbeats of " + format_duration(*wanted.heartbeat)
                                : "three polls of at least " + format_duration(kShortestHeartbeat);
  std::string remedy =
      fmt::format("raise it to {} or more", format_duration(std::chrono::ceil<std::chrono::seconds>(
                                                plan.sweep + FractionalSeconds(least_polling))));
  if (wanted.heartbeat && plan.sweep < wanted.timeout) remedy += ", or shorten or remove heartbeat";
  if (!wanted.sweep_time) remedy += "; if a drill has shown a faster sweep, state it as sweep_time";
  return {wanted.place,
          fmt::format("a failover_timeout of {} cannot be met: a standby needs {} to notice, and "
                      "then {} for its first sweep ({})",
                      format_duration(wanted.timeout), polls, format_duration(plan.sweep),
                      plan.sweep_basis),
          remedy};
}

// A site's file may bind OpenSM to one port, which the other managers' hosts do not have.
void require_own_ports(const Failover& wanted, const Emitted& emitted,
                       const opensm::Options& options, std::vector<Problem>& problems) {
  if (number_in(options, "guid", std::numeric_limits<std::uint64_t>::max()).value_or(0) == 0)
    return;
  for (const ManagerSpec& manager : wanted.managers) {
    if (manager.port) continue;
    problems.push_back(
        {manager.place,
         fmt::format("{} binds OpenSM to one port, and the port of {} is not known",
                     to_string(emitted.origin_of({options.file, options.find("guid")->line})),
                     manager.name),
         fmt::format("write {{name: {}, guid: 0x...}} with its port GUID, as ibstat shows it",
                     manager.name)});
  }
}

std::string file_name_of(const ManagerSpec& manager) { return "opensm-" + manager.slug + ".conf"; }

// NVIDIA's master takes on master_sm_priority. A standby with a priority that high would take the
// subnet from a healthy master, and then lose it in the same way. The site's value is kept if it
// leaves room.
Priorities priorities_at(std::size_t rank, const Failover& wanted, const opensm::Options& options) {
  const auto below = static_cast<unsigned>(rank);
  if (!options.is_nvidias)
    return {kHighestManagerPriority - below, kHighestManagerPriority - below};
  const unsigned sites = priorities_of(options).as_master;
  const bool has_room = sites >= wanted.managers.size() && sites <= kHighestManagerPriority;
  const unsigned master = has_room ? sites : kHighestManagerPriority;
  return {master - 1 - below, master};
}

// The last of two equal keys wins, but the earlier is removed, so that it cannot mislead.
std::string text_for_manager(const opensm::File& shared, const opensm::Options& options,
                             const ManagerSpec& manager, const Priorities& priorities,
                             const Polling& polling) {
  std::map<std::string, std::string> own = {
      {"sm_priority", std::to_string(priorities.as_standby)},
      {"sminfo_polling_timeout", std::to_string(polling.interval.count())},
      {"polling_retry_number", std::to_string(polling.retries)}};
  if (options.is_nvidias) own.emplace("master_sm_priority", std::to_string(priorities.as_master));
  if (manager.port) own.emplace("guid", to_string(*manager.port));
  const std::vector<std::string_view> lines = text::split(shared.bytes, '\n');
  std::vector<bool> replaced(lines.size());
  for (const opensm::OptionLine& line : options.lines) {
    if (own.contains(line.key)) replaced.at(line.line - 1) = true;
  }
  std::string bytes;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_the_end = i + 1 == lines.size() && lines[i].empty();
    if (!replaced[i] && !is_the_end) bytes.append(lines[i]).push_back('\n');
  }
  bytes += fmt::format("{}for {}; as a standby, it notices a dead master in {}\n", kOwnComment,
                       text::printable(manager.name), time_to_notice(polling));
  for (const auto& [key, value] : own) bytes += fmt::format("{} {}\n", key, value);
  return bytes;
}

opensm::Options emitted_options(const Emitted& emitted) {
  return opensm::parse_options(emitted.files.options.name, emitted.files.options.bytes);
}

}  // namespace

FailoverPlan plan_failover(const Policy& policy, const Emitted& emitted) {
  const Failover& wanted = policy.failover.value();
  const opensm::Options options = emitted_options(emitted);
  const auto [sweep, basis] = time_for_sweep(wanted, emitted, options);
  FailoverPlan plan{.sweep = sweep, .sweep_basis = basis};
  const nanoseconds least = wanted.heartbeat ? 2 * *wanted.heartbeat : 3 * kShortestHeartbeat;
  if (wanted.timeout < sweep + least) {
    plan.problems.push_back(unmet_timeout(wanted, plan, least));
  } else if (wanted.heartbeat) {
    plan.polling = {*wanted.heartbeat,
                    static_cast<std::uint32_t>((wanted.timeout - sweep) / *wanted.heartbeat - 2)};
  } else {
    plan.polling = chosen_polling(wanted.timeout, sweep);
    plan.polling.interval = std::max(plan.polling.interval, kShortestHeartbeat);
  }
  require_own_ports(wanted, emitted, options, plan.problems);
  return plan;
}

std::vector<opensm::File> manager_files(const Policy& policy, const Emitted& emitted) {
  std::vector<opensm::File> files;
  if (!policy.failover) return files;
  const FailoverPlan plan = plan_failover(policy, emitted);
  if (!plan.problems.empty()) throw Error(plan.problems);
  const opensm::File& shared = emitted.files.options;
  const opensm::Options options = emitted_options(emitted);
  for (const ManagerSpec& manager : policy.failover->managers) {
    files.push_back(
        {std::filesystem::path(shared.name).replace_filename(file_name_of(manager)),
         text_for_manager(shared, options, manager,
                          priorities_at(files.size(), *policy.failover, options), plan.polling)});
  }
  return files;
}

void describe_failover(const Policy& policy, const Emitted& emitted, Report& report) {
  if (!policy.failover) return;
  const Failover& wanted = *policy.failover;
  const FailoverPlan plan = plan_failover(policy, emitted);
  for (const Problem& problem : plan.problems) {
    report.add(rules::sm_timeout_unmet, {problem.where}, problem.cause).fix = problem.remedy;
  }
  const opensm::Options options = emitted_options(emitted);
  check_takeover_hazards(
      options, [&](const FilePlace& place) { return emitted.origin_of(place); }, report);
  if (!plan.problems.empty()) return;
  check_polling(plan.polling, {wanted.place}, report);

  const FractionalSeconds left = wanted.timeout - plan.polling.latest();
  Table table{
      fmt::format(
          "Failover within {}: a standby notices in {}, which leaves {} for its first sweep",
          format_duration(wanted.timeout), time_to_notice(plan.polling), format_duration(left)),
      {"manager", "file", "priority", "polling"}};
  text::Json::Array managers;
  for (const ManagerSpec& manager : wanted.managers) {
    const unsigned priority = priorities_at(managers.size(), wanted, options).as_standby;
    table.rows.push_back(
        {manager.name, file_name_of(manager), std::to_string(priority), to_string(plan.polling)});
    managers.emplace_back(text::Json::Object{
        {"name", manager.name}, {"file", file_name_of(manager)}, {"priority", priority}});
  }
  report.tables.push_back(std::move(table));
  if (options.is_nvidias) {
    report.headlines.push_back(
        fmt::format("NVIDIA's OpenSM gives the master priority {}, so a standby that has taken "
                    "over stays master when {} returns",
                    priorities_at(0, wanted, options).as_master, wanted.managers.front().name));
  }
  report.details.emplace_back(
      "ha", text::Json::Object{{"managers", std::move(managers)},
                               {"sminfo_polling_timeout", plan.polling.interval.count()},
                               {"polling_retry_number", plan.polling.retries},
                               {"notice_seconds", plan.polling.latest().count()},
                               {"sweep_seconds", left.count()}});
  if (!wanted.sweep_time) {
    report.not_checked.push_back(
        {"how long the first sweep takes",
         fmt::format("it is assumed to take {} ({}); 'ibwarden sm drill' measures it",
                     format_duration(plan.sweep), plan.sweep_basis)});
  }
}

}  // namespace ibwarden::qos
