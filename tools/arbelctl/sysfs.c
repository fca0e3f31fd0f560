// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads and writes the kernel's attributes. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <unistd.h>

#include "arbelctl.h"

/* SYSFS_PATH moves /sys, as it does for libibverbs. */
static __printf(2, 0) void make_path(char path[PATH_MAX], const char *format, va_list arguments)
{
	int root = snprintf(path, PATH_MAX, "%.1024s/", secure_getenv("SYSFS_PATH") ?: "/sys");

	vsnprintf(path + root, PATH_MAX - root, format, arguments);
}

/* What is not printable becomes '?': a process names itself, and the name goes to a terminal. */
char *read_line(char value[WORD], const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(value, WORD, file))
		value[0] = '\0';
	if (file)
		fclose(file);
	value[strcspn(value, "\n")] = '\0';
	for (char *c = value; *c; c++)
		if (!isprint((unsigned char)*c))
			*c = '?';
	return value;
}

char *process_name(char name[WORD], unsigned int pid)
{
	char path[WORD];

	snprintf(path, sizeof(path), "/proc/%u/comm", pid);
	return read_line(name, path);
}

char *sysfs_read(char value[WORD], const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	make_path(path, format, arguments);
	va_end(arguments);
	return read_line(value, path);
}

/* For an attribute of several lines. */
FILE *sysfs_open(const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	make_path(path, format, arguments);
	va_end(arguments);
	return fopen(path, "re");
}

/* Returns an errno. */
int sysfs_write(const char *value, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	int fd, error;

	va_start(arguments, format);
	make_path(path, format, arguments);
	va_end(arguments);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return errno;
	error = write(fd, value, strlen(value)) < 0 ? errno : 0;
	close(fd);
	return error;
}

size_t sysfs_glob(glob_t *found, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	make_path(path, format, arguments);
	va_end(arguments);
	glob(path, 0, NULL, found);
	return found->gl_pathc;
}

size_t sysfs_count(const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	glob_t found;
	size_t count;

	va_start(arguments, format);
	make_path(path, format, arguments);
	va_end(arguments);
	glob(path, GLOB_NOSORT, NULL, &found);
	count = found.gl_pathc;
	globfree(&found);
	return count;
}
