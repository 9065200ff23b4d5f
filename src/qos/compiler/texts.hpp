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

// `policy_path` is written only if it is not empty.
TracedText options_text(const Policy& policy, const Compiled& compiled,
                        const std::string& policy_path, const opensm::File* base);
TracedText policy_file_text(const Policy& policy);
std::string environment_text(const TrafficClass& traffic);

// "0x10, 0x20-0x2f".
std::string spelled_ids(const std::vector<IdRange>& ranges);

}  // namespace ibwarden::qos
