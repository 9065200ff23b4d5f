#include "completions.hpp"

#include <algorithm>

#include "catalogue.hpp"
#include "command.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {
namespace {

// The words that an option's value may be, if they are known.
std::vector<std::string> values_of(const Option& option) {
  std::vector<std::string> values(option.choices.begin(), option.choices.end());
  if (option.names == "RULE") {
    for (const Rule& rule : all_rules()) values.emplace_back(rule.name);
  }
  return values;
}

// The commands of a group, or with "", those that are in none.
std::vector<Command> members_of(const std::vector<Command>& commands, std::string_view group) {
  std::vector<Command> members;
  for (Command command : commands) {
    const std::size_t blank = command.name.rfind(' ');
    if ((blank == std::string_view::npos ? "" : command.name.substr(0, blank)) != group) continue;
    command.name.remove_prefix(blank + 1);
    members.push_back(std::move(command));
  }
  return members;
}

std::vector<Command> commands_and_root() {
  std::vector<Command> commands = all_commands();
  commands.push_back({.options = {{"--version", "", "Print the version"}}});
  return commands;
}

std::string bash_offer(const Option& option) {
  if (option.value == "DEVICE") return "words=$(ls /sys/class/infiniband 2>/dev/null)";
  if (option.takes_path()) return "paths=1";
  return "words=" + text::shell_quoted(text::join(values_of(option), " "));
}

void write_bash_case(os::Output& out, const Command& command) {
  out.print("    '{}')\n      case $previous in\n", command.name);
  std::vector<std::string> flags = {"--help"};
  std::string positional = "words=";
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      if (positional == "words=") positional = bash_offer(option);
      continue;
    }
    flags.emplace_back(option.key());
    std::string names(option.names);
    std::ranges::replace(names, ',', '|');
    if (!option.is_flag()) out.print("        {}) {} ;;\n", names, bash_offer(option));
  }
  if (command.run == nullptr) {
    std::vector<std::string> names;
    for (const Command& member : members_of(all_commands(), command.name)) {
      names.emplace_back(member.name);
    }
    positional = fmt::format("words='{}'", text::join(names, " "));
  }
  out.print("        *) if [[ $current == -* ]]; then words='{}'; else {}; fi ;;\n      esac ;;\n",
            text::join(flags, " "), positional);
}

std::string zsh_escaped(std::string_view words) {
  std::string escaped;
  for (const char c : words) {
    if (std::string_view("[]:\\").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string zsh_offer(const Option& option) {
  const std::vector<std::string> values = values_of(option);
  const std::string action = option.value == "DEVICE"    ? "{compadd /sys/class/infiniband/*(N:t)}"
                             : option.names == "COMMAND" ? "_normal"
                             : option.takes_path()       ? "_files"
                             : values.empty()            ? " "
                                                         : "(" + text::join(values, " ") + ")";
  return fmt::format(":{}:{}", zsh_escaped(option.is_positional() ? option.names : option.value),
                     action);
}

void write_zsh_case(os::Output& out, const Command& command) {
  out.print("  '{}')\n    _arguments -S '--help[Print the options and examples]'", command.name);
  const auto add = [&](const std::string& spec) {
    out.print(" \\\n      {}", text::shell_quoted(spec));
  };
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      add((option.repeatable ? "*:" : option.required ? "" : ":") + zsh_offer(option));
      continue;
    }
    for (const std::string_view name : text::split(option.names, ',')) {
      add(fmt::format("{}{}{}[{}]{}", option.repeatable ? "*" : "", name,
                      option.is_flag() || !name.starts_with("--") ? "" : "=",
                      zsh_escaped(option.help.substr(0, option.help.find('\n'))),
                      option.is_flag() ? "" : zsh_offer(option)));
    }
  }
  if (command.run != nullptr) return out.write(" ;;\n");
  add(":command:->command");
  out.write("\n    members=(");
  for (const Command& member : members_of(all_commands(), command.name)) {
    out.print("\n      {}", text::shell_quoted(fmt::format("{}:{}", member.name, member.summary)));
  }
  out.write(")\n    [[ $state != command ]] || _describe command members ;;\n");
}

std::string group_pattern() {
  std::vector<std::string> groups;
  for (const Command& command : all_commands()) {
    if (command.run == nullptr) groups.emplace_back(command.name);
  }
  return text::join(groups, "|");
}

}  // namespace

void write_bash_completion(os::Output& out) {
  out.print(R"sh(# shellcheck shell=bash
# Made by: ibwarden completion bash
_ibwarden() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}}
  local command='' words='' paths=''
  # Bash makes three words of --option=value.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD-2]}}
  [[ $current != = ]] || current=
  ((COMP_CWORD < 2)) || command=${{COMP_WORDS[1]}}
  case $command in {}) ((COMP_CWORD < 3)) || command+=" ${{COMP_WORDS[2]}}" ;; esac
  case $command in
)sh",
            group_pattern());
  for (const Command& command : commands_and_root()) write_bash_case(out, command);
  out.write(R"sh(  esac
  [[ -z $paths ]] || compopt -o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -F _ibwarden ibwarden
)sh");
}

void write_zsh_completion(os::Output& out) {
  out.print(R"sh(#compdef ibwarden
# Made by: ibwarden completion zsh
local command context state state_descr line members
local -A opt_args
while ((CURRENT > 2)) && [[ $command == (|{}) && $words[2] != -* ]]; do
  command+=${{command:+ }}$words[2]
  shift words
  ((CURRENT--))
done
case $command in
)sh",
            group_pattern());
  for (const Command& command : commands_and_root()) write_zsh_case(out, command);
  out.write("esac\n");
}

}  // namespace ibwarden::cli
