#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ibwarden/report/metrics.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::report {
namespace {

void append_label_value(std::string& text, std::string_view value) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(value, plain)) {
    text += value;
    return;
  }
  for (const std::string_view line : text::split(value, '\n')) {
    if (line.data() != value.data()) text += "\\n";
    for (const char c : text::printable(line)) {
      if (c == '"' || c == '\\') text += '\\';
      text += c;
    }
  }
}

}  // namespace

Labels::Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> labels) {
  for (const auto& [name, value] : labels) add(name, value);
}

Labels& Labels::add(std::string_view name, std::string_view value) {
  text_.append(text_.empty() ? "" : ",").append(name).append("=\"");
  append_label_value(text_, value);
  text_ += '"';
  return *this;
}

Labels& Labels::add(const Labels& more) {
  text_.append(text_.empty() || more.text_.empty() ? "" : ",").append(more.text_);
  return *this;
}

void Exposition::family(std::string_view name, MetricType type, std::string_view help) {
  name_ = name;
  heading_ = fmt::format("# HELP {} ", name);
  for (const char c : text::printable(help)) heading_.append(c == '\\' ? 2 : 1, c);
  heading_ +=
      fmt::format("\n# TYPE {} {}\n", name, type == MetricType::gauge ? "gauge" : "counter");
}

void Exposition::begin_sample(const Labels& labels, const Labels& more) {
  line_.assign(heading_).append(name_);
  heading_.clear();
  char separator = '{';
  for (const std::string* text : {&common_.text(), &labels.text(), &more.text()}) {
    if (!text->empty()) line_.append(1, std::exchange(separator, ',')).append(*text);
  }
  line_ += separator == ',' ? "} " : " ";
  out_.write(line_);
}

void Exposition::end_sample(double value) {
  if (std::isfinite(value)) return out_.print("{}\n", value);
  out_.write(std::isnan(value) ? "NaN\n" : value > 0 ? "+Inf\n" : "-Inf\n");
}

void Exposition::end_sample(std::int64_t value) { out_.print("{}\n", value); }

void Exposition::end_sample(std::uint64_t value) {
  const fmt::format_int digits(value);
  out_.write({digits.data(), digits.size()});
  out_.write("\n");
}

}  // namespace ibwarden::report
