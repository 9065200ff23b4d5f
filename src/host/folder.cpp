#include "folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <memory>

#include "ibwarden/os/descriptor.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::host {
namespace {

constexpr std::size_t kLongestAttribute = 4096;

std::string error_text(int error) { return std::generic_category().message(error); }

}  // namespace

bool Folder::exists() const {
  struct stat status{};
  return stat(path_.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::vector<std::string> Folder::names() const {
  const auto close = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> folder(opendir(path_.c_str()), close);
  std::vector<std::string> names;
  if (!folder && errno != ENOENT) notes_->push_back({path_, error_text(errno)});
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return names;
}

std::vector<unsigned> Folder::numbers() const {
  std::vector<unsigned> numbers;
  for (const std::string& name : names()) {
    const auto value = text::parse_unsigned(name);
    if (value && *value <= UINT32_MAX) numbers.push_back(static_cast<unsigned>(*value));
  }
  return numbers;
}

std::optional<std::string> Folder::link_name() const {
  std::error_code not_a_link;
  const auto target = std::filesystem::read_symlink(path_, not_a_link);
  if (not_a_link) return std::nullopt;
  return target.filename();
}

std::optional<std::string> Folder::text(std::string_view name) const {
  const std::string path = (*this / name).path_;
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    note(name, "it is not a plain file");
    return std::nullopt;
  }
  const os::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, kLongestAttribute + 1> bytes;
  const ssize_t size = file ? read(file.get(), bytes.data(), bytes.size()) : -1;
  if (size < 0) {
    // The kernel answers EINVAL for what does not apply, such as the interface of an IB GID.
    if (errno != ENOENT && errno != EINVAL) note(name, error_text(errno));
    return std::nullopt;
  }
  if (static_cast<std::size_t>(size) > kLongestAttribute) {
    note(name, "it is longer than any sysfs file");
    return std::nullopt;
  }
  // Archivers pad a file with zeros to the size that sysfs claims for it.
  const std::string_view content = text::trim({bytes.data(), strnlen(bytes.data(), size)});
  if (content.empty()) return std::nullopt;
  return std::string(content);
}

std::optional<std::uint64_t> Folder::count(std::string_view name) const {
  return parsed(name, text::parse_unsigned);
}

std::optional<unsigned> Folder::number(std::string_view name, unsigned most) const {
  return parsed(name, [&](std::string_view content) -> std::optional<unsigned> {
    const auto value = text::parse_unsigned(content);
    if (!value || *value > most) return std::nullopt;
    return static_cast<unsigned>(*value);
  });
}

void Folder::note(std::string_view name, std::string why) const {
  notes_->push_back({(*this / name).path_, std::move(why)});
}

}  // namespace ibwarden::host
