#include <algorithm>
#include <set>

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fleet/rules.hpp"
#include "ibwarden/verify/rules.hpp"
#include "proof_findings.hpp"
#include "reports.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

class ProofWriter {
 public:
  explicit ProofWriter(const Record& record)
      : record_(record),
        speeds_(speeds_in(record)),
        proofs_(proofs_in(record, speeds_)),
        is_slow_(slow_for_sure(record, speeds_)),
        listed_(listed_ports(record)),
        outcomes_(record.outlets.size()) {}

  Report write() && {
    for (const PortId port : listed_) {
      const PortProof& proof = proofs_.ports[port];
      const Run* own = proof.pass != nullptr ? proof.pass : proof.last;
      outcomes_[port] = {state_of(port), own != nullptr ? own->round : 0};
    }
    report_faults(record_, proofs_, report_);
    report_culprits(record_, speeds_, report_);
    report_dead_transfers();
    if (!speeds_.unsteady.empty()) {
      report_.not_checked.push_back(
          {"why " + text::counted(speeds_.unsteady.size(), "flow") + " fell short of the line rate",
           "their ports were fast in other rounds; run 'ibwarden perf scan' to find the cause"});
    }
    report_the_inconclusive();
    report_the_unprovable();
    const auto tables = [&](PortId port, text::Json::Object& object) {
      object.emplace_back("tables", kTableWords.at(number(record_.entries[port].tables)));
      object.emplace_back("traffic", traffic_at(port));
    };
    list_outcomes(record_, outcomes_, tables, report_);
    tabulate();
    if (!record_.setting.policy_text.empty()) {
      report_.details.emplace_back("policy_file", record_.setting.policy_file);
    }
    conclude(record_, outcomes_, report_);
    return std::move(report_);
  }

 private:
  bool is_unprovable(PortId port) const {
    const bool strays =
        record_.ending.routes_adapt && rounds::joins_switches(record_.outlets, port);
    return record_.entries[port].standing != Standing::planned || strays;
  }

  // The verdict of the port's own experiment, whichever port is to blame for it.
  text::Json traffic_at(PortId port) const {
    const PortProof& proof = proofs_.ports[port];
    if (proof.last == nullptr || is_unprovable(port)) return {};
    if (proof.pass != nullptr) return to_string(Verdict::pass);
    const bool has_failed =
        proof.last->failure.empty() && proof.last->ruling.verdict == Verdict::fail;
    return to_string(has_failed ? Verdict::fail : Verdict::inconclusive);
  }

  State state_of(PortId port) const {
    const PortProof& proof = proofs_.ports[port];
    if (is_slow_[port] || proof.failure != nullptr) return State::fail;
    if (is_unprovable(port)) return State::unprovable;
    if (record_.entries[port].tables == Tables::wrong) return State::fail;
    return proof.pass != nullptr && !proof.is_suspect && !speeds_.ports[port].is_unexplained
               ? State::pass
               : State::inconclusive;
  }

  // A port that cannot be contended gets only a transfer. The search for slow links ignores a
  // transfer that moved nothing, since a wrong table may drop its class, so it is reported here if
  // no other fault was found.
  void report_dead_transfers() {
    if (std::ranges::count(report_.findings, Severity::error, &Finding::severity) != 0) return;
    std::set<Ports> reported;
    for (const Run& run : record_.runs) {
      if (run.kind != Run::Kind::transfer || !run.failure.empty()) continue;
      for (std::size_t i = 0; i < run.rates.size(); ++i) {
        const Ports& route = run.ways[i].there;
        if (run.rates[i] != 0 || !reported.insert(route).second) continue;
        Finding& finding =
            report_.add(rules::verify_no_traffic, places_at(record_, route),
                        fmt::format("in round {}, nothing that {} sent reached {}, and no QoS "
                                    "table that was read explains it",
                                    run.round, record_.outlets[route.front()].node,
                                    record_.outlets[rounds::peer_of(route.back())].node));
        finding.fix =
            "find the port that drops the traffic with 'ibwarden trace' or 'ibwarden perf scan'";
        if (!run.disturbance.empty()) finding.severity = Severity::warning;
      }
    }
  }

  // A port that another's fault kept from its test is not named, since nothing speaks against it.
  void report_the_inconclusive() {
    Ports blocked;
    Ports lost;
    ByCause<const Rule*, Ports> doubts;
    for (const PortId port : listed_) {
      const PortProof& proof = proofs_.ports[port];
      if (outcomes_[port].state != State::inconclusive || proof.is_suspect) continue;
      const bool has_ruling = proof.last != nullptr && proof.last->failure.empty() &&
                              proof.last->ruling.verdict != Verdict::pass;
      if (proof.is_blocked || is_slowed(speeds_, port)) {
        blocked.push_back(port);
      } else if (!has_ruling && !record_.ending.absentees.empty()) {
        lost.push_back(port);
      } else {
        doubts[has_ruling ? &rule_of(proof.last->ruling) : &rules::verify_interrupted].push_back(
            port);
      }
    }
    for (const auto& [rule, ports] : doubts) {
      report_
          .add(*rule, places_at(record_, ports),
               fmt::format("{} got no verdict; at {}: {}", count_of(ports),
                           name_of(record_.outlets, ports.front()),
                           doubt_of(proofs_.ports[ports.front()].last)))
          .severity = Severity::warning;
    }
    if (!blocked.empty()) {
      report_.not_checked.push_back({count_of(blocked),
                                     "every test of these ports goes through a faulty port; repair "
                                     "that port, and run again"});
    }
    if (!lost.empty())
      report_.not_checked.push_back({count_of(lost), "their tests need hosts that were absent"});
  }

  static std::string doubt_of(const Run* last) {
    if (last == nullptr) return "its test could not be run";
    if (!last->failure.empty()) return last->failure;
    if (last->ruling.verdict != Verdict::pass) return last->ruling.message;
    return "the counters of the links on its route could not be read, so its flows may have taken "
           "other links";
  }

  void report_the_unprovable() {
    // A port whose tables were not read is not known to be unchanged.
    Ports unread = listed_ports(record_, Standing::unchanged);
    std::erase_if(unread, [&](PortId port) {
      const Entry& entry = record_.entries[port];
      const bool has_only_tables =
          entry.standing == Standing::unchanged || outcomes_[port].state == State::unprovable;
      return !has_only_tables || entry.tables != Tables::unread;
    });
    Ports isolated;
    std::map<bool, Ports> by_steering;
    for (const PortId port : listed_) {
      if (outcomes_[port].state != State::unprovable) continue;
      const Entry& entry = record_.entries[port];
      if (entry.standing == Standing::isolated && !record_.outlets[port].on_switch)
        isolated.push_back(port);
      by_steering[entry.standing == Standing::unsteerable || entry.standing == Standing::planned]
          .push_back(port);
    }
    for (const auto& [is_unsteerable, ports] : by_steering) {
      report_.not_checked.push_back(
          {"what traffic gets at " + count_of(ports),
           is_unsteerable
               ? "with adaptive routing, the test cannot direct flows through these ports"
               : "these hosts cannot overload these ports, which a test of shares needs; list more "
                 "hosts"});
    }
    if (!isolated.empty()) {
      report_.add(rules::verify_no_partner, places_at(record_, isolated),
                  fmt::format("{} got no traffic: {}", text::counted(isolated.size(), "adapter"),
                              kNoPartner));
    }
    if (!unread.empty()) {
      report_.add(rules::verify_unread_table, places_at(record_, unread),
                  "nothing is known of " + count_of(unread) +
                      ": they were not tested with traffic, and their QoS tables were not read");
    } else if (!listed_.empty() && std::ranges::none_of(record_.entries, [](const Entry& one) {
                 return one.standing == Standing::planned;
               })) {
      report_
          .add(rules::verify_not_saturated, {},
               "these hosts cannot overload any of the ports, so only tables were read")
          .fix = "list more hosts, which share a partition";
    }
  }

  void tabulate() {
    constexpr std::size_t kVerdicts = 3;
    std::array<std::array<std::size_t, kVerdicts + kTableWords.size()>, kPortKinds.size()> counts{};
    for (const PortId port : listed_) {
      const State state = outcomes_[port].state;
      const std::size_t column = state == State::unprovable
                                     ? kVerdicts + number(record_.entries[port].tables)
                                     : number(state);
      ++counts.at(number(kind_of(record_.outlets, port))).at(column);
    }
    const auto add_table = [&](Table table, std::array<std::size_t, kVerdicts> columns) {
      for (std::size_t kind = 0; kind < counts.size(); ++kind) {
        std::vector<std::string> row = {std::string(kPortKinds.at(kind))};
        std::size_t all = 0;
        for (const std::size_t column : columns) {
          all += counts.at(kind).at(column);
          row.push_back(text::with_commas(counts.at(kind).at(column)));
        }
        if (all != 0) table.rows.push_back(std::move(row));
      }
      if (!table.rows.empty()) report_.tables.push_back(std::move(table));
    };
    add_table({"tested with traffic", {"", "pass", "fail", "inconclusive"}}, {0, 1, 2});
    add_table({"unprovable with traffic, so judged only by their QoS tables",
               {"", "right", "wrong", "unread"}},
              {kVerdicts + 1, kVerdicts + 2, kVerdicts});
  }

  const Record& record_;
  Speeds speeds_;
  Proofs proofs_;
  std::vector<bool> is_slow_;
  Ports listed_;
  Outcomes outcomes_;
  Report report_;
};

}  // namespace

Report report_proof(const Record& record) { return ProofWriter(record).write(); }

}  // namespace ibwarden::fleet
