#include "proof_findings.hpp"

#include <algorithm>

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fleet/rules.hpp"
#include "ibwarden/verify/rules.hpp"
#include "reports.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

// What the traffic test showed at a faulty port.
enum class Felt : std::uint8_t { failed, no_verdict, passed };

class FaultWriter {
 public:
  FaultWriter(const Record& record, const Proofs& proofs, Report& report)
      : record_(record), proofs_(proofs), report_(report) {}

  void write() {
    ByCause<std::pair<std::string, std::string>, Ports> by_cause;
    for (const PortId port : ports_at_fault()) {
      const std::string& flaw = record_.entries[port].flaw;
      by_cause[{flaw, flaw.empty() ? proofs_.ports[port].failure->ruling.rule : ""}].push_back(
          port);
    }
    for (const auto& [cause, ports] : by_cause) write_cause(cause.first, ports);
    for (const Suspicion& suspicion : proofs_.suspicions) {
      std::vector<std::string> names;
      for (const PortId port : suspicion.ports) names.push_back(name_of(record_.outlets, port));
      report_.add(
          rule_of(suspicion.failure->ruling), places_at(record_, suspicion.ports),
          fmt::format("{} does not keep the policy, and these ports cannot be told apart; {}",
                      some_of(names, "or"), testimony(*suspicion.failure)));
    }
  }

 private:
  struct Nodes {
    Places places;
    std::vector<std::string> names;
  };

  // A port that the test was not asked about is included if it spoilt another port's test.
  Ports ports_at_fault() {
    Ports ports = listed_ports(record_, Standing::unchanged);
    for (const PortId port : ports) ++listed_on_[record_.outlets[port].guid];
    for (PortId port = 0; port < record_.entries.size(); ++port) {
      if (record_.entries[port].standing == Standing::outside && proofs_.ports[port].is_in_the_way)
        ports.push_back(port);
    }
    std::erase_if(ports, [&](PortId port) {
      return record_.entries[port].tables != Tables::wrong &&
             proofs_.ports[port].failure == nullptr;
    });
    return ports;
  }

  Felt felt_at(PortId port) const {
    const PortProof& proof = proofs_.ports[port];
    if (proof.failure != nullptr) return Felt::failed;
    return proof.pass != nullptr ? Felt::passed : Felt::no_verdict;
  }

  template <typename Visit>
  void for_each_node(const Ports& ports, const Visit& visit) {
    for (auto first = ports.begin(); first != ports.end();) {
      const rounds::Outlet& outlet = record_.outlets[*first];
      const auto end = std::find_if(first + 1, ports.end(), [&](PortId port) {
        return outlet.node.empty() || record_.outlets[port].guid != outlet.guid;
      });
      constexpr std::ptrdiff_t kFewestOfAWholeSwitch = 3;
      visit(Ports(first, end),
            outlet.on_switch &&
                end - first >= std::max(kFewestOfAWholeSwitch, listed_on_[outlet.guid]));
      first = end;
    }
  }

  // A switch that is wrong all over stays one place, with the strongest evidence against it.
  void write_cause(const std::string& flaw, const Ports& ports) {
    std::map<Felt, Ports> by_evidence;
    for_each_node(ports, [&](const Ports& its, bool is_whole) {
      const Felt strongest =
          felt_at(std::ranges::min(its, {}, [&](PortId port) { return felt_at(port); }));
      for (const PortId port : its)
        by_evidence[is_whole ? strongest : felt_at(port)].push_back(port);
    });
    for (const auto& [felt, alike] : by_evidence) write_finding(felt, flaw, alike);
  }

  Nodes nodes_of(const Ports& ports) {
    Nodes nodes;
    for_each_node(ports, [&](const Ports& its, bool is_whole) {
      const rounds::Outlet& outlet = record_.outlets[its.front()];
      if (is_whole) {
        PortPlace place = place_of(record_.outlets, its.front());
        place.port.reset();
        place.note = "all " + count_of(its);
        nodes.places.emplace_back(std::move(place));
        return nodes.names.push_back(outlet.node);
      }
      for (const PortId port : its) {
        nodes.places.emplace_back(place_of(record_.outlets, port));
        nodes.names.push_back(name_of(record_.outlets, port));
      }
    });
    return nodes;
  }

  std::string testimony(const Run& run) const {
    return fmt::format("in round {}, at {}: {}", run.round, name_of(record_.outlets, run.target),
                       run.ruling.message);
  }

  void write_finding(Felt felt, const std::string& flaw, const Ports& ports) {
    auto [places, names] = nodes_of(ports);
    const std::string who = (names.size() > 1 ? "each of " : "") + some_of(names);
    if (felt == Felt::passed) {
      report_.add(rules::verify_wrong_table, std::move(places),
                  fmt::format("according to its QoS tables, {} {}, though this did not affect the "
                              "traffic of its test",
                              who, flaw));
    } else if (felt == Felt::no_verdict) {
      report_.add(rules::verify_wrong_table, std::move(places),
                  fmt::format("according to its QoS tables, {} {}", who, flaw));
    } else {
      const PortId shown =
          *std::ranges::find(ports, Felt::failed, [&](PortId port) { return felt_at(port); });
      const Run& run = *proofs_.ports[shown].failure;
      const bool looks_right = record_.entries[shown].tables == Tables::right;
      report_.add(
          rule_of(run.ruling), std::move(places),
          fmt::format("{} {}; {}", who,
                      !flaw.empty() ? flaw
                      : looks_right ? "does not keep the policy, though its tables are right"
                                    : "does not keep the policy",
                      testimony(run)));
    }
  }

  const Record& record_;
  const Proofs& proofs_;
  Report& report_;
  std::map<Guid, std::ptrdiff_t> listed_on_;
};

}  // namespace

void report_faults(const Record& record, const Proofs& proofs, Report& report) {
  FaultWriter(record, proofs, report).write();
}

const Rule& rule_of(const verify::Ruling& ruling) {
  const auto* found = std::ranges::find(rules::kVerifyRules, ruling.rule, &Rule::name);
  return found != rules::kVerifyRules.end() ? *found : rules::verify_interrupted;
}

}  // namespace ibwarden::fleet
