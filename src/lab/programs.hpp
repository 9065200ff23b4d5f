#pragma once

#include <functional>
#include <string>

#include "ibwarden/os/process.hpp"

// What running ibsim and running OpenSM have in common.
namespace ibwarden::lab {

using Environment = decltype(os::ProcessOptions::environment);

// Throws Error, naming the package, if it is not installed.
std::string program(const std::string& name, const std::string& package);

os::Descriptor open_in_lab(const std::string& path, int flags);

// Reads a file as it grows.
class Log {
 public:
  explicit Log(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  // Forgets what was written until now.
  void skip();
  // What was written since.
  std::string news() const;
  bool says(std::string_view words) const { return news().find(words) != std::string::npos; }

 private:
  std::string path_;
  std::size_t skipped_ = 0;
};

// Throws Error, with the end of the program's output, if it stops or hangs before it is ready.
void await(os::Process& process, std::string_view name, const std::function<bool()>& is_ready,
           const Log& output);

}  // namespace ibwarden::lab
