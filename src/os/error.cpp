#include "ibwarden/os/error.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

namespace ibwarden {
namespace {

std::string one_per_line(const std::vector<Problem>& problems) {
  std::string all;
  for (const Problem& problem : problems) all += (all.empty() ? "" : "\n") + to_string(problem);
  return all;
}

std::string remedy_for(int error_number) {
  switch (error_number) {
    case ENOENT:
    case ENOTDIR: return "check the path";
    case EACCES:
    case EPERM: return "check the permissions of the file and its folder";
    case EISDIR: return "name a file, not a folder";
    case ENOSPC:
    case EDQUOT: return "free some space, or write elsewhere";
    case EROFS: return "write elsewhere";
    case EPIPE: return "the program that reads it stopped early, so the output is cut short";
    default: return "";
  }
}

}  // namespace

std::string to_string(const FilePlace& place) {
  std::string shown = place.file;
  if (place.line != 0) shown += ":" + std::to_string(place.line);
  if (place.line != 0 && place.column != 0) shown += ":" + std::to_string(place.column);
  return shown;
}

std::string to_string(const Problem& problem) {
  const std::string where = to_string(problem.where);
  return (where.empty() ? "" : where + ": ") + problem.cause +
         (problem.remedy.empty() ? "" : "; " + problem.remedy);
}

Error::Error(std::string cause, std::string remedy)
    : Error(FilePlace{}, std::move(cause), std::move(remedy)) {}

Error::Error(FilePlace where, std::string cause, std::string remedy)
    : Error(std::vector<Problem>{{std::move(where), std::move(cause), std::move(remedy)}}) {}

Error::Error(std::vector<Problem> problems)
    : std::runtime_error(one_per_line(problems)), problems_(std::move(problems)) {}

Error file_error(const std::string& path, const std::string& verb, int error_number) {
  return {FilePlace{path}, "cannot " + verb + ": " + std::generic_category().message(error_number),
          remedy_for(error_number)};
}

}  // namespace ibwarden
