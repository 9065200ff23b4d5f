#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/emit.hpp"

// What OpenSM will make of a policy or of a site's files, before it does.
namespace ibwarden::qos {

// OpenSM's files and the ports that they are for. A policy is judged by the files that it emits.
struct Subject {
  opensm::Config config;
  Target target;
  std::optional<Policy> policy;  // absent for a site's own files, as is the next
  std::optional<Emitted> emitted;

  // In the policy, if the place is in a file that was emitted from it.
  FilePlace origin_of(const FilePlace& place) const {
    return emitted ? emitted->origin_of(place) : place;
  }
};

Subject subject_of(Policy policy, Emitted emitted);
Subject subject_of(opensm::Config config, const FabricFacts& stated, const Snapshot* snapshot);

Report lint(const Subject& subject);

// Each class's shares and waits. `idle` names classes, or SLs as "SL2", that send nothing.
Report predict(const Subject& subject, const std::vector<std::string>& idle = {});

// What was compiled, with lint's findings.
Report describe_emitted(const Subject& subject);

}  // namespace ibwarden::qos
