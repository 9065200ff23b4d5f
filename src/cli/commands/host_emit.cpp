#include <filesystem>

#include "commands.hpp"
#include "file_set.hpp"
#include "ibwarden/host/emit.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/text/strings.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

std::vector<host::EmittedFile> host_files(const host::Emitted& emitted) {
  return {emitted.script, emitted.unit, emitted.comware, emitted.cumulus};
}

void write_host_files(const std::filesystem::path& folder, host::Emitted& emitted) {
  namespace fs = std::filesystem;
  write_all_or_none(folder, host_files(emitted));
  std::vector<std::string> names;
  for (const host::EmittedFile& file : host_files(emitted)) names.push_back(file.name);
  std::error_code error;
  fs::permissions(folder / emitted.script.name, fs::perms::owner_exec, fs::perm_options::add,
                  error);
  emitted.report.headlines.push_back(
      fmt::format("wrote {} in {}", text::listed(names), folder.string()));
}

// The other files follow the script as comments, so that the whole output can be run as it is.
void print_as_one_script(os::Output& out, const host::Emitted& emitted) {
  out.write(emitted.script.text);
  const auto comment = [&](const std::string& title, const std::string& content) {
    out.print("\n# ---- {} ----\n", title);
    for (const std::string_view line : text::split(text::trim(content), '\n')) {
      out.print("#{}{}\n", line.empty() ? "" : " ", line);
    }
  };
  comment("the switches", os::write_to_string([&](os::Output& table) {
            report::write_text(table, emitted.report, {});
          }));
  for (const auto* file : {&emitted.comware, &emitted.cumulus, &emitted.unit}) {
    comment(file->name, file->text);
  }
}

int run_host_emit(const Arguments& arguments) {
  host::Emitted emitted =
      host::emit(qos::read_policy(*arguments.text("POLICY")), arguments.all("--device"));
  if (const auto folder = arguments.text("--output")) {
    if (folder->empty()) throw arguments.invalid("--output", "a folder");
    write_host_files(*folder, emitted);
  } else if (arguments.text("--format") == "text") {
    os::write_stdout([&](os::Output& out) { print_as_one_script(out, emitted); });
    return emitted.report.exit_status();
  }
  text::Json::Object contents;
  for (const auto& [name, content] : host_files(emitted)) contents.emplace_back(name, content);
  emitted.report.details.emplace_back("contents", std::move(contents));
  return print_report(arguments, emitted.report);
}

}  // namespace

Command host_emit_command() {
  return {
      .name = "host emit",
      .summary = "Turn a policy's roce section into a script for hosts, and switch settings",
      .description =
          "The script makes RoCE v2 RDMA-CM's default, and sets the default ToS, the MTU, DSCP "
          "trust and its map to priorities, ETS shares, PFC and ECN. It changes only what differs, "
          "and names what a device does not support. A systemd unit runs it at each boot.\n\n"
          "The switches' side comes as a table, and as configuration for H3C Comware and NVIDIA "
          "Cumulus. Those follow the makers' manuals, and were not tried on a switch.\n\n"
          "With -o it writes ibwarden-roce.sh, ibwarden-roce.service, comware.txt and cumulus.txt, "
          "and prints the table. Without -o, it prints the script, with the other files as "
          "comments at its end. It never runs the script.",
      .examples = {"ibwarden host emit policies/roce-lossless.yaml -o out",
                   "ibwarden host emit policies/roce-lossless.yaml --device mlx5_bond_0 > roce.sh"},
      .options = combined({{{.names = "POLICY",
                             .help = "A policy with a roce section; see ibwarden-policy(5)",
                             .required = true},
                            {"-o,--output", "DIR", "The folder to write to"},
                            {.names = "-d,--device",
                             .value = "NAME",
                             .help = "Have the script set only this device, not every RoCE device",
                             .repeatable = true}},
                           report_options()}),
      .run = run_host_emit};
}

}  // namespace ibwarden::cli
