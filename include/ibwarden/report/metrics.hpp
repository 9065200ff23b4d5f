#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/output.hpp"

// Prometheus's text exposition format, version 0.0.4.
namespace ibwarden::report {

inline constexpr std::string_view kMetricsContentType = "text/plain; version=0.0.4; charset=utf-8";

// Labels are escaped as they are added, so build a port's labels once and reuse them in every
// family. Values may be any bytes: invalid UTF-8 and control characters other than a line feed
// become the text \xNN.
class Labels {
 public:
  Labels() = default;
  Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> labels);

  Labels& add(std::string_view name, std::string_view value);
  Labels& add(const Labels& more);

  // node="leaf001",port="5"
  const std::string& text() const { return text_; }
  auto operator<=>(const Labels&) const = default;

 private:
  std::string text_;
};

enum class MetricType : std::uint8_t { gauge, counter };

// Writes families one after another. Begin each only once, and give no two of its samples the same
// labels. A family without samples is left out.
//
//   metrics.family("ibwarden_port_errors_total", MetricType::counter, "Errors, by counter.");
//   metrics.sample(port_labels, counter_label, 12);
class Exposition {
 public:
  // Every sample gets the `common` labels.
  explicit Exposition(os::Output& out, Labels common = {})
      : out_(out), common_(std::move(common)) {}

  void family(std::string_view name, MetricType type, std::string_view help);

  // Integers are written exactly.
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  void sample(const Labels& labels, const Labels& more, Number value) {
    begin_sample(labels, more);
    if constexpr (std::floating_point<Number>) {
      end_sample(static_cast<double>(value));
    } else if constexpr (std::signed_integral<Number>) {
      end_sample(static_cast<std::int64_t>(value));
    } else {
      end_sample(static_cast<std::uint64_t>(value));
    }
  }
  void sample(const Labels& labels, auto value) { sample(labels, {}, value); }
  void sample(auto value) { sample({}, {}, value); }

  // A family of one sample.
  void gauge(std::string_view name, std::string_view help, auto value) {
    family(name, MetricType::gauge, help);
    sample(value);
  }

 private:
  void begin_sample(const Labels& labels, const Labels& more);
  void end_sample(double value);
  void end_sample(std::int64_t value);
  void end_sample(std::uint64_t value);

  os::Output& out_;
  Labels common_;
  std::string name_;
  std::string heading_;  // until the family's first sample
  std::string line_;
};

// At most this many places of each rule get a series in ibwarden_finding_info.
inline constexpr std::size_t kMostPlacesInMetrics = 100;

// These gauges:
//   ibwarden_report_exit_status, ibwarden_report_complete, ibwarden_report_not_checked
//   ibwarden_report_verdict{verdict}        1 or 0 for each of the three, if there is a verdict
//   ibwarden_report_findings{severity}      always all three, so that 0 can be seen
//   ibwarden_findings{rule,severity}        only rules that found something, as are the next two
//   ibwarden_finding_places{rule,severity}  a cable counts once
//   ibwarden_finding_info{rule,severity,node,guid,port,peer,peer_port}, or {...,file,line}
//   ibwarden_finding_host_info{...,host}    the same labels, for each host at the place
void write_findings(Exposition& metrics, const Report& report);

}  // namespace ibwarden::report
