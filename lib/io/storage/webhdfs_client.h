// Requests to one cluster's WebHDFS: who we are, which name node is active, redirects, errors and retries.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "conf/configuration.h"
#include "storage/http.h"
#include "storage/name_nodes.h"

namespace pipes {

// Any thread may call it. What the server refuses is thrown as Refused. A failure that may pass is retried
// on each name node, and is thrown as Unavailable when the attempts run out. Messages leave out the path.
class WebHdfsClient {
 public:
  struct Request {
    std::string_view method;
    std::string path;
    std::string query;  // "op=OPEN&offset=4"
  };

  // Sends nothing. Throws UsageError.
  WebHdfsClient(const Uri& uri, const Configuration& conf);

  // The body of the answer.
  std::string call(const Request& request) const;

  // The answer, after any redirect, ready to read.
  std::unique_ptr<HttpExchange> download(const Request& request) const;

  // A request to the data node that the name node chooses, ready for its body. Give it to check() at the end.
  std::unique_ptr<HttpExchange> upload(const Request& request) const;

  // Throws unless the answer is a success.
  void check(HttpExchange& exchange) const;

  // Waits before another attempt. Returns false instead if `failures` is the limit.
  bool pause_after(int failures) const;

 private:
  template <typename Ask>
  auto on_active_node(const Request& request, Ask ask) const;

  std::unique_ptr<HttpExchange> follow(std::string_view method, const std::string& url) const;
  std::string redirect_of(HttpExchange& exchange) const;
  std::string without_token(std::string text) const;

  const NameNodes nodes_;
  const HttpSettings http_;
  const int64_t attempts_;
  std::string token_;
  std::string identity_;  // For the query.
};

}  // namespace pipes
