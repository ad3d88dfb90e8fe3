#include <algorithm>

#include "budget/machine.h"
#include "conf/keys.h"
#include "host/child.h"
#include "host/environment.h"
#include "host/framing.h"
#include "host/program_steps.h"
#include "host/reporter.h"

namespace pipes {
namespace {

// Past 64 MiB of pipes in all, Linux gives a user only tiny ones.
int pipe_bytes() {
  static const int bytes = std::clamp((8 << 20) / usable_cores(), 64 << 10, 1 << 20);
  return bytes;
}

// Hadoop buffers this much, and so never learns that a command ignored a smaller input.
constexpr uint64_t kMayLeaveUnreadBytes = 128 << 10;

class StreamingStep final : public Step {
 public:
  StreamingStep(Program its_program, Role its_role, const Configuration& conf)
      : program(std::move(its_program)),
        role(its_role),
        framing(conf, its_role),
        exit_code_matters(conf.get(keys.non_zero_exit_is_failure)),
        records_to_stop_reading(its_role == Role::kMapper ? conf.get(keys.min_records_to_stop_reading)
                                                          : INT64_MAX) {}

  Schema output_schema(Schema) const override { return framing.stdout_schema(); }
  void run(Attempt& attempt, RecordSource& input, RecordSink& output) const override;

  const Program program;
  const Role role;
  const Framing framing;
  const bool exit_code_matters;
  const int64_t records_to_stop_reading;  // A mapper that wrote this many may leave its input unread.
};

// One attempt's run of the command.
class CommandRun {
 public:
  CommandRun(const StreamingStep& step, Attempt& attempt, RecordSource& input)
      : step_(step),
        attempt_(attempt),
        feed_(input),
        is_ignored_(step.role == Role::kReducer && feed_.is_empty()),
        reporter_(attempt, is_ignored_),
        child_(attempt, setup(), feed_) {
    stdout_.write_end.reset();
    set_nonblocking(stdout_.read_end.get());
    set_nonblocking(stdin_.write_end.get());
  }

  void run(RecordSink& output) {
    child_.converse([&] { feed(); }, [&] { drain(output); });
    // Unread input includes what is still in the pipe, which we can measure since we kept its read end.
    if (!may_stop_reading() &&
        child_.dropped_bytes() + bytes_in_pipe(stdin_.read_end.get()) > kMayLeaveUnreadBytes) {
      child_.fail("the command ended with more than 128 KiB of its input unread (on Hadoop: Broken pipe)",
                  {"small inputs hide this, since they fit in a buffer. Read to the end (`cat >/dev/null`), "
                   "or excuse a mapper with -D stream.minRecWrittenToEnableSkip_=0"});
    }
    if (is_ignored_ && received_ > 0) warn_of_dropped_output();
  }

 private:
  Child::Setup setup() {
    Environment environment(attempt_);
    environment.export_settings(attempt_.conf);
    environment.add_users_variables(attempt_.conf);
    return {.program = step_.program,
            .role = step_.role,
            .protocol = Protocol::kStreaming,
            .environment = environment.list(),
            .stdin_fd = stdin_.read_end.get(),
            .stdout_fd = stdout_.write_end.get(),
            .on_stderr = [this](std::string_view bytes) { reporter_.take(bytes); },
            .update_status = [this] { update_status(); }};
  }

  void update_status() {
    if (reporter_.has_set_status() || step_.role == Role::kCombiner) return;
    attempt_.status = fmt::format("Records R/W={}/{}", feed_.count(), received_);
  }

  bool may_stop_reading() const { return static_cast<int64_t>(received_) >= step_.records_to_stop_reading; }

  void feed() {
    ChildChannel channel(child_, stdin_.write_end.get());
    const std::unique_ptr<RecordSink> writer = step_.framing.open_stdin(channel, feed_.schema());
    copy_records(feed_, *writer);
    writer->finish();
    stdin_.write_end.reset();
  }

  void drain(RecordSink& output) {
    ChildChannel channel(child_, stdout_.read_end.get());
    const std::unique_ptr<RecordSource> reader = step_.framing.open_stdout(channel);
    for (Batch batch; !(batch = read(*reader, channel)).empty(); received_ += batch.records.size()) {
      if (!is_ignored_) output.write(batch);
    }
    check_exit();
    child_.stop_feeding(may_stop_reading() ? UINT64_MAX : kMayLeaveUnreadBytes);
  }

  Batch read(RecordSource& reader, const ChildChannel& channel) {
    try {
      return reader.read();
    } catch (const AttemptError&) {
      throw;
    } catch (const LimitError& error) {
      child_.fail(fmt::format("cannot read the command's output: {}", error.what()), {}, true);
    } catch (const Error& error) {
      if (channel.is_at_end()) check_exit();  // A crash explains a record that is cut short.
      child_.fail(fmt::format("cannot read the command's output: {}", error.what()));
    }
  }

  void check_exit() {
    const ExitStatus& exit = child_.wait_for_end();
    update_status();
    if (exit.code == 0 || !step_.exit_code_matters) return;
    std::vector<std::string> causes;
    if (exit.code == 1 && received_ == 0 && !child_.has_written_stderr()) {
      causes.emplace_back(
          "it wrote no output and its stderr is empty, as when grep finds nothing. If that is no failure, "
          "give -D stream.non.zero.exit.is.failure=false");
    }
    child_.fail(fmt::format("PipeMapRed.waitOutputThreads(): subprocess failed with code {}", exit.code),
                causes);
  }

  const StreamingStep& step_;
  Attempt& attempt_;
  Feed feed_;
  const bool is_ignored_;  // Hadoop's PipeReducer listens to its command only once it has a record for it.
  Reporter reporter_;
  Pipe stdin_{pipe_bytes()};
  Pipe stdout_{pipe_bytes()};
  uint64_t received_ = 0;
  Child child_;
};

void StreamingStep::run(Attempt& attempt, RecordSource& input, RecordSink& output) const {
  CommandRun(*this, attempt, input).run(output);
}

}  // namespace

std::unique_ptr<Step> make_streaming_step(Program program, Role role, const Configuration& conf) {
  check_task_variables(conf, role);
  check_exported_settings(conf);
  return std::make_unique<StreamingStep>(std::move(program), role, conf);
}

}  // namespace pipes
