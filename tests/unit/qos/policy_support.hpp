#pragma once

#include <string>

#include "ibwarden/qos/lint.hpp"
#include "support/builder.hpp"

namespace ibwarden::qos {

inline constexpr const char* kFourClasses = R"(classes:
  - {name: control, sl: 3, priority: high, max_latency: 10us, dscp: 48}
  - {name: gpu,     sl: 1, share: 60%, dscp: 26, match: [nccl]}
  - {name: storage, sl: 2, share: 30%, dscp: 18, match: [nvme-of, lustre]}
  - {name: bulk,    sl: 0, share: 10%, dscp: 0,  default: true}
)";

inline Policy four_classes(const std::string& more = "") {
  return parse_policy("p.yaml", kFourClasses + more);
}

// An empty text stands for no file.
inline opensm::Files site_files(const std::string& options, const std::string& rules = "",
                                const std::string& partitions = "") {
  opensm::Files files{.options = {"opensm.conf", options}};
  if (!rules.empty()) files.policy = {"rules.conf", rules};
  if (!partitions.empty()) files.partitions = {"partitions.conf", partitions};
  return files;
}

inline Subject drafted(const Policy& policy, EmitOptions options = {}) {
  options.folder = "/out";
  return subject_of(policy, draft(policy, options));
}

}  // namespace ibwarden::qos
