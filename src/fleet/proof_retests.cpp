#include "ibwarden/verify/rules.hpp"
#include "proofs.hpp"
#include "retests.hpp"

namespace ibwarden::fleet {
namespace {

// A fault that is blamed on a port by one run alone may lie with that run's senders.
bool needs_another_test(const Entry& entry, const PortProof& proof) {
  if (entry.standing != Standing::planned || proof.pass != nullptr) return false;
  if (proof.last == nullptr || !proof.last->failure.empty()) return true;
  if (entry.tables == Tables::wrong) return false;
  return proof.tests < 2 || (proof.failure == nullptr && (proof.is_blocked || proof.is_suspect));
}

rounds::Request request_for(const rounds::Map& map, PortId port, const PortProof& proof) {
  rounds::Request request = {port};
  if (proof.last == nullptr || !proof.last->failure.empty()) return request;
  for (const Way& way : proof.last->ways) {
    // An adapter is the only sender in its own test, so a retest can change only the receiver.
    const PortId partner =
        way.there.front() == port ? rounds::peer_of(way.there.back()) : way.there.front();
    request.other_than.push_back(map.member_with(partner).value());
  }
  return request;
}

}  // namespace

bool contend_again(Stage& stage) {
  const Record& record = stage.record();
  const Speeds speeds = speeds_in(record);
  const Proofs proofs = proofs_in(record, speeds);
  std::vector<rounds::Request> requests;
  std::vector<rounds::Request> uncertain;
  std::vector<rounds::Use> strict;
  std::vector<rounds::Use> lenient;
  for (PortId port = 0; port < record.outlets.size(); ++port) {
    using enum rounds::Use;
    const PortProof& proof = proofs.ports[port];
    if (needs_another_test(record.entries[port], proof) && !is_slowed(speeds, port)) {
      const bool is_uncertain = proof.last != nullptr && !proof.is_blocked &&
                                proof.last->ruling.rule == rules::verify_uncertain.name;
      (is_uncertain ? uncertain : requests).push_back(request_for(stage.field().map, port, proof));
    }
    const bool has_not_passed =
        proof.pass == nullptr && proof.last != nullptr && proof.last->failure.empty();
    const bool is_faulty = record.entries[port].tables == Tables::wrong ||
                           proof.failure != nullptr || proof.is_suspect;
    const bool is_slow = speeds.ports[port].is_slow;
    strict.push_back(has_not_passed || is_faulty || is_slow || proof.may_drop ? nowhere : anywhere);
    if (proof.may_drop && is_faulty) {
      lenient.push_back(nowhere);
    } else if (is_slow) {
      lenient.push_back(only_on_the_way_back);
    } else {
      lenient.push_back(is_faulty || (has_not_passed && !proof.is_blocked) ? not_before_the_target
                                                                           : anywhere);
    }
  }
  const unsigned rounds_before = record.ending.rounds;
  for (const auto& [these, pass] :
       {std::pair(&requests, Pass::retest), {&uncertain, Pass::longer_retest}}) {
    if (these->empty()) continue;
    stage.run(Run::Kind::contention,
              stage.plan(Run::Kind::contention, *these, {.uses = {strict, lenient}}), pass);
  }
  return record.ending.rounds != rounds_before;
}

}  // namespace ibwarden::fleet
