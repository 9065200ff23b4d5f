#include <set>

#include "commands.hpp"
#include "ibwarden/host/check.hpp"
#include "ibwarden/host/cluster.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/os/output.hpp"
#include "ibwarden/text/strings.hpp"
#include "launching.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

constexpr std::string_view kHostPlaceholder = "{host}";

std::vector<std::string> hosts_to_check(const Arguments& arguments) {
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  const auto add = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (seen.insert(name).second) hosts.push_back(name);
    }
  };
  for (const auto& list : arguments.all("--hosts")) add(host::parse_host_list(list, {"--hosts"}));
  if (const auto file = arguments.text("--hostfile")) add(host::read_host_file(*file));
  if (hosts.empty() && (arguments.has("--launcher") || arguments.has("--launcher-option"))) {
    throw Error("there are no hosts for the launcher", "name them with --hosts or --hostfile");
  }
  return hosts;
}

std::vector<std::string> remote_check_words(const Arguments& arguments, const std::string& name) {
  std::vector<std::string> words = {agent_program(arguments), "host", "check", "--format=json"};
  if (arguments.has("--policy")) words.emplace_back("--policy=-");
  for (const char* option : {"--device", "--min-firmware", "--expect", "--ignore"}) {
    for (const auto& value : arguments.all(option)) words.push_back(option + ("=" + value));
  }
  if (auto folder = arguments.text("--sysfs")) {
    const std::size_t at = folder->find(kHostPlaceholder);
    if (at != std::string::npos) folder->replace(at, kHostPlaceholder.size(), name);
    words.push_back("--sysfs=" + *folder);
  }
  return words;
}

host::Expectations expectations_from(const Arguments& arguments) {
  host::Expectations expectations{.min_firmware = arguments.text("--min-firmware"),
                                  .ignored_rules = arguments.all("--ignore")};
  if (expectations.min_firmware && !qos::parse_firmware_version(*expectations.min_firmware)) {
    throw arguments.invalid("--min-firmware", "a version such as 16.35.2000");
  }
  if (!arguments.has("--expect")) return expectations;
  const auto ports = host::parse_expected_ports(text::join(arguments.all("--expect"), ","));
  if (!ports) {
    throw arguments.invalid("--expect", "a count and a rate, such as 8x400Gbit or 2x100Gbit:eth");
  }
  expectations.ports = *ports;
  return expectations;
}

void refuse_this_host_under_other_names(const Arguments& arguments,
                                        const std::vector<std::string>& hosts) {
  const bool has_a_copy_for_each =
      arguments.text("--sysfs").value_or("").find(kHostPlaceholder) != std::string::npos;
  if (launcher_from(arguments).kind != os::Launcher::Kind::local || has_a_copy_for_each) return;
  if (hosts.size() == 1 && arguments.has("--sysfs")) return;
  for (const std::string& name : hosts) {
    if (name == "localhost" || name == os::own_host_name()) continue;
    throw Error(
        fmt::format("--launcher local would check {} and report it as {}",
                    arguments.has("--sysfs") ? "the same folder for every host" : "this host",
                    name),
        "use --launcher ssh, or give each host its own copy, as in --sysfs 'saved/{host}'");
  }
}

Report check_hosts(const Arguments& arguments) {
  host::Expectations expectations = expectations_from(arguments);
  std::string policy_text;
  if (const auto path = arguments.text("--policy")) {
    policy_text = os::read_text(*path, os::kMiB);
    expectations.policy = qos::parse_policy(*path, policy_text);
  }
  if (std::vector<std::string> hosts = hosts_to_check(arguments); !hosts.empty()) {
    refuse_this_host_under_other_names(arguments, hosts);
    const auto command = [&](const auto& name) { return remote_check_words(arguments, name); };
    return host::check_cluster({launcher_from(arguments), std::move(hosts), command, policy_text,
                                arguments.duration("--timeout").value(),
                                expectations.ignored_rules});
  }
  const host::Inventory inventory =
      host::read_inventory({.sysfs = arguments.text("--sysfs"),
                            .devices = arguments.all("--device"),
                            .roce_settings = expectations.policy && expectations.policy->roce});
  return host::check(inventory, expectations);
}

int run_host_check(const Arguments& arguments) {
  const Report report = check_hosts(arguments);
  if (arguments.text("--format") != "line") return print_report(arguments, report);
  os::write_stdout([&](os::Output& out) { out.print("{}\n", host::as_line(report)); });
  return report.exit_status();
}

Options report_options_with_line() {
  Options options = report_options();
  std::ranges::find(options, "--format", &Option::key)->choices.emplace_back("line");
  return options;
}

}  // namespace

Command host_check_command() {
  return {
      .name = "host check",
      .summary = "Show a host's RDMA devices, and find what slows them",
      .description =
          "Lists devices, firmware, ports, GIDs, interfaces, SR-IOV functions and counters. It "
          "finds ports that are down or have no manager, slow PCIe links, interrupts on the wrong "
          "NUMA node, too little locked memory, missing modules and permissions, and differing or "
          "old firmware. A value that is missing or cannot be understood is listed as not checked. "
          "If that value is a port's state, or one that an option asks to check, the exit status "
          "is 3 instead of 0.\n\n"
          "With --expect, a missing port is found too. --format line prints one line that can be a "
          "node's drain reason.\n\n"
          "With --policy it also compares MTUs and the settings of the policy's roce section, and "
          "gives the command that corrects each mismatch. That may need root. It changes no "
          "setting.\n\n"
          "With --hosts or --hostfile it runs on each host, merges the findings, and names the "
          "hosts that differ from the rest, and the ports whose errors stand out. The policy is "
          "sent to each host. --sysfs is then a path on each host, in which {host} stands for the "
          "host's name.",
      .examples = {"ibwarden host check", "ibwarden host check --expect 8x400Gbit --format line",
                   "ibwarden host check --policy policies/roce-lossless.yaml",
                   "ibwarden host check --sysfs saved/sys",
                   "ibwarden host check --launcher srun --hosts 'gpu[01-64]'"},
      .options =
          combined({{{"--sysfs", "DIR", "Read a saved copy of /sys, or of its class/infiniband"},
                     {"--policy", "POLICY", "Compare MTUs and RoCE settings with this policy"},
                     {.names = "-d,--device",
                      .value = "NAME",
                      .help = "Only this device",
                      .repeatable = true},
                     {.names = "--expect",
                      .value = "PORTS",
                      .help = "The ports that must be up, such as 8x400Gbit or 2x100Gbit:eth",
                      .repeatable = true},
                     {.names = "--ignore",
                      .value = "RULE",
                      .help = "Report this rule's findings as information, which does not affect "
                              "the exit status",
                      .repeatable = true},
                     {"--min-firmware", "VERSION", "The oldest firmware to accept"},
                     {.names = "--hosts",
                      .value = "LIST",
                      .help = "Check these hosts, such as gpu[01-16],head",
                      .repeatable = true},
                     {"--hostfile", "FILE", "Check the hosts that this file lists"},
                     {"--timeout", "TIME", "How long each host may take", "30s"}},
                    launcher_options(),
                    report_options_with_line()}),
      .run = run_host_check};
}

}  // namespace ibwarden::cli
