#include "check/reports.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "event/counter_table.h"
#include "tool/console.h"

namespace pipes {
namespace {

constexpr int kSummaryVersion = 1;
constexpr size_t kStderrLines = 40;

// XML has no way to hold control characters, broken UTF-8, U+FFFE or U+FFFF.
std::string xml_text(std::string_view bytes) {
  constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"&", "&amp;"},   {"<", "&lt;"},         {">", "&gt;"},
      {"\"", "&quot;"}, {"\uFFFE", "\\ufffe"}, {"\uFFFF", "\\uffff"},
  };
  std::string text = printable(bytes, "\n\t");
  for (const auto& [plain, escape] : kEscapes) text = fmt::to_string(fmt::join(split(text, plain), escape));
  return text;
}

std::string test_case(const CheckReport& report, std::string_view name, double seconds,
                      std::string_view body) {
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                     xml_text(report.name), xml_text(name), seconds, body);
}

std::string failure_element(const Verdict& verdict) {
  if (verdict.passed) return "";
  return fmt::format("<failure message=\"{}\">{}</failure>", xml_text(split(verdict.message, "\n")[0]),
                     xml_text(verdict.message));
}

double total_seconds(const CheckReport& report) {
  double seconds = report.job_seconds;
  for (const Verdict& verdict : report.verdicts) seconds += verdict.seconds;
  return seconds;
}

}  // namespace

bool CheckReport::passed() const {
  return job.succeeded && !has_lost_report && std::ranges::all_of(verdicts, &Verdict::passed);
}

std::string junit_xml(const CheckReport& report) {
  const JobResult& job = report.job;
  const std::string streams = fmt::format("<system-out></system-out><system-err>{}</system-err>",
                                          xml_text(join(report.hazards, "\n")));
  const Verdict of_job{.passed = job.succeeded, .message = job.cause};
  std::string cases = test_case(report, "job", report.job_seconds, failure_element(of_job) + streams);
  for (const Verdict& verdict : report.verdicts)
    cases += test_case(report, verdict.name, verdict.seconds, failure_element(verdict));
  for (const std::string& name : report.unrun_checks)
    cases += test_case(report, name, 0, "<skipped message=\"the job failed\"/>");
  const std::string frame = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.3f}\">\n"
      "{}  </testsuite>\n</testsuites>\n",
      xml_text(report.name), 1 + report.verdicts.size() + report.unrun_checks.size(),
      !job.succeeded + std::ranges::count(report.verdicts, false, &Verdict::passed),
      report.unrun_checks.size(), total_seconds(report), cases);
  // The table may have megabytes, and so is held only once.
  const size_t place = frame.find("</system-out>");
  std::string text = frame.substr(0, place);
  text.reserve(frame.size() + Counters::kMaxJobBytes);
  write_counter_table(job.counters, [&](std::string_view piece) { text += xml_text(piece); });
  text.append(frame, place);
  return text;
}

std::string summary_json(const CheckReport& report) {
  const JobResult& job = report.job;
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json causes = job.succeeded ? Json::array() : Json::array({job.cause});
  Json checks = Json::array();
  for (const Verdict& verdict : report.verdicts) {
    checks.push_back({{"name", verdict.name},
                      {"passed", verdict.passed},
                      {"message", verdict.message},
                      {"seconds", verdict.seconds}});
    if (!verdict.passed) causes.push_back(verdict.message);
  }
  Json attempts = Json::array();
  for (const AttemptState& attempt : job.failures) {
    attempts.push_back({{"attempt", attempt.id},
                        {"input", attempt.input},
                        {"cause", attempt.failure.text(kStderrLines)},
                        {"is_final", attempt.is_final}});
  }
  const Json summary = {
      {"version", kSummaryVersion},
      {"status", report.passed() ? "succeeded" : "failed"},
      {"causes", causes},
      {"job",
       {{"id", or_null(job.id)},
        {"name", report.name},
        {"succeeded", job.succeeded},
        {"folder", or_null(job.job_folder)}}},
      {"times",
       {{"started_ms", report.started_ms},
        {"map_seconds", report.map_seconds},
        {"job_seconds", report.job_seconds},
        {"total_seconds", total_seconds(report)}}},
      {"counters", nullptr},
      {"failed_attempts", attempts},
      {"hazards", report.hazards},
      {"checks", checks},
      {"shake",
       report.shake_seed ? Json{{"seed", *report.shake_seed}, {"depends_on", report.depends_on}} : Json()}};
  return job.counters.dump_in(summary, 2) + "\n";
}

void print_verdicts(const CheckReport& report, bool quiet) {
  for (const Verdict& verdict : report.verdicts) {
    if (verdict.passed && quiet) continue;
    print_error("pipes-submit",
                verdict.name + (verdict.passed ? " passed: " : " failed: ") + verdict.message);
  }
}

}  // namespace pipes
