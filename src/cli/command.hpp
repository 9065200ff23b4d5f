#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>
#include <vector>

// Commands are data, from which the parser, --help and the man pages are all made.
namespace ibwarden::cli {

class Arguments;

struct Option {
  // "-o,--output", "--yes", or a positional such as "POLICY". Arguments knows it by its last name.
  std::string_view names;
  // What the value is called, such as "FILE". Empty for a flag, and for a positional.
  std::string_view value;
  std::string_view help;
  std::string_view default_value;
  std::vector<std::string_view> choices;
  bool required = false;
  bool repeatable = false;  // as a positional, it takes all that is left

  bool is_positional() const { return !names.starts_with('-'); }
  bool is_flag() const { return !is_positional() && value.empty(); }
  bool takes_key() const { return value == "KEY"; }
  bool takes_path() const {
    constexpr std::array kPaths = {"FILE",     "DIR",         "PATH", "POLICY",
                                   "SNAPSHOT", "OPENSM_CONF", "OLD",  "NEW"};
    return std::ranges::find(kPaths, is_positional() ? names : value) != kPaths.end();
  }
  std::string_view key() const { return names.substr(names.rfind(',') + 1); }
};

using Options = std::vector<Option>;

inline Options combined(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

struct Command {
  std::string_view name;         // "audit", or "qos emit"
  std::string_view summary;      // one line, in the imperative
  std::string_view description;  // paragraphs, separated by a blank line
  std::vector<std::string_view> examples;
  Options options;
  // Returns the exit status. Null for a group, such as "qos", which only holds other commands.
  int (*run)(const Arguments&) = nullptr;
  // Whether this output may replace the file of this input, which it then renews.
  bool (*renews)(const Arguments&, std::string_view output, std::string_view input) = nullptr;
  // Whether the start of a long option will do, if no other option starts so.
  bool takes_prefixes = false;
  // Whether --format csv is a form of its report, and not something that -o saves.
  bool reports_in_csv = false;
};

// The commands that --help and the man page list under one heading.
struct Job {
  std::string_view heading;
  std::vector<Command> commands;
};

std::vector<Job> all_jobs();
// The commands of all the jobs. A group comes before its members.
std::vector<Command> all_commands();

}  // namespace ibwarden::cli
