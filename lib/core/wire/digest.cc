#include "wire/digest.h"

// HMAC() and the EVP calls load OpenSSL 3's providers and configuration, which costs each process 2.5 ms:
// more than the rest of a small task. The SHA1_* calls load nothing, so RFC 2104 is spelt out on them.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "wire/base64.h"

namespace pipes {
namespace {

std::string sha1(std::string_view first, std::string_view second = "") {
  SHA_CTX context;
  SHA1_Init(&context);
  SHA1_Update(&context, first.data(), first.size());
  SHA1_Update(&context, second.data(), second.size());
  std::string hash(SHA_DIGEST_LENGTH, '\0');
  SHA1_Final(reinterpret_cast<unsigned char*>(hash.data()), &context);
  return hash;
}

std::string padded_key(std::string_view secret, char pad) {
  std::string block = secret.size() > SHA_CBLOCK ? sha1(secret) : std::string(secret);
  block.resize(SHA_CBLOCK);
  for (char& byte : block) byte ^= pad;
  return block;
}

}  // namespace

std::string authentication_digest(std::string_view secret, std::string_view message) {
  return to_base64(sha1(padded_key(secret, 0x5c), sha1(padded_key(secret, 0x36), message)));
}

bool same_digest(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace pipes
