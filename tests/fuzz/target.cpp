#include "target.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "ibwarden/os/descriptor.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/report/html.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/report/run.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::fuzz {

void require(bool condition, std::string_view promise) {
  if (condition) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

void render(const Report& report, const Snapshot* snapshot) {
  const std::string page =
      os::write_to_string([&](os::Output& out) { report::write_html(out, report, {snapshot}); });
  require(text::is_utf8(page) && page.find("<fuzz") == std::string::npos,
          "text stays text on the page");
  const report::Run run = {
      .command = "fuzz", .exit_status = report.exit_status(), .report = report};
  const std::string for_programs = os::write_to_string([&](os::Output& out) {
    report::write_junit(out, run);
    report::write_metrics(out, run);
  });
  require(text::is_utf8(for_programs), "JUnit and metrics are UTF-8");
  const std::string text = os::write_to_string(
      [&](os::Output& out) { report::write_text(out, report, {.every_place = true}); });
  require(text.find_first_of("\x1b\r\a\b") == std::string::npos, "text cannot steer a terminal");
  try {
    text::parse_json(os::write_to_string([&](os::Output& out) { report::write_json(out, report); }),
                     {"the report"});
  } catch (const Error& error) {
    require(false, error.what());
  }
}

std::string source_file(const std::string& path) {
  return os::read_bytes(std::filesystem::path(IBWARDEN_SOURCE_DIR) / path, os::kMiB);
}

Seeds source_files(const std::string& folder, std::string_view prefix) {
  Seeds seeds;
  const auto path = std::filesystem::path(IBWARDEN_SOURCE_DIR) / folder;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path().filename().string().starts_with(prefix))
      seeds.push_back(source_file(entry.path()));
  }
  std::ranges::sort(seeds);
  return seeds;
}

std::string as_file(std::string_view bytes) {
  static os::Descriptor file;
  file = os::Descriptor(memfd_create("input", MFD_CLOEXEC));
  os::write_to(file.get(), "the input", [&](os::Output& out) { out.write(bytes); });
  return fmt::format("/proc/self/fd/{}", file.get());
}

}  // namespace ibwarden::fuzz
