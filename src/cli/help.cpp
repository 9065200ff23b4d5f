#include "help.hpp"

#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {
namespace {

constexpr std::size_t kHelpColumn = 28;

std::string help_row(std::string_view left, std::string_view right) {
  const std::string wrapped = text::wrapped(right, kHelpColumn);
  if (left.size() + 4 > kHelpColumn) return fmt::format("  {}\n{}\n", left, wrapped);
  return fmt::format("  {:{}}{}\n", left, kHelpColumn - 2, text::trim(wrapped));
}

}  // namespace

std::string usage_of(const Command& command) {
  std::string usage = fmt::format("ibwarden {}", command.name);
  std::string rest;
  bool has_optional = false;
  for (const Option& option : command.options) {
    if (option.is_positional() && option.repeatable) {
      rest = fmt::format(fmt::runtime(option.names == "COMMAND" ? " -- {}..." : " [{}...]"),
                         option.names);
    } else if (option.required) {
      usage += fmt::format(" {}{}{}", option.key(), option.value.empty() ? "" : " ", option.value);
    } else if (option.is_positional()) {
      usage += fmt::format(" [{}]", option.names);
    } else {
      has_optional = true;
    }
  }
  return usage + (has_optional ? " [OPTION...]" : "") + rest;
}

std::string spelling_of(const Option& option) {
  const auto names = text::split(option.names, ',');
  const std::string spelled = text::join({names.begin(), names.end()}, ", ");
  return option.value.empty() ? spelled : fmt::format("{} {}", spelled, option.value);
}

std::string explanation_of(const Option& option) {
  std::string words(option.help);
  if (!option.choices.empty()) {
    words += ": " + text::listed({option.choices.begin(), option.choices.end()}, "or");
  }
  if (!option.default_value.empty()) words += fmt::format(" (default: {})", option.default_value);
  return words;
}

void write_help(os::Output& out, const Command& command) {
  out.print("{}\n\nUsage: {}\n\n", command.summary, usage_of(command));
  if (!command.description.empty()) out.print("{}\n\n", text::wrapped(command.description, 0));
  for (const Option& option : command.options) {
    out.write(help_row(spelling_of(option), explanation_of(option)));
  }
  if (!command.examples.empty()) out.write("\nExamples:\n");
  for (const std::string_view example : command.examples) out.print("  {}\n", example);
}

std::vector<Job> jobs_under(std::string_view prefix) {
  std::vector<Job> jobs = all_jobs();
  for (Job& job : jobs) {
    std::erase_if(job.commands, [&](const Command& command) {
      return command.run == nullptr || !command.name.starts_with(prefix);
    });
  }
  std::erase_if(jobs, [](const Job& job) { return job.commands.empty(); });
  return jobs;
}

void write_overview(os::Output& out, std::string_view group) {
  const std::string prefix = group.empty() ? "" : fmt::format("{} ", group);
  out.print("An InfiniBand subnet and QoS toolkit\n\nUsage: ibwarden {}COMMAND ...\n", prefix);
  for (const Job& job : jobs_under(prefix)) {
    out.print("\n{}:\n", job.heading);
    for (const Command& command : job.commands) {
      out.write(help_row(command.name.substr(prefix.size()), command.summary));
    }
  }
  out.print("\n'ibwarden {}COMMAND --help' gives a command's options and examples.\n", prefix);
  out.write(
      "Exit status: 0 clean or pass; 1 findings or fail; 2 bad usage or input; 3 incomplete or\n"
      "inconclusive.\n");
}

}  // namespace ibwarden::cli
