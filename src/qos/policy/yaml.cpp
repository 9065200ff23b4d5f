#include "policy/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/node/node.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::yaml {
namespace {

constexpr std::size_t kDeepest = 16;
constexpr std::size_t kMostValues = 50'000;
constexpr std::size_t kMostTextBytes = 1 << 20;
constexpr std::size_t kMostStrayCharacters = 20;

FilePlace place_at(const std::string& file, const YAML::Mark& mark) {
  if (mark.is_null()) return {file};
  return {file, static_cast<std::size_t>(mark.line) + 1, static_cast<std::size_t>(mark.column) + 1};
}

// Builds the tree from the parser's events, so that a limit stops the work as it is passed.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string file, std::string_view content)
      : file_(std::move(file)), content_(content) {}

  Value take() { return std::move(root_); }
  bool is_plain_text() const { return root_.is_scalar(); }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!open_.empty() || anchor != 0) close(start(Value::Kind::nothing, mark), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& scalar) override {
    // YAML joins a stray line to the value above it. That is probably intended only in a list with
    // commas.
    if (tag == "?" && !open_.empty() && scalar.find(',') == std::string::npos && anchor == 0 &&

        !content_.substr(mark.pos).starts_with(scalar)) {
      throw Error(place_at(file_, mark), "this value runs on into the next line",
                  "look there for a missing colon, or too much indentation");
    }
    Value value = start(Value::Kind::scalar, mark);
    value.text = scalar;
    close(std::move(value), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) {
      throw Error(place_at(file_, mark), "this alias is inside its own anchor", "write it out");
    }
    charge(found->second, open_.size(), mark);
    close(found->second, 0);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.emplace_back(start(Value::Kind::list, mark), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.emplace_back(start(Value::Kind::map, mark), anchor);
  }
  void OnSequenceEnd() override { OnMapEnd(); }
  void OnMapEnd() override {
    auto [value, anchor] = std::move(open_.back());
    open_.pop_back();
    close(std::move(value), anchor);
  }

 private:
  Value start(Value::Kind kind, const YAML::Mark& mark) {
    const FilePlace place = place_at("", mark);
    if (open_.empty() && root_.kind != Value::Kind::nothing) {
      throw Error(place_at(file_, mark), "a second YAML document starts here",
                  "keep one policy to a file, and indent its top keys alike");
    }
    Value value{.kind = kind, .line = place.line, .column = place.column};
    charge(value, open_.size(), mark);
    return value;
  }

  void close(Value value, YAML::anchor_t anchor) {
    if (anchor != 0) anchored_[anchor] = value;
    if (open_.empty()) {
      root_ = std::move(value);
    } else {
      open_.back().first.items.push_back(std::move(value));
    }
  }

  void charge(const Value& value, std::size_t depth, const YAML::Mark& mark) {
    if (depth > kDeepest) {
      throw Error(place_at(file_, mark), fmt::format("this is nested more than {} deep", kDeepest),
                  "check that this is a policy");
    }
    text_bytes_ += value.text.size();
    if (++values_ > kMostValues || text_bytes_ > kMostTextBytes) {
      throw Error(place_at(file_, mark),
                  fmt::format("with its aliases expanded, the file has over {} values or 1 MiB",
                              text::with_commas(kMostValues)),
                  "use fewer aliases, and ranges for runs of GUIDs");
    }
    for (const Value& item : value.items) charge(item, depth + 1, mark);
  }

  std::string file_;
  std::string_view content_;
  Value root_;
  std::vector<std::pair<Value, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, Value> anchored_;
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
};

// For these characters, yaml-cpp gives a misleading error, or reads a structure that differs from
// what the user sees.
void refuse_stray_characters(const std::string& file, std::string_view content) {
  std::vector<Problem> problems;
  std::size_t number = 0;
  for (const std::string_view whole : text::split(content, '\n')) {
    ++number;
    if (whole.find('\0') != std::string_view::npos) {
      throw Error({file, number}, "this is not a text file", "name a YAML policy");
    }
    const std::string_view line = whole.substr(0, whole.find('#'));
    if (text::trim(line).empty() || problems.size() == kMostStrayCharacters) continue;
    if (const auto tab = line.find('\t'); tab < line.find_first_not_of(" \t")) {
      problems.push_back({{file, number, tab + 1},
                          "a tab indents this line, which YAML forbids",
                          "indent with spaces"});
    } else if (line.starts_with("```")) {
      problems.push_back({{file, number, 1},
                          "this is a Markdown fence, pasted with the policy",
                          "remove the line"});
    } else if (const auto blank = line.find("\u00a0"); blank != std::string_view::npos) {
      problems.push_back({{file, number, blank + 1},
                          "this is a no-break space, as pasted from a web page",
                          "type an ordinary space"});
    }
  }
  if (!problems.empty()) throw Error(std::move(problems));
}

}  // namespace

Value parse(const std::string& file, std::string content) {
  refuse_stray_characters(file, content);
  std::ranges::replace(content, '\t', ' ');
  // With a line end last, yaml-cpp lets an unclosed quote swallow the rest of the file.
  content.erase(content.find_last_not_of(" \n") + 1);
  std::istringstream stream(content);
  TreeBuilder builder(file, content);
  try {
    YAML::Parser parser(stream);
    // On a stray comma the parser gives empty documents for ever.
    for (int documents = 0; !builder.is_plain_text() && parser.HandleNextDocument(builder);
         ++documents) {
      if (documents == 8)
        throw Error({file}, "this is not one YAML document", "look for a stray ','");
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      throw Error(place_at(file, error.mark), "the file ends inside a quoted text",
                  "close the quote");
    }
    throw Error(place_at(file, error.mark), "this is not valid YAML: " + error.msg,
                "check the indentation, brackets and colons here and on the line before; put a "
                "host list in quotes, and '#' before a title");
  }
  return builder.take();
}

}  // namespace ibwarden::qos::yaml
