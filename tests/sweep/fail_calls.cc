// fail-calls FOLDER LOG [RULE]... -- COMMAND...
//
// Runs the command, and makes chosen file system calls of the toolkit's tools fail. Only calls on what lies
// in FOLDER count, over all threads together. So the dynamic loader is spared, and so are the keeper and the
// users' programs, which are in another session.
//
// A rule is CALL:N:HOW for the Nth call of that name, or CALL:N+:HOW for that one and all later. HOW is a
// number for errno, or "kill". LOG gets a line for each call that counts: its name, "ok" or "failed", and its
// paths, between tabs. The status is the command's, or 125 if this kernel cannot do it.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <future>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kCannotRun = 125;

// The arguments are described a letter each: f is a descriptor, w one that counts only if it is open for
// writing, p a path, a a folder's descriptor for the path that follows, and a dot anything else.
struct Call {
  std::string name;
  std::string arguments;
};

const std::map<int, Call> kCalls = {
#ifdef SYS_open  // Newer architectures have only the calls that end in "at".
    {SYS_open, {"open", "p"}},
    {SYS_stat, {"stat", "p"}},
    {SYS_lstat, {"stat", "p"}},
    {SYS_access, {"access", "p"}},
    {SYS_readlink, {"readlink", "p"}},
    {SYS_mkdir, {"mkdir", "p"}},
    {SYS_rmdir, {"unlink", "p"}},
    {SYS_unlink, {"unlink", "p"}},
    {SYS_rename, {"rename", "pp"}},
    {SYS_link, {"link", "pp"}},
    {SYS_symlink, {"symlink", ".p"}},
    {SYS_chmod, {"chmod", "p"}},
#endif
    {SYS_openat, {"open", "ap"}},
    {SYS_fstat, {"stat", "f"}},
    {SYS_newfstatat, {"stat", "ap"}},
    {SYS_statx, {"stat", "ap"}},
    {SYS_faccessat, {"access", "ap"}},
    {SYS_faccessat2, {"access", "ap"}},
    {SYS_readlinkat, {"readlink", "ap"}},
    {SYS_mkdirat, {"mkdir", "ap"}},
    {SYS_unlinkat, {"unlink", "ap"}},
    {SYS_renameat, {"rename", "apap"}},
    {SYS_renameat2, {"renameat2", "apap"}},
    {SYS_linkat, {"link", "apap"}},
    {SYS_symlinkat, {"symlink", ".ap"}},
    {SYS_fchmod, {"chmod", "f"}},
    {SYS_fchmodat, {"chmod", "ap"}},
    {SYS_fchown, {"chown", "f"}},
    {SYS_utimensat, {"utime", "ap"}},
    {SYS_getdents64, {"list", "f"}},
    {SYS_read, {"read", "f"}},
    {SYS_pread64, {"read", "f"}},
    {SYS_write, {"write", "f"}},
    {SYS_writev, {"write", "f"}},
    {SYS_pwrite64, {"write", "f"}},
    {SYS_lseek, {"seek", "f"}},
    {SYS_splice, {"splice", "f.f"}},
    {SYS_sendfile, {"splice", "ff"}},
    {SYS_copy_file_range, {"splice", "f.f"}},
    {SYS_ftruncate, {"truncate", "f"}},
    {SYS_fallocate, {"truncate", "f"}},
    {SYS_fsync, {"sync", "f"}},
    {SYS_fdatasync, {"sync", "f"}},
    {SYS_syncfs, {"sync", "f"}},
    {SYS_flock, {"lock", "f"}},
    {SYS_close, {"close", "w"}},
};

struct Rule {
  explicit Rule(const std::string& text)
      : call(text.substr(0, text.find(':'))),
        first(std::stoi(text.substr(call.size() + 1))),
        lasts(text.find("+:") != std::string::npos),
        error(text.ends_with(":kill") ? 0 : std::stoi(text.substr(text.rfind(':') + 1))) {}

  std::string call;
  int first;
  bool lasts;
  int error;  // 0 kills.
};

std::string link_text(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored);
}

std::string text_at(const std::string& process, uint64_t address) {
  char text[PATH_MAX + 1] = {};
  const int memory = open((process + "/mem").c_str(), O_RDONLY);
  const bool is_read = pread(memory, text, PATH_MAX, static_cast<off_t>(address)) > 0;
  close(memory);
  return is_read ? text : "";
}

std::vector<std::string> paths_of(const seccomp_notif& request, const std::string& process) {
  std::vector<std::string> paths;
  std::string base = process + "/cwd";
  const auto* argument = request.data.args;
  for (const char kind : kCalls.at(request.data.nr).arguments) {
    const uint64_t value = *argument++;
    const int number = static_cast<int>(value);
    const std::string fd = process + (number == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(number));
    struct stat link {};
    if (kind == 'a') base = fd;
    if (kind == 'f' || (kind == 'w' && lstat(fd.c_str(), &link) == 0 && (link.st_mode & S_IWUSR) != 0))
      paths.push_back(link_text(fd));
    if (kind != 'p') continue;
    const std::string path = text_at(process, value);
    paths.push_back(path.starts_with('/') ? path : link_text(base) + "/" + path);
  }
  return paths;
}

// The filter holds this thread and its descendants. Returns the descriptor on which their calls arrive.
int install_filter() {
  std::vector<sock_filter> code = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const auto& [number, call] : kCalls) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<uint32_t>(number), 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program = {static_cast<unsigned short>(code.size()), code.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program));
}

class Injector {
 public:
  Injector(const std::string& folder, const std::string& log, std::vector<Rule> rules)
      : folder_(folder + "/"), log_(log), rules_(std::move(rules)) {}

  // The errno for the call, or 0 to let it be made.
  int judge(const seccomp_notif& request) {
    const auto thread = static_cast<pid_t>(request.pid);
    if (getsid(thread) != getsid(0)) return 0;
    const std::string process = "/proc/" + std::to_string(thread);
    const std::vector<std::string> paths = paths_of(request, process);
    if (std::ranges::none_of(paths,
                             [&](const std::string& path) { return (path + "/").starts_with(folder_); }) ||
        !std::filesystem::path(link_text(process + "/exe")).filename().string().starts_with("pipes-"))
      return 0;
    const std::string& name = kCalls.at(request.data.nr).name;
    const int count = ++counts_[name];
    const auto rule = std::ranges::find_if(rules_, [&](const Rule& it) {
      return it.call == name && (count == it.first || (it.lasts && count > it.first));
    });
    log_ << name << (rule == rules_.end() ? "\tok" : "\tfailed");
    for (const std::string& path : paths) log_ << '\t' << path;
    log_ << '\n';
    if (rule == rules_.end()) return 0;
    if (rule->error == 0) kill(thread, SIGKILL);
    return rule->error == 0 ? EIO : rule->error;
  }

 private:
  const std::string folder_;
  std::ofstream log_;
  const std::vector<Rule> rules_;
  std::map<std::string, int> counts_;
};

}  // namespace

int main(int argc, char** argv) {
  char** const dashes = std::find(argv, argv + argc, std::string("--"));
  if (dashes < argv + 3 || dashes + 1 >= argv + argc) return 2;
  Injector injector(argv[1], argv[2], std::vector<Rule>(argv + 3, dashes));

  std::promise<std::pair<int, pid_t>> started;
  std::thread starter([&] {
    const int listener = install_filter();
    const pid_t child = listener < 0 ? -1 : fork();
    if (child == 0) {
      execvp(dashes[1], dashes + 1);
      _exit(127);
    }
    started.set_value({listener, child});
  });
  const auto [listener, child] = started.get_future().get();
  starter.detach();
  if (child < 0) return kCannotRun;

  // The listener hangs up when the last process has gone, which may be the keeper of a killed tool. Older
  // kernels wait for each to be reaped.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  int status = 0;
  for (pollfd wait{listener, POLLIN, 0};;) {
    if (poll(&wait, 1, 10) > 0 && (wait.revents & POLLIN) != 0) {
      seccomp_notif request{};
      if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) continue;
      const int error = injector.judge(request);
      seccomp_notif_resp answer{request.id, 0, -error,
                                error == 0 ? uint32_t{SECCOMP_USER_NOTIF_FLAG_CONTINUE} : 0};
      if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) != 0 && errno == EINVAL) return kCannotRun;
      continue;
    }
    int ended = 0;
    const pid_t reaped = waitpid(-1, &ended, WNOHANG);
    if (reaped == child) status = WIFSIGNALED(ended) ? 128 + WTERMSIG(ended) : WEXITSTATUS(ended);
    if (reaped < 0) return status;
  }
}
