#include "parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ibwarden/report/provenance.hpp"
#include "ibwarden/text/strings.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string names(option.names);
  if (option.is_flag()) return app.add_flag(names);
  CLI::Option* declared = app.add_option(names);
  if (option.value.ends_with("...")) declared->expected(1, -1)->allow_extra_args();
  if (!option.is_positional()) return declared->take_all();
  return option.repeatable ? declared->expected(0, -1)->allow_extra_args() : declared;
}

Error unexpected(const Command& command, const std::string& word, const std::string& see_help) {
  if (!word.starts_with('-')) return {"unexpected argument '" + word + "'", see_help};
  std::vector<std::string> known;
  for (const Option& option : command.options) {
    if (!option.is_positional()) known.emplace_back(option.key());
  }
  // The value is left out, because it may be a key.
  const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
  const auto meant = name.size() > 2 ? text::nearest(name, known) : std::nullopt;
  return {"unknown option " + name, meant ? "did you mean " + *meant + "?" : see_help};
}

// Completes the start of a long option to its whole name, as getopt_long() does.
std::string completed(const Command& command, const std::string& word) {
  const std::string start = word.substr(0, word.find('='));
  if (!command.takes_prefixes || !start.starts_with("--") || start == "--") return word;
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    if (option.key() == start) return word;
    if (option.key().starts_with(start)) names.emplace_back(option.key());
  }
  if (names.size() > 1) {
    throw Error(start + " matches several options", "write " + text::listed(names, "or"));
  }
  return names.empty() ? word : names.front() + word.substr(start.size());
}

void check_values(const Option& option, const Arguments& arguments, const std::string& see_help) {
  const std::string key(option.key());
  if (option.required && !arguments.has(key)) throw Error(key + " is required", see_help);
  const std::vector<std::string> choices(option.choices.begin(), option.choices.end());
  if (choices.empty() || !arguments.has(key)) return;
  if (std::ranges::find(choices, *arguments.text(key)) == choices.end()) {
    throw arguments.invalid(key, text::listed(choices, "or"));
  }
}

// The last value of an option wins, which lets a wrapper's defaults be overridden. But these
// options name what is checked, so the user is told of a value that is not looked at.
void note_ignored_input(const Option& option, const Arguments& arguments) {
  constexpr std::array<std::string_view, 8> kSubjects = {
      "--from",      "--plan",     "--policy", "--opensm-conf",
      "--reexamine", "--hostfile", "--hosts",  "--to"};
  if (option.repeatable || std::ranges::count(kSubjects, option.key()) == 0) return;
  const std::vector<std::string>& given = arguments.all(option.key());
  for (const std::string& value : given) {
    if (value == given.back()) continue;
    log(fmt::format("{} takes one value, so '{}' is not checked; only '{}' is", option.key(), value,
                    given.back()));
  }
}

// A key is the word after its option, or the end of the option's own word. It is hidden even if it
// is not a number, because a mistyped key gives away most of the real key.
void hide_key(const Option& option, const std::string& key, std::vector<std::string>& words) {
  const auto names = text::split(option.names, ',');
  const auto ends_in_option = [&](std::string_view word) {
    if (word.ends_with('=')) word.remove_suffix(1);
    const bool is_short = word.starts_with('-') && !word.starts_with("--");
    return std::ranges::any_of(names, [&](std::string_view name) {
      return word == name || (is_short && name.size() == 2 && word.ends_with(name.back()));
    });
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].ends_with(key)) continue;
    const std::string start = words[i].substr(0, words[i].size() - key.size());
    const bool follows_option = start.empty() && i > 0 && ends_in_option(words[i - 1]);
    if (follows_option || ends_in_option(start)) words[i] = start + std::string(report::kHiddenKey);
  }
}

std::string command_line_of(const Command& command, const Arguments& arguments,
                            std::vector<std::string> words) {
  for (const Option& option : command.options) {
    if (!option.takes_key()) continue;
    for (const std::string& key : arguments.all(option.key())) hide_key(option, key, words);
  }
  std::string line = "ibwarden " + std::string(command.name);
  for (const std::string& word : words) line += " " + text::shell_quoted(word);
  // An option such as --fail-with holds a shell command, which may contain other programs' keys.
  return report::without_keys(line);
}

}  // namespace

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  const std::string see_help = "see 'ibwarden " + std::string(command.name) + " --help'";
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<CLI::Option*> declared;
  declared.reserve(command.options.size());
  for (const Option& option : command.options) declared.push_back(declare(app, option));
  std::vector<std::string> last_first(words.rbegin(), words.rend());
  for (std::string& word : last_first) word = completed(command, word);
  try {
    app.parse(std::move(last_first));
  } catch (const CLI::ParseError& error) {
    throw Error(error.what(), see_help);
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") throw unexpected(command, word, see_help);
  }

  Arguments arguments;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const Option& option = command.options[i];
    std::vector<std::string> given = declared[i]->results();
    // "--yes=no" must never count as "--yes".
    if (option.is_flag() && std::ranges::count(given, "true") != std::ssize(given)) {
      throw Error(std::string(option.key()) + " takes no value", see_help);
    }
    arguments.set(option.key(), std::move(given), option.default_value);
    check_values(option, arguments, see_help);
    note_ignored_input(option, arguments);
  }
  arguments.command_line = command_line_of(command, arguments, words);
  return arguments;
}

}  // namespace ibwarden::cli
