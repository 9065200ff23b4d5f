#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::host {

// A folder of sysfs, or of a copy. Nothing here throws or blocks: a file that is absent gives
// nothing, and one that is unreadable or odd gives nothing and is noted.
class Folder {
 public:
  Folder(std::string path, std::vector<NotChecked>& notes)
      : path_(std::move(path)), notes_(&notes) {}

  const std::string& path() const { return path_; }
  Folder operator/(std::string_view name) const {
    return {path_ + "/" + std::string(name), *notes_};
  }

  bool exists() const;
  // The entries' names, in natural order: mlx5_2 before mlx5_10.
  std::vector<std::string> names() const;
  // The names that are numbers.
  std::vector<unsigned> numbers() const;
  // The last part of its path, if it is a symbolic link.
  std::optional<std::string> link_name() const;

  // Without the blanks around it. An empty file gives nothing.
  std::optional<std::string> text(std::string_view name) const;
  std::optional<std::uint64_t> count(std::string_view name) const;
  std::optional<unsigned> number(std::string_view name, unsigned most = 1U << 30) const;

  template <typename Parser>
  auto parsed(std::string_view name, const Parser& parser) const -> decltype(parser("")) {
    const auto content = text(name);
    if (!content) return std::nullopt;
    auto value = parser(*content);
    if (!value) note(name, "it reads '" + content->substr(0, kLongestQuote) + "'");
    return value;
  }

 private:
  static constexpr std::size_t kLongestQuote = 60;

  void note(std::string_view name, std::string why) const;

  std::string path_;
  std::vector<NotChecked>* notes_;
};

}  // namespace ibwarden::host
