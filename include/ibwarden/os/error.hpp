#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace ibwarden {

// A place in a file. Lines and columns count from 1; 0 means that there is none to give.
struct FilePlace {
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;

  bool operator==(const FilePlace&) const = default;
};

std::string to_string(const FilePlace& place);

// One thing that the user must mend. Shown as "file:line:column: cause; remedy".
struct Problem {
  FilePlace where;
  std::string cause;
  std::string remedy;
};

std::string to_string(const Problem& problem);

// Bad usage, bad input or an unusable machine: the command stops, with exit status 2.
// The texts may hold users' bytes as they came; whoever prints them escapes them.
class Error : public std::runtime_error {
 public:
  Error(std::string cause, std::string remedy);
  Error(FilePlace where, std::string cause, std::string remedy);
  explicit Error(std::vector<Problem> problems);

  const std::vector<Problem>& problems() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

// The error for a failed system call on a file, such as file_error(path, "read", errno).
Error file_error(const std::string& path, const std::string& verb, int error_number);

}  // namespace ibwarden
