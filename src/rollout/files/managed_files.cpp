#include "files/managed_files.hpp"

#include <algorithm>
#include <set>

#include "files/previous.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

// The lines of `a`, in order. Each line of `b` cancels one equal line of `a`.
std::vector<std::string> lines_beyond(const std::string& a, const std::vector<std::string>& b) {
  std::multiset<std::string, std::less<>> taken(b.begin(), b.end());
  std::vector<std::string> lines;
  if (a.empty()) return lines;
  const std::string_view body =
      std::string_view(a).substr(0, a.size() - (a.ends_with('\n') ? 1 : 0));
  for (const std::string_view line : text::split(body, '\n')) {
    const auto same = taken.find(line);
    if (same == taken.end()) {
      lines.emplace_back(line);
    } else {
      taken.erase(same);
    }
  }
  return lines;
}

}  // namespace

void ManagedFiles::notice_edits(const FileSet& wanted) {
  const FileSet present = host_.read(known_);
  for (std::size_t i = 0; i < present.size(); ++i) {
    if (std::ranges::count(perhaps_installed_, present[i]) != 0) known_[i] = present[i];
    // Two managers on one machine may share a file, which is then in place already.
    const bool is_wanted = std::ranges::count(wanted, present[i]) != 0;
    if (present[i] != known_[i] && present[i].bytes && !is_wanted) edited_.push_back(present[i]);
  }
  if (const auto& theirs = present.front().bytes) {
    std::ranges::copy(lines_beyond(*theirs, lines_beyond(options(), {})),
                      std::back_inserter(lines_added_));
    for (std::string& line : lines_beyond(options(), lines_beyond(*theirs, {}))) {
      if (std::erase(lines_added_, line) == 0) lines_removed_.push_back(std::move(line));
    }
    known_ = present;
  }
}

std::optional<std::string> ManagedFiles::overwritten() const {
  const FileSet present = host_.read(known_);
  const auto matters = [](const std::string& key) {
    return is_qos_key(key) || key == "qos_policy_file" || key == "partition_config_file";
  };
  if (std::ranges::any_of(changed_keys(options(), present.front().bytes.value_or("")), matters)) {
    return present.front().path;
  }
  for (std::size_t i = 1; i < present.size(); ++i) {
    // OpenSM does not read the environment files, and managers in one folder share them.
    if (present[i] != known_[i] && !present[i].path.ends_with(".env")) return present[i].path;
  }
  return std::nullopt;
}

void ManagedFiles::install(FileSet files) {
  notice_edits(files);
  if (!lines_added_.empty() || !lines_removed_.empty()) {
    // Of two lines with one key, OpenSM takes the last.
    std::vector<std::string> lines = lines_beyond(files.front().bytes.value_or(""), lines_removed_);
    lines.insert(lines.end(), lines_added_.begin(), lines_added_.end());
    files.front().bytes = text::join(lines, "\n") + "\n";
  }
  perhaps_installed_ = files;
  host_.install(files);
  perhaps_installed_.clear();
  for (const FileState& file : files)
    *std::ranges::find(known_, file.path, &FileState::path) = file;
}

}  // namespace ibwarden::rollout
