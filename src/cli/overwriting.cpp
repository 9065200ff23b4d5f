#include "overwriting.hpp"

#include <filesystem>

#include "ibwarden/os/input.hpp"
#include "ibwarden/qos/opensm/options.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {
namespace {

namespace fs = std::filesystem;

bool is_an_output(const Option& option) {
  const std::string_view key = option.key();
  return option.takes_path() &&
         (key == "--output" || key == "--report-file" || key == "--record-answers");
}

// Devices and pipes lose nothing when they are written twice.
bool are_one_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  if (fs::exists(a, ignored))
    return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
  return fs::weakly_canonical(fs::absolute(a, ignored), ignored) ==
         fs::weakly_canonical(fs::absolute(b, ignored), ignored);
}

// An opensm.conf names further files, and copies of those may lie beside it.
void add_named_files(fs::path conf, std::vector<fs::path>& files) {
  std::error_code ignored;
  if (fs::is_directory(conf, ignored)) conf = files.emplace_back(conf / "opensm.conf");
  if (!fs::is_regular_file(conf, ignored)) return;
  const auto options = qos::opensm::parse_options(conf, os::read_bytes(conf, 2 * os::kMiB));
  for (const fs::path named :
       {options.qos_policy_file.value, options.partition_config_file.value}) {
    for (const fs::path& file : {named, conf.parent_path() / named.filename()}) {
      if (fs::exists(file, ignored)) files.push_back(file);
    }
  }
}

std::vector<fs::path> files_of(const Option& option, const Arguments& arguments) {
  std::vector<fs::path> files;
  if (!option.default_value.empty() && !arguments.has(option.key())) {
    files.emplace_back(option.default_value);
  }
  for (const std::string& given : arguments.all(option.key())) {
    files.emplace_back(given == "-" ? "/dev/stdin" : given);
    if (option.key() == "--opensm-conf" || option.key() == "--base") add_named_files(given, files);
  }
  return files;
}

}  // namespace

void refuse_to_overwrite_inputs(const Command& command, const Arguments& arguments) {
  for (const Option& output : command.options) {
    const auto target = is_an_output(output) ? arguments.text(output.key()) : std::nullopt;
    if (!target || target->empty()) continue;
    for (const Option& other : command.options) {
      if (&other == &output || !other.takes_path()) continue;
      const auto is_target = [&](const fs::path& file) { return are_one_file(*target, file); };
      if (std::ranges::none_of(files_of(other, arguments), is_target)) continue;
      if (command.renews != nullptr && command.renews(arguments, output.key(), other.key()))
        continue;
      throw Error({*target},
                  fmt::format("{} would replace this file, which {} {}", output.key(), other.key(),
                              is_an_output(other) ? "writes too" : "reads"),
                  "choose another name for the output file");
    }
  }
}

bool renews_snapshot(const Arguments& arguments, std::string_view output, std::string_view input) {
  if (output != "--output" || (input != "--from" && input != "--baseline")) return false;
  if (input == "--baseline") return true;
  const auto file = arguments.text(output).value();
  return text::trim(os::TextInput::open(file, SIZE_MAX).peek(os::kKiB)).starts_with('{');
}

}  // namespace ibwarden::cli
