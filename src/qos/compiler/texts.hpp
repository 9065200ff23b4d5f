#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/qos/emit.hpp"

// The writers of each emitted file.
namespace ibwarden::qos {

// A file's text, with where each line came from.
struct TracedText {
  std::string bytes;
  std::vector<FilePlace> origins;

  void add(std::string_view line, const FilePlace& origin) {
    bytes.append(line).push_back('\n');
    origins.push_back(origin);
  }
};

// The other files that opensm.conf is to name. An empty path is not written.
struct NamedPaths {
  std::string policy;
  std::string partitions;
};

TracedText options_text(const Policy& policy, const Compiled& compiled, const NamedPaths& paths,
                        const opensm::File* base);
TracedText policy_file_text(const Policy& policy);
TracedText partitions_text(const Policy& policy, const FoundMembers& members);
std::string environment_text(const TrafficClass& traffic);
std::string environment_text(const Policy& policy, const PartitionSpec& partition);
// "blue.env", or "blue.partition.env" if a class has that name.
std::string environment_name(const Policy& policy, const PartitionSpec& partition);
// The lines of environment_text() that set the class.
std::string class_variables(const TrafficClass& traffic);

// "0x10, 0x20-0x2f".
std::string spelled_ids(const std::vector<IdRange>& ranges);

}  // namespace ibwarden::qos
