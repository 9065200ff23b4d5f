#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::cli {

struct Delivery;

// What the user gave, by Option::key(). A value that does not parse throws Error.
class Arguments {
 public:
  void set(std::string_view key, std::vector<std::string> given, std::string_view default_value);

  bool has(std::string_view key) const { return !all(key).empty(); }
  const std::vector<std::string>& all(std::string_view key) const;

  // Each returns the last value that was given, or else the default, or else nothing.
  std::optional<std::string> text(std::string_view key) const;
  std::optional<std::uint64_t> number(std::string_view key, std::uint64_t least,
                                      std::uint64_t most) const;
  std::optional<std::chrono::nanoseconds> duration(std::string_view key) const;
  std::optional<std::chrono::nanoseconds> duration(std::string_view key,
                                                   text::TimeRange allowed) const;

  // The error for a value that is not what the option wants, such as "a rate like 100Gbit".
  Error invalid(std::string_view key, std::string_view wanted) const;

  // The command line as it was typed, quoted for a shell, with secret keys hidden.
  std::string command_line;

  // Where this run's report goes. run_and_report() owns it, and print_report() uses it.
  Delivery* delivery = nullptr;

 private:
  struct Entry {
    std::vector<std::string> given;
    std::string default_value;
  };

  const Entry& entry(std::string_view key) const;

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace ibwarden::cli
