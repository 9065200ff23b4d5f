#include "ibwarden/verify/conductor.hpp"
#include "testbed.hpp"

namespace ibwarden::verify {

Record conduct(const Experiment& experiment, Testbed& testbed, const Log& log) {
  Record opened = new_record(experiment, promises_of(experiment));
  testbed.open(opened);
  Conductor conductor(experiment, std::move(opened), testbed.clocking());
  const Record& record = conductor.record();
  try {
    while (const Phase* next = conductor.next()) {
      Phase phase = *next;
      log(fmt::format("phase {} of {}: {}", record.phases.size() + 1, conductor.phase_count(),
                      name_of(phase, record.promises)));
      testbed.run(conductor.flows(), record, phase);
      conductor.take(std::move(phase));
    }
  } catch (const traffic::Fault& fault) {
    conductor.interrupt(fault.what());
  }
  return std::move(conductor).finish();
}

}  // namespace ibwarden::verify
