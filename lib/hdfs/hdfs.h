/* The calls of Hadoop's libhdfs that record readers and writers use, for local files and WebHDFS, with no
 * JVM. Link with -lhdfs. hdfs(3) has the details.
 *
 * A call that fails returns -1 or NULL, sets errno, and says why on stderr. Any thread may use a file system;
 * a file is for one thread at a time, except in hdfsPread. */
#ifndef LIBHDFS_HDFS_H
#define LIBHDFS_HDFS_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t tSize;
typedef int64_t tOffset;
typedef uint16_t tPort;
typedef time_t tTime;
typedef enum tObjectKind { kObjectKindFile = 'F', kObjectKindDirectory = 'D' } tObjectKind;

typedef struct hdfs_internal* hdfsFS;
typedef struct hdfsFile_internal* hdfsFile;
struct hdfsBuilder;

typedef struct {
  tObjectKind mKind;
  char* mName; /* The whole URI. */
  tTime mLastMod;
  tOffset mSize;
  short mReplication;
  tOffset mBlockSize;
  char* mOwner;
  char* mGroup;
  short mPermissions;
  tTime mLastAccess;
} hdfsFileInfo;

/* `node` is "default" for fs.defaultFS, NULL for this machine's files, a URI, or a name node's host. A `port`
 * of 0 is none. No server is called yet. */
hdfsFS hdfsConnect(const char* node, tPort port);
hdfsFS hdfsConnectAsUser(const char* node, tPort port, const char* user);
hdfsFS hdfsConnectNewInstance(const char* node, tPort port);
hdfsFS hdfsConnectAsUserNewInstance(const char* node, tPort port, const char* user);
int hdfsDisconnect(hdfsFS fs);

/* The same in steps. hdfsBuilderConnect frees the builder, even if it fails. */
struct hdfsBuilder* hdfsNewBuilder(void);
void hdfsBuilderSetNameNode(struct hdfsBuilder* builder, const char* node);
void hdfsBuilderSetNameNodePort(struct hdfsBuilder* builder, tPort port);
void hdfsBuilderSetUserName(struct hdfsBuilder* builder, const char* user);
void hdfsBuilderSetForceNewInstance(struct hdfsBuilder* builder);
int hdfsBuilderConfSetStr(struct hdfsBuilder* builder, const char* key, const char* value);
hdfsFS hdfsBuilderConnect(struct hdfsBuilder* builder);
void hdfsFreeBuilder(struct hdfsBuilder* builder);

/* `flags` is O_RDONLY, O_WRONLY, which makes or empties the file and makes its parents, or O_WRONLY |
 * O_APPEND. The numbers may be 0 for the defaults. */
hdfsFile hdfsOpenFile(hdfsFS fs, const char* path, int flags, int buffer_size, short replication,
                      tSize block_size);
/* Frees the file even if it fails. Only its success says that what was written is stored. */
int hdfsCloseFile(hdfsFS fs, hdfsFile file);
int hdfsFileIsOpenForRead(hdfsFile file);
int hdfsFileIsOpenForWrite(hdfsFile file);

/* These return 0 at the end of the file. hdfsRead may return fewer bytes than asked before it. */
tSize hdfsRead(hdfsFS fs, hdfsFile file, void* buffer, tSize length);
tSize hdfsPread(hdfsFS fs, hdfsFile file, tOffset position, void* buffer, tSize length);
/* Returns 0, and fails unless the file has all the bytes. */
int hdfsPreadFully(hdfsFS fs, hdfsFile file, tOffset position, void* buffer, tSize length);
int hdfsSeek(hdfsFS fs, hdfsFile file, tOffset position);
tOffset hdfsTell(hdfsFS fs, hdfsFile file);
int hdfsAvailable(hdfsFS fs, hdfsFile file);

/* After one of these has failed, every later one fails, and so does hdfsCloseFile. */
tSize hdfsWrite(hdfsFS fs, hdfsFile file, const void* buffer, tSize length);
/* Sends what is buffered. */
int hdfsFlush(hdfsFS fs, hdfsFile file);
/* Makes all that was written visible to new readers. */
int hdfsHFlush(hdfsFS fs, hdfsFile file);

/* Returns 0 if it exists. Its absence is ENOENT, and is not reported on stderr. */
int hdfsExists(hdfsFS fs, const char* path);
hdfsFileInfo* hdfsGetPathInfo(hdfsFS fs, const char* path);
/* An empty folder gives NULL with errno 0. A file is listed as itself. */
hdfsFileInfo* hdfsListDirectory(hdfsFS fs, const char* path, int* count);
void hdfsFreeFileInfo(hdfsFileInfo* entries, int count);

int hdfsCreateDirectory(hdfsFS fs, const char* path);
/* Replaces nothing. If `to` is a folder, `from` moves into it. */
int hdfsRename(hdfsFS fs, const char* from, const char* to);
int hdfsDelete(hdfsFS fs, const char* path, int recursive);

#ifdef __cplusplus
}
#endif

#endif
