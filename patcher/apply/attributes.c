#include "patcher/apply/attributes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "patcher/base/memory.h"
#include "patcher/base/text.h"

#define ACCESS_LIST "system.posix_acl_access"

/* The kernel's limit on a value, and on a file's list of names. */
enum { ATTRIBUTE_LIMIT = 65536 };

/* As opposed to a fault such as a full disk. EINVAL: an id that this user namespace lacks. */
static bool is_not_allowed(int cause)
{
    return cause == EPERM || cause == EACCES || cause == ENOTSUP || cause == ENOSYS
        || cause == EINVAL;
}

static bool set_owner(int fd, const struct stat *owner, struct error *err)
{
    return fchown(fd, owner->st_uid, owner->st_gid) == 0
        || (is_not_allowed(errno)
            && (fchown(fd, (uid_t)-1, owner->st_gid) == 0 || is_not_allowed(errno)))
        || error_set_errno(err, "cannot set the owner");
}

static bool copy_attribute(int from, int to, const char *name, struct error *err)
{
    char *value = memory_resize(NULL, ATTRIBUTE_LIMIT, 1);
    ssize_t size = fgetxattr(from, name, value, ATTRIBUTE_LIMIT);
    bool ok = (size >= 0 && fsetxattr(to, name, value, (size_t)size, 0) == 0) || errno == ENODATA
           || is_not_allowed(errno) || error_set_errno(err, "cannot copy the attribute %s", name);
    free(value);
    return ok;
}

/* These two are signatures of the old bytes. */
static bool describes_content(const char *name)
{
    return text_equal(name, "security.ima") || text_equal(name, "security.evm");
}

static bool copy_extended(int from, int to, struct error *err)
{
    char *names = memory_alloc(ATTRIBUTE_LIMIT + 1, 1);
    ssize_t size = flistxattr(from, names, ATTRIBUTE_LIMIT);
    bool ok =
        size >= 0 || is_not_allowed(errno) || error_set_errno(err, "cannot list the attributes");
    for (ssize_t at = 0; ok && at < size; at += (ssize_t)strlen(names + at) + 1)
        if (!describes_content(names + at) && !text_equal(names + at, ACCESS_LIST))
            ok = copy_attribute(from, to, names + at, err);
    free(names);
    /* The folder's default list must not stay. The file's own goes last, since it can take away
     * the write permission that setting the others needs. */
    fremovexattr(to, ACCESS_LIST);
    return ok && copy_attribute(from, to, ACCESS_LIST, err);
}

static bool copy_mode(int from, int to, struct error *err)
{
    struct stat old;
    struct stat now;
    if (fstat(from, &old) != 0 || fstat(to, &now) != 0)
        return error_set_errno(err, "cannot read the mode");
    mode_t mode = old.st_mode & 07777;
    if (now.st_uid != old.st_uid)
        mode &= ~(mode_t)S_ISUID;
    if (now.st_gid != old.st_gid)
        mode &= ~(mode_t)S_ISGID;
    return (now.st_mode & 07777) == mode || fchmod(to, mode) == 0
        || error_set_errno(err, "cannot set the mode");
}

bool attributes_copy(int from, int to, const struct stat *owner, struct error *err)
{
    return set_owner(to, owner, err) && copy_extended(from, to, err) && copy_mode(from, to, err);
}

bool attributes_inherit(int to, const struct stat *folder, mode_t mode, struct error *err)
{
    return (fchmod(to, mode) == 0 || is_not_allowed(errno)
            || error_set_errno(err, "cannot set the mode"))
        && set_owner(to, folder, err);
}
