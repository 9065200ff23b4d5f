#include "comparison.hpp"
#include "harm.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/qos/compiler.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/qos/target.hpp"
#include "ibwarden/text/strings.hpp"

// OpenSM cuts an arbitration table to the size of the port. The port then holds just what OpenSM
// wrote, and yet a class may have lost its share.
namespace ibwarden::qos::drift {
namespace {

Treatment treatment_by(const opensm::PortProgram& program, unsigned mtu) {
  return {program.sl_to_vl.value_or(SlToVl{}),
          {program.high.value_or(ArbitrationTable()), program.low.value_or(ArbitrationTable()),
           program.high_limit.value_or(0), mtu}};
}

Harm harm_of_cut(const Comparison& with, const ExpectedPort& port, unsigned mtu) {
  opensm::PortFacts large = port.facts;
  large.high_capacity = large.low_capacity = kUsableEntries;
  return harm_done(with.intent, treatment_by(opensm::program(with.options, large), mtu),
                   treatment_by(port.program, mtu));
}

}  // namespace

void find_cut_tables(Comparison& with) {
  if (!with.intent.has_compiled_tables) return;
  const Fabric& fabric = with.snapshot.fabric;
  std::map<std::pair<opensm::PortFacts, unsigned>, Harm> harms;  // by the kind of port and its MTU
  ByCause<std::string, std::vector<PortRef>> by_harm;
  for (const ExpectedPort& port : with.ports) {
    const bool is_cut = port.program.high_entries_cut + port.program.low_entries_cut != 0;
    if (!is_cut || !port.program.sl_to_vl) continue;
    if (port.facts.kind == opensm::PortKind::switch_management) continue;
    if (with.intent.excuses_aggregation_links && is_on_aggregation_link(fabric, port.ref)) continue;
    const unsigned own_mtu = fabric.port(port.ref).settings.value().mtu;
    const unsigned mtu = own_mtu != 0 ? own_mtu : Arbiter().mtu;
    const auto [entry, is_new] = harms.try_emplace({port.facts, mtu});
    Harm& harm = entry->second;
    if (is_new) harm = harm_of_cut(with, port, mtu);
    if (harm.victims.empty()) continue;
    by_harm[text::join(harm.clauses, ", ")].push_back(port.ref);
    with.result.classes_hurt.insert(harm.victims.begin(), harm.victims.end());
  }
  for (const auto& [harm, ports] : by_harm) {
    with.report
        .add(rules::qos_truncated, with.places(ports),
             fmt::format("on {}, the arbitration tables are too small for the policy's, so OpenSM "
                         "left out the last entries: {}",
                         with.extent(ports), harm))
        .fix =
        "compile the policy for these ports, with 'ibwarden qos apply' or with 'ibwarden "
        "qos emit --from SNAPSHOT'";
  }
}

}  // namespace ibwarden::qos::drift
