#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/emit.hpp"

// Predicts what OpenSM will do with a policy or a site's files, before they are installed.
namespace ibwarden::qos {

// OpenSM's files and the ports that they are for. A policy is judged by the files that it emits.
struct Subject {
  opensm::Config config;
  Target target;
  std::optional<Policy> policy;  // this and `emitted` are absent for a site's files
  std::optional<Emitted> emitted;

  // Maps a place in an emitted file back to the policy. Other places are returned unchanged.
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
