#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::fuzz {

using Seeds = std::vector<std::string>;

// A reader, and what the program does with its result. Error is the right answer to bad input.
// Any other exception, a sanitizer's report, a hang or a false require() is a bug.
struct Target {
  std::string_view name;
  void (*run)(const std::string& input);
  Seeds (*seeds)();
};

std::vector<Target> fabric_targets();
std::vector<Target> file_targets();
std::vector<Target> peer_targets();
std::vector<Target> mad_targets();

void require(bool condition, std::string_view promise);

// Writes the report in every format.
void render(const Report& report, const Snapshot* snapshot = nullptr);

// A file of the checkout, or each file of one of its folders whose name starts so.
std::string source_file(const std::string& path);
Seeds source_files(const std::string& folder, std::string_view prefix = {});

// For a reader that takes a path. The file lasts until the next call.
std::string as_file(std::string_view bytes);

// Goes on after an Error, so that one input can try several readers.
template <typename Action>
void attempt(Action action) {
  try {
    action();
  } catch (const Error& error) {
    require(!error.problems().empty() && !error.problems().front().cause.empty(),
            "an error names its cause");
  }
}

}  // namespace ibwarden::fuzz
